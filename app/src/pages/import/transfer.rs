//! The chosen file, its dry runs, and the job that imports it.

use std::time::Duration;

use js_sys::Array;
use leptos::{
    prelude::*,
    task::spawn_local,
    wasm_bindgen::{JsCast, JsValue},
};
use model::{
    Problem, ProblemCode, encode_query,
    transfer::{JOB_TITLE, UPLOAD_BYTES},
};
use serde::Deserialize;
use web_sys::{AbortController, AbortSignal, Blob, Url};

use super::run::Run;
use crate::{
    browser::{
        self, property,
        upload::{interrupted, request},
    },
    calls::jobs::{dismiss_job, list_jobs},
    ui::Ui,
};

/// The options of the REST route. Each has a control with the id `import-NAME`.
pub const OPTIONS: [&str; 8] = [
    "date_order",
    "time_zone",
    "delimiter",
    "encoding",
    "sheet",
    "any_case",
    "apply_utm",
    "update",
];
const RECONNECT_AFTER: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub struct Transfer {
    /// Of the chosen file.
    pub name: RwSignal<Option<String>>,
    pub run: RwSignal<Run>,
    /// The file, and what stops the current run. The server's half has neither, and makes no
    /// local value, which could be dropped on another thread.
    handles: StoredValue<Option<StoredValue<Handles, LocalStorage>>>,
    ui: Ui,
}

#[derive(Clone, Default)]
struct Handles {
    file: Option<Blob>,
    stop: Option<AbortController>,
}

/// What the page needs of the API's job.
#[derive(Deserialize)]
struct Job {
    id: String,
    title: String,
}

#[derive(Deserialize)]
struct Accepted {
    job: Job,
}

impl Transfer {
    pub fn new() -> Self {
        let handles = StoredValue::new(
            cfg!(target_family = "wasm").then(|| StoredValue::new_local(Handles::default())),
        );
        let transfer =
            Self { name: RwSignal::new(None), run: RwSignal::default(), handles, ui: Ui::get() };
        // An upload outlives its page, and the list of jobs then takes over.
        on_cleanup(move || {
            if !transfer.is_uploading() {
                transfer.cancel_run();
            }
        });
        transfer
    }

    /// The only part of an import that needs its tab.
    pub fn is_uploading(self) -> bool {
        self.run.try_read_untracked().is_some_and(|run| run.is_uploading())
    }

    pub fn has_file(self) -> bool {
        self.handles.get_value().is_some_and(|handles| handles.read_value().file.is_some())
    }

    /// Tries the first file of a file input or of a drop.
    pub fn choose(self, holder: &JsValue) -> Option<()> {
        let file = property(&property(holder, "files")?, "0").filter(|_| !self.is_uploading())?;
        // One file's date order says nothing about the next one's.
        for name in OPTIONS {
            set_option(name, "");
        }
        self.name.set(property(&file, "name")?.as_string());
        self.handles.get_value()?.write_value().file = Some(file.unchecked_into());
        self.start(false)
    }

    /// An import that has ended is dismissed too.
    pub fn clear(self) {
        self.cancel_run();
        self.name.set(None);
        let was = std::mem::take(&mut *self.run.write());
        if let Some(id) = was.job.as_ref().filter(|_| was.is_over()).and_then(|id| id.parse().ok())
        {
            // The list of jobs has it until the answer. If that fails, it is only shown again.
            self.ui.job_on_page.set(was.job.clone());
            spawn_local(
                async move { _ = dismiss_job(id).await.map(|()| self.ui.changed.notify()) },
            );
        }
    }

    pub fn stop(self) {
        let Some(id) = self.run.read_untracked().job.clone() else {
            self.cancel_run();
            let detail = "The upload was stopped. If the whole file had arrived, its import is listed above.";
            self.run.write().failure = Some(Problem::new(ProblemCode::Unavailable, detail));
            return self.ui.changed.notify();
        };
        spawn_local(async move {
            match request("POST", &format!("imports/{id}/stop"), None, None, &mut |_| ()).await {
                Ok(_) => _ = self.run.try_update(|run| run.is_stopping = true),
                Err(problem) => self.ui.failed(problem.into()),
            }
        });
    }

    pub fn start(self, is_real: bool) -> Option<()> {
        let file = self.handles.get_value()?.get_value().file?;
        let signal = self.begin(is_real)?;
        // A browser shows no answer that comes while it is still sending.
        if file.size() > UPLOAD_BYTES as f64 {
            let detail = format!("The file is too large: the limit is {} MiB.", UPLOAD_BYTES >> 20);
            self.run.write().failure = Some(Problem::new(ProblemCode::TooLarge, detail));
            return None;
        }
        let path = path(is_real, self.name.get_untracked()?);
        spawn_local(async move {
            if !is_real {
                let failure = self.listen("POST", &path, Some(&file), &signal).await;
                return self.fail(failure, &signal);
            }
            let answer = request("POST", &path, Some(&file), Some(&signal), &mut |_| ()).await;
            self.ui.changed.notify();
            match answer.and_then(|body| serde_json::from_slice(&body).map_err(|_| interrupted())) {
                Ok(Accepted { job }) => {
                    self.follow(job, &signal).await;
                    self.announce(&signal);
                }
                Err(problem) => self.fail(Some(problem), &signal),
            }
        });
        Some(())
    }

