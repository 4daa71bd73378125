//! Makes a link, or one for each pasted line. One field is enough; the rest is folded away.

use icondata_lu::LuChevronRight;
use leptos::{prelude::*, task::spawn_local};
use model::split_link_name;
use web_sys::ClipboardEvent;

use super::many::{Lines, Results};
use crate::{
    address::Address,
    browser,
    calls::links::{Choices, Shorten, Shortened, existing_link},
    components::{
        Field, FormError, FormState, Icon, ShortLink, Submit, ask_while_typing, use_form,
    },
    format::{host, lines},
    pages::link_fields::{AliasField, Draft, FIELDS, LinkFields},
    paths,
    ui::Ui,
};

/// The destination's field, whether it is for one or for many.
const FIRST_FIELD: &str = "#builder-long_url, #builder-lines";

#[component]
pub fn Builder(choices: Memo<Choices>, list: Address) -> impl IntoView {
    let (ui, draft) = (Ui::get(), Draft::default());
    // The bookmarklet sends these.
    let given = Address::new(&["url", "title"]);
    draft.long_url.set(given.first("url"));
    draft.title.set(given.first("title").chars().take(model::limits::TITLE_CHARS).collect());
    let (is_many, pasted) = (RwSignal::new(false), RwSignal::new(String::new()));
    let results = RwSignal::new(Vec::<Shortened>::new());

    let start_afresh = move || {
        draft.clear();
        is_many.set(false);
        // The folds are about to close, and must not take the focus with them.
        if browser::find("#builder .fold:focus-within").is_some() {
            browser::focus(FIRST_FIELD);
        }
        while let Some(Ok(())) =
            browser::find("#builder details[open]").map(|fold| fold.remove_attribute("open"))
        {
        }
    };
    let created = move |made: Vec<Shortened>| {
        // Lines that were refused stay, with the options, to be mended and sent again.
        let refused = made.iter().filter(|made| made.error.is_some());
        pasted.set(refused.map(|made| made.line.as_str()).collect::<Vec<_>>().join("\n"));
        match made.first() {
            Some(link) if !is_many.get_untracked() => announce(ui, link.clone()),
            _ => {
                results.update(|results| {
                    results.retain(|earlier| earlier.error.is_none());
                    results.extend(made);
                });
                browser::focus_soon("#shortened");
            }
        }
        if pasted.read_untracked().is_empty() {
            start_afresh();
        }
        if !(list.pairs.read_untracked().is_empty() && given.pairs.read_untracked().is_empty()) {
            list.go(paths::LINKS);
        }
        ui.changed.notify();
    };
    let (action, form) = use_form::<Shorten>("builder", FIELDS, created);

    let take_lines = move |text: &str| {
        let earlier = if is_many.get_untracked() {
            pasted.get_untracked()
        } else {
            results.set(Vec::new());
            String::new()
        };
        pasted.set(lines(&earlier).chain(lines(text)).collect::<Vec<_>>().join("\n"));
        form.failure.set(None);
        is_many.set(true);
        browser::focus_soon(FIRST_FIELD);
    };
    let paste = move |event: ClipboardEvent| {
        let text = browser::pasted_text(&event);
        if lines(&text).nth(1).is_some() {
            event.prevent_default();
            take_lines(&text);
        }
    };
    Effect::new(move || {
        let Some(text) = ui.to_shorten.get() else { return };
        ui.to_shorten.set(None);
        if is_many.get_untracked() || lines(&text).nth(1).is_some() {
            return take_lines(&text);
        }
        // After the frame, by when the field is in the page and follows its signal.
        request_animation_frame(move || {
            if !text.is_empty() {
                draft.long_url.try_set(text);
            }
            browser::focus(FIRST_FIELD);
        });
    });

    let destination = move || {
        match is_many.get() {
            true => view! { <Lines form text=pasted is_many /> }.into_any(),
            false => view! { <div class="builder-line" on:paste=paste><OneLine form url=draft.long_url /></div> }.into_any(),
        }
    };
    let has_options = !draft.title.read_untracked().is_empty()
        || form.failure.get_untracked().is_some_and(|failure| {
            failure.typed.iter().any(|(field, text)| field != "long_url" && !text.is_empty())
        });
    view! {
        <ActionForm action attr:id="builder" attr:class="card space-y-3 p-3 sm:p-4" attr:aria-label="Create a link">
            {destination}
            <FormError form />
            <details class="fold" open=has_options>
                <summary><Icon icon=LuChevronRight /> "Options"</summary>
                <div class="mt-3 grid grid-cols-1 gap-4 sm:grid-cols-2">
                    <AliasField form placeholder="Random if left empty" alias=draft.alias domain=draft.domain choices link=None />
                    <LinkFields form draft choices link=None />
                </div>
                <div class="flex justify-end border-t border-line pt-3 sm:pt-4"><Submit form class="button">"Create with these settings"</Submit></div>
            </details>
        </ActionForm>
        <Show when=move || !results.read().is_empty()>
            <Results results />
        </Show>
    }
}

fn announce(ui: Ui, Shortened { name, short_url, .. }: Shortened) {
    spawn_local(async move {
        let copied = if browser::copy(&short_url).await { " and copied" } else { "" };
        ui.toast(format!("Created{copied}: {}/{}", host(&short_url), split_link_name(&name).0));
    });
}

#[component]
fn OneLine(form: FormState, url: RwSignal<String>) -> impl IntoView {
    let existing = ask_while_typing(url, existing_link);
    let offer = move || {
        let link = existing.get()??;
        let (code, url) = (link.name(), link.short_url);
        Some(view! {
            <span class="flex flex-wrap items-center gap-x-1.5 text-sm">
                "You already have a link to this:"
                <span class="flex min-w-0 items-center gap-1 text-ink"><ShortLink url code /></span>
            </span>
        })
    };
    view! {
        <Field form name="link[long_url]" label="Destination URL" kind="url" text=url required=true
            placeholder="https://example.com/a/very/long/address">
            {offer}
        </Field>
        <Submit form class="button button-primary h-11 px-4 sm:px-5">"Shorten"</Submit>
    }
}
