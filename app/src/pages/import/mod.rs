//! Moving links in from a file, and out to one.

mod options;
mod outcome;
mod preview;
mod run;
mod transfer;

use icondata_lu::{LuDownload, LuFileSpreadsheet, LuUpload, LuX};
use leptos::{ev, html, prelude::*};
use leptos_router::{
    NavigateOptions,
    hooks::{use_location, use_navigate},
};
use model::transfer::UPLOAD_BYTES;

use self::transfer::Transfer;
use crate::{
    Boot, browser,
    components::{Icon, Notice, PageHeading, Section},
    paths,
};

#[component]
pub fn ImportPage() -> impl IntoView {
    let transfer = Transfer::new();
    browser::listen(ev::beforeunload, move |event| {
        if transfer.is_uploading() {
            event.prevent_default();
        }
    });
    show_earlier_import(transfer);
    let is_viewer = Boot::get().is_viewer();
    view! {
        <PageHeading title="Import and export" about="Bring your links from another shortener, with their codes, dates and click counts." />
        <div class="space-y-6">
            <Section title="Import" about="You see a preview first. Links that are here change only if you choose to update them, and importing a file twice makes no duplicates.">
                {is_viewer.then(|| view! { <Notice>"A viewer cannot import links. An owner of the workspace can change your role."</Notice> })}
                <div class="without-script for-editors">
                    <Notice>"Importing here needs JavaScript. The API and the command “yourl import” work without it."</Notice>
                </div>
                <div class="needs-script for-editors">
                    <div class="flex flex-col gap-4">
                        <Show when=move || transfer.name.read().is_some()>{chosen(transfer)}</Show>
                        {drop_zone(transfer)}
                    </div>
                </div>
            </Section>
            <Section title="Export" about="All your links, in a file that any YouRL can import. Passwords are left out.">
                <div class="grid gap-3 sm:grid-cols-2">
                    {export("csv", "Export as CSV", "The plain fields, for a spreadsheet or another shortener.")}
                    {export("json", "Export as JSON", "Every setting, with rules and variants.")}
                </div>
            </Section>
        </div>
    }
}

/// The one that the address names, until another file takes its place.
fn show_earlier_import(transfer: Transfer) {
    let (query, navigate) = (use_location().query, use_navigate());
    Effect::new(move |has_run: Option<()>| {
        let id = query.read().get("job");
        if id.is_some() || has_run.is_none() {
            transfer.show(id);
        }
    });
    Effect::new(move |had_job: Option<bool>| {
        let has_job = transfer.run.read().job.is_some();
        if had_job == Some(true) && !has_job && query.read_untracked().get("job").is_some() {
            navigate(
                &paths::page(paths::IMPORT),
                NavigateOptions { replace: true, ..Default::default() },
            );
        }
        has_job
    });
}

/// A file may be dropped anywhere on the page, where a near miss would otherwise open it.
fn drop_zone(transfer: Transfer) -> AnyView {
    let (is_over, input) = (RwSignal::new(false), NodeRef::<html::Input>::new());
    browser::listen(ev::dragover, move |event| {
        event.prevent_default();
        is_over.set(true);
    });
    browser::listen(ev::dragleave, move |_| is_over.set(false));
    browser::listen(ev::drop, move |event| {
        event.prevent_default();
        is_over.set(false);
        event.data_transfer().map(|dropped| transfer.choose(&dropped));
    });
    let take = move || {
        if let Some(input) = input.get() {
            untrack(|| transfer.choose(&input));
            // Or choosing the same file again, once it is fixed, would be no change.
            input.set_value("");
        }
    };
    // For a file that was chosen before the page was hydrated.
    Effect::new(take);
    let is_hidden = move || {
        let run = transfer.run.read();
        transfer.name.read().is_some() && !(run.job.is_some() && run.is_over())
    };
    view! {
        <label hidden=is_hidden data-over=move || is_over.get().then_some("")
            class="flex cursor-pointer flex-col items-center rounded-xl border-2 border-dashed border-line-strong px-6 py-10 text-center transition-colors hover:bg-subtle/60 has-focus-visible:border-accent data-over:border-accent data-over:bg-accent-soft">
            <span class="flex size-11 items-center justify-center rounded-xl bg-accent-soft text-accent">
                <Icon icon=LuUpload class="icon size-5" />
            </span>
            <span class="mt-4 text-base font-semibold">"Drop a file here, or "<span class="text-accent">"choose one"</span></span>
            <span class="mt-1 max-w-md text-muted">"An export from Bitly, Dub, Shlink, YOURLS, Kutt or another shortener, any table with headers, or a list of URLs or redirects."</span>
            <span class="hint mt-3">{format!("CSV, TSV, JSON, xlsx, text or a YOURLS SQL dump, up to {} MiB", UPLOAD_BYTES >> 20)}</span>
            <input node_ref=input id="import-file" type="file" class="sr-only" aria-label="File to import" on:change=move |_| take() />
        </label>
    }
    .into_any()
}

fn chosen(transfer: Transfer) -> AnyView {
    let is_uploading = move || transfer.run.read().is_uploading();
    let clear = move |_| {
        transfer.clear();
        browser::focus_soon("#import-file");
    };
    view! {
        <div class="space-y-4">
            <div class="flex items-center gap-3 rounded-xl border border-line bg-subtle/60 py-2.5 pr-2 pl-3.5">
                <Icon icon=LuFileSpreadsheet class="icon size-5 text-accent" />
                <div class="min-w-0 flex-1">
                    <p class="truncate font-medium">{move || transfer.name.get()}</p>
                    <p class="hint mt-0">{move || preview::in_words(&transfer.run.read())}</p>
                </div>
                <button type="button" class="icon-button" aria-label="Choose another file" title="Choose another file" hidden=is_uploading on:click=clear>
                    <Icon icon=LuX />
                </button>
            </div>
            {move || preview::view(&transfer.run.read())}
            {options::view(transfer)}
            {move || outcome::view(transfer, &transfer.run.read())}
        </div>
    }
    .into_any()
}

fn export(format: &str, label: &'static str, about: &'static str) -> AnyView {
    view! {
        <a href=paths::api(None, &format!("export?format={format}")) download rel="external"
            class="flex items-start gap-3 rounded-xl border border-line p-3.5 transition-colors hover:border-line-strong hover:bg-subtle/60">
            <Icon icon=LuDownload class="icon mt-0.5 text-accent" />
            <span><span class="block font-medium">{label}</span><span class="text-muted">{about}</span></span>
        </a>
    }
    .into_any()
}
