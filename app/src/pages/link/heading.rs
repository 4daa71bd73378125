//! The link itself, with the actions that need no form.

use icondata_lu::{
    LuActivity, LuArchive, LuArchiveRestore, LuCopyPlus, LuEllipsis, LuPause, LuPlay, LuRotateCcw,
    LuTrash2,
};
use leptos::prelude::*;
use model::{BulkAction, Link, Timestamp};

use crate::{
    address::Address,
    calls::{
        bulk::{ChangeLink, Target, Undo},
        links::{LinkView, SetActive},
    },
    components::{
        Dialog, DialogButton, DialogButtons, FormError, Hidden, Icon, Menu, Notice, RelativeTime,
        ShortLink, StateBadge, Submit, Tone, use_button, use_form,
    },
    format::{erased_when, limit_used, readable_url, relative},
    pages::links::{BackToList, ERASE_WARNING, check_now, last_list},
    paths,
    ui::Ui,
};

#[component]
pub fn Heading(view: Memo<LinkView>, link: Memo<Link>) -> impl IntoView {
    let ui = Ui::get();
    let created_at = link.read_untracked().created_at;
    let maker = paths::is_shared().then(|| format!(" by {}", link.read_untracked().created_by));
    let code = Memo::new(move |_| link.read().name());
    let short_link = move || {
        let code = code.get();
        view! { <ShortLink url=link.get_untracked().short_url code /> }
    };
    let ahead = move |words: &'static str, read: fn(&Link) -> Option<Timestamp>| {
        move || {
            let time = read(&link.read()).filter(|time| *time > ui.now.get())?;
            Some(view! { {words} <RelativeTime time /> })
        }
    };
    let start = ahead(" · Starts ", |link| link.options.starts_at);
    let expiry = ahead(" · Expires ", |link| link.expires_at);
    let usage = move || {
        let link = link.read();
        let (used, limit, words) =
            (link.used_clicks.unwrap_or(0), link.options.max_clicks?, limit_used(&link));
        Some(view! {
            <p class="mt-2 flex items-center gap-2.5 text-muted tabular-nums">
                <progress class="meter w-28" value=used max=limit aria-label="Click limit used"></progress>
                {words}
            </p>
        })
    };
    let warnings = Memo::new(move |_| warnings(&view.read()));
    let trouble = move || {
        let notice = |(tone, text): (Tone, String)| view! { <div class="mb-4"><Notice tone>{text}</Notice></div> };
        warnings.get().into_iter().map(notice).collect_view()
    };
    view! {
        <BackToList />
        <div class="mt-2 mb-3 flex flex-wrap items-start justify-between gap-3">
            <div class="min-w-0 flex-1 basis-72">
                <div class="flex items-center gap-1.5">
                    <h1 class="flex min-w-0 items-center gap-1.5 text-xl tracking-tight sm:text-2xl">
                        {short_link}
                    </h1>
                    <StateBadge link />
                </div>
                <p class="mt-1 truncate" title=move || link.get().long_url><bdi>{move || readable_url(&link.read().long_url)}</bdi></p>
                <p class="mt-1 text-muted wrap-anywhere">"Created " <RelativeTime time=created_at /> {maker} {start} {expiry}</p>
                {usage}
            </div>
            <Actions link code />
        </div>
        {trouble}
    }
}

