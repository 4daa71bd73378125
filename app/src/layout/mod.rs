//! What surrounds every page of the dashboard.

mod header;
mod refusal;
mod session;
mod shortcuts;
mod switcher;
mod theme;

use leptos::prelude::*;
use leptos_router::components::Outlet;

pub use self::session::SignInAgain;
use self::{header::Header, refusal::Refusal, shortcuts::Shortcuts};
use crate::{
    Boot,
    components::{JobList, close_menus_on_leaving},
};

#[component]
pub fn Dashboard() -> impl IntoView {
    let boot = Boot::get();
    boot.name_tab_in_requests();
    close_menus_on_leaving();
    // It hides what has the class `for-editors`.
    let is_viewer = boot.is_viewer();
    view! {
        <a href="#content" rel="external" class="button sr-only z-50 focus:not-sr-only focus:fixed focus:top-2 focus:left-2 focus:px-3 focus:py-2">
            "Skip to the content"
        </a>
        <Header />
        <main id="content" data-viewer=is_viewer class="mx-auto max-w-5xl px-4 pt-6 pb-28 sm:px-6 sm:pt-8">
            <Refusal />
            <JobList />
            <Outlet />
        </main>
        <Shortcuts />
        <SignInAgain />
    }
}
