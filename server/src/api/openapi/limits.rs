//! Puts the limits into the document from their constants, since attributes take only literals.

use model::limits::*;
use serde_json::{Value, json};

use super::entries;

pub fn add(schemas: &mut Value) {
    let url = || json!({ "minLength": 1, "maxLength": DESTINATION_BYTES });
    let alias = || json!({ "maxLength": ALIAS_CHARS });
    let tag = || json!({ "maxLength": TAG_CHARS });
    let values = || json!({ "maxItems": VALUES_IN_A_RULE });
    let of_a_link = [
        ("long_url", url()),
        ("alias", alias()),
        ("title", json!({ "maxLength": TITLE_CHARS })),
        ("note", json!({ "maxLength": NOTE_CHARS })),
        ("tags", json!({ "maxItems": TAGS_ON_A_LINK })),
        ("tags/items", tag()),
        ("max_clicks", json!({ "minimum": 1, "maximum": CLICKS })),
        ("fallback_url", json!({ "maxLength": DESTINATION_BYTES })),
        ("password", json!({ "maxLength": LONGEST_PASSWORD })),
        ("redirect_status", json!({ "enum": [301, 302, 307, 308, null] })),
        ("rules", json!({ "maxItems": RULES_ON_A_LINK })),
        ("variants", json!({ "maxItems": VARIANTS_ON_A_LINK })),
    ];
    let of_links = ["NewLink", "LinkPatch"]
        .into_iter()
        .flat_map(|schema| of_a_link.clone().map(|(field, keywords)| (schema, field, keywords)));
    let others = [
        ("NewLinks", "links", json!({ "minItems": 1, "maxItems": BULK_CREATES })),
        ("NewCode", "alias", alias()),
        ("BulkChange", "codes", json!({ "minItems": 1, "maxItems": BULK_LINKS })),
        ("Rename", "name", tag()),
        ("Replacement", "find", url()),
        ("Replacement", "replace", json!({ "maxLength": DESTINATION_BYTES })),
        ("Link", "codes", json!({ "minItems": 1, "maxItems": CODES_OF_A_LINK })),
        ("Card", "title", json!({ "maxLength": CARD_TITLE_CHARS })),
        ("Card", "description", json!({ "maxLength": CARD_DESCRIPTION_CHARS })),
        ("Card", "image_url", json!({ "maxLength": DESTINATION_BYTES })),
        ("NewSharedReport", "tag", tag()),
        ("NewSharedReport", "password", json!({ "maxLength": LONGEST_PASSWORD })),
        ("NewWebhook", "url", json!({ "maxLength": WEBHOOK_URL_BYTES })),
        ("NewWebhook", "events", json!({ "minItems": 1 })),
        ("NewWebhook", "tag", tag()),
        ("Rule", "long_url", url()),
        ("Rule", "country", values()),
        ("Rule", "language", values()),
        ("Parameter", "name", json!({ "minLength": 1, "maxLength": PARAMETER_CHARS })),
        ("Parameter", "value", json!({ "maxLength": PARAMETER_CHARS })),
        ("Variant", "long_url", url()),
        ("Variant", "weight", json!({ "maximum": VARIANT_WEIGHT })),
    ];
    for (schema, field, keywords) in of_links.chain(others) {
        limit(schemas.pointer_mut(&format!("/{schema}/properties/{field}")), &keywords);
    }
}

pub fn add_to_parameters(operation: &mut Value) {
    let is_listing = operation["operationId"] == "list_links";
    let parameters = operation.get_mut("parameters").and_then(Value::as_array_mut);
    for parameter in parameters.into_iter().flatten() {
        let keywords = match parameter["name"].as_str() {
            Some("limit") if is_listing => {
                json!({ "minimum": 1, "maximum": LARGEST_PAGE, "default": DEFAULT_PAGE })
            }
            Some("q") if is_listing => json!({ "maxLength": SEARCH_CHARS }),
            _ if parameter["in"] == "path" => json!({ "minLength": 1 }),
            _ => continue,
        };
        limit(parameter.get_mut("schema"), &keywords);
    }
}

fn limit(schema: Option<&mut Value>, keywords: &Value) {
    if let Some(Value::Object(schema)) = schema {
        schema.extend(entries(keywords).map(|(name, value)| (name.clone(), value.clone())));
    }
}
