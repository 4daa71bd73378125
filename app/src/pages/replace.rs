//! Find and replace. The address holds what is to be done, and a preview comes before the change.

use icondata_lu::LuRotateCcw;
use leptos::{ev::SubmitEvent, html, prelude::*};
use model::{BulkFailure, ChangeReport, encode_query, limits};

use crate::{
    address::Address,
    calls::replace::{ApplyReplace, PastChange, ReplaceView, UndoReplace, view_replace},
    components::{
        FormError, Hidden, Icon, Notice, OtherParameters, PageHeading, RelativeTime, Section,
        Select, Submit, Tone, change_list, error_beside, follow, live, options, use_form,
    },
    format::{count, number},
    pages::links::BackToList,
    paths,
    ui::Ui,
};

const FILTERS: [&str; 6] = ["q", "tag", "created_by", "state", "unused_since", "codes"];
const PARAMETERS: &[&str] =
    &["q", "tag", "created_by", "state", "unused_since", "codes", "find", "replace", "mode", "job"];
const FIELDS: [&str; 3] = ["find", "replace", "mode"];

#[component]
pub fn ReplacePage() -> impl IntoView {
    let address = Address::new(PARAMETERS);
    let query = move || {
        encode_query(
            address.pairs.read().iter().map(|(name, value)| (name.as_str(), value.as_str())),
        )
    };
    let show = move |view| view! { <Content address view /> }.into_any();
    view! {
        <div class="mb-2"><BackToList /></div>
        <PageHeading title="Find and replace" about="In destinations, fallbacks, rules and variants. You see each change first, and can undo it for a week." />
        {live(query, view_replace, None, show)}
    }
}

#[component]
fn Content(address: Address, view: Memo<ReplaceView>) -> impl IntoView {
    let ui = Ui::get();
    Effect::new(move || ui.now.set(view.read().now));
    let texts = FIELDS.map(|name| RwSignal::new(address.first(name)));
    let asked = Memo::new(move |_| FIELDS.map(|name| address.get(name).unwrap_or_default()));
    Effect::watch(
        move || asked.get(),
        move |asked, _, _| texts.iter().zip(asked).for_each(|(text, it)| text.set(it.clone())),
        false,
    );
    let is_previewed = Memo::new(move |_| texts.map(|text| text.get()) == asked.get());

    let go = move |report: String| {
        address.go(&report);
        ui.changed.notify();
    };
    let (apply, applying) = use_form::<ApplyReplace>("apply", &[], go);
    let (undo, undoing) = use_form::<UndoReplace>("undo", &[], go);
    let result = move || {
        let ReplaceView { query, report, job, .. } = view.get();
        let (summary, action) = match (job, &report) {
            (Some(PastChange { id, title, outcome, can_be_undone, .. }), _) => {
                let undo = (can_be_undone && report.as_ref().is_some_and(|it| it.changed > 0)).then(|| view! {
                    <ActionForm action=undo attr:class="for-editors">
                        <Hidden name="id" value=id />
                        <Submit form=undoing class="button"><Icon icon=LuRotateCcw /> "Undo"</Submit>
                    </ActionForm>
                });
                (
                    (
                        title,
                        outcome.unwrap_or_else(|| {
                            "It is still running. You can leave this page.".into()
                        }),
                    ),
                    undo.into_any(),
                )
            }
            (None, Some(report)) if is_previewed.get() => {
                let label = format!("Change {}", count(report.changed, "link"));
                let apply = (report.changed > 0).then(|| {
                    view! {
                        <ActionForm action=apply>
                            <Hidden name="query" value=query />
                            <Submit form=applying>{label}</Submit>
                        </ActionForm>
                    }
                });
                (("Preview".into(), in_words(report)), apply.into_any())
            }
            _ => return None,
        };
        Some(view! {
            <section class="card stale-while-loading min-w-0 space-y-4 p-4 sm:p-5" aria-label="Result">
                <div class="flex flex-wrap items-center justify-between gap-3">
                    <div class="min-w-0 wrap-anywhere" role="status">
                        <h2 class="text-base font-semibold">{summary.0}</h2>
                        <p class="mt-0.5 text-muted">{summary.1}</p>
                    </div>
                    {action}
                </div>
                <FormError form=applying />
                <FormError form=undoing />
                {report.map(details)}
            </section>
        })
    };
    let has_job = Memo::new(move |_| view.read().job.is_some());
    let recent = Memo::new(move |_| view.read().recent.clone());
    view! {
        <div class="space-y-6">
            <div class="for-editors" hidden=move || has_job.get()><Fields address view texts /></div>
            {result}
            <Show when=move || has_job.get()><a href=paths::page(paths::REPLACE) class="for-editors button">"New find and replace"</a></Show>
            <Show when=move || !recent.read().is_empty()>
                <Section title="Recent changes to many links">
                    <ul class="-my-2 divide-y divide-line">{move || recent.get().into_iter().map(past_change).collect_view()}</ul>
                </Section>
            </Show>
        </div>
    }
}

