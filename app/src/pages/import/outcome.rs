//! How far a pass has come, what became of the rows, and what to do next.

use icondata_lu::LuDownload;
use leptos::prelude::*;
use model::{Problem, ProblemCode, transfer::ImportSummary};

use super::{
    run::{LISTED_CHANGES, LISTED_NOTES, Note, Run},
    transfer::{Transfer, set_option},
};
use crate::{
    components::{Icon, Notice, Tone, change_list},
    format::{count, number},
    paths,
};

pub fn view(transfer: Transfer, run: &Run) -> AnyView {
    let state = match (&run.failure, &run.summary) {
        (Some(problem), _) => failure(transfer, problem),
        (None, Some(summary)) => figures(summary, !run.changes.is_empty()),
        (None, None) => progress(run),
    };
    let warning = |note: &Note| {
        let text = note.text.clone();
        view! { <Notice tone=Tone::Warning>{text}</Notice> }.into_any()
    };
    let warnings: Vec<_> = run.notes[3].iter().map(warning).collect();
    view! { <div class="space-y-4">{warnings}{state}{changes(run)}{notes(run)}{buttons(transfer, run)}</div> }
        .into_any()
}

fn failure(transfer: Transfer, problem: &Problem) -> AnyView {
    let detail = problem.detail.clone();
    if problem.field.as_deref() != Some("date_order") {
        return view! { <Notice tone=Tone::Error>{detail}</Notice> }.into_any();
    }
    let answer = move |order: &'static str, label| {
        button("button", label, move || {
            set_option("date_order", order);
            transfer.start(false);
        })
    };
    view! {
        <Notice>
            <p class="font-medium">"Which comes first in this file’s dates?"</p>
            <p class="mt-0.5">{detail}</p>
            <div class="mt-3 mb-1 flex flex-wrap gap-2">
                {answer("day_first", "The day, as in 31/12/2026".into())}
                {answer("month_first", "The month, as in 12/31/2026".into())}
            </div>
        </Notice>
    }
    .into_any()
}

fn progress(run: &Run) -> AnyView {
    let rows = run.preview.as_ref().map_or(0, |file| file.rows);
    let doing = match run {
        Run { is_real: false, .. } => "Checking the rows. Nothing is saved yet.",
        Run { job: None, .. } => "Sending the file. Keep this tab open.",
        Run { is_stopping: true, .. } => "Stopping.",
        _ => "Importing. You can leave this page.",
    };
    let share = (rows > 0).then(|| format!("{} of {}", number(run.done), count(rows, "row")));
    view! {
        <div>
            <p class="mb-2 flex flex-wrap justify-between gap-x-4">
                <span role="status" class="font-medium">{doing}</span>
                <span class="text-muted tabular-nums">{share}</span>
            </p>
            <progress class="meter" aria-label="Rows done" max=rows.max(1).to_string() value=run.done.to_string()></progress>
        </div>
    }
    .into_any()
}

fn figures(summary: &ImportSummary, has_changes: bool) -> AnyView {
    let figures = [
        (if summary.dry_run { "To import" } else { "Imported" }, summary.created, "text-success"),
        ("Already here", summary.present, ""),
        ("Skipped", summary.skipped, ""),
        ("Refused", summary.refused, "text-danger"),
    ];
    let figure = |(label, value, colour): (&'static str, u64, &str)| {
        let class = format!(
            "text-2xl font-semibold tracking-tight tabular-nums {}",
            if value == 0 { "text-muted" } else { colour }
        );
        view! {
            <div class="rounded-xl border border-line px-3.5 py-2.5">
                <dt class="text-muted">{label}</dt>
                <dd class=class>{number(value)}</dd>
            </div>
        }
        .into_any()
    };
    let updated = (summary.updated > 0).then(|| {
        let (links, tense) =
            (count(summary.updated, "link"), if summary.dry_run { "To update" } else { "Updated" });
        let what = if has_changes { "values" } else { "clicks or codes" };
        format!("{tense} with the file’s {what}: {links} already here.")
    });
    view! {
        <dl aria-label="Rows" class="grid grid-cols-2 gap-3 sm:grid-cols-4">{Vec::from(figures.map(figure))}</dl>
        <p class="empty:hidden">{updated}</p>
    }
    .into_any()
}

