//! One entry of a board's list, with what can be done to it.

use icondata_lu::LuEllipsis;
use leptos::prelude::*;

use super::form::{button, dialog};
use crate::{
    Outcome,
    calls::boards::{Form, Row},
    components::{Copyable, Icon, Menu, RelativeTime},
};

/// A row with more forms than this has them in a menu.
const BUTTONS: usize = 2;

pub fn row(row: Row, outcome: RwSignal<Option<Outcome>>) -> AnyView {
    let Row { title, href, badges, alarm, lines, url, quote, note, time, forms, .. } = row;
    let buttons = |class: fn(&Form) -> &'static str| {
        forms.iter().map(|form| button(form, class(form), Some(&title), outcome)).collect_view()
    };
    let actions = if forms.len() > BUTTONS {
        let items =
            buttons(|form| if form.is_destructive { "menu-item text-danger" } else { "menu-item" });
        view! {
            <Menu label=format!("Actions for {title}") class="icon-button" button=|| view! { <Icon icon=LuEllipsis /> }>{items}</Menu>
        }
        .into_any()
    } else {
        view! { <div class="flex shrink-0 gap-2 max-sm:flex-col">{buttons(|_| "button h-8 w-full")}</div> }.into_any()
    };
    let title = match href {
        Some(href) => view! { <a href=href rel="external" class="rounded font-semibold hover:underline">{title}</a> }.into_any(),
        None => view! { <span class="font-semibold">{title}</span> }.into_any(),
    };
    let badge = |text: String, class| view! { <span class=class>{text}</span> };
    let line = |text: String| view! { <p title=text.clone() class="mt-0.5 line-clamp-10 text-muted sm:line-clamp-3">{text.clone()}</p> };
    view! {
        <li class="flex items-center gap-3 py-3 pr-3 pl-4">
            <div class="min-w-0 flex-1 wrap-anywhere">
                <p class="flex flex-wrap items-center gap-x-2 gap-y-1">
                    {title}
                    {badges.into_iter().map(|text| badge(text, "badge bg-subtle text-muted")).collect_view()}
                    {alarm.map(|text| badge(text, "badge bg-danger-soft text-danger"))}
                </p>
                {lines.into_iter().map(line).collect_view()}
                {url.map(|text| view! { <Copyable text label="Copy the address" /> })}
                {quote.map(|text| view! { <p dir="auto" class="my-2 border-l-2 border-line-strong pl-3 whitespace-pre-line">{text}</p> })}
                <p class="text-xs text-muted" class=("mt-0.5", !note.is_empty())>{note.clone()} {time.map(|time| view! { " " <RelativeTime time /> })}</p>
            </div>
            {actions}
            {forms.into_iter().map(|form| dialog(form, outcome)).collect_view()}
        </li>
    }
    .into_any()
}