#[component]
fn Fields(
    address: Address,
    view: Memo<ReplaceView>,
    texts: [RwSignal<String>; 3],
) -> impl IntoView {
    let ([find, replace, mode], ui) = (texts, Ui::get());
    let problem = Memo::new(move |_| view.read().problem.clone());
    let input = move |name: &'static str,
                      label: &'static str,
                      text: RwSignal<String>,
                      examples: [&'static str; 2]| {
        let node = NodeRef::<html::Input>::new();
        follow(text, move || node.get().map(Into::into));
        let error = Signal::derive(move || {
            problem.get().filter(|it| it.field.as_deref() == Some(name)).map(|it| it.detail)
        });
        view! {
            <div class="field">
                <label for=name class="label">{label}</label>
                <input node_ref=node id=name name=name class="input" value=text.get_untracked() required={name == "find"} maxlength=limits::DESTINATION_BYTES / 4
                    placeholder=move || examples[usize::from(*mode.read() == "text")] autocomplete="off" autocapitalize="none" spellcheck="false"
                    aria-invalid=move || error.read().as_ref().map(|_| "true") aria-describedby=format!("{name}-note")
                    on:input=move |event| text.set(event_target_value(&event)) />
                <div id=format!("{name}-note") aria-live="polite">{error_beside(error, name.into())}</div>
            </div>
        }
    };
    let select = NodeRef::<html::Select>::new();
    follow(mode, move || select.get().map(Into::into));
    let preview = move |event: SubmitEvent| {
        event.prevent_default();
        let [find, replace, mode] = texts.map(|text| text.get_untracked());
        let changes =
            [("find", Some(find.as_str())), ("replace", Some(&replace)), ("mode", Some(&mode))];
        match untrack(|| address.with(&changes) == address.with(&[])) {
            true => ui.changed.notify(),
            false => address.change(&changes, false),
        }
    };
    let scope = move || {
        match view.read().scope.clone() {
        Some(scope) => view! { "Only in these links: " <strong class="font-medium text-ink">{scope}</strong> ". " <a href=address.with(&FILTERS.map(|name| (name, None))) class="link">"Search all links"</a> }.into_any(),
        None => "In all links, archived ones too. To narrow it, filter the list first.".into_any(),
    }
    };
    let about_mode = move || match mode.read().as_str() {
        "text" => "Every occurrence anywhere in a URL, in exactly this letter case.",
        _ => {
            "Only a URL’s own host: not its subdomains, and not a path or a query that mentions it."
        }
    };
    let other_problem = move || {
        let problem = problem
            .get()
            .filter(|it| !it.field.as_deref().is_some_and(|field| FIELDS.contains(&field)))?;
        Some(view! { <Notice tone=Tone::Error>{problem.detail}</Notice> })
    };
    view! {
        <form action=paths::page(paths::REPLACE) class="card space-y-4 p-4 sm:p-5" aria-label="Find and replace" on:submit=preview>
            <div class="field">
                <label for="mode" class="label">"What to change"</label>
                <div class="sm:w-56">
                    <Select name="mode" id="mode" node=select options=options(&[("", "A host"), ("text", "Plain text")]) value=mode on_change=move |value| mode.set(value) />
                </div>
                <p class="hint">{about_mode}</p>
            </div>
            <div class="grid gap-4 sm:grid-cols-2">
                {input("find", "Find", find, ["old.example.com", "/blog/"])}
                {input("replace", "Replace with", replace, ["new.example.com", "/news/"])}
            </div>
            {other_problem}
            <OtherParameters address except=&["find", "replace", "mode", "job"] />
            <div class="flex flex-wrap items-center justify-between gap-3">
                <p class="min-w-0 text-muted wrap-anywhere">{scope}</p>
                <button class="button">"Preview"</button>
            </div>
        </form>
    }
}

fn in_words(report: &ChangeReport) -> String {
    let changed = format!("{} would change", count(report.changed, "link"));
    match (report.matched, report.refused) {
        (0, _) => "No link has that in any of its URLs.".into(),
        (_, 0) => format!("{changed}. Nothing is saved yet."),
        (_, refused) => {
            format!("{changed}, and {} would be refused. Nothing is saved yet.", number(refused))
        }
    }
}

fn details(report: ChangeReport) -> AnyView {
    let refusal = |BulkFailure { short_code, error }: &BulkFailure| {
        view! {
            <li class="flex flex-wrap items-baseline gap-x-3 gap-y-1 px-3 py-2">
                <span class="badge bg-danger-soft text-danger">"Refused"</span>
                <a href=paths::link(short_code) class="rounded font-semibold wrap-anywhere hover:underline">{short_code.clone()}</a>
                <span class="min-w-0 flex-1 basis-56 wrap-anywhere">{error.detail.clone()}</span>
            </li>
        }
    };
    let is_cut = report.changed > report.sample.len() as u64
        || report.sample.len() == limits::SAMPLE_CHANGES;
    let cut = (is_cut && !report.sample.is_empty())
        .then(|| format!("The first {} are shown.", count(report.sample.len() as u64, "change")));
    view! {
        <ul aria-label="Refused links" tabindex="0" class="max-h-72 divide-y divide-line overflow-y-auto rounded-xl border border-line not-has-[li]:hidden">
            {report.refused_links.iter().map(refusal).collect_view()}
        </ul>
        <div>{change_list(report.sample.iter())}<p class="hint empty:hidden">{cut}</p></div>
    }
    .into_any()
}

fn past_change(PastChange { id, title, outcome, at, .. }: PastChange) -> AnyView {
    view! {
        <li class="py-2 wrap-anywhere">
            <a href=paths::change_report(&id) class="rounded font-medium hover:underline">{title}</a>
            <p class="text-[13px] text-muted">{outcome.unwrap_or_else(|| "Running".into())} " · " <RelativeTime time=at /></p>
        </li>
    }
    .into_any()
}