/// Only at the end, since the view is built again at each step.
fn changes(run: &Run) -> Option<AnyView> {
    let cut = (run.changes.len() == LISTED_CHANGES)
        .then(|| format!("The first {} changes are shown.", number(LISTED_CHANGES as u64)));
    (run.is_over() && !run.changes.is_empty()).then(|| view! { <div>{change_list(run.changes.iter())}<p class="hint empty:hidden">{cut}</p></div> }.into_any())
}

fn notes(run: &Run) -> Option<AnyView> {
    const KINDS: [(&str, &str); 3] = [
        ("Refused", "badge bg-danger-soft text-danger"),
        ("Skipped", "badge bg-subtle text-muted"),
        ("Warning", "badge bg-warning-soft text-warning"),
    ];
    let item = |(kind, class): (&'static str, &'static str), note: &Note| {
        let line_label = note.line.map(|line| format!("Line {}", number(line)));
        view! {
            <li class="flex flex-wrap items-baseline gap-x-3 gap-y-1 px-3 py-2">
                <span class=class>{kind}</span>
                <span class="min-w-14 text-muted tabular-nums">{line_label}</span>
                <span class="min-w-0 flex-1 basis-56 wrap-anywhere">{note.text.clone()}</span>
            </li>
        }
        .into_any()
    };
    let kinds = KINDS.into_iter().zip(&run.notes);
    let items: Vec<_> =
        kinds.flat_map(|(kind, notes)| notes.iter().map(move |note| item(kind, note))).collect();
    let is_cut = run.notes.iter().any(|notes| notes.len() == LISTED_NOTES);
    let cut = is_cut.then(|| {
        format!("Up to {LISTED_NOTES} of each kind are listed. The download has every refused row.")
    });
    (!items.is_empty()).then(|| {
        view! {
            <div>
                <ul aria-label="Notes on rows" tabindex="0" class="max-h-72 divide-y divide-line overflow-y-auto rounded-xl border border-line">{items}</ul>
                <p class="hint empty:hidden">{cut}</p>
            </div>
        }
        .into_any()
    })
}

fn buttons(transfer: Transfer, run: &Run) -> AnyView {
    const PRIMARY: &str = "button button-primary";
    let is_real = run.is_real;
    let import = move |label| Some(button(PRIMARY, label, move || _ = transfer.start(true)));
    let next = match (&run.failure, &run.summary) {
        // What is wrong with the file or an option would be wrong again.
        (Some(problem), _) if problem.field.is_some() || problem.code == ProblemCode::TooLarge => {
            None
        }
        (Some(_), _) if !transfer.has_file() => None,
        (Some(_), _) => {
            Some(button(PRIMARY, "Try again".into(), move || _ = transfer.start(is_real)))
        }
        (_, None) if is_real => Some(button("button", "Stop".into(), move || transfer.stop())),
        // A large file's trial need not be waited for.
        (_, None) => run.preview.as_ref().and_then(|_| import("Import now".into())),
        (_, Some(summary)) if summary.dry_run && summary.created + summary.updated > 0 => {
            import(match (summary.created, summary.updated) {
                (0, updated) => format!("Update {}", count(updated, "link")),
                (created, 0) => format!("Import {}", count(created, "link")),
                (created, updated) => {
                    format!("Import {} and update {}", count(created, "link"), number(updated))
                }
            })
        }
        (_, Some(_)) => Some(
            view! { <a href=paths::page(paths::LINKS) class=PRIMARY>"See your links"</a> }
                .into_any(),
        ),
    };
    let download = run.download.clone().map(|address| {
        let name = transfer.name.get().unwrap_or_default();
        let stem = name.rsplit_once('.').map_or(name.as_str(), |(stem, _)| stem);
        view! {
            <a href=address download=format!("{stem}.refused.csv") rel="external" class="button">
                <Icon icon=LuDownload />"Download refused rows"
            </a>
        }
        .into_any()
    });
    view! { <div class="flex flex-wrap justify-end gap-2 not-has-[*]:hidden">{download}{next}</div> }.into_any()
}

fn button(class: &'static str, label: String, press: impl Fn() + Send + 'static) -> AnyView {
    let press: Box<dyn Fn() + Send> = Box::new(press);
    view! { <button type="button" class=class on:click=move |_| press()>{label}</button> }
        .into_any()
}
