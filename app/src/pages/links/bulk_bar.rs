//! The actions that appear with a selection.

use icondata_lu::{
    LuActivity, LuArchive, LuArchiveRestore, LuCalendarClock, LuDownload, LuEllipsis, LuPause,
    LuPlay, LuReplace, LuRotateCcw, LuTag, LuTrash2, LuX,
};
use leptos::prelude::*;
use model::{BulkAction, LinkState, encode_query};

use super::{
    bulk_dialogs::{BulkDialogs, EXPIRY_DIALOG, TAG_DIALOG},
    selection::Selection,
};
use crate::{
    address::Address,
    browser,
    calls::links::Listing,
    components::{Icon, Menu},
    format::{count, number},
    paths,
};

#[component]
pub fn BulkBar(address: Address, listing: Memo<Listing>, selection: Selection) -> impl IntoView {
    let is_trash = Memo::new(move |_| selection.filter.read().state == Some(LinkState::Trashed));
    let change =
        move |action| Callback::new(move |()| selection.change(selection.target(), action, None));
    let open = |dialog| Callback::new(move |()| browser::open_dialog(dialog));
    let actions = move || {
        match is_trash.get() {
        true => {
            let erase = move |()| selection.ask_to_erase(selection.target(), count(untrack(|| selection.count()), "link"));
            (button(LuRotateCcw, "Restore", change(BulkAction::Restore)), button(LuTrash2, "Delete for good", Callback::new(erase))).into_any()
        }
        false => view! {
            {button(LuTag, "Tag", open(TAG_DIALOG))}
            {button(LuPause, "Pause", change(BulkAction::Pause))}
            {button(LuPlay, "Resume", change(BulkAction::Resume))}
            {button(LuTrash2, "Delete", change(BulkAction::Trash))}
            <Menu label="More actions" class="icon-button" button=|| view! { <Icon icon=LuEllipsis /> }>
                {item(LuCalendarClock, "Set the expiry", open(EXPIRY_DIALOG))}
                {item(LuArchive, "Archive", change(BulkAction::Archive))}
                {item(LuArchiveRestore, "Unarchive", change(BulkAction::Unarchive))}
                {item(LuActivity, "Check now", Callback::new(move |()| selection.check(selection.target())))}
                <a class="menu-item" href=move || format!("{}?{}", paths::page(paths::REPLACE), query(address, selection, None))>
                    <Icon icon=LuReplace /> "Find and replace"
                </a>
                <a class="menu-item" download rel="external"
                    href=move || paths::api(None, &format!("export?{}", query(address, selection, Some(listing))))>
                    <Icon icon=LuDownload /> "Export as CSV"
                </a>
            </Menu>
        }
        .into_any(),
    }
    };
    let whole_list = move || {
        let total = selection.total.get().filter(|total| total.count > selection.count())?;
        let select = move |_| {
            selection.select_whole_list();
            browser::focus_soon(".bulk-bar [data-count]");
        };
        Some(
            view! { <button class="link px-1.5 whitespace-nowrap" on:click=select>{format!("Select all {}", number(total.count))}</button> },
        )
    };
    let selected = move || {
        format!(
            "{}{} selected",
            if selection.is_whole_list.get() { "All " } else { "" },
            number(selection.count())
        )
    };
    view! {
        <Show when=move || !selection.codes.read().is_empty()>
            <div class="bulk-bar for-editors stale-while-loading" role="toolbar" aria-label="Selected links">
                <span class="flex items-center">
                    <span class="px-2.5 font-medium whitespace-nowrap tabular-nums outline-none" data-count="" tabindex="-1">{selected}</span>
                    {whole_list}
                </span>
                <span class="flex items-center gap-0.5 aria-busy:cursor-progress aria-busy:opacity-60" data-actions=""
                    aria-busy=move || (!selection.sent.read().is_empty()).then_some("true")>
                    {actions}
                    <button class="icon-button" aria-label="Clear the selection" on:click=move |_| selection.set_all(false)>
                        <Icon icon=LuX />
                    </button>
                </span>
            </div>
        </Show>
        <BulkDialogs listing selection />
    }
}

fn button(icon: icondata_core::Icon, label: &'static str, act: Callback<()>) -> AnyView {
    view! {
        <button class="button button-quiet px-2.5" aria-label=label on:click=move |_| act.run(())>
            <Icon icon /> <span class="max-sm:hidden">{label}</span>
        </button>
    }
    .into_any()
}

fn item(icon: icondata_core::Icon, label: &'static str, act: Callback<()>) -> AnyView {
    view! { <button class="menu-item" on:click=move |_| act.run(())><Icon icon /> {label}</button> }
        .into_any()
}

/// The selection as parameters: for a page, or with its listing for REST, which knows no zone.
fn query(address: Address, selection: Selection, listing: Option<Memo<Listing>>) -> String {
    if !selection.is_whole_list.get() {
        return encode_query([("codes", selection.codes.read().join(","))]);
    }
    let value = |name| match (name, listing) {
        ("unused_since", Some(listing)) => listing.read().unused_since.clone(),
        // A file, and a replace, would otherwise take in archived links.
        ("state", _) if selection.filter.read().state.is_none() => Some("unarchived".into()),
        _ => address.get(name).filter(|value| !value.is_empty()),
    };
    encode_query(
        ["q", "tag", "created_by", "state", "unused_since"]
            .into_iter()
            .filter_map(|name| Some((name, value(name)?))),
    )
}

/// The stop after a ticked box, seen only while it has the focus. `B` presses it from anywhere.
#[component]
pub fn SkipToBulkBar(is_offered: Memo<bool>) -> impl IntoView {
    move || {
        is_offered.get().then(|| view! {
            <button type="button" class="button pointer-events-none absolute z-10 ml-9 opacity-0 focus:opacity-100" data-key="b"
                on:click=|_| browser::focus(".bulk-bar [data-actions] button")>
                "Go to the actions"
            </button>
        })
    }
}
