//! Ranked lists with bars. A click on a value filters the page by it.

use leptos::prelude::*;
use model::{Dimension, Share, VariantClicks, link_name};

use crate::{
    address::Address,
    browser,
    calls::stats::StatsView,
    format::{letter, number, readable_url, share},
    paths,
    ui::Ui,
};

#[derive(Clone, PartialEq)]
struct Entry {
    label: String,
    href: Option<String>,
    clicks: u64,
}

/// A dimension's name for one value, and for the list of them.
pub fn names(dimension: Dimension) -> (&'static str, &'static str) {
    match dimension {
        Dimension::Country => ("Country", "Countries"),
        Dimension::City => ("City", "Cities"),
        Dimension::Referrer => ("Referrer", "Referrers"),
        Dimension::Device => ("Device", "Devices"),
        Dimension::Browser => ("Browser", "Browsers"),
        Dimension::Os => ("System", "Systems"),
        Dimension::Source => ("Source", "Sources"),
    }
}

pub fn label(ui: Ui, dimension: Dimension, value: &str) -> String {
    match (dimension, value) {
        (Dimension::Referrer, "") => "Direct",
        (_, "") => "Unknown",
        (_, Share::OTHER) => "Other",
        (Dimension::Source, "qr") => "QR scan",
        (Dimension::Source, "link") => "Link click",
        (Dimension::Device, "desktop") => "Desktop",
        (Dimension::Device, "mobile") => "Mobile",
        (Dimension::Device, "tablet") => "Tablet",
        (Dimension::Country, code) if ui.is_hydrated.get() => {
            return browser::country_name(code).unwrap_or(code.into());
        }
        _ => value,
    }
    .to_owned()
}

#[component]
pub fn Breakdown(view: Memo<StatsView>, address: Address, dimension: Dimension) -> impl IntoView {
    let ui = Ui::get();
    let shares = Memo::new(move |_| {
        view.read().stats.breakdowns.get(&dimension).cloned().unwrap_or_default()
    });
    let entry = move |part: &Share| {
        let value = part.value.as_deref().unwrap_or_default();
        // The long tail is no value that a click has.
        let is_filter = value != Share::OTHER || dimension == Dimension::Device;
        let href = is_filter.then(|| address.with(&[(dimension.name(), Some(value))]));
        Entry { label: label(ui, dimension, value), href, clicks: part.clicks }
    };
    let entries = Memo::new(move |_| shares.read().iter().map(entry).collect());
    // Cities need a GeoIP file, and a list of nothing but "Unknown" would only be noise.
    let says_something = move || {
        dimension != Dimension::City || shares.read().iter().any(|share| share.value.is_some())
    };
    view! { <Show when=says_something><Ranking view title=names(dimension).1 entries stays=true /></Show> }
}

/// Each leads to its link's report, for the same range and filters.
#[component]
pub fn TopLinks(view: Memo<StatsView>, address: Address) -> impl IntoView {
    let entry = move |link: &model::TopLink| {
        let (code, domain) = (&link.short_code, link.domain.as_deref());
        let short = format!("{}/{code}", domain.unwrap_or_default());
        let page = paths::link(&link_name(code, domain));
        Entry {
            label: link.title.as_ref().map_or(short.clone(), |title| format!("{short} · {title}")),
            href: Some(format!("{}#analytics", address.at(&page, &[]))),
            clicks: link.clicks,
        }
    };
    let entries = Memo::new(move |_| view.read().stats.top_links.iter().map(entry).collect());
    view! { <div class="grid min-w-0 md:col-span-2"><Ranking view title="Top links" entries stays=false /></div> }
}

/// In the link's own order, each with the share of visitors that it is meant to get.
#[component]
pub fn Variants(view: Memo<StatsView>) -> impl IntoView {
    let entries = Memo::new(move |_| {
        let variants = view.read().stats.variants.clone();
        let weights = variants.iter().map(|variant| u64::from(variant.weight)).sum();
        let entry = |(index, variant): (usize, &VariantClicks)| {
            let label = variant.long_url.as_ref().map_or("Former variants".into(), |url| {
                format!(
                    "{} ({}) · {}",
                    letter(index),
                    share(variant.weight.into(), weights),
                    readable_url(url)
                )
            });
            Entry { label, href: None, clicks: variant.clicks }
        };
        variants.iter().enumerate().map(entry).collect::<Vec<_>>()
    });
    view! {
        <Show when=move || !entries.read().is_empty()>
            <div class="grid min-w-0 md:col-span-2"><Ranking view title="Variants" entries stays=true /></div>
        </Show>
    }
}

#[component]
fn Ranking(
    view: Memo<StatsView>,
    title: &'static str,
    entries: Memo<Vec<Entry>>,
    stays: bool,
) -> impl IntoView {
    let total = Memo::new(move |_| view.read().stats.clicks);
    let most =
        Memo::new(move |_| entries.read().iter().fold(1, |most, entry| entry.clicks.max(most)));
    let row = move |index: usize| {
        let entry = Memo::new(move |_| entries.read().get(index).cloned());
        let clicks = move || entry.read().as_ref().map_or(0, |entry| entry.clicks);
        let width = move || format!("{}%", (clicks() * 100).div_ceil(most.get()));
        let label = move || entry.get().map(|entry| entry.label);
        view! {
            <li>
                <a class="rank" href=move || entry.get().and_then(|entry| entry.href) data-noscroll=stays>
                    <span class="relative min-w-0 flex-1">
                        <svg class="absolute inset-0 size-full" aria-hidden="true"><rect width=width height="100%" rx="6" class="fill-accent-soft" /></svg>
                        <span class="relative block truncate px-2.5 py-1.5" title=label>{label}</span>
                    </span>
                    <span class="min-w-12 text-right font-medium tabular-nums">{move || number(clicks())}</span>
                    <span class="w-9 text-right text-xs text-muted tabular-nums">{move || share(clicks(), total.get())}</span>
                </a>
            </li>
        }
    };
    view! {
        <section class="card min-w-0 py-4" aria-label=title>
            <div class="mb-2 flex items-baseline justify-between px-4 sm:px-5">
                <h2 class="text-base font-semibold">{title}</h2>
                <span class="text-xs text-muted">"Clicks"</span>
            </div>
            <ol class="max-h-68 space-y-1 overflow-y-auto px-4 py-1 sm:px-5">
                <For each=move || 0..entries.read().len() key=|index| *index children=row />
            </ol>
        </section>
    }
}
