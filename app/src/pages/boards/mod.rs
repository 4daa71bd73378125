//! Shows a board. What each holds is decided in `calls::boards`.

mod form;
mod pages;
mod row;

use icondata_lu::LuInbox;
use leptos::prelude::*;

use self::row::row;
pub use self::{
    form::page_form,
    pages::{
        ActivityPage, AdminPage, MembersPage, PresetsPage, SharingPage, WebhooksPage,
        WorkspacesPage,
    },
};
use crate::{
    Outcome,
    address::Address,
    calls::boards::{Board, Form, Row},
    components::{EmptyState, Pager, Search},
    ui::Ui,
};

#[component]
fn Content(
    board: Memo<Board>,
    address: Address,
    outcome: RwSignal<Option<Outcome>>,
) -> impl IntoView {
    let ui = Ui::get();
    Effect::new(move || ui.now.set(board.read().now));
    let toolbar = move |(see_also, search, forms): (
        Option<(String, String)>,
        String,
        Vec<Form>,
    )| {
        let class = if search.is_empty() {
            "min-w-0 grow basis-56 text-muted wrap-anywhere"
        } else {
            "w-full text-muted wrap-anywhere"
        };
        let last = forms.len().saturating_sub(1);
        let search = (!search.is_empty()).then(|| view! { <Search address label=search /> });
        view! {
            <div class="mb-3 flex min-h-9 flex-wrap items-center gap-x-2 gap-y-3">
                <p class=class>{move || board.read().about.clone()}</p>
                {see_also.map(|(href, label)| view! { <a href=href class="link">{label}</a> })}
                {search}
                {forms.into_iter().enumerate().map(|(at, form)| page_form(form, at == last, outcome)).collect_view()}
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
