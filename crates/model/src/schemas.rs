//! The schema of a patch, which is a create's with a few differences.

use utoipa::{
    PartialSchema, ToSchema,
    openapi::{RefOr, Schema},
};

use crate::{LinkPatch, NewLink};

/// An absent field is kept, and null clears.
#[derive(ToSchema)]
#[schema(examples(json!({
    "title": "Lunch", "note": null,
    "rules": [{ "language": ["de"], "long_url": "https://example.com/mittag" }]
})))]
#[allow(dead_code, reason = "it only describes where a patch differs from a create")]
struct OnlyInAPatch {
    /// The new destination.
    long_url: String,
    /// Becomes `short_code`. The old code goes on working.
    alias: String,
    /// Gives the link its code on this domain too, and shows that one. Null is the default domain.
    domain: Option<String>,
    /// False pauses the link.
    is_active: bool,
    /// True takes the link out of the default list. It works as before.
    is_archived: bool,
    /// Refuse the edit unless the link still has this `version`.
    if_version: Option<u64>,
}

impl PartialSchema for LinkPatch {
    fn schema() -> RefOr<Schema> {
        let mut schema = NewLink::schema();
        if let (RefOr::T(Schema::Object(patch)), RefOr::T(Schema::Object(own))) =
            (&mut schema, OnlyInAPatch::schema())
        {
            patch.required.clear();
            patch.properties.remove("reuse");
            patch.properties.extend(own.properties);
            patch.description = own.description;
            patch.examples = own.examples;
        }
        schema
    }
}

impl ToSchema for LinkPatch {
    fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
        NewLink::schemas(schemas);
    }
}
