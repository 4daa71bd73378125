use icondata_lu::{
    LuArrowDownUp, LuChartLine, LuHistory, LuKeyboard, LuLink, LuLogOut, LuMegaphone, LuSettings,
    LuShield, LuTags, LuUserPlus, LuUsers,
};
use leptos::{ev::MouseEvent, prelude::*};
use leptos_router::components::A;

use super::{shortcuts, switcher::Switcher, theme::ThemePicker};
use crate::{
    Boot, browser,
    calls::auth::SignOut,
    components::{DialogButton, Icon, Logo, Menu, before_leaving, use_button},
    paths,
    ui::Ui,
};

#[component]
pub fn Header() -> impl IntoView {
    let Boot { workspace, workspaces, .. } = Boot::get();
    let (has_team, is_admin) = (!workspaces.is_empty(), Ui::get().is_admin());
    let tabs = [
        (true, paths::LINKS, LuLink, "Links"),
        (true, paths::STATS, LuChartLine, "Analytics"),
        (true, paths::CAMPAIGNS, LuMegaphone, "Campaigns"),
        (true, paths::TAGS, LuTags, "Tags"),
        (true, paths::IMPORT, LuArrowDownUp, "Import"),
        (paths::is_shared(), paths::MEMBERS, LuUsers, "Members"),
        (paths::is_shared(), paths::ACTIVITY, LuHistory, "Activity"),
        (true, paths::SETTINGS, LuSettings, "Settings"),
        (is_admin, paths::ADMIN, LuShield, "Admin"),
    ];
    let tab = |(is_shown, page, icon, label): (bool, _, _, &'static str)| {
        is_shown.then(|| view! { <A href=paths::page(page) attr:class="tab"><Icon icon class="icon max-lg:hidden" /> {label}</A> })
    };
    let layout = match has_team {
        true => "order-last flex w-full flex-wrap gap-x-4 md:gap-x-6",
        false => {
            "flex flex-wrap gap-x-1.5 self-stretch max-md:order-last max-md:w-full max-sm:justify-between sm:gap-x-4 lg:gap-x-5"
        }
    };
    let invite = workspace
        .as_ref()
        .filter(|_| !paths::is_shared())
        .map(|it| paths::page_in(Some(&it.id.to_string()), paths::MEMBERS));
    let switcher =
        workspace.filter(|_| has_team).map(|current| view! { <Switcher current workspaces /> });
    view! {
        <header class="border-b border-line bg-surface print:hidden">
            <div class="mx-auto flex max-w-5xl flex-wrap items-center gap-x-3 px-4 sm:gap-x-8 sm:px-6">
                <a href=paths::page(paths::LINKS) class="main-logo my-3.5 max-w-36 rounded-lg">
                    <Logo />
                </a>
                {switcher}
                <nav aria-label="Main" class=layout>{tabs.map(tab)}</nav>
                <div class="ml-auto">
                    <AccountMenu invite />
                </div>
            </div>
        </header>
    }
}

#[component]
fn AccountMenu(
    /// Where someone who works alone can invite others.
    invite: Option<String>,
) -> impl IntoView {
    let ui = Ui::get();
    let email = move || ui.user.get().map(|user| user.email);
    let name = move || ui.user.get().and_then(|user| user.name);
    let initial =
        move || name().or_else(email)?.chars().next().map(|first| first.to_uppercase().to_string());
    let sign_out = use_button::<SignOut>(|()| browser::load(paths::SIGN_IN));
    // Edits cannot be saved once the session has ended.
    let ask_first = move |event: MouseEvent| {
        event.prevent_default();
        before_leaving(move || _ = sign_out.dispatch(SignOut {}));
    };
    view! {
        <Menu label="Account" class="flex size-9 items-center justify-center rounded-full bg-accent-soft font-semibold text-accent" button=move || initial>
            <div class="w-60 px-2.5 py-2">
                <p class="truncate font-medium">{name}</p>
                <p class="truncate text-muted">{email}</p>
            </div>
            <ThemePicker />
            {invite.map(|href| view! { <a href=href rel="external" class="menu-item"><Icon icon=LuUserPlus /> "Invite people"</a> })}
            <DialogButton opens=shortcuts::HELP class="menu-item needs-script max-sm:hidden">
                <Icon icon=LuKeyboard />
                "Keyboard shortcuts"
            </DialogButton>
            <ActionForm action=sign_out>
                <button class="menu-item" on:click=ask_first>
                    <Icon icon=LuLogOut />
                    "Sign out"
                </button>
            </ActionForm>
        </Menu>
    }
}
