//! Tells one request from another, for an `Idempotency-Key`.

use model::NewLink;
use serde_json::{Value, json};

use crate::text::digest;

const VERSION: &str = "2";

pub struct Fingerprint {
    /// The version, and a digest of the links that takes of a password only whether there is one.
    pub links: String,
    /// A digest of the passwords. They could be guessed from it, so only its slow hash is stored.
    pub passwords: Option<String>,
    /// What store format 3 kept in place of `links`. It is compared, and never written.
    unversioned: String,
}

impl Fingerprint {
    pub fn of(links: &[NewLink]) -> Self {
        let (mut encoded, mut unversioned, mut passwords) = <(String, String, String)>::default();
        for link in links {
            passwords.extend(link.password.as_deref().map(digest));
            let link =
                NewLink { password: link.password.as_ref().map(|_| String::new()), ..link.clone() };
            encoded += &digest(&encode(&link));
            unversioned += &digest(&encode_unversioned(&link));
        }
        Self {
            links: format!("{VERSION}:{}", digest(&encoded)),
            passwords: (!passwords.is_empty()).then(|| digest(&passwords)),
            unversioned: digest(&unversioned),
        }
    }

    pub fn matches(&self, stored: &[u8]) -> bool {
        stored == self.links.as_bytes() || stored == self.unversioned.as_bytes()
    }
}

/// Compact JSON with sorted keys. Nulls and empty lists are left out, so that a field which is
/// added later changes nothing until it is used.
fn encode(link: &NewLink) -> String {
    fn drop_unset(value: &mut Value) {
        match value {
            Value::Object(fields) => {
                fields.retain(|_, value| !value.is_null() && *value != json!([]));
                fields.values_mut().for_each(drop_unset);
            }
            Value::Array(items) => items.iter_mut().for_each(drop_unset),
            _ => {}
        }
    }
    let mut value = json!(link);
    drop_unset(&mut value);
    value.sort_all_objects();
    value.to_string()
}

/// Frozen: a field that is added to a link does not belong here. It matters only for the day after
/// an upgrade from format 3, until those keys have expired.
fn encode_unversioned(link: &NewLink) -> String {
    macro_rules! listed {
        ($($field:ident)*) => { [$(format!("{}: {:?}", stringify!($field), link.$field)),*] };
    }
    let fields = listed!(
        long_url alias domain title note tags expires_at starts_at max_clicks confirm fallback_url
        password forward_query forward_path redirect_status rules variants reuse
    );
    format!("NewLink {{ {} }}", fields.join(", "))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn link() -> NewLink {
        let fields = json!({
            "long_url": "https://example.com/", "title": "Menü \"1\"", "password": "secret",
            "expires_at": "2030-01-02T03:04:05Z",
            "variants": [{ "long_url": "b.example", "weight": 1 }],
            "rules": [{ "long_url": "a.example", "os": ["ios"], "query": { "name": "x" } }],
        });
        serde_json::from_value(fields).unwrap()
    }

    #[test]
    fn the_encoding_stays_as_it_is() {
        assert_eq!(
            encode(&link()),
            concat!(
                r#"{"expires_at":"2030-01-02T03:04:05Z","long_url":"https://example.com/","#,
                r#""password":"secret","rules":[{"long_url":"a.example","os":["ios"],"query":{"name":"x"}}],"#,
                r#""title":"Menü \"1\"","variants":[{"long_url":"b.example","weight":1}]}"#,
            )
        );
    }

    #[test]
    fn a_request_that_store_format_3_kept_is_known_again() {
        let plain = NewLink { long_url: "https://example.com/".into(), ..NewLink::default() };
        let (plain, full) = (Fingerprint::of(&[plain]), Fingerprint::of(&[link()]));
        assert!(plain.matches(b"d0be06afa12a3e27ade866843a603616"));
        assert!(full.matches(b"b1b37214c036840c064d8579a9f9c964"));
        assert!(!plain.matches(full.links.as_bytes()));
    }
}
