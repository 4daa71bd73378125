//! What an action on a selection has to ask first.

use leptos::{
    ev::{self, SubmitEvent},
    html,
    prelude::*,
};
use model::{BulkAction, limits};

use super::selection::Selection;
use crate::{
    browser,
    calls::links::Listing,
    components::{Dialog, DialogButtons},
    format::count,
};

pub const TAG_DIALOG: &str = "tag-links";
pub const EXPIRY_DIALOG: &str = "expire-links";
pub const ERASE_DIALOG: &str = "delete-links";

pub const ERASE_WARNING: &str = "The destination, the history and the statistics are erased, and cannot be brought back. Nobody else can take the code.";

#[component]
pub fn BulkDialogs(listing: Memo<Listing>, selection: Selection) -> impl IntoView {
    // Back shows another list, and they were about this one's links.
    browser::listen(ev::popstate, |_| {
        [TAG_DIALOG, EXPIRY_DIALOG, ERASE_DIALOG].into_iter().for_each(browser::close_dialog)
    });
    let title = move |verb: &'static str| {
        Signal::derive(move || format!("{verb} {}", count(selection.count(), "link")))
    };
    let (tag, time) = (NodeRef::<html::Input>::new(), NodeRef::<html::Input>::new());
    let apply = move |dialog, input: NodeRef<html::Input>, action| {
        if let Some(input) = input.get_untracked().filter(|input| input.report_validity()) {
            selection.change(selection.target(), action, Some(input.value()));
            browser::close_dialog(dialog);
        }
    };
    let submit = move |dialog, input, action| {
        move |event: SubmitEvent| {
            event.prevent_default();
            apply(dialog, input, action);
        }
    };
    let remove_expiry = move |_| {
        selection.change(selection.target(), BulkAction::Expire, None);
        browser::close_dialog(EXPIRY_DIALOG);
    };
    let erase_title = Signal::derive(move || {
        format!("Delete {} for good?", selection.to_erase.get().map(|it| it.1).unwrap_or_default())
    });
    let erase = move |_: SubmitEvent| {
        if let Some((target, _)) = selection.to_erase.get_untracked() {
            selection.change(target, BulkAction::Erase, None);
        }
    };
    view! {
        <Dialog id=TAG_DIALOG title=title("Tag")>
            <form on:submit=submit(TAG_DIALOG, tag, BulkAction::Tag)>
                <label>
                    <span class="label">"Tag name"</span>
                    <input node_ref=tag class="input" required maxlength=limits::TAG_CHARS autocomplete="off" />
                </label>
                <DialogButtons closes=TAG_DIALOG>
                    <button type="button" class="button" on:click=move |_| apply(TAG_DIALOG, tag, BulkAction::Untag)>"Remove tag"</button>
                    <button class="button button-primary">"Add tag"</button>
                </DialogButtons>
            </form>
        </Dialog>
        <Dialog id=EXPIRY_DIALOG title=title("Set the expiry of")>
            <form on:submit=submit(EXPIRY_DIALOG, time, BulkAction::Expire)>
                <label>
                    <span class="label">"They stop working at"</span>
                    <input node_ref=time type="datetime-local" class="input" required
                        min=move || listing.read().choices.clock.clone() max="9999-01-01T00:00" />
                </label>
                <p class="hint">{move || format!("On the clocks of {}.", listing.read().choices.zone.replace('_', " "))}</p>
                <DialogButtons closes=EXPIRY_DIALOG>
                    <button type="button" class="button" on:click=remove_expiry>"Remove expiry"</button>
                    <button class="button button-primary">"Set expiry"</button>
                </DialogButtons>
            </form>
        </Dialog>
        <Dialog id=ERASE_DIALOG title=erase_title>
            <form method="dialog" on:submit=erase>
                <p class="text-muted">{ERASE_WARNING}</p>
                <DialogButtons closes=ERASE_DIALOG><button class="button button-danger">"Delete for good"</button></DialogButtons>
            </form>
        </Dialog>
    }
}
