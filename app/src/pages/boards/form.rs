//! The one form of every board.

use leptos::prelude::*;

use crate::{
    Outcome, browser,
    calls::boards::{Administer, FORM, Form, Input, form_id},
    components::{
        Dialog, DialogButton, DialogButtons, FormState, Hidden, Icon, Notice, Submit, Tone,
        text_area_html, use_form,
    },
    paths,
    ui::Ui,
};

type LatestOutcome = RwSignal<Option<Outcome>>;

/// A form that belongs to the whole board.
pub fn page_form(form: Form, is_main: bool, latest: LatestOutcome) -> AnyView {
    let class = if is_main { "button button-primary" } else { "button" };
    (button(&form, class, None, latest), dialog(form, latest)).into_any()
}

/// `of` tells a screen reader which row it is in.
pub fn button(
    form: &Form,
    class: &'static str,
    of: Option<&str>,
    latest: LatestOutcome,
) -> AnyView {
    let text = form.label.clone();
    let label = of.map_or_else(|| text.clone(), |of| format!("{text}: {of}"));
    if !form.title.is_empty() {
        let opens = form_id(&form.verb, &form.subject);
        return view! { <div><DialogButton opens class label>{text}</DialogButton></div> }
            .into_any();
    }
    let (ui, target) = (Ui::get(), target(form));
    let id = form_id(&form.verb, &form.subject);
    let (action, form) =
        use_own_form(&id, Callback::new(move |outcome| show_outcome(ui, latest, outcome)));
    Effect::new(move |_| form.failure.get().map(|failure| ui.failed(failure)));
    view! { <ActionForm action>{target} <button class=class aria-label=label>{text}</button></ActionForm> }.into_any()
}

pub fn dialog(content: Form, latest: LatestOutcome) -> Option<AnyView> {
    if content.title.is_empty() {
        return None;
    }
    let (ui, id) = (Ui::get(), StoredValue::new(form_id(&content.verb, &content.subject)));
    let done = move |outcome| show_outcome(ui, latest, outcome);
    let (action, form) = use_own_form(&id.get_value(), Callback::new(done));
    let (is_upload, target) = (is_upload(&content), target(&content));
    let Form { label, title, about, inputs, is_destructive, .. } = content;
    let names: Vec<_> = inputs.iter().map(|input| input.name.clone()).collect();
    let error = move || {
        let problem = form.failure.get()?.problem;
        let is_at_an_input = problem.field.is_some_and(|field| names.contains(&field));
        (!is_at_an_input).then(|| view! { <Notice tone=Tone::Error>{problem.detail}</Notice> })
    };
    let class = if is_destructive { "button button-danger" } else { "button button-primary" };
    let label = if label == "Edit" { "Save".into() } else { label };
    let fields = view! {
        <p class="whitespace-pre-line text-muted wrap-anywhere">{about}</p>
        {error}
        {inputs.into_iter().map(|content| input(content, form, &id.read_value())).collect_view()}
        <DialogButtons closes=id.get_value()><Submit form class>{label}</Submit></DialogButtons>
    };
    let body = match is_upload {
        true => view! {
            <form method="post" action=paths::api(None, "admin/blocklist") enctype="multipart/form-data" class="space-y-4">{fields}</form>
        }
        .into_any(),
        false => view! { <ActionForm action>{target} <div class="space-y-4">{fields}</div></ActionForm> }.into_any(),
    };
    Some(view! { <Dialog id=id.get_value() title form>{body}</Dialog> }.into_any())
}

/// Without script a refusal comes back to every form of the page, and all but one must drop it.
fn use_own_form(id: &str, on_done: Callback<Outcome>) -> (ServerAction<Administer>, FormState) {
    let (action, form) = use_form::<Administer>("", &[], move |outcome| on_done.run(outcome));
    if form.typed(FORM).as_deref() != Some(id) {
        form.failure.set(None);
    }
    (action, form)
}

/// A file is too large for a server function, so the browser itself posts it to the REST API.
fn is_upload(form: &Form) -> bool {
    form.inputs.iter().any(|input| input.kind == "file")
}

fn target(form: &Form) -> AnyView {
    view! { <Hidden name="verb" value=form.verb.clone() /> <Hidden name="subject" value=form.subject.clone() /> }.into_any()
}

