//! Reading a request. Whatever no handler takes is refused by name, unless it means "off".

use std::{collections::BTreeMap, str::FromStr};

use axum::{
    extract::{FromRequestParts, Path},
    http::{header, request::Parts},
};
use model::{Change, Problem, ProblemCode};
use serde_json::{Map, Value};
use service::Member;

use super::errors::unsupported;
use crate::http_core::{Rejection, Reply, Web, parameters};

/// Dub's own limit, on a page and on a bulk request.
pub const AT_A_TIME: usize = 100;

/// The caller. Extracting it counts the request against their rate.
pub struct Auth(pub Member);

impl FromRequestParts<Web> for Auth {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, web: &Web) -> Reply<Self> {
        let parts = &*parts;
        let value = parts.headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok());
        match value.and_then(|value| value.split_once(' ')) {
            Some((scheme, key)) if scheme.eq_ignore_ascii_case("bearer") => {
                Ok(Self(web.admit_key(key, parts).await?))
            }
            _ => Err(Rejection::new(
                ProblemCode::Unauthenticated,
                "Send an API key as `Authorization: Bearer KEY`.",
            )),
        }
    }
}

/// The caller of a route that takes nothing from the query, and so refuses all of it.
pub struct AuthNoQuery(pub Member);

impl FromRequestParts<Web> for AuthNoQuery {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, web: &Web) -> Reply<Self> {
        let Auth(caller) = Auth::from_request_parts(parts, web).await?;
        Query::from_request_parts(parts, web).await?.refuse_rest()?;
        Ok(Self(caller))
    }
}

/// The one parameter in a route's path.
pub struct Id(pub String);

impl FromRequestParts<Web> for Id {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, web: &Web) -> Reply<Self> {
        let id = Path::<String>::from_request_parts(parts, web).await;
        id.map(|Path(id)| Self(id)).map_err(|_| {
            Rejection::new(ProblemCode::BadRequest, "The path is not percent-encoded UTF-8.")
        })
    }
}

/// The parameters of the query that have a value and are yet to be taken.
pub struct Query(BTreeMap<String, Vec<String>>);

impl FromRequestParts<Web> for Query {
    type Rejection = Rejection;

    async fn from_request_parts(parts: &mut Parts, _: &Web) -> Reply<Self> {
        let mut all = BTreeMap::<String, Vec<String>>::new();
        for (name, value) in parameters(&parts.uri).filter(|(_, value)| !value.is_empty()) {
            all.entry(name.into_owned()).or_default().push(value.into_owned());
        }
        Ok(Self(all))
    }
}

impl Query {
    pub fn text(&mut self, name: &str) -> Option<String> {
        self.0.remove(name).map(|values| values.join(","))
    }

    /// The SDK repeats the name of some lists, and puts commas in others.
    pub fn list(&mut self, name: &str) -> Vec<String> {
        split(&self.text(name).unwrap_or_default())
    }

    pub fn flag(&mut self, name: &str) -> Result<Option<bool>, Problem> {
        self.parsed(name, "true or false")
    }

    /// How many entries come before the page, and how many it holds.
    pub fn page(&mut self, default_size: usize) -> Result<(usize, usize), Problem> {
        let page: u32 = self.parsed("page", "a whole number")?.unwrap_or(1);
        let size = self.parsed("pageSize", "a whole number")?.unwrap_or(default_size);
        if page == 0 || !(1..=AT_A_TIME).contains(&size) {
            let detail = format!("`page` starts at 1, and `pageSize` is from 1 to {AT_A_TIME}.");
            return Err(Problem::invalid("page", detail));
        }
        Ok(((page as usize - 1).saturating_mul(size), size))
    }

    /// Whether `sortOrder` is `desc`.
    pub fn is_descending(&mut self) -> Result<Option<bool>, Problem> {
        match self.text("sortOrder").as_deref() {
            None => Ok(None),
            Some("asc") => Ok(Some(false)),
            Some("desc") => Ok(Some(true)),
            Some(_) => Err(Problem::invalid("sortOrder", "`sortOrder` is asc or desc.")),
        }
    }

    pub fn refuse_rest(self) -> Result<(), Problem> {
        let asked = self.0.iter().find(|(_, values)| values.iter().any(|value| value != "false"));
        asked.map_or(Ok(()), |(name, _)| Err(unsupported(name)))
    }

    fn parsed<T: FromStr>(&mut self, name: &str, what: &str) -> Result<Option<T>, Problem> {
        let value = self.text(name).map(|text| text.parse::<T>()).transpose();
        value.map_err(|_| Problem::invalid(name, format!("`{name}` must be {what}.")))
    }
}

/// For the fields of a body that have no place in its struct, but for those `taken` from here.
pub fn refuse_rest(rest: &Map<String, Value>, taken: &[&str]) -> Result<(), Problem> {
    let is_off = |value: &Value| match value {
        Value::Null | Value::Bool(false) => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        _ => false,
    };
    let asked = rest.iter().find(|(name, value)| !is_off(value) && !taken.contains(&name.as_str()));
    asked.map_or(Ok(()), |(name, _)| Err(unsupported(name)))
}

pub fn split(list: &str) -> Vec<String> {
    list.split(',').filter(|item| !item.is_empty()).map(str::to_owned).collect()
}

/// Forms send an empty text for a field that has been cleared.
pub fn blank_clears(change: &Change<String>) -> Change<String> {
    match change {
        Change::To(Some(text)) if text.is_empty() => Change::To(None),
        other => other.clone(),
    }
}

/// What a field holds after a change.
pub fn changed(change: &Change<String>, held: Option<String>) -> Option<String> {
    match blank_clears(change) {
        Change::To(value) => value,
        Change::Keep => held,
    }
}