#[component]
fn Actions(link: Memo<Link>, code: Memo<String>) -> impl IntoView {
    let (ui, address) = (Ui::get(), Address::new(&[]));
    let set_active = use_button::<SetActive>(move |is_active| {
        ui.done(if is_active { "Link resumed" } else { "Link paused" })
    });
    let change = use_button::<ChangeLink>(move |action: BulkAction| {
        let code = code.get_untracked();
        if action != BulkAction::Trash {
            return ui.done(action.done(&code));
        }
        ui.done_with(action.done(&code), Some(Undo::Action(vec![code], BulkAction::Restore)));
        address.revisit(&last_list());
    });
    let (erase, form) = use_form::<ChangeLink>("delete", &[], move |action: BulkAction| {
        ui.toast(action.done(&code.get_untracked()));
        address.revisit(&last_list());
    });
    let fields = move |verb: &'static str| view! { <Hidden name="code" value=code /> <Hidden name="verb" value=verb.to_owned() /> };
    let button = move |verb, class: &'static str, icon, label: &'static str| {
        view! { <ActionForm action=change>{fields(verb)} <button class=class><Icon icon /> {label}</button></ActionForm> }.into_any()
    };
    let is_trashed = Memo::new(move |_| link.read().trashed_at.is_some());
    let (is_active, is_archived) =
        (Memo::new(move |_| link.read().is_active), Memo::new(move |_| link.read().is_archived));
    let check = move |_| ui.change_links(check_now(Target::Links(vec![code.get_untracked()])));
    let actions = move || {
        match is_trashed.get() {
        true => view! {
            {button("restore", "button button-primary", LuRotateCcw, "Restore")}
            <DialogButton opens="delete-link" class="button text-danger"><Icon icon=LuTrash2 /> "Delete for good"</DialogButton>
        }
        .into_any(),
        false => view! {
            <a class="button needs-script" href=move || paths::links_with("duplicate", &code.get())><Icon icon=LuCopyPlus /> "Duplicate"</a>
            <ActionForm action=set_active>
                <Hidden name="code" value=code />
                <Hidden name="is_active" value=Signal::derive(move || (!is_active.get()).to_string()) />
                <button class="button">
                    {move || {
                        let (icon, label) = if is_active.get() { (LuPause, "Pause") } else { (LuPlay, "Resume") };
                        view! { <Icon icon /> {label} }
                    }}
                </button>
            </ActionForm>
            {button("trash", "button text-danger", LuTrash2, "Delete")}
            <Menu label="More actions" class="button px-2.5" button=|| view! { <Icon icon=LuEllipsis /> }>
                <button class="menu-item needs-script" on:click=check><Icon icon=LuActivity /> "Check now"</button>
                {move || match is_archived.get() {
                    true => button("unarchive", "menu-item", LuArchiveRestore, "Unarchive"),
                    false => button("archive", "menu-item", LuArchive, "Archive"),
                }}
            </Menu>
        }
        .into_any(),
    }
    };
    view! {
        <div class="for-editors flex flex-wrap gap-2 print:hidden">{actions}</div>
        <Dialog id="delete-link" title=Signal::derive(move || format!("Delete {} for good?", code.get())) form>
            <ActionForm action=erase attr:class="space-y-4">
                {fields("erase")}
                <p class="text-muted">{ERASE_WARNING}</p>
                <FormError form />
                <DialogButtons closes="delete-link"><Submit form class="button button-danger">"Delete for good"</Submit></DialogButtons>
            </ActionForm>
        </Dialog>
    }
}

/// What keeps visitors from the destination, other than the link's own settings.
fn warnings(LinkView { link, removed_domains, now, .. }: &LinkView) -> Vec<(Tone, String)> {
    let mut warnings = Vec::new();
    if let Some(at) = link.trashed_at {
        let text = format!(
            "This link is in the trash, and answers that it is gone. Unless you restore it, it is erased {}.",
            erased_when(at, *now)
        );
        warnings.push((Tone::Warning, text));
    }
    if let Some(reason) = &link.blocked {
        let text =
            format!("This link is blocked, and only an admin can lift that. The reason: {reason}");
        warnings.push((Tone::Error, text));
    } else if let Some((fault, since)) = link.broken.as_ref().zip(link.broken_since) {
        let text = format!("Broken since {}: {fault}", relative(since, *now));
        warnings.push((Tone::Warning, text));
    }
    for domain in removed_domains {
        let text = format!(
            "The domain {domain} was removed from this server, so visitors there are told that \
             the link is gone. Give it a code on another domain, or ask an admin to add this one again."
        );
        warnings.push((Tone::Warning, text));
    }
    warnings
}
