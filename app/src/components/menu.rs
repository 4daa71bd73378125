//! A button that drops a panel. It is a `<details>`, so it opens without script.

use leptos::{ev, prelude::*, wasm_bindgen::JsCast};
use web_sys::Element;

use crate::browser;

#[component]
pub fn Menu(
    #[prop(into)] button: ViewFnOnce,
    #[prop(optional, into)] label: Option<String>,
    #[prop(default = "button")] class: &'static str,
    children: Children,
) -> impl IntoView {
    view! {
        <details class="menu" name="menu">
            <summary class=class aria-label=label>{button.run()}</summary>
            <div class="menu-panel">{children()}</div>
        </details>
    }
}

pub fn close_menu() {
    if let Some(menu) = browser::find(".menu[open]") {
        let _ = menu.remove_attribute("open");
    }
}

/// Closes the open menu on Escape, on a click elsewhere, and once one of its items is chosen.
pub fn close_menus_on_leaving() {
    browser::listen(ev::click, move |event| {
        let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
        let within = |selector| {
            target.as_ref().is_some_and(|target| target.closest(selector).ok().flatten().is_some())
        };
        if within(".menu-item") || !within(".menu") {
            close_menu();
        }
    });
    browser::listen(ev::keydown, move |event| {
        if event.key() == "Escape" {
            browser::focus(".menu[open] > summary");
            close_menu();
        }
    });
}
