use icondata_lu::{LuArrowLeft, LuArrowRight};
use leptos::prelude::*;

use super::Icon;
use crate::address::Address;

/// `next` and `previous` are the `cursor`s of the pages beside this one, where there are any.
#[component]
pub fn Pager(
    address: Address,
    next: Memo<Option<String>>,
    #[prop(optional)] previous: Option<Memo<Option<String>>>,
) -> impl IntoView {
    let first_page = move || {
        previous.map_or_else(|| address.get("cursor"), |previous| previous.get())?;
        let (class, icon) = match previous {
            Some(_) => ("button button-quiet", None),
            None => ("button", Some(view! { <Icon icon=LuArrowLeft /> })),
        };
        Some(
            view! { <a href=address.with(&[("cursor", None)]) class=class>{icon} "First page"</a> },
        )
    };
    let previous_page = move || {
        let href = address.with(&[("cursor", Some(&previous?.get()?))]);
        Some(
            view! { <a href=href class="button stale-while-loading"><Icon icon=LuArrowLeft /> "Previous page"</a> },
        )
    };
    let next_page = move || {
        let href = address.with(&[("cursor", Some(&next.get()?))]);
        Some(
            view! { <a href=href class="button stale-while-loading ml-auto">"Next page" <Icon icon=LuArrowRight /></a> },
        )
    };
    view! { <nav aria-label="Pages" class="mt-4 flex flex-wrap gap-1">{previous_page} {first_page} {next_page}</nav> }
}
