//! The pages that are boards.

use leptos::prelude::*;
use leptos_meta::Title;
use leptos_router::hooks::use_params_map;

use super::Content;
use crate::{
    Outcome,
    address::Address,
    calls::boards::{TABS, TeamBoard, view_admin, view_team},
    components::{PageHeading, live},
    outcome::OutcomeNotice,
    paths,
    ui::Ui,
};

#[component]
pub fn MembersPage() -> impl IntoView {
    team_page(TeamBoard::Members, "Members", "The people who share this workspace's links.")
}

#[component]
pub fn ActivityPage() -> impl IntoView {
    team_page(TeamBoard::Activity, "Activity", "Who changed what in this workspace.")
}

#[component]
pub fn WorkspacesPage() -> impl IntoView {
    team_page(TeamBoard::Workspaces, "Workspaces", "All that you are a member of.")
}

#[component]
pub fn PresetsPage() -> impl IntoView {
    team_page(
        TeamBoard::Presets,
        "UTM presets",
        "For the campaign builder, and for each link's UTM parameters.",
    )
}

#[component]
pub fn SharingPage() -> impl IntoView {
    team_page(TeamBoard::Sharing, "Shared reports", "Reports that can be read without an account.")
}

#[component]
pub fn WebhooksPage() -> impl IntoView {
    team_page(
        TeamBoard::Webhooks,
        "Webhooks",
        "Tell your other tools what happens in this workspace.",
    )
}

fn team_page(board: TeamBoard, title: &'static str, about: &'static str) -> AnyView {
    let (address, outcome) = (Address::new(&["q", "cursor"]), Outcome::latest());
    let key = move || (board, address.get("q").unwrap_or_default(), address.get("cursor"));
    let show = move |board| view! { <Content board address outcome /> }.into_any();
    let board = live(key, |(board, q, cursor)| view_team(board, q, cursor), None, show);
    view! { <PageHeading title about /> <OutcomeNotice outcome /> {board} }.into_any()
}

#[component]
pub fn AdminPage() -> impl IntoView {
    let parameters = use_params_map();
    let tab = Memo::new(move |_| {
        let tab = parameters.read().get("tab").filter(|tab| !tab.is_empty());
        tab.unwrap_or_else(|| TABS[0].0.to_owned())
    });
    let link = move |(name, label): (&'static str, &'static str)| {
        let current = move || tab.read().starts_with(name).then_some("page");
        view! { <a href=format!("{}/{name}", paths::page(paths::ADMIN)) aria-current=current>{label}</a> }
    };
    let heading = match Ui::get().is_admin() {
        true => view! {
            <PageHeading title="Admin" about="This server's links, people and domains." />
            <nav aria-label="Admin" class="segments mb-5 max-md:grid max-md:grid-cols-3 md:w-fit">{TABS.map(link)}</nav>
        }
        .into_any(),
        false => view! { <Title text="Page not found" /> }.into_any(),
    };
    let (address, outcome) = (Address::new(&["q", "cursor"]), Outcome::latest());
    Effect::watch(move || tab.get(), move |_, _, _| outcome.set(None), false);
    let key = move || (tab.get(), address.get("q").unwrap_or_default(), address.get("cursor"));
    let show = move |board| view! { <Content board address outcome /> }.into_any();
    let board = live(key, |(tab, q, cursor)| view_admin(tab, q, cursor), None, show);
    view! { {heading} <OutcomeNotice outcome /> {board} }
}
