//! Which links are selected, and changing them.

use leptos::prelude::*;
use model::{BulkAction, Link, LinkCount, LinkQuery};

use super::bulk_dialogs::ERASE_DIALOG;
use crate::{
    Failure, browser,
    calls::{
        bulk::{Changed, Target, change_links},
        health::check_links,
    },
    ui::Ui,
};

#[derive(Clone, Copy)]
pub struct Selection {
    ui: Ui,
    on_page: Memo<Vec<String>>,
    ticked: RwSignal<Vec<String>>,
    /// Where a shift-click's range starts.
    anchor: StoredValue<Option<String>>,
    /// What is ticked and still on the page. Nothing out of sight is changed unless `is_whole_list`.
    pub codes: Memo<Vec<String>>,
    pub filter: Memo<LinkQuery>,
    pub total: Memo<Option<LinkCount>>,
    /// The filter whose links have all been selected.
    whole: RwSignal<Option<LinkQuery>>,
    pub is_whole_list: Memo<bool>,
    /// The changes that are on their way, so that a double click sends only one.
    pub sent: RwSignal<Vec<(Target, Option<BulkAction>)>>,
    /// What the open dialog asks about erasing, with its name in words.
    pub to_erase: RwSignal<Option<(Target, String)>>,
}

impl Selection {
    pub fn new(
        links: Memo<Vec<Link>>,
        filter: Memo<LinkQuery>,
        total: Memo<Option<LinkCount>>,
    ) -> Self {
        let on_page = Memo::new(move |_| links.read().iter().map(Link::name).collect::<Vec<_>>());
        let ticked = RwSignal::new(Vec::new());
        // A link that leaves the page does not come back selected.
        Effect::new(move || {
            on_page.with(|on_page| {
                ticked.update(|ticked| ticked.retain(|code| on_page.contains(code)))
            })
        });
        let whole = RwSignal::new(None);
        Effect::watch(move || filter.get(), move |_, _, _| whole.set(None), false);
        let is_whole_list = Memo::new(move |_| whole.read().as_ref() == Some(&*filter.read()));
        let codes = Memo::new(move |_| {
            on_page
                .get()
                .into_iter()
                .filter(|code| is_whole_list.get() || ticked.read().contains(code))
                .collect()
        });
        Self {
            ui: Ui::get(),
            on_page,
            ticked,
            anchor: StoredValue::new(None),
            codes,
            filter,
            total,
            whole,
            is_whole_list,
            sent: RwSignal::default(),
            to_erase: RwSignal::default(),
        }
    }

    pub fn has(self, code: &String) -> bool {
        self.codes.read().contains(code)
    }

    pub fn has_all(self) -> bool {
        !self.codes.read().is_empty() && self.codes.read().len() == self.on_page.read().len()
    }

    pub fn select_whole_list(self) {
        self.ticked.set(Vec::new());
        self.whole.set(Some(self.filter.get_untracked()));
    }

    pub fn count(self) -> u64 {
        let total = self.total.get().filter(|_| self.is_whole_list.get());
        total.map_or(self.codes.read().len() as u64, |total| total.count)
    }

    pub fn target(self) -> Target {
        match self.whole.get_untracked() {
            Some(filter) => Target::WholeList(Box::new(filter), untrack(|| self.count())),
            None => Target::Links(self.codes.get_untracked()),
        }
    }

    /// Those on the page.
    pub fn set_all(self, is_ticked: bool) {
        self.whole.set(None);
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
        self.whole.set(None);
        self.ticked.set(ticked);
        self.anchor.set_value(Some(code));
    }

    pub fn ask_to_erase(self, target: Target, name: String) {
        self.to_erase.set(Some((target, name)));
        browser::open_dialog(ERASE_DIALOG);
    }

    pub fn change(self, target: Target, action: BulkAction, value: Option<String>) {
        use BulkAction::{Archive, Erase, Restore, Trash, Unarchive};
        // Whatever takes their place in the list has not been selected.
        let empties_list = matches!(target, Target::WholeList(..))
            && matches!(action, Archive | Unarchive | Trash | Restore | Erase);
        let change = change_links(target.clone(), action, value);
        self.send_once((target, Some(action)), async move {
            let changed = change.await?;
            if empties_list {
                self.whole.try_set(None);
            }
            Ok(changed)
        });
    }

    pub fn check(self, target: Target) {
        self.send_once((target.clone(), None), check_now(target));
    }

    fn send_once(
        self,
        what: (Target, Option<BulkAction>),
        change: impl Future<Output = Result<Changed, Failure>> + 'static,
    ) {
        if self.sent.read_untracked().contains(&what) {
            return;
        }
        self.sent.write().push(what.clone());
        self.ui.change_links(async move {
            let changed = change.await;
            self.sent.try_update(|sent| sent.retain(|other| *other != what));
            changed
        });
    }
}

pub async fn check_now(target: Target) -> Result<Changed, Failure> {
    Ok(Changed { done: check_links(target).await?, ..Changed::default() })
}
