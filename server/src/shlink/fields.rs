//! The inputs in a query or a JSON body. A handler takes each that it honours, and the rest are
//! refused by name.

use axum::http::Uri;
use model::{Change, Problem, Timestamp};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{
    api::body::{excerpt, not_an_object},
    http_core::parameters,
};

#[derive(Default)]
pub struct Fields(Map<String, Value>);

impl Fields {
    /// `tags[]=a&tags[]=b` is a list, and so is PHP's own `tags[0]=a&tags[1]=b`.
    pub fn of_query(uri: &Uri) -> Self {
        let mut fields = Map::new();
        for (name, value) in parameters(uri) {
            let value = Value::String(value.into_owned());
            match name.split_once('[') {
                Some((name, _)) => match fields.entry(name).or_insert(Value::Null) {
                    Value::Array(list) => list.push(value),
                    other => *other = Value::Array(vec![value]),
                },
                None => _ = fields.insert(name.to_string(), value),
            }
        }
        Self(fields)
    }

    pub fn of_body(json: &[u8]) -> Result<Self, Problem> {
        if json.is_empty() {
            return Ok(Self::default());
        }
        let fields = serde_json::from_slice(json);
        fields.map(Self).map_err(|error| not_an_object("The body", &error.to_string()))
    }

    /// As in Shlink, empty text is null, and a number or a flag may come as text.
    pub fn change<T: DeserializeOwned>(&mut self, name: &str) -> Result<Change<T>, Problem> {
        let value = match self.0.remove(name) {
            None => return Ok(Change::Keep),
            Some(value) if value.is_null() || value == "" => return Ok(Change::To(None)),
            Some(value) => value,
        };
        T::deserialize(&value)
            .or_else(|error| {
                serde_json::from_str(value.as_str().unwrap_or_default()).or(Err(error))
            })
            .map(Change::set)
            .map_err(|error| {
                let cause = excerpt(&error.to_string());
                Problem::invalid(name, format!("`{name}` is not valid: {cause}."))
            })
    }

    pub fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>, Problem> {
        Ok(match self.change(name)? {
            Change::To(value) => value,
            Change::Keep => None,
        })
    }

    pub fn require<T: DeserializeOwned>(&mut self, name: &str) -> Result<T, Problem> {
        self.take(name)?.ok_or_else(|| Problem::invalid(name, format!("`{name}` is required.")))
    }

    pub fn flag(&mut self, name: &str) -> Result<bool, Problem> {
        Ok(self.take(name)?.unwrap_or(false))
    }

    /// `startDate` and `endDate`. Answers show whole seconds, so an end covers all of its second.
    pub fn dates(&mut self) -> Result<(Option<Timestamp>, Option<Timestamp>), Problem> {
        let (start, end) = (self.take("startDate")?, self.take::<Timestamp>("endDate")?);
        let end = end.map(|end| Timestamp::new(end.as_second(), 999_999_999).unwrap_or(end));
        if start.is_some() && end.is_some() && start > end {
            return Err(Problem::invalid("endDate", "`endDate` is before `startDate`."));
        }
        Ok((start, end))
    }

    /// `orderBy`, as one of `fields` and whether it is descending.
    pub fn order(
        &mut self,
        fields: &[&'static str],
    ) -> Result<Option<(&'static str, bool)>, Problem> {
        let Some(text) = self.take::<String>("orderBy")? else { return Ok(None) };
        let (name, direction) = text.split_once('-').unwrap_or((text.as_str(), "ASC"));
        match fields.iter().find(|field| **field == name) {
            Some(field) if matches!(direction, "ASC" | "DESC") => {
                Ok(Some((*field, direction == "DESC")))
            }
            _ => {
                let detail =
                    format!("`orderBy` is one of {}, with -ASC or -DESC.", fields.join(", "));
                Err(Problem::invalid("orderBy", detail))
            }
        }
    }

    /// Refuses whatever has not been taken, unless it is blank and so asks for nothing.
    pub fn finish(&self) -> Result<(), Problem> {
        match self.0.iter().find(|(_, value)| !value.is_null() && value.as_str() != Some("")) {
            Some((name, _)) => {
                let name = excerpt(name);
                Err(Problem::invalid(&name, format!("This server does not support `{name}` here.")))
            }
            None => Ok(()),
        }
    }
}