/// What is to be copied, or read at leisure, stays on the page. Words stay only until the
/// next change, which may make them untrue, and a link until its row is removed.
fn show_outcome(ui: Ui, latest: LatestOutcome, mut outcome: Outcome) {
    if let Some(next) = &outcome.next {
        browser::load(next);
    } else if outcome.link.is_some() || !outcome.secrets.is_empty() || outcome.is_error {
        let mut earlier = latest.get_untracked().unwrap_or_default().secrets;
        earlier.retain(|(name, _)| outcome.secrets.iter().all(|(new, _)| new != name));
        outcome.secrets.extend(earlier);
        latest.set(Some(outcome));
        ui.changed.notify();
    } else {
        let is_over = |earlier: &mut Outcome| {
            earlier.secrets.retain(|(name, _)| Some(name) != outcome.subject.as_ref());
            let is_spent = earlier.link.is_none() && earlier.secrets.is_empty();
            is_spent || (outcome.subject.is_some() && earlier.subject == outcome.subject)
        };
        let mut left = latest.get_untracked();
        left.take_if(is_over);
        if left != latest.get_untracked() {
            latest.set(left);
        }
        ui.done(outcome.text);
    }
}

fn input(input: Input, form: FormState, form_id: &str) -> AnyView {
    let Input { name, label, kind, value, hint, is_required, choices } = input;
    // A box that was not ticked is not sent.
    let was_unticked = kind == "checkbox" && form.typed(FORM).as_deref() == Some(form_id);
    let value = form.typed(&name).unwrap_or(if was_unticked { String::new() } else { value });
    let (id, note) = (format!("{form_id}-{name}"), format!("{form_id}-{name}-note"));
    let sent_as = if kind == "file" { name.clone() } else { format!("values[{name}]") };
    if kind == "hidden" {
        return view! { <input type="hidden" name=sent_as value=value /> }.into_any();
    }
    if kind == "checkbox" {
        return view! {
            <label class="flex items-center gap-2">
                <input type="checkbox" name=sent_as checked=!value.is_empty() />
                {label} <span class="text-xs text-muted">{hint}</span>
            </label>
        }
        .into_any();
    }
    let error = Memo::new(move |_| form.error_at(&name));
    let invalid = move || error.read().as_ref().map(|_| "true");
    Effect::new(move || {
        if error.read().is_some() {
            browser::focus_soon("dialog[open] [aria-invalid]");
        }
    });
    let control = if !choices.is_empty() {
        let option = |(own, label): (String, String)| {
            let is_selected = own == value;
            view! { <option value=own selected=is_selected>{label}</option> }
        };
        view! {
            <span class="select">
                <select id=id.clone() name=sent_as class="input" aria-invalid=invalid aria-describedby=note.clone()>
                    {choices.into_iter().map(option).collect_view()}
                </select>
                <Icon icon=icondata_lu::LuChevronDown />
            </span>
        }
        .into_any()
    } else if kind == "textarea" {
        let escaped = text_area_html(&value);
        view! {
            <textarea id=id.clone() name=sent_as class="input h-auto py-2" required=is_required
                aria-invalid=invalid aria-describedby=note.clone() inner_html=escaped></textarea>
        }
        .into_any()
    } else {
        let class = match kind.as_str() {
            "file" => {
                "input pl-0 text-sm file:mr-3 file:h-full file:cursor-pointer file:bg-subtle file:px-3 file:font-medium"
            }
            _ => "input",
        };
        // Otherwise a browser fills in the user's own password.
        let autocomplete = if kind == "password" { "new-password" } else { "off" };
        view! {
            <input id=id.clone() name=sent_as type=kind class=class value=value required=is_required autocomplete=autocomplete autocapitalize="none" aria-invalid=invalid aria-describedby=note.clone() />
        }
        .into_any()
    };
    let note_text = move || match error.get() {
        Some(error) => Some(view! { <p class="mt-1.5 text-danger wrap-anywhere">{error}</p> }),
        None if hint.is_empty() => None,
        None => Some(view! { <p class="hint">{hint.clone()}</p> }),
    };
    view! {
        <div class="field">
            <label for=id class="label">{label}</label>
            {control}
            <div id=note aria-live="polite">{note_text}</div>
        </div>
    }
    .into_any()
}
