//! The state that the whole dashboard shares.

use std::time::Duration;

use leptos::{prelude::*, task::spawn_local};
use model::{Timestamp, User};

use crate::{
    Boot, Failure,
    calls::bulk::{Changed, Undo},
};

#[derive(Clone, Copy)]
pub struct Ui {
    pub user: RwSignal<Option<User>>,
    /// The server's time at the last load, so that both halves word an age alike.
    pub now: RwSignal<Timestamp>,
    /// False on the server, and in the browser until the page is hydrated.
    pub is_hydrated: RwSignal<bool>,
    /// The session has ended, and the page is waiting for the user to sign in again.
    pub is_signed_out: RwSignal<bool>,
    /// Tells whatever shows data to load it again.
    pub changed: Trigger,
    pub toasts: RwSignal<Vec<Toast>>,
    /// A URL on its way to the builder. It is empty if the builder should only take the focus.
    pub to_shorten: RwSignal<Option<String>>,
    /// The id of a job that the page shows itself, and the list of jobs therefore leaves out.
    pub job_on_page: RwSignal<Option<String>>,
    toasts_made: StoredValue<u32>,
    root: StoredValue<Option<WeakOwner>>,
}

#[derive(Clone, PartialEq)]
pub struct Toast {
    pub id: u32,
    pub text: String,
    pub is_error: bool,
    pub undo: Option<Undo>,
}

impl Ui {
    pub fn provide() -> Self {
        let boot = Boot::get();
        let ui = Self {
            user: RwSignal::new(boot.user),
            now: RwSignal::new(boot.now),
            is_hydrated: RwSignal::new(false),
            is_signed_out: RwSignal::new(false),
            changed: Trigger::new(),
            toasts: RwSignal::default(),
            to_shorten: RwSignal::new(None),
            job_on_page: RwSignal::new(None),
            toasts_made: StoredValue::new(0),
            root: StoredValue::new(Owner::current().map(|root| root.downgrade())),
        };
        provide_context(ui);
        crate::browser::send_once::begin();
        crate::components::intercept_leaving();
        ui
    }

    pub fn get() -> Self {
        expect_context()
    }

    /// Not tracked, since a change of user loads the page afresh.
    pub fn email(self) -> Option<String> {
        self.user.get_untracked().map(|user| user.email)
    }

    pub fn is_admin(self) -> bool {
        self.user.get_untracked().is_some_and(|user| user.is_admin)
    }

    /// An owner that no change of page disposes of. It ends when it is dropped.
    pub fn lasting_owner(self) -> Owner {
        self.root
            .get_value()
            .and_then(|root| root.upgrade())
            .map(|root| root.child())
            .unwrap_or_default()
    }

    pub fn toast(self, text: impl Into<String>) {
        self.show(text.into(), false, None);
    }

    pub fn toast_error(self, text: impl Into<String>) {
        self.show(text.into(), true, None);
    }

    /// Says that a change has been made, and reloads what it may have touched.
    pub fn done(self, text: impl Into<String>) {
        self.toast(text);
        self.changed.notify();
    }

    /// The same, with a button that takes the change back.
    pub fn done_with(self, text: String, undo: Option<Undo>) {
        self.show(text, false, undo);
        self.changed.notify();
    }

    /// Makes a change to links, and says what came of it, even if its page has been left.
    pub fn change_links(self, change: impl Future<Output = Result<Changed, Failure>> + 'static) {
        spawn_local(async move {
            match change.await {
                Ok(Changed { done, failed, undo }) => {
                    if !done.is_empty() {
                        self.done_with(done, undo);
                    }
                    if !failed.is_empty() {
                        self.toast_error(failed);
                    }
                }
                Err(failure) => self.failed(failure),
            }
        });
    }

    /// Reports a failure that has no form to be shown in.
    pub fn failed(self, failure: Failure) {
        match failure.is_signed_out() {
            true => self.is_signed_out.set(true),
            false => self.toast_error(failure.problem.detail),
        }
    }

    pub fn dismiss(self, id: u32) {
        self.toasts.update(|toasts| toasts.retain(|toast| toast.id != id));
    }

    fn show(self, text: String, is_error: bool, undo: Option<Undo>) {
        let seconds = if undo.is_some() {
            12
        } else if is_error {
            8
        } else {
            4
        };
        let id = self.toasts_made.get_value() + 1;
        self.toasts_made.set_value(id);
        self.toasts.update(|toasts| {
            toasts.drain(..toasts.len().saturating_sub(2));
            toasts.push(Toast { id, text, is_error, undo });
        });
        set_timeout(move || self.dismiss(id), Duration::from_secs(seconds));
    }
}
