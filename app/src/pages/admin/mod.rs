//! The admin area. What each tab holds is decided in `calls::admin`.

mod form;
mod row;

use icondata_lu::{LuInbox, LuSearch};
use leptos::{ev::SubmitEvent, html, prelude::*};
use leptos_meta::Title;
use leptos_router::hooks::use_params_map;
use model::limits;

use self::{form::page_form, row::row};
use crate::{
    Outcome,
    address::Address,
    calls::admin::{Board, Form, Row, TABS, view_admin},
    components::{EmptyState, Icon, PageHeading, Pager, follow, live},
    outcome::OutcomeNotice,
    paths,
    ui::Ui,
};

#[component]
pub fn AdminPage() -> impl IntoView {
    let parameters = use_params_map();
    let tab = Memo::new(move |_| {
        let tab = parameters.read().get("tab").filter(|tab| !tab.is_empty());
        tab.unwrap_or_else(|| TABS[0].0.to_owned())
    });
    let link = move |(name, label): (&'static str, &'static str)| {
        let current = move || tab.read().starts_with(name).then_some("page");
        view! { <a href=format!("{}/{name}", paths::ADMIN) aria-current=current>{label}</a> }
    };
    let is_admin = Ui::get().is_admin();
    let heading = match is_admin {
        true => view! {
            <PageHeading title="Admin" about="This server's links, people and domains." />
            <nav aria-label="Admin" class="segments mb-5 max-sm:grid max-sm:grid-cols-4 sm:w-fit">{TABS.map(link)}</nav>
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

#[component]
fn Content(
    board: Memo<Board>,
    address: Address,
    outcome: RwSignal<Option<Outcome>>,
) -> impl IntoView {
    let ui = Ui::get();
    Effect::new(move || ui.now.set(board.read().now));
    let toolbar =
        move |(see_also, search, forms): (Option<(String, String)>, String, Vec<Form>)| {
            let class = if search.is_empty() { "mr-auto text-muted" } else { "w-full text-muted" };
            let search = (!search.is_empty()).then(|| view! { <Search address label=search /> });
            view! {
                <div class="mb-3 flex min-h-9 flex-wrap items-center gap-x-2 gap-y-3">
                    <p class=class>{move || board.read().about.clone()}</p>
                    {see_also.map(|(href, label)| view! { <a href=href class="link">{label}</a> })}
                    {search}
                    {forms.into_iter().map(|form| page_form(form, outcome)).collect_view()}
                </div>
            }
        };
    let tools =
        move || [board.with(|it| (it.see_also.clone(), it.search.clone(), it.forms.clone()))];
    let empty = move || {
        let text = board.with(|board| board.rows.is_empty().then(|| board.empty.clone()))?;
        Some(view! { <EmptyState icon=LuInbox title="Nothing here">{text}</EmptyState> })
    };
    let next = Memo::new(move |_| board.read().next_cursor.clone());
    view! {
        // Keyed, so that a reload keeps what is being typed, and another tab does not.
        <For each=tools key=Clone::clone children=toolbar />
        <div class="card stale-while-loading">
            <ul aria-label=move || board.read().label.clone() class="divide-y divide-line">
                <For each=move || board.read().rows.clone() key=Row::clone children=move |content| row(content, outcome) />
            </ul>
            {empty}
        </div>
        <Pager address next />
    }
}

/// It searches on Enter and not as one types, since a search may read every link.
#[component]
fn Search(address: Address, label: String) -> impl IntoView {
    let (input, text) = (NodeRef::<html::Input>::new(), RwSignal::new(address.first("q")));
    follow(text, move || input.get().map(Into::into));
    let searched = Memo::new(move |_| address.get("q").unwrap_or_default());
    Effect::watch(move || searched.get(), move |q, _, _| text.set(q.clone()), false);
    let search = move |event: SubmitEvent| {
        event.prevent_default();
        let q = text.get_untracked();
        address.change(&[("q", Some(q.trim()).filter(|q| !q.is_empty())), ("cursor", None)], false);
    };
    view! {
        <form role="search" class="flex min-w-64 flex-1 gap-2" on:submit=search>
            <div class="relative min-w-0 flex-1" data-key="/">
                <Icon icon=LuSearch class="icon absolute top-2.5 left-3 text-muted" />
                <input node_ref=input type="search" name="q" class="input pl-9" placeholder=label.clone() aria-label=label
                    autocomplete="off" maxlength=limits::SEARCH_CHARS value=text.get_untracked()
                    on:input=move |event| text.set(event_target_value(&event)) />
            </div>
            <button class="button">"Search"</button>
        </form>
    }
}
