//! The app's root, and which page each address shows.
//!
//! Only the list of links is in the main download. Every other page is a `lazy_page!`.

use leptos::prelude::*;
use leptos_meta::{Title, provide_meta_context};
use leptos_router::{
    PartialPathMatch, PathSegment, PossibleRouteMatch,
    components::{ParentRoute, Route, Router, Routes},
    path,
};

use crate::{
    Boot, Brand,
    components::Toasts,
    layout::Dashboard,
    pages::{lazy::lazy_page, links::LinksPage, not_found::NotFound},
    paths,
    ui::Ui,
};

#[component]
pub fn App() -> impl IntoView {
    provide_meta_context();
    Boot::provide();
    let ui = Ui::provide();
    Effect::new(move || {
        ui.is_hydrated.set(true);
        document().body().map(|body| body.set_attribute("data-hydrated", ""));
    });
    let name = Brand::get().map_or_else(|| "YouRL".to_owned(), |brand| brand.name);
    let title = move |page: String| {
        let title = if page.is_empty() { name.clone() } else { format!("{page} · {name}") };
        // On the server, leptos_meta writes a title into the page as it is.
        #[cfg(feature = "ssr")]
        let title = html_escape::encode_text(&title).into_owned();
        title
    };
    view! {
        <Title formatter=title />
        <Router>
            <Routes fallback=NotFound>
                <Route path=path!("/") view=lazy_page!(home::HomePage) />
                <Route path=path!("/app/setup") view=lazy_page!(auth::Setup) />
                <Route path=path!("/app/login") view=lazy_page!(auth::SignInPage) />
                <Route path=path!("/app/signup") view=lazy_page!(auth::SignUpPage) />
                <Route path=path!("/app/reset") view=lazy_page!(auth::ResetPage) />
                <Route path=path!("/app/auth/action") view=lazy_page!(auth::MailAction) />
                <Route path=path!("/app/invite") view=lazy_page!(auth::InvitationPage) />
                <Route path=path!("/app/new-password") view=lazy_page!(auth::NewPasswordPage) />
                <Route path=path!("/app/report") view=lazy_page!(report::ReportPage) />
                <Route path=path!("/app/shared/:token") view=lazy_page!(stats::SharedReportPage) />
                <Route path=(WorkspaceRoot, path!("shorten")) view=lazy_page!(bookmarklet::BookmarkletPage) />
                <ParentRoute path=WorkspaceRoot view=Dashboard>
                    <Route path=path!("links") view=LinksPage />
                    <Route path=path!("links/*code") view=lazy_page!(link::LinkPage) />
                    <Route path=path!("replace") view=lazy_page!(replace::ReplacePage) />
                    <Route path=path!("stats") view=lazy_page!(stats::StatsPage) />
                    <Route path=path!("stats/sharing") view=lazy_page!(boards::SharingPage) />
                    <Route path=path!("campaigns") view=lazy_page!(campaigns::CampaignsPage) />
                    <Route path=path!("campaigns/presets") view=lazy_page!(boards::PresetsPage) />
                    <Route path=path!("tags") view=lazy_page!(tags::TagsPage) />
                    <Route path=path!("import") view=lazy_page!(import::ImportPage) />
                    <Route path=path!("members") view=lazy_page!(boards::MembersPage) />
                    <Route path=path!("activity") view=lazy_page!(boards::ActivityPage) />
                    <Route path=path!("workspaces") view=lazy_page!(boards::WorkspacesPage) />
                    <Route path=path!("settings") view=lazy_page!(settings::SettingsPage) />
                    <Route path=path!("settings/webhooks") view=lazy_page!(boards::WebhooksPage) />
                    <Route path=path!("admin/*tab") view=lazy_page!(boards::AdminPage) />
                </ParentRoute>
            </Routes>
        </Router>
        <Toasts />
    }
}

/// Matches `/app/w/SLUG`, or else `/app`.
#[derive(Clone, Copy, Debug)]
struct WorkspaceRoot;

impl PossibleRouteMatch for WorkspaceRoot {
    fn optional(&self) -> bool {
        false
    }

    fn test<'a>(&self, path: &'a str) -> Option<PartialPathMatch<'a>> {
        let rest = Some(paths::split_root(path).1).filter(|rest| !rest.is_empty())?;
        Some(PartialPathMatch::new(rest, Vec::new(), path.strip_suffix(rest)?))
    }

    fn generate_path(&self, path: &mut Vec<PathSegment>) {
        path.push(PathSegment::Static(paths::root_of(None).into()));
    }
}
