//! What sets a link in the list apart from a plain, working one.

use icondata_lu::{
    LuBan, LuFlaskConical, LuForward, LuHand, LuLayers, LuLifeBuoy, LuLock, LuSplit, LuTicket,
    LuTrash2, LuTriangleAlert, LuUsers, LuZap,
};
use leptos::prelude::*;
use model::Link;

use crate::{
    components::Icon,
    format::{count, erased_when, limit_used, relative},
    ui::Ui,
};

/// An icon for each feature in use.
#[component]
pub fn FeatureIcons(link: Memo<Link>) -> impl IntoView {
    let icons = move || {
        let link = link.read();
        let (options, codes) = (&link.options, link.codes.len());
        let (rules, variants) = (options.rules.len(), options.variants.len());
        let icons = [
            (options.members_only, LuUsers, "For members only".to_owned()),
            (link.has_password, LuLock, "Has a password".to_owned()),
            (options.max_clicks.is_some(), LuTicket, limit_used(&link)),
            (options.confirm, LuHand, "Asks before going on".into()),
            (options.fallback_url.is_some(), LuLifeBuoy, "Has a fallback".into()),
            (rules > 0, LuSplit, count(rules as u64, "rule")),
            (variants > 0, LuFlaskConical, count(variants as u64, "variant")),
            (
                options.forward_query || options.forward_path,
                LuForward,
                "Forwards the query or the path".into(),
            ),
            (options.is_permanent(), LuZap, "Permanent: cached visits are not counted".into()),
            (codes > 1, LuLayers, count(codes as u64, "code")),
        ];
        let to_icon = |(_, icon, label): (bool, icondata_core::Icon, String)| {
            let title = label.clone();
            view! { <span role="img" title=title aria-label=label><Icon icon class="icon size-3.5" /></span> }
        };
        icons.into_iter().filter(|(is_used, ..)| *is_used).map(to_icon).collect_view()
    };
    view! { <span class="flex shrink-0 gap-1.5 empty:hidden max-sm:*:nth-[n+4]:sr-only sm:ml-1">{icons}</span> }
}

/// When the link will be erased, why it is blocked, or what is wrong with its destination.
#[component]
pub fn LinkWarning(link: Memo<Link>) -> impl IntoView {
    let now = Ui::get().now;
    move || {
        let link = link.read();
        let (icon, class, text) =
            match (link.trashed_at, &link.blocked, link.broken.as_ref().zip(link.broken_since)) {
                (Some(at), ..) => (
                    LuTrash2,
                    "trouble text-muted",
                    format!("To be erased {}", erased_when(at, now.get())),
                ),
                (_, Some(reason), _) => (LuBan, "trouble text-danger", reason.clone()),
                (.., Some((fault, since))) => (
                    LuTriangleAlert,
                    "trouble text-warning",
                    format!("Broken since {}: {fault}", relative(since, now.get())),
                ),
                _ => return None,
            };
        let title = text.clone();
        Some(
            view! { <p class=class><Icon icon class="icon mt-0.5 size-3.5" /> <span class="line-clamp-2 wrap-anywhere" title=title>{text}</span></p> },
        )
    }
}
