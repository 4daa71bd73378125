//! One link in the list.

use icondata_lu::{
    LuActivity, LuArchive, LuArchiveRestore, LuCopyPlus, LuCornerDownRight, LuEllipsis,
    LuMegaphone, LuMousePointerClick, LuPause, LuPencil, LuPlay, LuQrCode, LuRotateCcw, LuTrash2,
};
use leptos::{ev::MouseEvent, prelude::*};
use model::{BulkAction, Link};

use super::{
    QR_DIALOG,
    bulk_bar::SkipToBulkBar,
    indicators::{FeatureIcons, LinkWarning},
    selection::Selection,
    sparkline::Sparkline,
};
use crate::{
    browser,
    calls::{bulk::Target, links::Choices},
    components::{Icon, Menu, RelativeTime, ShortLink, StateBadge},
    format::{compact, count, readable_url, relative},
    paths,
    ui::Ui,
    utm,
};

const TAGS_SHOWN: usize = 2;

#[component]
pub fn Row(
    link: Memo<Link>,
    choices: Memo<Choices>,
    selection: Selection,
    qr_of: RwSignal<Option<String>>,
    /// The list is ordered or filtered by that, so it takes the place of the age.
    is_by_last_click: Memo<bool>,
) -> impl IntoView {
    let (name, short_url) = link.with_untracked(|link| (link.name(), link.short_url.clone()));
    let code = StoredValue::new(name.clone());
    let is_selected = Memo::new(move |_| code.with_value(|code| selection.has(code)));
    let time = Memo::new(move |_| match (is_by_last_click.get(), link.read().last_clicked_at) {
        (false, _) => ("", Some(link.read().created_at)),
        (true, None) => ("Never clicked", None),
        (true, last) => ("Clicked ", last),
    });
    let page = paths::link(&name);
    let whole_url = move || link.read().long_url.chars().take(500).collect::<String>();
    view! {
        <li class="row relative" data-row=page.clone() tabindex="-1" data-selected=move || is_selected.get()>
            <label class="tick needs-script for-editors -ml-3 w-9 self-stretch sm:-ml-4 sm:w-11">
                <input type="checkbox" data-key="x" aria-label=format!("Select {name}") prop:checked=move || is_selected.get()
                    on:click=move |event: MouseEvent| selection.toggle(code.get_value(), event.shift_key()) />
            </label>
            <SkipToBulkBar is_offered=is_selected />
            <div class="min-w-0 flex-1 py-3">
                <div class="flex items-center gap-x-1 max-md:flex-wrap">
                    <span class="flex min-w-0 items-center gap-1"><ShortLink url=short_url code=name.clone() /></span>
                    <StateBadge link />
                    {move || link.read().title.clone().map(|title| view! {
                        <span class="ml-1 min-w-0 flex-1 basis-0 truncate text-muted max-md:hidden"><bdi>{title}</bdi></span>
                    })}
                </div>
                {move || link.read().title.clone().map(|title| view! { <p class="truncate md:hidden"><bdi>{title}</bdi></p> })}
                <div class="flex items-center gap-1.5 text-[13px] text-muted">
                    <Icon icon=LuCornerDownRight class="icon size-3.5" />
                    <a href=page.clone() class="truncate rounded py-0.5 hover:text-ink hover:underline" title=whole_url>
                        {move || readable_url(&utm::without_values(&link.read().long_url))}
                    </a>
                    {move || campaign(&link.read().long_url)}
                    <span class="max-sm:hidden" aria-hidden="true">"·"</span>
                    <span class="whitespace-nowrap max-sm:hidden">{move || (time.get().0, time.get().1.map(|time| view! { <RelativeTime time /> }))}</span>
                    <FeatureIcons link />
                </div>
                {paths::is_shared().then(|| maker(link.get_untracked().created_by))}
                <LinkWarning link />
            </div>
            <Tags link choices />
            <Clicks link page=page.clone() />
            <Actions link selection qr_of page=page.clone() />
        </li>
    }
}

/// What tells links to one page apart. It stands at the end of the URL, which is cut off.
fn campaign(url: &str) -> Option<AnyView> {
    let values = ["utm_campaign", "utm_source"].map(|name| utm::value(url, name));
    let text = Vec::from_iter(values.into_iter().filter(|value| !value.is_empty())).join(" · ");
    let label = view! {
        <span class="flex max-w-1/2 shrink-0 items-center gap-1" title=format!("Campaign and source: {text}")>
            <Icon icon=LuMegaphone class="icon size-3.5" /> <bdi class="truncate">{text.clone()}</bdi>
        </span>
    };
    (!text.is_empty()).then(|| label.into_any())
}

