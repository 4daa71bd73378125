//! The line above the list: how many links it has, and ways to look after them.

use std::time::Duration;

use icondata_lu::{LuArchive, LuReplace, LuTrash2};
use leptos::{prelude::*, task::spawn_local};
use model::{LinkCount, LinkQuery, LinkState, limits};

use super::{selection::Selection, toolbar::UnusedSince};
use crate::{
    address::Address,
    browser,
    calls::{bulk::count_links, health::MailBrokenLinks, links::Listing},
    components::{Hidden, Icon, Notice, Tone, use_button},
    format::count,
    paths,
    ui::Ui,
};

const RECOUNT_AFTER: Duration = Duration::from_secs(5);

/// A list of one page is its own count. Counting a longer one reads all its links, so no page waits
/// for that, and a slow count is repeated less often.
pub fn total(filter: Memo<LinkQuery>, listing: Memo<Listing>) -> Memo<Option<LinkCount>> {
    let of_page = Memo::new(move |_| {
        let page = &listing.read().page;
        let clicks = page.links.iter().map(|link| link.click_count).sum();
        let is_whole = page.next_cursor.is_none() && page.previous_cursor.is_none();
        is_whole.then_some(LinkCount { count: page.links.len() as u64, clicks })
    });
    let is_needed = Memo::new(move |_| of_page.read().is_none());
    let (ui, counted, round) = (Ui::get(), RwSignal::new(None), StoredValue::new(0_u32));
    Effect::new(move || {
        ui.changed.track();
        round.update_value(|round| *round += 1);
        let (own, filter) = (Some(round.get_value()), filter.get());
        if !is_needed.get() {
            return counted.set(None);
        }
        spawn_local(async move {
            while round.try_get_value() == own {
                let began = js_sys::Date::now();
                if !document().hidden()
                    && !ui.is_signed_out.get_untracked()
                    && let Ok(total) = count_links(filter.clone()).await
                    && round.try_get_value() == own
                {
                    counted.set(Some((filter.clone(), total)));
                }
                let pause = Duration::from_millis(((js_sys::Date::now() - began) * 20.0) as u64);
                browser::sleep(pause.max(RECOUNT_AFTER)).await;
            }
        });
    });
    Memo::new(move |_| {
        of_page.get().or_else(|| counted.get().filter(|it| it.0 == *filter.read()).map(|it| it.1))
    })
}

#[component]
pub fn Summary(address: Address, listing: Memo<Listing>, selection: Selection) -> impl IntoView {
    let total = move || {
        selection
            .total
            .get()
            .map(|it| format!("{} · {}", count(it.count, "link"), count(it.clicks, "click")))
    };
    let state = Memo::new(move |_| selection.filter.read().state);
    let shelf = move |wanted: LinkState, name: &'static str, icon, label: &'static str| {
        let current = move || (state.get() == Some(wanted)).then_some("page");
        view! { <a href=paths::links_with("state", name) class="list-tool" aria-current=current><Icon icon /> {label}</a> }
    };
    let replace =
        move || address.at(&paths::page(paths::REPLACE), &[("cursor", None), ("order", None)]);
    let note = move || match state.get()? {
        LinkState::Trashed => {
            let text = format!(
                "These links answer that they are gone. Each is erased {} days after it was deleted.",
                limits::TRASH_DAYS
            );
            Some(view! { <Notice>{text}</Notice> }.into_any())
        }
        LinkState::Broken => Some(view! { <AboutChecks listing /> }.into_any()),
        _ => None,
    };
    view! {
        <div class="mb-2 flex flex-wrap items-center gap-x-1">
            <p id="total" class="stale-while-loading mr-auto min-h-[1lh] text-muted tabular-nums max-md:w-full">{total}</p>
            <UnusedSince address />
            <a href=replace class="list-tool for-editors" hidden=move || state.get() == Some(LinkState::Trashed)><Icon icon=LuReplace /> "Find and replace"</a>
            {shelf(LinkState::Archived, "archived", LuArchive, "Archive")}
            {shelf(LinkState::Trashed, "trashed", LuTrash2, "Trash")}
        </div>
        <div class="has-[.notice]:mb-3">{note}</div>
    }
}

#[component]
fn AboutChecks(listing: Memo<Listing>) -> impl IntoView {
    let ui = Ui::get();
    let facts =
        Memo::new(move |_| listing.with(|it| (it.checks_destinations, it.mails_broken_links)));
    let action = use_button::<MailBrokenLinks>(move |is_on| {
        ui.done(if is_on {
            "You get a mail when links break"
        } else {
            "Mails about broken links stopped"
        })
    });
    move || {
        let (is_on, is_mailed) = facts.get();
        if !is_on {
            let way = match ui.is_admin() {
                true => view! { <a href=format!("{}/server", paths::page(paths::ADMIN)) class="underline">"Switch them on"</a> }.into_any(),
                false => "An admin can switch them on.".into_any(),
            };
            return view! { <Notice tone=Tone::Warning>"Destination checks are off on this server, so no link is known to be broken. " {way}</Notice> }.into_any();
        }
        let mail = is_mailed.map(|is_mailed| view! {
            <ActionForm action>
                <Hidden name="is_on" value=(!is_mailed).to_string() />
                <button class="link">{if is_mailed { "Stop these mails" } else { "Mail me when links break" }}</button>
            </ActionForm>
        });
        view! {
            <Notice>
                <div class="flex flex-wrap justify-between gap-x-4">
                    "Links that were clicked in the last week are checked every day." {mail}
                </div>
            </Notice>
        }
        .into_any()
    }
}
