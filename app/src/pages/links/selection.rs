//! Which links are selected, and changing them.

use leptos::{prelude::*, task::spawn_local};
use model::{BulkAction, Link};

use crate::{browser, calls::links::change_links, ui::Ui};

pub const DELETE_DIALOG: &str = "delete-links";

#[derive(Clone, Copy)]
pub struct Selection {
    ui: Ui,
    on_page: Memo<Vec<String>>,
    ticked: RwSignal<Vec<String>>,
    /// Where a shift-click's range starts.
    anchor: StoredValue<Option<String>>,
    /// What is ticked and still on the page. Nothing out of sight is ever changed.
    pub codes: Memo<Vec<String>>,
    /// What the open dialog asks about deleting.
    pub to_delete: RwSignal<Vec<String>>,
}

impl Selection {
    pub fn new(links: Memo<Vec<Link>>) -> Self {
        let on_page = Memo::new(move |_| links.read().iter().map(Link::name).collect::<Vec<_>>());
        let ticked = RwSignal::new(Vec::new());
        // A link that leaves the page does not come back selected.
        Effect::new(move || {
            on_page.with(|on_page| {
                ticked.update(|ticked| ticked.retain(|code| on_page.contains(code)))
            })
        });
        let codes = Memo::new(move |_| {
            on_page.get().into_iter().filter(|code| ticked.read().contains(code)).collect()
        });
        Self {
            ui: Ui::get(),
            on_page,
            ticked,
            anchor: StoredValue::new(None),
            codes,
            to_delete: RwSignal::default(),
        }
    }

    pub fn has(self, code: &String) -> bool {
        self.codes.read().contains(code)
    }

    pub fn has_all(self) -> bool {
        !self.codes.read().is_empty() && self.codes.read().len() == self.on_page.read().len()
    }

    pub fn set_all(self, is_ticked: bool) {
        self.ticked.set(if is_ticked { self.on_page.get_untracked() } else { Vec::new() });
    }

    pub fn toggle(self, code: String, extends_range: bool) {
        let on_page = self.on_page.get_untracked();
        let index = |code: &String| on_page.iter().position(|held| held == code);
        let Some(end) = index(&code) else { return };
        let start = self
            .anchor
            .get_value()
            .filter(|_| extends_range)
            .as_ref()
            .and_then(index)
            .unwrap_or(end);
        let range = &on_page[start.min(end)..=start.max(end)];
        let mut ticked = self.codes.get_untracked();
        let was_ticked = ticked.contains(&code);
        ticked.retain(|held| !range.contains(held));
        ticked.extend(range.iter().filter(|_| !was_ticked).cloned());
        self.ticked.set(ticked);
        self.anchor.set_value(Some(code));
    }

    pub fn ask_to_delete(self, codes: Vec<String>) {
        self.to_delete.set(codes);
        browser::open_dialog(DELETE_DIALOG);
    }

    pub fn change(self, codes: Vec<String>, action: BulkAction, tag: Option<String>) {
        let ui = self.ui;
        spawn_local(async move {
            match change_links(codes, action, tag).await {
                Ok((done, failed)) => {
                    if !done.is_empty() {
                        ui.done(done);
                    }
                    if !failed.is_empty() {
                        ui.toast_error(failed);
                    }
                }
                Err(failure) => ui.failed(failure),
            }
        });
    }
}
