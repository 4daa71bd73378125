//! Rules, variants and their tester. They need script; without it, saving leaves them as they are.

mod conditions;
mod control;
mod destinations;
mod rules;
mod tester;
mod variants;

use icondata_lu::{LuFlaskConical, LuSplit, LuUserSearch};
use leptos::prelude::*;

pub use self::destinations::Destinations;
use self::{rules::Rules, tester::Tester, variants::Variants};
use super::{
    Draft,
    collapsible::{Collapsible, is_refused},
};
use crate::{
    calls::links::Choices,
    components::{FormState, Hidden, error_beside},
    format::count,
    ui::Ui,
    utm::Targets,
};

#[component]
pub fn Routing(
    form: FormState,
    draft: Draft,
    choices: Memo<Choices>,
    targets: Memo<Targets>,
) -> impl IntoView {
    let (is_hydrated, Draft { rules, variants, .. }) = (Ui::get().is_hydrated, draft);
    let json = Memo::new(move |_| {
        serde_json::to_string(&(rules.values(), variants.values())).unwrap_or_default()
    });
    // An error names an index in a list, which a change may have given to another item.
    let forget_error = move |_: &String, _: Option<&String>, _| {
        if is_refused(form, &["rules", "variants"]) {
            form.failure.set(None);
        }
    };
    Effect::watch(move || json.get(), forget_error, false);

    let list = move |icon, title, field: &'static str, size: Memo<usize>, editor: ViewFn| {
        let summary = Signal::derive(move || match size.get() {
            0 => String::new(),
            size => count(size as u64, field.trim_end_matches('s')),
        });
        let error = Signal::derive(move || match is_hydrated.get() {
            true => form.error_at(field),
            false => form.error_within(&[field]),
        });
        let is_open = is_refused(form, &[field]);
        let id = format!("{}-{field}", form.id);
        let error = error_beside(error, id.clone());
        view! {
            <Collapsible icon title summary is_open>
                <div id=id tabindex="-1" class="outline-none">
                    <p class="without-script text-muted">"Changing these needs JavaScript. Saving keeps them as they are."</p>
                    {move || is_hydrated.get().then(|| editor.run())}
                    <div aria-live="polite">{error}</div>
                </div>
            </Collapsible>
        }
    };
    let rule_count = Memo::new(move |_| rules.count());
    let variant_count = Memo::new(move |_| variants.count());
    let is_testable =
        Memo::new(move |_| is_hydrated.get() && rule_count.get() + variant_count.get() > 0);
    let rules_editor = ViewFn::from(move || view! { <Rules form rules choices /> });
    let variants_editor = ViewFn::from(move || view! { <Variants form draft /> });
    let sent = Signal::derive(move || if is_hydrated.get() { json.get() } else { String::new() });
    view! {
        <Hidden name="link[routing]" value=sent />
        {list(LuSplit, "Rules", "rules", rule_count, rules_editor)}
        {list(LuFlaskConical, "A/B variants", "variants", variant_count, variants_editor)}
        <Show when=move || is_testable.get()>
            <Collapsible icon=LuUserSearch title="Test a visitor"><Tester form targets choices /></Collapsible>
        </Show>
    }
}
