//! The small window that the bookmarklet opens.
//!
//! Any site can open its address, so that only reads. A press makes the link, and is also what a
//! browser wants before it lets a page write to the clipboard.

use icondata_lu::LuCopy;
use leptos::{prelude::*, task::spawn_local};
use leptos_meta::Title;
use model::{Link, limits};

use crate::{
    Boot,
    address::Address,
    browser,
    calls::links::{ShortenOnce, existing_link},
    components::{FormError, FormState, Hidden, Icon, Notice, RelativeTime, Tone, live, use_form},
    format::readable_url,
    layout::SignInAgain,
    paths,
};

const NOT_COPIED: &str = "The browser would not copy it. Try the button, or select the link.";

#[component]
pub fn BookmarkletPage() -> impl IntoView {
    let boot = Boot::get();
    boot.name_tab_in_requests();
    let is_viewer = boot.is_viewer();
    // Someone who works alone has never heard of workspaces.
    let place = match boot.workspace.filter(|_| !boot.workspaces.is_empty()) {
        Some(workspace) => format!("In {}", workspace.name),
        None => format!("For {}", boot.user.map(|user| user.email).unwrap_or_default()),
    };

    let address = Address::new(&["url", "title"]);
    let url = StoredValue::new(address.first("url"));
    // The title is not the user's own, so it is made to fit rather than refused.
    let title = StoredValue::new(one_line(&address.first("title")));
    let show = move |existing: Memo<Option<Link>>| {
        view! { <Shortener url title existing is_viewer /> }.into_any()
    };
    let content = match url.get_value().is_empty() {
        true => {
            view! { <Notice>"Press the bookmarklet on the page that you want to shorten."</Notice> }
                .into_any()
        }
        false => live(move || url.get_value(), existing_link, None, show),
    };
    view! {
        <Title text="Shorten this page" />
        // The shell's script knows the window by this id.
        <main id="small-window" class="mx-auto max-w-lg space-y-3 p-4">
            <div>
                <h1 class="text-base font-semibold">"Shorten this page"</h1>
                <p class="truncate text-muted" title=place.clone()>{place.clone()}</p>
            </div>
            {content}
        </main>
        <SignInAgain />
    }
}

#[component]
fn Shortener(
    url: StoredValue<String>,
    title: StoredValue<String>,
    existing: Memo<Option<Link>>,
    is_viewer: bool,
) -> impl IntoView {
    let (made, said) = (RwSignal::new(None::<Link>), RwSignal::new(None::<&'static str>));
    let done = move |(link, is_reused): (Link, bool)| {
        let words =
            if is_reused { "It had a link already. Copied." } else { "Created and copied." };
        copy(link.short_url.clone(), words, said);
        made.set(Some(link));
        browser::focus_soon("#copy-link");
    };
    let (action, form) = use_form::<ShortenOnce>("bookmarklet", &[], done);
    let link = Memo::new(move |_| made.get().or_else(|| existing.get()));
    let step = move || {
        match link.get() {
        Some(link) => ready_link(link, is_viewer, said),
        None if is_viewer => view! {
            <Notice tone=Tone::Warning>"You are a viewer in this workspace, so you cannot make links. An owner can change your role."</Notice>
        }
        .into_any(),
        None => offer(action, form, url.get_value(), title.get_value()),
    }
    };
    let status = move || match (said.get(), existing.get()) {
        (Some(words), _) => view! { <span>{words}</span> }.into_any(),
        (None, Some(link)) => {
            view! { <span>"This link was made " <RelativeTime time=link.created_at /> "."</span> }
                .into_any()
        }
        (None, None) => ().into_any(),
    };
    let (name, destination) = (title.get_value(), one_line(&url.get_value()));
    let name = (!name.is_empty()).then(|| view! { <p class="truncate font-medium" dir="auto" title=name.clone()>{name.clone()}</p> });
    view! {
        <div class="space-y-3">
            <div class="card p-3">
                {name}
                <p class="line-clamp-2 text-muted break-all" title=destination.clone()>{readable_url(&destination)}</p>
            </div>
            {step}
            <p role="status" aria-label="Outcome" class="text-muted">{status}</p>
        </div>
    }
}

fn offer(
    action: ServerAction<ShortenOnce>,
    form: FormState,
    url: String,
    title: String,
) -> AnyView {
    let builder = paths::to_shorten(paths::LINKS, &url, &title);
    view! {
        <ActionForm action attr:class="space-y-3">
            <FormError form />
            <div class="flex gap-2">
                <Hidden name="long_url" value=url />
                <Hidden name="title" value=title />
                <button class="button button-primary h-11 flex-1" autofocus aria-busy=move || form.is_pending.get().then_some("true")>
                    "Shorten and copy"
                </button>
                <a href=builder target="_blank" rel="external noopener" class="button h-11">"More options"</a>
            </div>
        </ActionForm>
    }
    .into_any()
}

fn ready_link(link: Link, is_viewer: bool, said: RwSignal<Option<&'static str>>) -> AnyView {
    let (page, label) = match is_viewer {
        true => (paths::link(&link.name()), "View in the dashboard"),
        false => (paths::link_settings(&link.name()), "Edit in the dashboard"),
    };
    let (shown, short_url) = (link.short_url.clone(), link.short_url);
    view! {
        <div class="space-y-3">
            <p id="short-link" class="text-base font-semibold break-all select-all">{shown}</p>
            <div class="flex gap-2">
                <button id="copy-link" type="button" class="button button-primary needs-script h-11 flex-1" autofocus
                    on:click=move |_| copy(short_url.clone(), "Copied.", said)>
                    <Icon icon=LuCopy /> "Copy"
                </button>
                <a href=page target="_blank" rel="external noopener" class="button h-11">{label}</a>
            </div>
        </div>
    }
    .into_any()
}

/// It tells in the page, since a toast would cover a third of the window.
fn copy(short_url: String, words: &'static str, said: RwSignal<Option<&'static str>>) {
    spawn_local(async move {
        let is_copied = browser::copy(&short_url).await;
        said.try_set(Some(if is_copied { words } else { NOT_COPIED }));
    });
}

fn one_line(text: &str) -> String {
    text.replace(char::is_control, " ").trim().chars().take(limits::TITLE_CHARS).collect()
}
