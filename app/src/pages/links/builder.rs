//! Makes a link, or one for each pasted line. One field is enough; the rest is collapsed.

use icondata_lu::LuChevronRight;
use leptos::{prelude::*, task::spawn_local};
use model::{ProblemCode, split_link_name};
use web_sys::ClipboardEvent;

use super::{
    duplicate::fill_when_asked,
    many::{Lines, Results},
};
use crate::{
    address::Address,
    browser,
    calls::links::{Choices, Shorten, Shortened, existing_link},
    components::{
        Field, FormError, FormState, Hidden, Icon, ShortLink, Submit, ask_while_typing, use_form,
    },
    format::{host, urls},
    pages::link_fields::{AliasField, Destinations, Draft, FIELDS, LinkFields, UtmFields, Values},
    paths,
    ui::Ui,
    utm::Targets,
};

/// The destination's field, whether it is for one or for many.
const FIRST_FIELD: &str = "#builder-long_url, #builder-lines";

#[component]
pub fn Builder(choices: Memo<Choices>, list: Address) -> impl IntoView {
    let (ui, draft) = (Ui::get(), Draft::default());
    // The bookmarklet's window sends these, and so do bookmarklets saved from earlier releases.
    let given = Address::new(&["url", "title"]);
    draft.long_url.set(given.first("url"));
    draft.title.set(given.first("title").chars().take(model::limits::TITLE_CHARS).collect());
    let (is_many, pasted) = (RwSignal::new(false), RwSignal::new(String::new()));
    fill_when_asked(draft, is_many, list);
    let results = RwSignal::new(Vec::<Shortened>::new());

    // The fields as they were last sent, with the lines if there were many.
    let sent = StoredValue::new((Values::default(), None::<String>));
    let list_when_sent = StoredValue::new(Vec::new());
    // Without script, the time at which the page was made tells its attempt from any other.
    let attempt = RwSignal::new(ui.now.get_untracked().to_string());
    let renew_attempt = move || attempt.set(((js_sys::Math::random() * 2e15) as u64).to_string());
    Effect::new(renew_attempt);

    let created = move |made: Vec<Shortened>| {
        renew_attempt();
        let (values, lines) = sent.get_value();
        let is_untouched =
            untrack(|| draft.holds(&values) && is_many.get().then(|| pasted.get()) == lines);
        if lines.is_some() {
            pasted.update(|text| *text = lines_left(text, &made));
            results.update(|results| {
                results.retain(|earlier| earlier.error.is_none());
                results.extend(made);
            });
            if is_untouched {
                browser::focus_soon("#shortened");
            }
        } else if let Some(link) = made.into_iter().next() {
            announce(ui, link);
        }
        // Lines that are left keep the options.
        if lines.is_none() || pasted.read_untracked().is_empty() {
            // The domain stays, since the next link is likely to be on it too.
            let texts = vec![(draft.domain, values.text(draft.domain).to_owned())];
            draft.merge(&values, &Values { texts, ..Values::default() }, false);
            if lines.is_some() {
                is_many.maybe_update(std::mem::take);
            }
            if is_untouched {
                collapse_options();
            }
        }
        // The whole list has the new link at its top, but a search that was begun meanwhile stays.
        let shown = list.pairs.get_untracked();
        let is_whole = shown.is_empty() && given.pairs.read_untracked().is_empty();
        if !is_whole && shown == *list_when_sent.read_value() {
            list.go(&paths::page(paths::LINKS));
        }
        ui.changed.notify();
    };
    let (action, form) = use_form::<Shorten>("builder", FIELDS, created);
    Effect::new(move || {
        if form.is_pending.get() {
            sent.set_value(untrack(|| (draft.values(), is_many.get().then(|| pasted.get()))));
            list_when_sent.set_value(list.pairs.get_untracked());
        }
    });
    Effect::new(move || {
        if form.is_refused_as(ProblemCode::KeyReused) {
            renew_attempt();
        }
    });

    let take_lines = move |text: &str| {
        let earlier = if is_many.get_untracked() {
            pasted.get_untracked()
        } else {
            results.set(Vec::new());
            String::new()
        };
        pasted.set([urls(&earlier), urls(text)].concat().join("\n"));
        form.failure.set(None);
        is_many.set(true);
        browser::focus_soon(FIRST_FIELD);
    };
    let paste = move |event: ClipboardEvent| {
        let text = browser::pasted_text(&event);
        if urls(&text).len() > 1 {
            event.prevent_default();
            take_lines(&text);
        }
    };
    Effect::new(move || {
        let Some(text) = ui.to_shorten.get() else { return };
        ui.to_shorten.set(None);
        if is_many.get_untracked() || urls(&text).len() > 1 {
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
    let targets = Memo::new(move |_| {
        let url = if is_many.get() { draft.campaign } else { draft.long_url };
        draft.targets(url, &Targets::default())
    });
    let has_options = !draft.title.read_untracked().is_empty()
        || form.failure.get_untracked().is_some_and(|failure| {
            failure.typed.iter().any(|(field, text)| field != "long_url" && !text.is_empty())
        });
    view! {
        <ActionForm action attr:id="builder" attr:class="for-editors card space-y-3 p-3 sm:p-4" attr:aria-label="Create a link">
            {destination}
            <Hidden name="link[campaign]" value=draft.campaign />
            <Hidden name="link[attempt]" value=attempt />
            <FormError form />
            <details class="fold" open=has_options>
                <summary><Icon icon=LuChevronRight /> "Options"</summary>
                <div class="mt-3 grid grid-cols-1 gap-4 sm:grid-cols-2">
                    <UtmFields form draft targets is_many link=None />
                    <AliasField form placeholder="Random if left empty" alias=draft.alias domain=draft.domain choices link=None />
                    <LinkFields form draft choices link=None targets />
                    <div class="for-one-link col-span-full mb-4 empty:hidden"><Destinations targets /></div>
                </div>
                <div class="flex justify-end border-t border-line pt-3 sm:pt-4"><Submit form class="button">"Create with these settings"</Submit></div>
            </details>
        </ActionForm>
        <Show when=move || !results.read().is_empty()>
            <Results results />
        </Show>
    }
}

/// The lines that were refused, and those that have been typed since the others were sent.
fn lines_left(text: &str, made: &[Shortened]) -> String {
    let mut left = urls(text);
    for made in made.iter().filter(|made| made.error.is_none()) {
        if let Some(index) = left.iter().position(|line| *line == made.line) {
            left.remove(index);
        }
    }
    if !left.is_empty() && text.ends_with('\n') {
        left.push("");
    }
    left.join("\n")
}

fn collapse_options() {
    // They must not take the focus with them.
    if browser::find("#builder .fold:focus-within").is_some() {
        browser::focus(FIRST_FIELD);
    }
    while let Some(Ok(())) =
        browser::find("#builder details[open]").map(|details| details.remove_attribute("open"))
    {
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
                {if paths::is_shared() { "This workspace has a link to this:" } else { "You already have a link to this:" }}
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
