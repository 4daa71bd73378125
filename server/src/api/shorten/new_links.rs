//! The body of a bulk create, in which a malformed link spoils only its own place.

use std::fmt;

use model::{NewLink, Problem, ProblemCode, limits::BULK_CREATES};
use serde::{
    Deserialize, Deserializer,
    de::{Error as _, SeqAccess, Visitor},
};
use serde_json::value::RawValue;
use utoipa::ToSchema;

use crate::{
    api::body::{misfit, not_an_object, parse_object},
    http_core::BODY_BYTES,
};

#[derive(Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
#[schema(examples(json!({ "links": [
    { "long_url": "https://example.com/spring" },
    { "long_url": "https://example.com/summer", "alias": "summer" }
]})))]
pub struct NewLinks {
    /// Each as for a single create.
    #[serde(deserialize_with = "each_by_itself")]
    #[schema(value_type = Vec<NewLink>)]
    pub links: Vec<Result<NewLink, Problem>>,
}

impl NewLinks {
    /// Never as a `Value`, which for a body this large could take many times its size.
    pub fn parse(body: &[u8]) -> Result<Self, Problem> {
        let whole: &RawValue = serde_json::from_slice(body)
            .map_err(|error| not_an_object("The body", &error.to_string()))?;
        if !whole.get().starts_with('{') {
            return Err(not_an_object("The body", "put the list in its field `links`"));
        }
        serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(whole.get()))
            .map_err(|error| misfit("The body", &error))
    }
}

fn each_by_itself<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Vec<Result<NewLink, Problem>>, D::Error> {
    struct List;

    impl<'de> Visitor<'de> for List {
        type Value = Vec<Result<NewLink, Problem>>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            write!(f, "a list of 1 to {BULK_CREATES} links")
        }

        fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Self::Value, A::Error> {
            let mut links = Vec::new();
            while links.len() <= BULK_CREATES
                && let Some(item) = items.next_element::<&RawValue>()?
            {
                links.push(parse_link(item.get()));
            }
            if (1..=BULK_CREATES).contains(&links.len()) {
                return Ok(links);
            }
            Err(A::Error::custom(format!("expected a list of 1 to {BULK_CREATES} links")))
        }
    }

    from.deserialize_seq(List)
}

fn parse_link(json: &str) -> Result<NewLink, Problem> {
    if json.len() > BODY_BYTES {
        let detail = format!("This link is too large: the limit is {BODY_BYTES} bytes.");
        return Err(Problem::new(ProblemCode::TooLarge, detail));
    }
    parse_object("This link", json.as_bytes())
}
