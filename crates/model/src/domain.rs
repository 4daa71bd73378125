//! Short domains.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Domain {
    /// A host name, without a scheme or a port.
    #[cfg_attr(feature = "openapi", schema(examples("b.example")))]
    pub host: String,
    /// The workspaces that may make links on it, besides admins: a user's first by their address,
    /// and any other by its slug. Null for everyone.
    pub users: Option<Vec<String>>,
    /// Where its `/` leads.
    pub root_url: Option<String>,
    /// Where its unknown codes lead.
    pub not_found_url: Option<String>,
    /// It answers 410 until it is saved again. Ignored when saving.
    #[serde(default)]
    pub is_removed: bool,
}

/// The files by which phones learn that a domain's links open an app. Each is the text of its JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AppLinks {
    pub apple_app_site_association: Option<String>,
    pub assetlinks: Option<String>,
}

/// Names a link wherever a code alone would be ambiguous: `menu`, or `menu@b.example`.
/// No code has an `@`.
pub fn link_name(code: &str, domain: Option<&str>) -> String {
    domain.map_or_else(|| code.to_owned(), |domain| format!("{code}@{domain}"))
}

/// The code and the domain in a [`link_name`].
pub fn split_link_name(name: &str) -> (&str, Option<&str>) {
    name.split_once('@').map_or((name, None), |(code, domain)| (code, Some(domain)))
}