/// Someone with no account left has no address to filter by.
fn maker(name: String) -> AnyView {
    let href = name.contains('@').then(|| paths::links_with("created_by", &name));
    view! { <p class="truncate text-xs text-muted">"By " <a href=href class="rounded [[href]]:hover:underline">{name}</a></p> }.into_any()
}

#[component]
fn Tags(link: Memo<Link>, choices: Memo<Choices>) -> impl IntoView {
    let tags = Memo::new(move |_| {
        Vec::from_iter(link.get().tags.into_iter().map(|tag| (choices.read().color_of(&tag), tag)))
    });
    let chips = move || {
        let tags = tags.get();
        let (shown, more) = tags.split_at(tags.len().min(TAGS_SHOWN));
        let chip = |(color, tag): &(String, String)| view! { <a href=paths::links_with("tag", tag) class="chip max-w-28" data-color=color.clone()><span class="truncate">{tag.clone()}</span></a> };
        let more: Vec<_> = more.iter().map(|(_, tag)| tag.as_str()).collect();
        let more = (!more.is_empty()).then(|| view! { <span class="chip" title=more.join(", ")>{format!("+{}", more.len())}</span> });
        (shown.iter().map(chip).collect_view(), more)
    };
    view! { <div class="row-tags">{chips}</div> }
}

#[component]
fn Clicks(link: Memo<Link>, page: String) -> impl IntoView {
    let ui = Ui::get();
    let clicks = move || link.read().click_count;
    let last = move || {
        link.read().last_clicked_at.map(|at| format!("Last clicked {}", relative(at, ui.now.get())))
    };
    view! {
        <a href=page class="ml-2 flex shrink-0 items-center gap-3 rounded-lg p-1.5 hover:bg-line/50 sm:ml-3"
            title=last aria-label=move || count(clicks(), "click")>
            <Sparkline days=Signal::derive(move || link.read().recent_clicks.clone()) />
            <span class="flex items-center justify-end gap-1.5 font-medium tabular-nums sm:w-16">
                <Icon icon=LuMousePointerClick class="icon text-muted" />
                {move || compact(clicks())}
            </span>
        </a>
    }
}

#[component]
fn Actions(
    link: Memo<Link>,
    selection: Selection,
    qr_of: RwSignal<Option<String>>,
    page: String,
) -> impl IntoView {
    let code = move || link.read_untracked().name();
    let target = move || Target::Links(vec![code()]);
    let state =
        Memo::new(move |_| link.with(|it| (it.trashed_at.is_some(), it.is_active, it.is_archived)));
    let item = move |icon, label: &'static str, action| {
        view! {
            <button class="menu-item needs-script for-editors" class=("text-danger", action == BulkAction::Trash)
                on:click=move |_| selection.change(target(), action, None)>
                <Icon icon /> {label}
            </button>
        }
        .into_any()
    };
    let show_qr = move |_| {
        qr_of.set(Some(code()));
        browser::open_dialog(QR_DIALOG);
    };
    let items = move || {
        match state.get() {
        (true, ..) => view! {
            <a href=page.clone() class="menu-item"><Icon icon=LuMousePointerClick /> "Open"</a>
            {item(LuRotateCcw, "Restore", BulkAction::Restore)}
            <button class="menu-item needs-script for-editors text-danger" on:click=move |_| selection.ask_to_erase(target(), code())>
                <Icon icon=LuTrash2 /> "Delete for good"
            </button>
        }
        .into_any(),
        (_, is_active, is_archived) => view! {
            <a href=format!("{page}?tab=settings#edit") class="menu-item for-editors" data-key="e"><Icon icon=LuPencil /> "Edit"</a>
            <a href=paths::links_with("duplicate", &code()) class="menu-item needs-script for-editors"><Icon icon=LuCopyPlus /> "Duplicate"</a>
            <button class="menu-item needs-script" data-key="q" on:click=show_qr><Icon icon=LuQrCode /> "QR code"</button>
            <button class="menu-item needs-script for-editors" on:click=move |_| selection.check(target())><Icon icon=LuActivity /> "Check now"</button>
            {if is_active { item(LuPause, "Pause", BulkAction::Pause) } else { item(LuPlay, "Resume", BulkAction::Resume) }}
            {if is_archived { item(LuArchiveRestore, "Unarchive", BulkAction::Unarchive) } else { item(LuArchive, "Archive", BulkAction::Archive) }}
            {item(LuTrash2, "Delete", BulkAction::Trash)}
        }
        .into_any(),
    }
    };
    view! {
        <Menu label=format!("Actions for {}", code()) class="icon-button ml-1" button=|| view! { <Icon icon=LuEllipsis /> }>{items}</Menu>
    }
}
