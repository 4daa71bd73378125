use leptos::prelude::*;
use model::{Link, LinkState, split_link_name};

use super::CopyButton;
use crate::{format::host, ui::Ui};

/// A short link that opens in a new tab, with its copy button. `code` is the link's name.
/// It wraps and is never cut, since any part of it may be what tells two links apart.
#[component]
pub fn ShortLink(url: String, code: String) -> impl IntoView {
    let host = host(&url).to_owned();
    let label = format!("Copy the link {code}");
    let (code, domain) = split_link_name(&code);
    let code = code.to_owned();
    // A phone has room for the host only where it tells links apart.
    let class = match domain {
        Some(_) => "font-normal text-muted",
        None => "font-normal text-muted max-sm:sr-only",
    };
    view! {
        // Without `external`, the router would take the click for a page of ours.
        <a href=url.clone() target="_blank" rel="external noopener noreferrer" class="min-w-0 rounded font-semibold wrap-anywhere hover:underline">
            <span class=class>{host}</span>
            <span class="font-normal text-muted">"/"</span>
            <bdi>{code}</bdi>
        </a>
        <CopyButton text=url label />
    }
}

/// Says so when a link does not redirect, or is archived.
#[component]
pub fn StateBadge(#[prop(into)] link: Signal<Link>) -> impl IntoView {
    let ui = Ui::get();
    let state = Memo::new(move |_| link.read().state(ui.now.get()));
    let is_archived = Memo::new(move |_| link.read().is_archived);
    let archived = move || {
        is_archived
            .get()
            .then(|| view! { <span class="badge bg-subtle text-muted">"Archived"</span> })
    };
    let stopped = move || {
        let (class, label) = match state.get() {
            LinkState::Trashed => ("badge bg-danger-soft text-danger", "In the trash"),
            LinkState::Scheduled => ("badge bg-accent-soft text-accent", "Scheduled"),
            LinkState::Paused => ("badge bg-warning-soft text-warning", "Paused"),
            LinkState::UsedUp => ("badge bg-warning-soft text-warning", "Used up"),
            LinkState::Expired => ("badge bg-danger-soft text-danger", "Expired"),
            LinkState::Blocked => ("badge bg-danger-soft text-danger", "Blocked"),
            _ => return None,
        };
        Some(view! { <span class=class>{label}</span> })
    };
    (stopped, archived)
}
