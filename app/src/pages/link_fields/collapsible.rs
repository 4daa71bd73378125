//! A group of settings that is collapsed, and says in its summary what is set inside.

use icondata_lu::LuChevronDown;
use leptos::prelude::*;

use crate::components::{FormState, Icon};

#[component]
pub fn Collapsible(
    icon: icondata_core::Icon,
    title: &'static str,
    #[prop(optional)] summary: Signal<String>,
    #[prop(optional)] is_open: bool,
    #[prop(optional)] class: &'static str,
    children: Children,
) -> impl IntoView {
    view! {
        <details class=class open=is_open>
            <summary>
                <Icon icon class="icon text-muted" />
                <span class="shrink-0">{title}</span>
                <span class="min-w-0 flex-1 truncate text-right text-xs text-accent">{move || summary.get()}</span>
                <Icon icon=LuChevronDown class="icon text-muted" />
            </summary>
            <div class="space-y-4 pt-1 pb-4">{children()}</div>
        </details>
    }
}

/// Whether there is an error at one of these fields now. Without script, its group must start open.
pub fn is_refused(form: FormState, fields: &[&str]) -> bool {
    untrack(|| form.error_within(fields)).is_some()
}

/// The words of those fields that hold something.
pub fn in_use(fields: &[(RwSignal<String>, &str)]) -> String {
    let used = fields.iter().filter(|(text, _)| !text.read().is_empty());
    used.map(|(_, words)| *words).collect::<Vec<_>>().join(" · ")
}
