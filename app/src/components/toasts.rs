use icondata_lu::{LuCircleAlert, LuCircleCheck, LuX};
use leptos::prelude::*;

use super::Icon;
use crate::{
    calls::bulk::undo_change,
    ui::{Toast, Ui},
};

#[component]
pub fn Toasts() -> impl IntoView {
    let ui = Ui::get();
    let toast = move |Toast { id, text, is_error, undo }| {
        let undo = undo.map(|undo| {
            let press = move |_| {
                ui.dismiss(id);
                ui.change_links(undo_change(undo.clone()));
            };
            view! { <button class="link shrink-0" on:click=press>"Undo"</button> }
        });
        let (icon, class) = if is_error {
            (LuCircleAlert, "icon text-danger")
        } else {
            (LuCircleCheck, "icon text-success")
        };
        view! {
            <div class="toast">
                <Icon icon class />
                <span class="min-w-0 flex-1 wrap-anywhere">{text}</span>
                {undo}
                <button class="icon-button size-6" aria-label="Dismiss" on:click=move |_| ui.dismiss(id)>
                    <Icon icon=LuX class="icon size-3.5" />
                </button>
            </div>
        }
    };
    view! {
        <div class="toasts" role="status" aria-label="Notifications">
            <For each=move || ui.toasts.get() key=|toast| toast.id children=toast />
        </div>
    }
}
