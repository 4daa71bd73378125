//! Renaming and deleting tags.

use icondata_lu::{LuPencil, LuTag, LuTags, LuTrash2};
use leptos::prelude::*;
use model::{encode_component, limits};

use crate::{
    browser,
    calls::tags::{DeleteTag, RenameTag, list_tags},
    components::{
        ConfirmButtons, Dialog, DialogButton, EmptyState, FormError, Hidden, Icon, PageHeading,
        Submit, live, use_button, use_form,
    },
    format::count,
    paths,
    ui::Ui,
};

#[component]
pub fn TagsPage() -> impl IntoView {
    let show = |tags: Memo<Vec<String>>| {
        view! {
            <div class="card">
                <ul aria-label="Tags" class="divide-y divide-line">
                    <For each=move || tags.get() key=String::clone children=|tag| view! { <TagRow tag /> } />
                </ul>
                <Show when=move || tags.read().is_empty()>
                    <EmptyState icon=LuTags title="No tags yet">
                        "Add tags under Options when you shorten a URL, or select links in the list and tag them together."
                    </EmptyState>
                </Show>
            </div>
        }
        .into_any()
    };
    view! {
        <PageHeading title="Tags" about="Renaming or deleting a tag changes it on all your links." />
        {live(|| (), |()| list_tags(), None, show)}
    }
}

#[component]
fn TagRow(tag: String) -> impl IntoView {
    let ui = Ui::get();
    let [renaming, deleting] = ["rename", "delete"]
        .map(|verb| StoredValue::new(format!("{verb}-{}", encode_component(&tag))));
    let done = move |dialog: StoredValue<String>, verb: &str, links: usize| {
        browser::close_dialog(&dialog.read_value());
        ui.done(format!("{verb} on {}", count(links as u64, "link")));
    };
    let (rename, form) =
        use_form::<RenameTag>("rename", &[], move |links| done(renaming, "Tag renamed", links));
    let delete = use_button::<DeleteTag>(move |links| done(deleting, "Tag deleted", links));
    let name = Signal::stored(tag.clone());
    view! {
        <li class="flex items-center gap-1 py-2 pr-2 pl-4">
            <a href=paths::tagged(&tag) class="mr-auto flex min-w-0 items-center gap-2.5 rounded py-1 font-medium hover:underline">
                <Icon icon=LuTag class="icon text-muted" />
                <span class="truncate">{tag.clone()}</span>
            </a>
            <DialogButton opens=renaming.get_value() class="icon-button" label=format!("Rename {tag}")><Icon icon=LuPencil /></DialogButton>
            <DialogButton opens=deleting.get_value() class="icon-button" label=format!("Delete {tag}")><Icon icon=LuTrash2 /></DialogButton>
            <Dialog id=renaming.get_value() title=format!("Rename “{tag}”")>
                <ActionForm action=rename attr:class="space-y-4">
                    <Hidden name="tag" value=name />
                    <label class="block">
                        <span class="label">"New name"</span>
                        <input name="name" class="input" required maxlength=limits::TAG_CHARS autocomplete="off" value=name.get_untracked() />
                    </label>
                    <FormError form />
                    <div class="flex justify-end"><Submit form>"Rename"</Submit></div>
                </ActionForm>
            </Dialog>
            <Dialog id=deleting.get_value() title=format!("Delete “{tag}”?")>
                <ActionForm action=delete>
                    <Hidden name="tag" value=name />
                    <p class="text-muted">"The tag is taken off every link that has it. The links themselves stay."</p>
                    <ConfirmButtons action="Delete tag" />
                </ActionForm>
            </Dialog>
        </li>
    }
}
