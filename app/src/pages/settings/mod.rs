//! The user's own account.

mod data;
mod keys;
mod profile;
mod sessions;
mod two_step;

use icondata_lu::LuBookmark;
use leptos::prelude::*;
use model::{Quota, TwoStepState};

use self::{
    data::YourData,
    keys::Keys,
    profile::{Password, Profile},
    sessions::Sessions,
    two_step::TwoStep,
};
use crate::{
    Boot,
    calls::settings::{AccountView, view_account},
    components::{Icon, PageHeading, RelativeTime, Section, live},
    format::{count, number},
    paths,
    ui::Ui,
};

#[component]
pub fn SettingsPage() -> impl IntoView {
    let show = |account: Memo<AccountView>| {
        let ui = Ui::get();
        Effect::new(move || ui.now.set(account.read().now));
        let state = Memo::new(move |_| account.read().two_step.clone());
        view! {
            <div class="grid grid-cols-1 gap-4 md:grid-cols-2">
                <Profile user=account.read_untracked().user.clone() />
                <Password has_password=account.read_untracked().has_password />
                <Usage account />
                <div class="for-editors"><Bookmarklet /></div>
                <div class="grid min-w-0 gap-4 md:col-span-2">
                    <Keys keys=Memo::new(move |_| account.read().keys.clone()) />
                    {move || account.read().webhooks.clone().map(|summary| view! {
                        <Section title="Webhooks">
                            <p class="mb-3 text-muted wrap-anywhere">{summary}</p>
                            <a href=paths::page(paths::WEBHOOKS) class="button">"Manage webhooks"</a>
                        </Section>
                    })}
                    {(state.get_untracked() != TwoStepState::Unavailable).then(|| view! { <TwoStep state /> })}
                    <Sessions sessions=Memo::new(move |_| account.read().sessions.clone()) />
                    <YourData has_password=account.read_untracked().has_password />
                </div>
            </div>
        }
        .into_any()
    };
    view! {
        <PageHeading title="Settings" about="Your account, and the ways into it." />
        {live(|| (), |()| view_account(), None, show)}
    }
}

#[component]
fn Usage(account: Memo<AccountView>) -> impl IntoView {
    let is_shared = paths::is_shared();
    let usage = move || {
        let (Quota { used, limit, resets_at }, tier) =
            account.with(|account| (account.quota, account.tier));
        let Some(limit) = limit else {
            return view! {
                <p class="text-xl font-semibold tabular-nums">{format!("{} today", count(used, "new link"))}</p>
                <p class="mt-1 text-muted">"Your tier has no daily limit."</p>
            }
            .into_any();
        };
        view! {
            <p class="text-xl font-semibold tabular-nums">{format!("{} of {} today", number(used), count(limit, "new link"))}</p>
            <progress class="meter mt-3" value=used max=limit.max(1) aria-label="Quota used today"></progress>
            <p class="mt-2 text-muted">{format!("{} on the {tier} tier. The count starts again ", if is_shared { "This workspace is" } else { "You are" })} <RelativeTime time=resets_at /> "."</p>
        }
        .into_any()
    };
    view! { <Section title="Quota">{usage}</Section> }
}

#[component]
fn Bookmarklet() -> impl IntoView {
    let ui = Ui::get();
    let Boot { base_url, workspace, .. } = Boot::get();
    // By its id, since a bookmark outlasts a change of slug.
    let id = workspace.filter(|it| it.slug.is_some()).map(|it| it.id.to_string());
    let page = paths::page_in(id.as_deref(), paths::SHORTEN);
    // With `noopener`, a blocked window could not be told from an open one. The page's own opener
    // policy cuts the tie instead.
    let script = format!(
        "javascript:void((u=>open(u,'_blank','width=420,height=320')||open(u)||location.assign(u))\
         ('{base_url}{page}?'+new URLSearchParams({{url:location.href,title:String(document.title).slice(0,200)}})))"
    );
    let explain = move |event: leptos::ev::MouseEvent| {
        event.prevent_default();
        ui.toast("Drag it to your bookmarks bar");
    };
    view! {
        <Section title="Bookmarklet" about="Drag this to your bookmarks bar, and press it on any page to shorten that page.">
            <a href=script rel="external" class="button cursor-grab" on:click=explain><Icon icon=LuBookmark /> "Shorten with YouRL"</a>
        </Section>
    }
}
