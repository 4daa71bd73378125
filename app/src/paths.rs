//! The dashboard's addresses.

use leptos::{prelude::with_context, server_fn::client::get_server_url};
use model::{UserId, encode_code, encode_component};

use crate::Boot;

pub const LINKS: &str = "/app/links";
pub const STATS: &str = "/app/stats";
pub const TAGS: &str = "/app/tags";
pub const IMPORT: &str = "/app/import";
pub const SETTINGS: &str = "/app/settings";
pub const ADMIN: &str = "/app/admin";
pub const REPORT: &str = "/app/report";
pub const SIGN_IN: &str = "/app/login";
pub const SIGN_UP: &str = "/app/signup";
pub const RESET: &str = "/app/reset";
pub const GOOGLE: &str = "/app/auth/google";
pub const AS_ACCOUNT: &str = "/api/as/";

pub fn needs_session(path: &str) -> bool {
    [LINKS, STATS, TAGS, IMPORT, SETTINGS, ADMIN].iter().any(|private| path.starts_with(private))
}

pub fn sign_in_then(back: &str) -> String {
    if back == LINKS {
        SIGN_IN.into()
    } else {
        format!("{SIGN_IN}?next={}", encode_component(back))
    }
}

/// Where to go after signing in. Only a dashboard page will do, or a link to the sign-in page
/// could send people anywhere, by way of a short link for instance.
pub fn after_sign_in(next: &str) -> &str {
    let path =
        next.split(['?', '#']).next().unwrap_or_default().to_ascii_lowercase().replace("%2e", ".");
    let climbs = path.contains('\\') || path.split('/').any(|segment| segment == "..");
    let is_ours =
        needs_session(next) && !climbs && next.bytes().all(|byte| byte.is_ascii_graphic());
    if is_ours { next } else { LINKS }
}

pub fn link(code: &str) -> String {
    format!("{LINKS}/{}", encode_code(code))
}

pub fn tagged(tag: &str) -> String {
    format!("{LINKS}?tag={}", encode_component(tag))
}

/// Goes before the path of a request that only this account's session may make.
pub fn as_account(account: UserId) -> String {
    format!("{AS_ACCOUNT}{account}")
}

/// [`as_account`] for the account of the current page.
fn as_viewer() -> String {
    if cfg!(feature = "ssr") {
        let viewer = with_context(|boot: &Boot| boot.user.as_ref().map(|user| user.id));
        viewer.flatten().map(as_account).unwrap_or_default()
    } else {
        get_server_url().to_owned()
    }
}

/// A REST route of the link with this name, or of the account. `rest` may have a query.
pub fn api(name: Option<&str>, rest: &str) -> String {
    let viewer = as_viewer();
    let Some((code, domain)) = name.map(model::split_link_name) else {
        return format!("{viewer}/api/v1/{rest}");
    };
    let route = format!("{viewer}/api/v1/links/{}/{rest}", encode_component(code));
    model::with_parameter(&route, "domain", domain.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signing_in_leads_only_to_a_page_of_the_dashboard() {
        for page in ["/app/stats?days=7", "/app/links/a..b#edit", "/app/links?q=../x"] {
            assert_eq!(after_sign_in(page), page);
        }
        let elsewhere = [
            "",
            "/menu",
            "//example.com/app/links",
            "https://example.com/app/links",
            "/app/links/../../menu",
            "/app/links/%2E%2e/.%2e/menu",
            "/app/links\\..\\..\\menu",
            "/app/links/.\t./.\t./menu",
        ];
        for next in elsewhere {
            assert_eq!(after_sign_in(next), LINKS, "{next}");
        }
    }
}
