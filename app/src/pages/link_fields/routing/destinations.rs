//! Where a link's visitors go, once rules and variants have had their say.

use leptos::prelude::*;
use model::Variant;

use super::variants::share_of;
use crate::{
    format::{letter, readable_url},
    utm::Targets,
};

/// A reason, and the URL that it leads to.
pub type Candidate = (String, String);

/// Shows nothing for a link whose visitors all go to its destination.
#[component]
pub fn Destinations(targets: Memo<Targets>) -> impl IntoView {
    move || {
        let Targets { long_url, rules, variants } = targets.get();
        if rules.is_empty() && variants.is_empty() {
            return None;
        }
        let mut candidates: Vec<Candidate> = (rules.into_iter().enumerate())
            .map(|(index, rule)| (format!("Rule {}", index + 1), rule.long_url))
            .collect();
        let about = if variants.is_empty() {
            candidates.push(("Everyone else".into(), long_url));
            "Visitors go to the first of these that fits."
        } else {
            candidates.extend(variant_candidates(&variants));
            "The variants take the destination's place, so changing it moves no visitor."
        };
        Some(view! {
            <div class="col-span-full space-y-1.5 rounded-lg bg-accent-soft px-3 py-2.5" role="group" aria-label="Where visitors go">
                <p class="text-muted">{about}</p>
                {list(candidates)}
            </div>
        })
    }
}

pub fn variant_candidates(variants: &[Variant]) -> Vec<Candidate> {
    let candidate = |(index, variant): (usize, &Variant)| {
        let reason = format!("Variant {} · {}", letter(index), share_of(variant, variants));
        (reason, variant.long_url.clone())
    };
    variants.iter().enumerate().filter(|(_, variant)| variant.weight > 0).map(candidate).collect()
}

pub fn list(candidates: Vec<Candidate>) -> impl IntoView {
    let row = |(reason, url): Candidate| {
        let url = if url.is_empty() { "No URL yet".into() } else { readable_url(&url) };
        view! {
            <p class="flex items-baseline justify-between gap-3">
                <span class="min-w-0 font-medium wrap-anywhere">{url}</span>
                <span class="badge bg-surface text-accent tabular-nums">{reason}</span>
            </p>
        }
    };
    candidates.into_iter().map(row).collect_view()
}
