//! The list of links, with the builder above it.

mod builder;
mod bulk_bar;
mod bulk_dialogs;
mod duplicate;
mod indicators;
mod many;
mod row;
mod scroll;
mod selection;
mod sparkline;
mod summary;
mod toolbar;

use std::time::Duration;

use icondata_lu::{LuArchive, LuCircleCheck, LuLink, LuSearchX, LuTrash2};
use leptos::prelude::*;
use model::{Link, LinkQuery, LinkState};

use self::{
    builder::Builder, bulk_bar::BulkBar, row::Row, selection::Selection, summary::Summary,
    toolbar::Toolbar,
};
pub use self::{
    bulk_dialogs::ERASE_WARNING,
    scroll::{BackToList, last_list},
    selection::check_now,
};
use crate::{
    Boot,
    address::Address,
    calls::links::{Listing, list_links},
    components::{Dialog, EmptyState, PageHeading, Pager, QrCode, live},
    list_query::list_query,
    paths,
    ui::Ui,
};

const QR_DIALOG: &str = "qr-code";

#[component]
pub fn LinksPage() -> impl IntoView {
    let address =
        Address::new(&["q", "tag", "created_by", "state", "unused_since", "order", "cursor"]);
    let show = move |listing| view! { <Links address listing /> }.into_any();
    let about = match Boot::get().is_viewer() {
        true => "As a viewer you can read this workspace's links and their statistics.",
        false => "Paste a URL anywhere on this page to shorten it, or a list to shorten many.",
    };
    view! {
        <PageHeading title="Links" about />
        {live(move || list_query(&address.pairs.read()), list_links, Some(Duration::from_secs(2)), show)}
    }
}

#[component]
fn Links(address: Address, listing: Memo<Listing>) -> impl IntoView {
    let ui = Ui::get();
    Effect::new(move || ui.now.set(listing.read().now));
    let links = Memo::new(move |_| listing.read().page.links.clone());
    let choices = Memo::new(move |_| listing.read().choices.clone());
    let tags = Memo::new(move |_| choices.read().tag_names());
    let filter = Memo::new(move |_| LinkQuery {
        cursor: None,
        order: None,
        ..list_query(&address.pairs.read())
    });
    let selection = Selection::new(links, filter, summary::total(filter, listing));
    scroll::restore_position(address, listing);
    let is_by_last_click = Memo::new(move |_| {
        filter.read().unused_since.is_some()
            || address.get("order").as_deref() == Some("last_clicked")
    });
    let qr_of = RwSignal::new(None::<String>);
    let forget_qr = Callback::new(move |()| qr_of.set(None));

    let row = move |first: Link| {
        let current = move |_: Option<&Link>| {
            let current =
                links.read().iter().find(|link| link.short_url == first.short_url).cloned();
            current.unwrap_or_else(|| first.clone())
        };
        view! { <Row link=Memo::new(current) choices selection qr_of is_by_last_click /> }
    };
    let next = Memo::new(move |_| listing.read().page.next_cursor.clone());
    let previous = Memo::new(move |_| listing.read().page.previous_cursor.clone());
    let is_all_archived = Memo::new(move |_| listing.read().is_all_archived);
    let is_empty = Memo::new(move |_| links.read().is_empty());
    view! {
        <Builder choices list=address />
        <Toolbar address tags selection />
        <Summary address listing selection />
        // Before the rows, where Tab reaches it soon. It floats at the bottom all the same.
        <BulkBar address listing selection />
        <div class="card stale-while-loading">
            <ul aria-label="Links" class="divide-y divide-line" on:click=move |_| scroll::save_position(address)>
                <For each=move || links.get() key=Link::name children=row />
            </ul>
            <Show when=move || is_empty.get()>
                <NoLinks address filter previous is_all_archived />
            </Show>
        </div>
        <Pager address next previous />
        <Dialog id=QR_DIALOG title=Signal::derive(move || format!("QR code of {}", qr_of.get().unwrap_or_default())) on_close=forget_qr>
            {move || qr_of.get().map(|code| view! { <QrCode code /> })}
        </Dialog>
    }
}

#[component]
fn NoLinks(
    address: Address,
    filter: Memo<LinkQuery>,
    previous: Memo<Option<String>>,
    is_all_archived: Memo<bool>,
) -> impl IntoView {
    move || {
        let state = filter.read().state;
        let is_unfiltered = LinkQuery { state: None, ..filter.get() } == LinkQuery::default();
        let (icon, title, text) = match state {
            _ if previous.read().is_some() => {
                (LuSearchX, "Nothing is left on this page", "The earlier pages may have more.")
            }
            _ if !is_unfiltered => (
                LuSearchX,
                "No links match",
                "The search covers short links, titles, destinations and tags.",
            ),
            None if is_all_archived.get() => {
                return view! {
                    <EmptyState icon=LuArchive title="All links are archived">
                        <p>"They work as before."</p>
                        <a href=paths::links_with("state", "archived") class="button mt-5">"Show the archive"</a>
                    </EmptyState>
                }.into_any();
            }
            None => {
                return view! {
                    <EmptyState icon=LuLink title="No links yet">
                        <p class="for-editors">"Paste a long URL into the field above, and your first short link will appear here."</p>
                        <a href=paths::page(paths::IMPORT) class="for-editors button mt-5">"Import from another shortener"</a>
                    </EmptyState>
                }
                .into_any();
            }
            Some(LinkState::Trashed) => {
                (LuTrash2, "The trash is empty", "Deleted links wait here for 30 days.")
            }
            Some(LinkState::Archived) => (
                LuArchive,
                "No links are archived",
                "An archived link works as before, but leaves the main list.",
            ),
            Some(LinkState::Broken) => (
                LuCircleCheck,
                "No broken links",
                "A link is listed here once a check finds its page gone.",
            ),
            Some(_) => (LuSearchX, "No links match", "None is in that state."),
        };
        let wider = (state.is_none() && !is_unfiltered).then(|| {
            view! { <a href=address.with(&[("state", Some("all"))]) class="button button-quiet mt-5 ml-2">"Include archived links"</a> }
        });
        view! {
            <EmptyState icon title>
                <p>{text}</p>
                <a href=paths::page(paths::LINKS) class="button mt-5">"Show all links"</a>
                {wider}
            </EmptyState>
        }
        .into_any()
    }
}
