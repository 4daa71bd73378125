//! The user's long jobs, above every page: how far each is, and then how it ended.

use std::time::Duration;

use icondata_lu::LuX;
use leptos::{ev, prelude::*, task::spawn_local};
use leptos_router::hooks::use_location;

use super::{Hidden, Icon, Notice, Tone, use_button};
use crate::{
    browser,
    calls::jobs::{DismissJob, JobView, list_jobs},
    ui::Ui,
};

const POLL_EVERY: Duration = Duration::from_secs(1);

/// If the jobs cannot be read it shows what it last knew: the page itself reports an outage.
#[component]
pub fn JobList() -> impl IntoView {
    let first = OnceResource::new(list_jobs());
    let (ui, pathname) = (Ui::get(), use_location().pathname);
    let dismiss = use_button::<DismissJob>(move |()| ui.changed.notify());
    let loaded = move || {
        Suspend::new(async move {
            let jobs = RwSignal::new(first.await.unwrap_or_default());
            keep_fresh(jobs, ui, pathname);
            let ids = move || {
                let (jobs, on_page) = (jobs.read(), ui.job_on_page.get());
                let ids = jobs.iter().map(|job| job.id.clone());
                ids.filter(|id| Some(id) != on_page.as_ref()).collect::<Vec<_>>()
            };
            let row = move |id: String| {
                let job = Memo::new(move |_| jobs.read().iter().find(|job| job.id == id).cloned());
                move || job.get().map(|job| job_row(job, dismiss))
            };
            view! { <section aria-label="Jobs" class="grid gap-2 has-[.notice]:mb-5"><For each=ids key=String::clone children=row /></section> }
        })
    };
    view! { <Suspense>{loaded}</Suspense> }
}

fn job_row(job: JobView, dismiss: ServerAction<DismissJob>) -> AnyView {
    let JobView { id, text, progress, percent, has_failed, details, .. } = job;
    let label = text.clone();
    let end = match progress {
        Some(progress) => view! {
            <span class="text-muted tabular-nums">{progress}</span>
            <progress class="meter" max="100" value=percent aria-label=label></progress>
        }
        .into_any(),
        None => view! {
            <ActionForm action=dismiss attr:class="for-editors -my-1.5 -mr-1.5">
                <Hidden name="id" value=id />
                <button class="icon-button" aria-label="Dismiss"><Icon icon=LuX /></button>
            </ActionForm>
        }
        .into_any(),
    };
    let details = details.map(|href| view! { <a href=href class="link">"Details"</a> });
    view! {
        <Notice tone=if has_failed { Tone::Error } else { Tone::Info }>
            <div class="flex flex-wrap items-center gap-x-3 gap-y-2">
                <span class="min-w-40 flex-1 font-medium">{text}</span>
                {details}
                {end}
            </div>
        </Notice>
    }
    .into_any()
}

/// Reads the jobs after each change that the user makes, and all the time while one runs. Another
/// tab may start one, so it also does on each page, and when this tab is returned to.
fn keep_fresh(jobs: RwSignal<Vec<JobView>>, ui: Ui, path: Memo<String>) {
    let running = |jobs: &Vec<JobView>| jobs.iter().filter(|job| job.progress.is_some()).count();
    let round = StoredValue::new(0_u32);
    let follow = move |mut is_known: bool| async move {
        let own = round.try_update_value(|round| {
            *round += 1;
            *round
        });
        loop {
            if !std::mem::take(&mut is_known) {
                let answer = list_jobs().await;
                if own.is_none() || round.try_get_value() != own {
                    return;
                }
                if let Ok(now) = answer {
                    let has_ended = running(&now) < jobs.with_untracked(running);
                    jobs.set(now);
                    if has_ended {
                        return ui.changed.notify();
                    }
                }
            }
            if jobs.try_with_untracked(running).unwrap_or(0) == 0
                || ui.is_signed_out.get_untracked()
            {
                return;
            }
            browser::sleep(POLL_EVERY).await;
        }
    };
    let returned = Trigger::new();
    browser::listen(ev::focus, move |_| returned.notify());
    Effect::new(move |has_run: Option<()>| {
        ui.changed.track();
        returned.track();
        path.track();
        spawn_local(follow(has_run.is_none()));
    });
}
