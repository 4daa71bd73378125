//! How to read the file, where it does not say. A change starts a new trial.

use icondata_lu::LuChevronRight;
use js_sys::{Array, Function};
use leptos::{prelude::*, wasm_bindgen::JsCast};

use super::transfer::{Transfer, control};
use crate::{
    browser::property,
    components::{Icon, Select, options},
};

pub fn view(transfer: Transfer) -> AnyView {
    // The option that a refusal is about is unfolded and focused. The date order has buttons.
    Effect::new(move |_| {
        let field = transfer.run.read().failure.as_ref()?.field.clone();
        let control = control(&field.filter(|field| field != "date_order")?)?;
        control.closest("details").ok()??.set_attribute("open", "").ok()?;
        control.focus().ok()
    });
    let orders = [("", "Detect"), ("day_first", "Day first"), ("month_first", "Month first")];
    let separators = [
        ("", "Detect"),
        ("comma", "Comma"),
        ("semicolon", "Semicolon"),
        ("tab", "Tab"),
        ("pipe", "Pipe"),
        ("space", "Space"),
        ("none", "None"),
    ];
    let mut zones = options(&[("", "UTC")]);
    zones.extend(time_zones().unwrap_or_default());
    let cases = [("", "Only as the file spells them"), ("true", "In any letter case")];
    view! {
        <div class="space-y-4" hidden=move || transfer.run.read().is_real on:change=move |_| _ = transfer.start(false)>
            <div class="grid grid-cols-1 gap-3 sm:grid-cols-3">
                {choice("update", "Links that are here already", options(&[("", "Keep as they are"), ("true", "Update from the file")]))}
                {choice("any_case", "Codes work", options(&cases))}
                {choice("apply_utm", "UTM columns", options(&[("", "Leave out"), ("true", "Apply to each destination")]))}
            </div>
            <details class="fold">
                <summary><Icon icon=LuChevronRight />"Reading options"</summary>
                <div class="mt-3 grid grid-cols-2 gap-3 lg:grid-cols-5">
                    {choice("date_order", "Date order", options(&orders))}
                    {choice("time_zone", "Time zone", zones)}
                    {choice("delimiter", "Separator", options(&separators))}
                    {text("encoding", "Encoding", "Detect")}
                    {text("sheet", "Sheet", "First with links")}
                </div>
                <p class="hint">"The time zone applies to times that name none."</p>
            </details>
        </div>
    }
    .into_any()
}

fn choice(name: &'static str, label: &'static str, options: Vec<(String, String)>) -> AnyView {
    labelled(name, label, view! { <Select name id=format!("import-{name}") options /> }.into_any())
}

fn text(name: &'static str, label: &'static str, placeholder: &'static str) -> AnyView {
    let input = view! { <input id=format!("import-{name}") class="input" placeholder=placeholder autocomplete="off" /> };
    labelled(name, label, input.into_any())
}

fn labelled(name: &str, label: &'static str, control: AnyView) -> AnyView {
    view! { <div class="field"><label for=format!("import-{name}") class="label">{label}</label>{control}</div> }
        .into_any()
}

/// From the browser's own tables. Options are shown only once a file is chosen, so never on the server.
fn time_zones() -> Option<Vec<(String, String)>> {
    let intl = property(&window(), "Intl")?;
    let list: Function = property(&intl, "supportedValuesOf")?.unchecked_into();
    let names: Array = list.call1(&intl, &"timeZone".into()).ok()?.unchecked_into();
    let names = names.iter().filter_map(|name| name.as_string());
    Some(names.map(|name| (name.clone(), name.replace('_', " "))).collect())
}
