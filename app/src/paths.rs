//! The dashboard's addresses.
//!
//! Its pages lie under a *root*: `/app/w/SLUG`, or `/app` for a user's first workspace while that
//! has never been shared. Going to another workspace loads the page afresh.

use leptos::{prelude::with_context, server_fn::client::get_server_url};
use model::{UserId, WorkspaceId, encode_code, encode_component, with_parameter};

use crate::Boot;

/// A page under the root.
#[derive(Clone, Copy)]
pub struct Page(&'static str);

pub const LINKS: Page = Page("/links");
pub const SHORTEN: Page = Page("/shorten");
pub const REPLACE: Page = Page("/replace");
pub const STATS: Page = Page("/stats");
pub const SHARING: Page = Page("/stats/sharing");
pub const CAMPAIGNS: Page = Page("/campaigns");
pub const PRESETS: Page = Page("/campaigns/presets");
pub const TAGS: Page = Page("/tags");
pub const IMPORT: Page = Page("/import");
pub const MEMBERS: Page = Page("/members");
pub const ACTIVITY: Page = Page("/activity");
pub const WORKSPACES: Page = Page("/workspaces");
pub const SETTINGS: Page = Page("/settings");
pub const WEBHOOKS: Page = Page("/settings/webhooks");
pub const ADMIN: Page = Page("/admin");

/// Leads to the links of the workspace that the user was last in.
pub const LATEST_WORKSPACE: &str = ROOT;
pub const REPORT: &str = "/app/report";
pub const SHARED_REPORTS: &str = "/app/shared/";
pub const SIGN_IN: &str = "/app/login";
pub const SIGN_UP: &str = "/app/signup";
pub const RESET: &str = "/app/reset";
pub const INVITATION: &str = "/app/invite";
pub const GOOGLE: &str = "/app/auth/google";
pub const SSO: &str = "/app/login/oidc";
pub const AS_ACCOUNT: &str = "/api/as/";
pub const IN_WORKSPACE: &str = "/in/";
const ROOT: &str = "/app";
const OPEN: &str = "/app/open";

/// In the current workspace.
pub fn page(page: Page) -> String {
    page_in(current_slug().as_deref(), page)
}

pub fn page_in(slug: Option<&str>, Page(path): Page) -> String {
    format!("{}{path}", root_of(slug))
}

pub fn root_of(slug: Option<&str>) -> String {
    slug.map_or_else(|| ROOT.to_owned(), |slug| format!("{ROOT}/w/{slug}"))
}

/// The slug that an address names, and what follows its root. That is empty if it has none.
pub fn split_root(address: &str) -> (Option<&str>, &str) {
    let rest = address.strip_prefix(ROOT).filter(|rest| rest.starts_with('/')).unwrap_or_default();
    let Some(named) = rest.strip_prefix("/w/") else { return (None, rest) };
    let (slug, rest) = named.split_at(named.find(['/', '?', '#']).unwrap_or(named.len()));
    (Some(slug), rest)
}

/// Whether the current workspace has an address of its own, as each has that others can be in.
pub fn is_shared() -> bool {
    current_slug().is_some()
}

#[cfg(feature = "ssr")]
fn current_slug() -> Option<String> {
    with_context(crate::ssr::PageRequest::slug).flatten()
}

#[cfg(not(feature = "ssr"))]
fn current_slug() -> Option<String> {
    split_root(&leptos::prelude::window().location().pathname().ok()?).0.map(String::from)
}

pub fn needs_session(address: &str) -> bool {
    let (slug, rest) = split_root(address);
    let pages = [
        LINKS, SHORTEN, REPLACE, STATS, CAMPAIGNS, TAGS, IMPORT, MEMBERS, ACTIVITY, WORKSPACES,
        SETTINGS, ADMIN,
    ];
    slug.is_some() || pages.iter().any(|Page(private)| rest.starts_with(private))
}

pub fn sign_in_then(back: &str) -> String {
    with_parameter(SIGN_IN, "next", if back == page_in(None, LINKS) { "" } else { back })
}

/// `next`, if it is a place to go after signing in. Only our own pages will do, or a link to the
/// sign-in page could send people anywhere, by way of a short link for instance.
pub fn after_sign_in(next: &str) -> Option<&str> {
    let path =
        next.split(['?', '#']).next().unwrap_or_default().to_ascii_lowercase().replace("%2e", ".");
    let climbs = path.contains('\\') || path.split('/').any(|segment| segment == "..");
    let is_ours = needs_session(next)
        || [OPEN, INVITATION].iter().any(|it| next.split('?').next() == Some(it));
    (is_ours && !climbs && next.bytes().all(|byte| byte.is_ascii_graphic())).then_some(next)
}

/// Leads a member back to a members-only link. `path` has no first slash, and may have a query.
pub fn open(domain: Option<&str>, path: &str) -> String {
    with_parameter(&with_parameter(OPEN, "domain", domain.unwrap_or_default()), "path", path)
}

pub fn link(code: &str) -> String {
    format!("{}/{}", page(LINKS), encode_code(code))
}

pub fn link_settings(code: &str) -> String {
    format!("{}?tab=settings", link(code))
}

/// [`SHORTEN`] or [`LINKS`], filled in with a destination.
pub fn to_shorten(form: Page, url: &str, title: &str) -> String {
    with_parameter(&with_parameter(&page(form), "url", url), "title", title)
}

/// What a job did to many links, with a way to undo it.
pub fn change_report(job: &str) -> String {
    with_parameter(&page(REPLACE), "job", job)
}

/// The list of links, with one filter set.
pub fn links_with(filter: &str, value: &str) -> String {
    with_parameter(&page(LINKS), filter, value)
}

/// Goes before the path of a request that only this account may make, in this workspace.
pub fn tab_prefix(account: UserId, workspace: WorkspaceId) -> String {
    format!("{AS_ACCOUNT}{account}{IN_WORKSPACE}{workspace}")
}

/// [`tab_prefix`] for the current page.
fn as_viewer() -> String {
    if cfg!(feature = "ssr") {
        with_context(Boot::tab_prefix).flatten().unwrap_or_default()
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
    with_parameter(&route, "domain", domain.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signing_in_leads_only_to_a_page_of_the_dashboard() {
        let pages = [
            "/app/stats?days=7",
            "/app/links/a..b#edit",
            "/app/links?q=../x",
            "/app/w/acme/tags",
            "/app/shorten?url=https%3A%2F%2Fexample.com%2F..",
            "/app/open?path=a",
            "/app/invite?token=a",
        ];
        for page in pages {
            assert_eq!(after_sign_in(page), Some(page));
        }
        let elsewhere = [
            "",
            "/menu",
            "//example.com/app/links",
            "https://example.com/app/links",
            "/app/links/../../menu",
            "/app/w/../../menu",
            "/apple/links",
            "/app/opened",
            "/app/links/%2E%2e/.%2e/menu",
            "/app/links\\..\\..\\menu",
            "/app/links/.\t./.\t./menu",
        ];
        for next in elsewhere {
            assert_eq!(after_sign_in(next), None, "{next}");
        }
    }
}
