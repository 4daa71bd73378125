//! The chosen file, and starting and stopping the passes over it.

use js_sys::Array;
use leptos::{
    prelude::*,
    task::spawn_local,
    wasm_bindgen::{JsCast, JsValue},
};
use model::{Problem, ProblemCode, encode_query, transfer::UPLOAD_BYTES};
use web_sys::{AbortController, Blob, Url};

use super::{run::Run, upload};
use crate::{
    browser::{self, property},
    format::count,
    ui::Ui,
};

/// The options of the REST route. Each has a control with the id `import-NAME`.
pub const OPTIONS: [&str; 5] = ["date_order", "time_zone", "delimiter", "encoding", "sheet"];

#[derive(Clone, Copy)]
pub struct Job {
    /// Of the chosen file.
    pub name: RwSignal<Option<String>>,
    pub run: RwSignal<Run>,
    /// The file, and what stops the pass in hand. The server's half has neither, and makes no
    /// local value, which could be dropped on another thread.
    held: StoredValue<Option<StoredValue<Held, LocalStorage>>>,
    ui: Ui,
}

#[derive(Clone, Default)]
struct Held {
    file: Option<Blob>,
    stop: Option<AbortController>,
}

impl Job {
    pub fn new() -> Self {
        let held = StoredValue::new(
            cfg!(target_family = "wasm").then(|| StoredValue::new_local(Held::default())),
        );
        let job = Self { name: RwSignal::new(None), run: RwSignal::default(), held, ui: Ui::get() };
        // A real import outlives its page, and ends with a toast.
        on_cleanup(move || {
            if !job.is_importing() {
                job.halt();
            }
        });
        job
    }

    pub fn is_importing(self) -> bool {
        self.run.try_read_untracked().is_some_and(|run| run.is_importing())
    }

    /// Tries the first file of a file input or of a drop.
    pub fn choose(self, holder: &JsValue) -> Option<()> {
        let file = property(&property(holder, "files")?, "0").filter(|_| !self.is_importing())?;
        // One file's date order says nothing about the next one's.
        for name in OPTIONS {
            set_option(name, "");
        }
        self.name.set(property(&file, "name")?.as_string());
        self.held.get_value()?.write_value().file = Some(file.unchecked_into());
        self.start(false)
    }

    pub fn clear(self) {
        self.halt();
        self.name.set(None);
        self.run.set(Run::default());
    }

    pub fn stop(self) {
        self.halt();
        let detail = "The import was stopped. The links made so far stay, and importing the file again adds the rest.";
        self.run.write().failure = Some(Problem::new(ProblemCode::Unavailable, detail));
    }

    pub fn start(self, is_real: bool) -> Option<()> {
        self.halt();
        let (held, stop) = (self.held.get_value()?, AbortController::new().ok()?);
        let (file, signal) = (held.get_value().file?, stop.signal());
        held.write_value().stop = Some(stop);
        self.run.set(Run { is_real, ..Run::default() });
        // A browser shows no answer that comes while it is still sending.
        if file.size() > UPLOAD_BYTES as f64 {
            let detail = format!("The file is too large: the limit is {} MiB.", UPLOAD_BYTES >> 20);
            self.run.write().failure = Some(Problem::new(ProblemCode::TooLarge, detail));
            return None;
        }
        let query = query(is_real);
        spawn_local(async move {
            // Stands in for the page's own once the page has been left.
            let (mut unseen, refused) = (Run::default(), Array::new());
            let mut tell = |change: &mut dyn FnMut(&mut Run)| {
                if !signal.aborted() && self.run.try_update(&mut *change).is_none() {
                    change(&mut unseen);
                }
            };
            let hear = |lines: &[u8]| {
                tell(&mut |run| {
                    for line in lines.split(|byte| *byte == b'\n') {
                        if run.hear(line, &refused).is_err() {
                            run.failure = Some(upload::broken_off());
                        }
                    }
                });
            };
            let mut failure = upload::send(&file, &query, &signal, hear).await.err();
            tell(&mut |run| {
                run.is_real = is_real;
                if !run.is_over() {
                    run.failure = Some(failure.take().unwrap_or_else(upload::broken_off));
                }
                run.download = download(&refused);
                self.announce(run);
            });
        });
        Some(())
    }

    fn announce(self, run: &Run) {
        match (&run.summary, &run.failure) {
            (Some(summary), _) if run.is_real => {
                let created = count(summary.created, "link");
                self.ui.done(match summary.refused {
                    0 => format!("{created} imported"),
                    refused => format!("{created} imported, {} refused", count(refused, "row")),
                });
            }
            (_, Some(problem))
                if problem.code == ProblemCode::Unauthenticated || self.run.is_disposed() =>
            {
                self.ui.failed(problem.clone().into());
            }
            _ => {}
        }
    }

    /// Ends the pass in hand, and lets its file of refused rows go.
    fn halt(self) -> Option<()> {
        if let Some(address) = &self.run.try_read_untracked()?.download {
            let _ = Url::revoke_object_url(address);
        }
        self.held.try_get_value()??.try_get_value()?.stop?.abort();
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

fn query(is_real: bool) -> String {
    let chosen = OPTIONS.into_iter().filter_map(|name| {
        let value = browser::value(control(name)?.as_ref());
        (!value.is_empty()).then_some((name, value))
    });
    format!("report=events&dry_run={}&{}", !is_real, encode_query(chosen))
}

/// The first piece is the header.
fn download(pieces: &Array) -> Option<String> {
    let file = (pieces.length() > 1).then(|| Blob::new_with_str_sequence(pieces))?;
    Url::create_object_url_with_blob(&file.ok()?).ok()
}