    /// Shows an import that was started earlier: this one, or else the newest that has not been
    /// dismissed.
    pub fn show(self, id: Option<String>) {
        spawn_local(async move {
            let id = match id {
                Some(id) => Some(id),
                None => {
                    let mut jobs = list_jobs().await.unwrap_or_default().into_iter();
                    let newest = jobs.find(|job| job.is_import);
                    newest.map(|job| job.id).filter(|_| self.name.try_get_untracked() == Some(None))
                }
            };
            let Some(id) = id.filter(|id| id.bytes().all(|c| c.is_ascii_hexdigit())) else {
                return;
            };
            let Some(signal) = self.begin(true) else { return };
            self.run.write().job = Some(id.clone());
            let answer = request("GET", &format!("jobs/{id}"), None, None, &mut |_| ()).await;
            match answer.and_then(|body| serde_json::from_slice(&body).map_err(|_| interrupted())) {
                _ if signal.aborted() => {}
                Ok(job) => {
                    if let Some(handles) = self.handles.get_value() {
                        handles.write_value().file = None;
                    }
                    self.follow(job, &signal).await;
                }
                Err(problem) => {
                    self.clear();
                    self.ui.failed(problem.into());
                }
            }
        });
    }

    /// Ends the current run, and returns what tells the new one that it has been ended in turn.
    fn begin(self, is_real: bool) -> Option<AbortSignal> {
        self.cancel_run();
        let stop = AbortController::new().ok()?;
        let signal = stop.signal();
        self.handles.try_get_value()??.write_value().stop = Some(stop);
        self.run.set(Run { is_real, ..Run::default() });
        Some(signal)
    }

    /// Until the job ends or the page is left. The job does not depend on the connection.
    async fn follow(self, Job { id, title }: Job, signal: &AbortSignal) {
        if signal.aborted() || self.run.try_update(|run| run.job = Some(id.clone())).is_none() {
            return;
        }
        self.ui.job_on_page.set(Some(id.clone()));
        self.name.set(Some(title.strip_prefix(JOB_TITLE).unwrap_or(&title).to_owned()));
        let path = format!("imports/{id}?report=events");
        loop {
            match self.listen("GET", &path, None, signal).await {
                Some(Problem {
                    code: ProblemCode::Unavailable | ProblemCode::RateLimited, ..
                }) if !signal.aborted() => {
                    browser::sleep(RECONNECT_AFTER).await;
                }
                failure => return self.fail(failure, signal),
            }
        }
    }

    /// Hears a request's events. Returns why they did not come to their end.
    async fn listen(
        self,
        method: &str,
        path: &str,
        file: Option<&Blob>,
        signal: &AbortSignal,
    ) -> Option<Problem> {
        let refused = Array::new();
        let mut read_event = |lines: &[u8]| {
            let Some(mut run) = self.run.try_write().filter(|_| !signal.aborted()) else { return };
            for line in lines.split(|byte| *byte == b'\n') {
                if run.read_event(line, &refused).is_err() {
                    run.failure = Some(interrupted());
                }
            }
            if run.is_over() && run.download.is_none() {
                run.download = download(&refused);
            }
        };
        let failure = request(method, path, file, Some(signal), &mut read_event).await.err();
        let is_over = self.run.try_read_untracked()?.is_over();
        (!is_over).then(|| failure.unwrap_or_else(interrupted))
    }

    fn fail(self, failure: Option<Problem>, signal: &AbortSignal) {
        let Some(problem) = failure.filter(|_| !signal.aborted()) else { return };
        let is_seen = self.run.try_update(|run| run.failure = Some(problem.clone())).is_some();
        if !is_seen || problem.code == ProblemCode::Unauthenticated {
            self.ui.failed(problem.into());
        }
    }

    fn announce(self, signal: &AbortSignal) -> Option<()> {
        let summary = self.run.try_read_untracked()?.summary.filter(|_| !signal.aborted())?;
        self.ui.done(summary.in_words());
        Some(())
    }

    /// Stops reading the current run, and lets its file of refused rows go.
    fn cancel_run(self) -> Option<()> {
        self.ui.job_on_page.try_set(None);
        if let Some(address) = &self.run.try_read_untracked()?.download {
            let _ = Url::revoke_object_url(address);
        }
        self.handles.try_get_value()??.try_get_value()?.stop?.abort();
        Some(())
    }
}

pub fn control(option: &str) -> Option<web_sys::HtmlElement> {
    browser::find(&format!("#import-{option}"))
}

pub fn set_option(option: &str, value: &str) {
    if let Some(control) = control(option) {
        browser::set_value(&control, value);
    }
}

fn path(is_real: bool, name: String) -> String {
    let chosen = OPTIONS.into_iter().filter_map(|name| {
        let value = browser::value(control(name)?.as_ref());
        (!value.is_empty()).then_some((name, value))
    });
    let mode = if is_real { "background=true" } else { "dry_run=true&report=events" };
    format!("import?{mode}&{}", encode_query(chosen.chain([("name", name)])))
}

/// The first piece is the header.
fn download(pieces: &Array) -> Option<String> {
    let file = (pieces.length() > 1).then(|| Blob::new_with_str_sequence(pieces))?;
    Url::create_object_url_with_blob(&file.ok()?).ok()
}
