use leptos::prelude::*;

use crate::Brand;

#[component]
pub fn Logo() -> impl IntoView {
    let Some(Brand { name, logo }) = Brand::get() else { return ours() };
    view! {
        <span class="flex min-w-0 items-center gap-2 text-lg font-semibold tracking-tight">
            {logo.map(|path| view! { <img src=path alt="" class="h-7 max-w-32 shrink-0 object-contain in-[.main-logo]:max-w-12" /> })}
            <bdi class="min-w-0 wrap-anywhere in-[.main-logo]:truncate">{name}</bdi>
        </span>
    }
    .into_any()
}

fn ours() -> AnyView {
    view! {
        <span class="flex items-center gap-2 text-lg font-semibold tracking-tight">
            <svg class="size-7" viewBox="0 0 32 32" aria-hidden="true">
                <rect width="32" height="32" rx="9" class="fill-solid" />
                <path d="M10 9v3a6 6 0 0 0 12 0V9M16 18v6" fill="none" stroke="#fff" stroke-width="3.5" stroke-linecap="round" />
            </svg>
            "YouRL"
        </span>
    }.into_any()
}
