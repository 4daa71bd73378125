//! The inputs and buttons that rules, variants and the tester are made of.

use leptos::prelude::*;
use model::Timestamp;

use crate::{
    browser,
    components::{Icon, error_beside, reveal_invalid},
    countries,
};

/// An input that is not sent by name: it reports what is typed, and never takes a new value.
#[component]
pub fn Control(
    id: String,
    label: &'static str,
    #[prop(default = "text")] kind: &'static str,
    #[prop(optional)] value: String,
    #[prop(optional)] placeholder: &'static str,
    #[prop(optional)] error: Signal<Option<String>>,
    #[prop(optional)] hint: Signal<String>,
    /// It is no part of the form around it, so Enter in it saves nothing.
    #[prop(optional)]
    is_apart: bool,
    #[prop(into)] on_input: Callback<String>,
) -> impl IntoView {
    let (kind, mode) = if kind == "url" { ("text", Some("url")) } else { (kind, None) };
    let (min, max) = match kind {
        "number" => (Some("0"), Some(model::limits::VARIANT_WEIGHT.to_string())),
        "datetime-local" => (None, Some("9999-01-01T00:00".to_owned())),
        _ => (None, None),
    };
    let is_number = kind == "number";
    let (target, note) = (id.clone(), format!("{id}-note"));
    let (described_by, line) = (note.clone(), error_beside(error, id.clone()));
    let hint = move || {
        let hint = Some(hint.get()).filter(|hint| !hint.is_empty() && error.read().is_none())?;
        Some(view! { <p class="hint">{hint}</p> })
    };
    view! {
        <div class="field">
            <label for=target class="label">{label}</label>
            <input id=id type=kind inputmode=mode min=min max=max required=is_number value=value placeholder=placeholder class="input"
                form=is_apart.then_some("none") autocomplete="off" autocapitalize="none" spellcheck="false"
                aria-invalid=move || error.get().map(|_| "true") aria-describedby=described_by
                on:input=move |event| on_input.run(event_target_value(&event)) on:invalid=reveal_invalid />
            <div id=note aria-live="polite">{line} {hint}</div>
        </div>
    }
}

/// A button that does not send the form.
#[component]
pub fn ToolButton(
    icon: icondata_core::Icon,
    /// Its accessible name.
    #[prop(into)]
    label: String,
    #[prop(optional)] text: &'static str,
    #[prop(default = "icon-button")] class: &'static str,
    #[prop(optional)] is_off: Signal<bool>,
    #[prop(into)] on_press: Callback<()>,
) -> impl IntoView {
    // Not `disabled`, which would take the focus away.
    let press = move |_| {
        if !is_off.get_untracked() {
            untrack(|| on_press.run(()));
        }
    };
    let title = text.is_empty().then(|| label.clone());
    view! {
        <button type="button" class=class title=title aria-label=label aria-disabled=move || is_off.get().then_some("true") on:click=press>
            <Icon icon /> {text}
        </button>
    }
}

/// The value of a `datetime-local` input, for a time that is on the viewer's clocks already.
pub fn write_time(time: Option<Timestamp>) -> String {
    time.map(|time| time.to_string().chars().take(16).collect()).unwrap_or_default()
}

pub fn read_time(text: &str) -> Option<Timestamp> {
    format!("{text}:00Z").parse().ok()
}

/// The names of countries, so that a wrong code shows as it is typed.
pub fn country_names(codes: &[String]) -> String {
    const NAMED: usize = 8;
    let name = |code: &String| match countries::is_unassigned(code) {
        true => format!("{code} (no such country)"),
        false => browser::country_name(code).unwrap_or_else(|| code.clone()),
    };
    let names = codes.iter().take(NAMED).map(name).collect::<Vec<_>>().join(", ");
    if codes.len() > NAMED { format!("{names} and {} more", codes.len() - NAMED) } else { names }
}
