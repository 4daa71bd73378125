//! A labelled input with its error.
//!
//! The browser owns what an input holds, so that hydration cannot wipe what has been typed.

use leptos::{html, prelude::*, wasm_bindgen::JsCast};
use web_sys::Element;

use super::FormState;
use crate::browser;

/// Keeps an input, a text area or a select equal to a signal. At hydration the element wins.
pub fn follow(text: RwSignal<String>, element: impl Fn() -> Option<Element> + 'static) {
    Effect::new(move |has_run: Option<bool>| {
        let Some(element) = element() else { return false };
        let (shown, wanted) = (browser::value(&element), text.get());
        if shown != wanted && has_run == Some(true) {
            browser::set_value(&element, &wanted);
        } else if shown != wanted {
            text.set(shown);
        }
        true
    });
}

#[component]
pub fn Field(
    form: FormState,
    /// As it is sent. In `link[title]` the field is `title`.
    name: &'static str,
    label: &'static str,
    /// An input's `type`, or `textarea`.
    #[prop(default = "text")]
    kind: &'static str,
    #[prop(optional)] text: RwSignal<String>,
    #[prop(optional)] placeholder: Option<&'static str>,
    #[prop(default = "off")] autocomplete: &'static str,
    #[prop(optional)] required: bool,
    #[prop(optional)] autofocus: bool,
    /// What stands before the input, inside its border.
    #[prop(optional)]
    prefix: Option<AnyView>,
    /// A hint below it, shown while there is no error.
    #[prop(optional)]
    children: Option<Children>,
) -> impl IntoView {
    let (field, id) = form.restore(name, text);
    let note = format!("{id}-note");
    let first = text.get_untracked();
    let invalid = move || form.error_within(&[field]).map(|_| "true");
    let typed = move |event| {
        text.set(event_target_value(&event));
        if untrack(invalid).is_some() {
            form.failure.set(None);
        }
    };

    let (input, area) = (NodeRef::<html::Input>::new(), NodeRef::<html::Textarea>::new());
    follow(text, move || {
        input.get().map(JsCast::unchecked_into).or_else(|| area.get().map(JsCast::unchecked_into))
    });
    let control = if kind == "textarea" {
        let escaped = text_area_html(&first);
        view! {
            <textarea node_ref=area id=id.clone() name=name rows="2" dir="auto" class="input h-auto py-2" placeholder=placeholder
                aria-invalid=invalid aria-describedby=note.clone() on:input=typed inner_html=escaped></textarea>
        }
        .into_any()
    } else {
        // A URL may lack its scheme here, which `type=url` would refuse.
        let (kind, mode) = if kind == "url" { ("text", Some("url")) } else { (kind, None) };
        let is_literal = mode.is_some() || prefix.is_some();
        view! {
            <div class="input-group">
                {prefix}
                <input node_ref=input id=id.clone() name=name type=kind inputmode=mode value=first class="input"
                    placeholder=placeholder autocomplete=autocomplete required=required autofocus=autofocus
                    autocapitalize=is_literal.then_some("none") spellcheck=is_literal.then_some("false")
                    aria-invalid=invalid aria-describedby=note.clone() on:input=typed on:invalid=reveal_invalid />
            </div>
        }
        .into_any()
    };
    view! {
        <div class="field">
            <label for=id.clone() class="label">{label}</label>
            {control}
            <div id=note aria-live="polite">
                <FieldError form field input=id />
                <div class="hint" hidden=move || invalid().is_some()>{children.map(|hint| hint())}</div>
            </div>
        </div>
    }
}

/// For a text area's `inner_html`, since Leptos does not escape its children on the server.
pub fn text_area_html(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

#[component]
pub fn FieldError(form: FormState, field: &'static str, input: String) -> impl IntoView {
    error_beside(Signal::derive(move || form.error_within(&[field])), input)
}

/// Shows an error. When one comes, the element with the id `input` is unfolded and focused.
pub fn error_beside(error: Signal<Option<String>>, input: String) -> AnyView {
    Effect::new(move |_| {
        let input = error.get().and_then(|_| browser::find(&format!("#{input}")))?;
        reveal(&input);
        input.focus().ok()
    });
    let line = |error| view! { <p class="mt-1.5 text-danger wrap-anywhere">{error}</p> };
    (move || error.get().map(line)).into_any()
}

/// A browser cannot show its own complaint about an input that is collapsed.
pub fn reveal_invalid(event: web_sys::Event) {
    reveal(&event_target::<Element>(&event));
}

fn reveal(input: &Element) {
    while let Ok(Some(details)) = input.closest("details:not([open])") {
        if details.set_attribute("open", "").is_err() {
            return;
        }
    }
}
