//! Search, filters and order. Without script it is a plain form.

use icondata_lu::LuSearch;
use leptos::{ev::SubmitEvent, html, prelude::*};
use model::limits;

use super::{bulk_bar::SkipToBulkBar, selection::Selection};
use crate::{
    Boot,
    address::Address,
    browser,
    components::{Icon, Select, after_typing, options},
    list_query::{ORDERS, STATES},
    paths,
};

const FILTERS: &str = "filters";

#[component]
pub fn Toolbar(address: Address, tags: Memo<Vec<String>>, selection: Selection) -> impl IntoView {
    let set = move |name: &str, value: String, replace| {
        address.change(
            &[(name, Some(value.as_str()).filter(|value| !value.is_empty())), ("cursor", None)],
            replace,
        );
    };
    let select = move |name: &'static str, label, options: Signal<Vec<(String, String)>>| {
        let value = Signal::derive(move || address.get(name).unwrap_or_default());
        view! { <Select name label options value on_change=move |value| set(name, value, false) /> }
    };
    let tags = Signal::derive(move || {
        let mut tags = tags.get();
        tags.extend(address.get("tag").filter(|tag| !tag.is_empty() && !tags.contains(tag)));
        [options(&[("", "All tags")]), tags.into_iter().map(|tag| (tag.clone(), tag)).collect()]
            .concat()
    });
    let members = Boot::get().members;
    let makers = Signal::derive(move || {
        let mut makers = members.clone();
        makers
            .extend(address.get("created_by").filter(|it| !it.is_empty() && !makers.contains(it)));
        makers.sort();
        [options(&[("", "By anyone")]), makers.into_iter().map(|it| (it.clone(), it)).collect()]
            .concat()
    });
    let (makers, layout) = match paths::is_shared() {
        true => (
            Some(select("created_by", "Filter by who made it", makers)),
            "grid grid-cols-2 gap-2 max-lg:w-full sm:grid-cols-4 lg:w-[36rem]",
        ),
        false => (None, "grid grid-cols-[5fr_6fr_6fr] gap-2 max-md:w-full md:w-[26rem]"),
    };
    let states =
        [("", "Any state")].into_iter().chain(STATES.map(|(_, name, label)| (name, label)));
    let orders = [("", "Newest")].into_iter().chain(ORDERS.map(|(_, name, label)| (name, label)));
    let (states, orders) = (options(&Vec::from_iter(states)), options(&Vec::from_iter(orders)));

    let input = NodeRef::<html::Input>::new();
    let searched = Memo::new(move |_| address.get("q").unwrap_or_default());
    let sent = StoredValue::new(searched.get_untracked());
    let search_for = after_typing(move |text: String| {
        sent.set_value(text.clone());
        // One search is one step of the history, however many letters it takes.
        set("q", text, !address.first("q").is_empty());
    });
    Effect::new(move |has_run: Option<()>| {
        let (searched, Some(input)) = (searched.get(), input.get()) else { return };
        if has_run.is_none() && window().location().hash().is_ok_and(|hash| hash == "#search") {
            browser::focus_soon("#search");
        }
        if has_run.is_none() && input.value() != searched {
            search_for(input.value());
        } else if *sent.read_value() != searched {
            // The address has changed some other way than by typing here.
            input.set_value(&searched);
            sent.set_value(searched);
        }
    });
    view! {
        <form id=FILTERS role="search" action=paths::page(paths::LINKS) class="relative mt-6 mb-2 flex flex-wrap items-center gap-2" on:submit=|event: SubmitEvent| event.prevent_default()>
            <label class="tick needs-script for-editors ml-px w-9 sm:w-11" title="Select all on this page">
                <input type="checkbox" aria-label="Select all on this page" prop:checked=move || selection.has_all()
                    on:change=move |event| selection.set_all(event_target_checked(&event)) />
            </label>
            <SkipToBulkBar is_offered=Memo::new(move |_| !selection.codes.read().is_empty()) />
            <div class="relative min-w-56 flex-1" data-key="/">
                <Icon icon=LuSearch class="icon absolute top-2.5 left-3 text-muted" />
                <input node_ref=input id="search" type="search" name="q" class="input pl-9" placeholder="Search links" aria-label="Search links"
                    autocomplete="off" maxlength=limits::SEARCH_CHARS value=searched.get_untracked()
                    on:input=move |event| search_for(event_target_value(&event)) />
            </div>
            <div class=layout>
                {select("tag", "Filter by tag", tags)}
                {makers}
                {select("state", "Filter by state", states.into())}
                {select("order", "Order", orders.into())}
            </div>
            <button class="button without-script">"Apply"</button>
        </form>
    }
}

/// A field of the toolbar's form, which stands where there is room for it.
#[component]
pub fn UnusedSince(address: Address) -> impl IntoView {
    let (day, since) = (
        NodeRef::<html::Input>::new(),
        Memo::new(move |_| address.get("unused_since").unwrap_or_default()),
    );
    // A year is a whole date at each of its digits.
    let set_day = move |day: String| {
        if !day.starts_with('0') && day != since.get_untracked() {
            let changes = [
                ("unused_since", Some(day.as_str()).filter(|day| !day.is_empty())),
                ("cursor", None),
            ];
            address.change(&changes, !since.read_untracked().is_empty());
        }
    };
    Effect::watch(
        move || since.get(),
        move |since, _, _| {
            if let Some(day) = day.get_untracked().filter(|day| day.value() != *since) {
                day.set_value(since);
            }
        },
        false,
    );

    view! {
        <label class="mr-1 flex items-center gap-2 text-[13px] whitespace-nowrap text-muted">
            "No clicks since"
            <input node_ref=day form=FILTERS type="date" name="unused_since" class="input h-8 w-auto" max="9999-01-01" value=since.get_untracked()
                on:change=move |event| set_day(event_target_value(&event)) />
        </label>
    }
}
