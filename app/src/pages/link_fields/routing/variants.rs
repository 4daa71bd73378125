//! The arms of an A/B test, each with its share of the visitors.

use icondata_lu::{LuPlus, LuTrash2};
use leptos::prelude::*;
use model::{Variant, limits};

use super::control::{Control, ToolButton};
use crate::{
    browser::focus_soon,
    components::FormState,
    format::{letter, share},
    pages::link_fields::{Draft, draft::Rows},
    utm,
};

const FIRST_WEIGHT: u32 = 50;

#[component]
pub fn Variants(form: FormState, draft: Draft) -> impl IntoView {
    let variants = draft.variants;
    let add = move |()| {
        let weight = variants.values().last().map_or(FIRST_WEIGHT, |last| last.weight.max(1));
        // A test has two arms, and the destination so far is usually one of them.
        if variants.count() == 0 {
            // Without UTM values of its own, it gets the destination's as they are at saving.
            let long_url = utm::without_values(&draft.long_url.read());
            variants.push(Variant { long_url, weight });
        }
        let id = variants.push(Variant { long_url: String::new(), weight });
        focus_soon(&format!("#{}-variant{id}-url", form.id));
    };
    let is_off = Signal::derive(move || variants.count() >= limits::VARIANTS_ON_A_LINK);
    let row = move |id: usize| view! { <VariantRow form variants id /> };
    view! {
        <div class="space-y-3">
            <p class="text-muted">"Split visitors by weight. The variants take the destination's place for everyone whom no rule matches."</p>
            <For each=move || variants.ids() key=|id| *id children=row />
            <ToolButton icon=LuPlus label="Add a variant" text="Add a variant" class="button" is_off on_press=add />
        </div>
    }
}

pub fn share_of(variant: &Variant, all: &[Variant]) -> String {
    share(variant.weight.into(), all.iter().map(|variant| u64::from(variant.weight)).sum())
}

#[component]
fn VariantRow(form: FormState, variants: Rows<Variant>, id: usize) -> impl IntoView {
    let index = Memo::new(move |_| variants.index(id));
    let error = move |part: &str| form.error_within(&[&format!("variants[{}]{part}", index.get())]);
    let url_error = Signal::derive(move || error("").filter(|_| error(".weight").is_none()));
    let weight_error = Signal::derive(move || error(".weight"));
    let Variant { long_url, weight } = untrack(|| variants.value(id));
    let set_url =
        move |url: String| variants.edit(id, &|variant| variant.long_url.clone_from(&url));
    let set_weight = move |weight: String| {
        // As the browser reads it, which lets the form go only with a whole number in range.
        variants.edit(id, &|variant| variant.weight = js_sys::parse_float(&weight) as u32);
    };
    let remove = move |()| {
        variants.remove(id);
        focus_soon(&format!("#{}-variants", form.id));
    };
    let name = move || format!("Variant {}", letter(index.get()));
    let element = format!("{}-variant{id}", form.id);
    let (url_id, weight_id) = (format!("{element}-url"), format!("{element}-weight"));
    view! {
        <div class="rule" role="group" aria-label=name>
            <div class="-mt-1 -mr-1 -mb-2 flex items-center gap-2">
                <p class="font-semibold">{name}</p>
                <span class="badge mr-auto bg-accent-soft text-accent tabular-nums">{move || share_of(&variants.value(id), &variants.values())}</span>
                <ToolButton icon=LuTrash2 label="Remove the variant" on_press=remove />
            </div>
            <div class="grid grid-cols-1 gap-2 sm:grid-cols-[minmax(0,1fr)_5.5rem]">
                <Control id=url_id label="Go to" kind="url" value=long_url placeholder="https://example.com/other-version" error=url_error on_input=set_url />
                <Control id=weight_id label="Weight" kind="number" value=weight.to_string() error=weight_error on_input=set_weight />
            </div>
        </div>
    }
}
