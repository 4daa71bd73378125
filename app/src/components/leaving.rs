//! Asks before a page with unsaved edits is left.

use std::{cell::RefCell, rc::Rc};

use leptos::{
    ev,
    prelude::*,
    wasm_bindgen::{JsCast, JsValue},
};
use leptos_router::hooks::use_location;
use web_sys::{Element, HtmlAnchorElement, MouseEvent};

use super::{Dialog, DialogButtons};
use crate::browser;

const DIALOG: &str = "unsaved-edits";

/// The page that has unsaved edits.
#[derive(Clone)]
struct Guard {
    address: String,
    /// Those that show this same page.
    paths: Vec<String>,
}

thread_local! {
    static GUARD: RefCell<Option<Guard>> = const { RefCell::new(None) };
    /// The navigation that the dialog is asking about.
    static PENDING_LEAVE: RefCell<Option<Rc<dyn Fn()>>> = const { RefCell::new(None) };
}

/// Call it before the router is made, whose listeners must come after these.
pub fn intercept_leaving() {
    let clicks = window_event_listener(ev::click, |event| {
        if let Some(link) = followed_link(&event).filter(|link| drops_edits(&link.pathname())) {
            event.prevent_default();
            before_leaving(move || link.click());
        }
    });
    // Back and Forward cannot be cancelled. The page's address is put on top again, and the
    // router hears nothing.
    let steps = window_event_listener(ev::popstate, |event| {
        let path = window().location().pathname().unwrap_or_default();
        let guard = GUARD.with_borrow(Clone::clone).filter(|_| drops_edits(&path));
        if let (Some(guard), Ok(history)) = (guard, window().history()) {
            event.stop_immediate_propagation();
            _ = history.push_state_with_url(&JsValue::NULL, "", Some(&guard.address));
            before_leaving(move || _ = history.back());
        }
    });
    let unloads = window_event_listener(ev::beforeunload, |event| {
        if GUARD.with_borrow(Option::is_some) {
            event.prevent_default();
        }
    });
    on_cleanup(move || [clicks, steps, unloads].into_iter().for_each(|it| it.remove()));
}

/// Runs `leave` at once if nothing is unsaved, and otherwise only if the user agrees.
pub fn before_leaving(leave: impl Fn() + 'static) {
    if GUARD.with_borrow(Option::is_none) {
        return leave();
    }
    PENDING_LEAVE.set(Some(Rc::new(leave)));
    browser::open_dialog(DIALOG);
}

#[component]
pub fn LeaveGuard(
    has_edits: Signal<bool>,
    /// Other paths of this page.
    paths: Signal<Vec<String>>,
) -> impl IntoView {
    let location = use_location();
    Effect::new(move || {
        GUARD.set(has_edits.get().then(|| {
            let (path, query) = (location.pathname.get(), location.search.get());
            let address = if query.is_empty() { path.clone() } else { format!("{path}?{query}") };
            let mut paths = paths.get();
            paths.push(path);
            Guard { address, paths }
        }));
        on_cleanup(|| GUARD.set(None));
    });
    let discard = |_| {
        GUARD.set(None);
        browser::close_dialog(DIALOG);
        if let Some(leave) = PENDING_LEAVE.take() {
            leave();
        }
    };
    view! {
        <Dialog id=DIALOG title="Leave without saving?">
            <p class="text-muted">"Your changes on this page have not been saved."</p>
            <DialogButtons closes=DIALOG>
                <button type="button" class="button button-danger" on:click=discard>"Discard and leave"</button>
            </DialogButtons>
        </Dialog>
    }
}

fn drops_edits(path: &str) -> bool {
    GUARD.with_borrow(|guard| guard.iter().any(|it| it.paths.iter().all(|own| own != path)))
}

/// The link that the router would follow. For the others the browser asks, if the page is unloaded.
fn followed_link(event: &MouseEvent) -> Option<HtmlAnchorElement> {
    let opens_elsewhere =
        event.ctrl_key() || event.meta_key() || event.shift_key() || event.alt_key();
    let target: Element = event.target()?.dyn_into().ok()?;
    let link = target.closest("a[href^='/']:not([target], [download], [rel~=external])").ok()??;
    (!opens_elsewhere && !event.default_prevented()).then(|| link.unchecked_into())
}
