//! Who changed what, with a way back to each earlier destination.

use icondata_lu::LuRotateCcw;
use leptos::prelude::*;
use model::{LinkOptions, ProblemCode, Revision};

use super::destination_changed;
use crate::{
    calls::links::{LinkView, RestoreDestination},
    components::{Hidden, Icon, RelativeTime, Section, use_button},
    format::readable_url,
    ui::Ui,
};

/// A destination with more bytes is collapsed below its start.
const LONG_URL: usize = 120;

#[component]
pub fn History(view: Memo<LinkView>) -> impl IntoView {
    let ui = Ui::get();
    let restore = use_button::<RestoreDestination>(move |long_url: String| {
        let variants = view.read_untracked().link.options.variants.clone();
        ui.done(destination_changed("Destination restored", &long_url, &variants));
    });
    // Shows the edit that a restore was refused for, after which it can be asked for again.
    Effect::new(move || {
        let failure = restore.value().get().and_then(Result::err);
        if failure.is_some_and(|failure| failure.problem.code == ProblemCode::EditConflict) {
            ui.changed.notify();
        }
    });
    let history = Memo::new(move |_| view.read().history.clone());
    let entry = move |revision: &Revision, before: Option<&Revision>, current: &Revision| {
        let sets_destination = before.is_none_or(|before| before.long_url != revision.long_url);
        let Revision { long_url, changed_by, changed_at, .. } = revision.clone();
        let shown = readable_url(&long_url);
        let destination = sets_destination.then(|| destination(long_url.clone()));
        let (code, version) = (view.read_untracked().link.name(), current.version.to_string());
        let way_back = (sets_destination && long_url != current.long_url).then(|| {
            view! {
                <ActionForm action=restore attr:class="for-editors mt-2">
                    <Hidden name="code" value=code />
                    <Hidden name="version" value=version />
                    <Hidden name="long_url" value=long_url />
                    <button class="button h-7 px-2 text-xs" aria-label=format!("Restore {shown}")>
                        <Icon icon=LuRotateCcw class="icon size-3.5" /> "Restore"
                    </button>
                </ActionForm>
            }
        });
        let is_oldest_of_many =
            before.is_none() && view.read_untracked().link.created_at != changed_at;
        view! {
            <li class="timeline-entry">
                <p class="font-medium wrap-anywhere">{if is_oldest_of_many { "Earlier version".into() } else { describe(revision, before) }}</p>
                {destination}
                <p class="text-xs text-muted wrap-anywhere"><RelativeTime time=changed_at /> " · " {changed_by}</p>
                {way_back}
            </li>
        }
    };
    let entries = move || {
        let history = history.read();
        let entries = history.iter().enumerate();
        entries
            .map(|(index, revision)| entry(revision, history.get(index + 1), &history[0]))
            .collect_view()
    };
    view! {
        <Section title="History">
            <ol class="max-h-64 overflow-y-auto" tabindex="0" aria-label="Changes, newest first">{entries}</ol>
        </Section>
    }
}

fn destination(url: String) -> impl IntoView {
    let is_long = url.len() > LONG_URL;
    let class =
        if is_long { "line-clamp-2 text-[13px] break-all" } else { "text-[13px] break-all" };
    let start = readable_url(&url);
    let whole = is_long.then(|| {
        view! {
            <details class="text-[13px]">
                <summary class="link w-fit">"Show the whole URL"</summary>
                <p class="break-all">{url}</p>
            </details>
        }
    });
    view! { <p class=class>{start}</p> {whole} }
}

fn describe(after: &Revision, before: Option<&Revision>) -> String {
    let Some(before) = before else { return "Created".into() };
    // Without `..`, so that a new field does not compile until it is described.
    let Revision {
        long_url,
        title,
        note,
        tags,
        expires_at,
        is_active,
        is_archived,
        is_trashed,
        codes,
        options,
        has_password,
        changed_by,
        version: _,
        changed_at: _,
    } = after;
    let LinkOptions {
        starts_at,
        max_clicks,
        confirm,
        members_only,
        fallback_url,
        forward_query,
        forward_path,
        redirect_status,
        rules,
        variants,
        card,
    } = options;
    let old = &before.options;
    let changed = [
        ("destination", *long_url != before.long_url),
        ("title", *title != before.title),
        ("tags", *tags != before.tags),
        ("note", *note != before.note),
        ("expiry", *expires_at != before.expires_at),
        ("start", *starts_at != old.starts_at),
        ("click limit", *max_clicks != old.max_clicks),
        ("confirmation", *confirm != old.confirm),
        ("access", *members_only != old.members_only),
        ("fallback", *fallback_url != old.fallback_url),
        ("card", *card != old.card),
        ("rules", *rules != old.rules),
        ("variants", *variants != old.variants),
        ("query forwarding", *forward_query != old.forward_query),
        ("path forwarding", *forward_path != old.forward_path),
        ("redirect status", *redirect_status != old.redirect_status),
    ];
    let changed: Vec<_> =
        changed.into_iter().filter_map(|(name, differs)| differs.then_some(name)).collect();

    let mut sentences = Vec::new();
    let switches = [
        (is_active, before.is_active, "Resumed", "Paused"),
        (is_archived, before.is_archived, "Archived", "Unarchived"),
        (is_trashed, before.is_trashed, "Moved to the trash", "Restored from the trash"),
    ];
    for (_, was_on, on, off) in switches.into_iter().filter(|it| *it.0 != it.1) {
        sentences.push(if was_on { off } else { on }.to_owned());
    }
    let main = codes.first().filter(|main| before.codes.first() != Some(*main));
    sentences.extend(main.map(|main| format!("Renamed to {main}")));
    let added = codes.iter().skip(1).filter(|code| !before.codes.contains(code));
    sentences.extend(added.map(|code| format!("Added the code {code}")));
    let removed = before.codes.iter().filter(|code| !codes.contains(code));
    sentences.extend(removed.map(|code| format!("Removed the code {code}")));
    if !changed.is_empty() {
        sentences.push(format!("Changed the {}", changed.join(", ")));
    }
    if *has_password != before.has_password {
        sentences
            .push(if *has_password { "Set a password" } else { "Removed the password" }.to_owned());
    }
    // A revision shows neither a password nor a block, so a change to one leaves no difference.
    match sentences.is_empty() {
        true if *changed_by == "an admin" => "Blocked or unblocked".into(),
        true if *has_password => "Changed the password".into(),
        true => "Changed".into(),
        false => sentences.join(". "),
    }
}
