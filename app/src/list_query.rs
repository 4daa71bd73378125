//! A list of links as an address asks for it.

use model::{LinkQuery, LinkState, Order};

/// Each with its name in an address, and its label.
pub const STATES: [(LinkState, &str, &str); 10] = [
    (LinkState::Active, "active", "Active"),
    (LinkState::Scheduled, "scheduled", "Scheduled"),
    (LinkState::Paused, "paused", "Paused"),
    (LinkState::Expired, "expired", "Expired"),
    (LinkState::UsedUp, "used_up", "Used up"),
    (LinkState::Blocked, "blocked", "Blocked"),
    (LinkState::Broken, "broken", "Broken"),
    (LinkState::Archived, "archived", "Archived"),
    (LinkState::All, "all", "Archived too"),
    (LinkState::Trashed, "trashed", "In the trash"),
];

/// What a list has unless it names a state.
pub const UNARCHIVED: (LinkState, &str, &str) =
    (LinkState::Unarchived, "unarchived", "Not archived");

pub const ORDERS: [(Order, &str, &str); 3] = [
    (Order::Clicks, "clicks", "Most clicked"),
    (Order::LeastClicked, "least_clicked", "Least clicked"),
    (Order::LastClicked, "last_clicked", "Last clicked"),
];

pub fn list_query(pairs: &[(String, String)]) -> LinkQuery {
    fn named<T: Copy>(all: &[(T, &str, &str)], name: Option<String>) -> Option<T> {
        all.iter().find(|it| Some(it.1) == name.as_deref()).map(|it| it.0)
    }
    let get = |name| {
        pairs.iter().find(|(held, value)| held == name && !value.is_empty()).map(|it| it.1.clone())
    };
    LinkQuery {
        limit: None,
        cursor: get("cursor"),
        q: get("q"),
        tag: get("tag"),
        utm_campaign: None,
        created_by: get("created_by"),
        state: named(&STATES, get("state")).or(named(&[UNARCHIVED], get("state"))),
        unused_since: get("unused_since"),
        codes: get("codes"),
        order: named(&ORDERS, get("order")),
        ..LinkQuery::default()
    }
}

/// Has the day of `unused_since` begin on the viewer's clocks.
#[cfg(feature = "ssr")]
pub fn in_viewers_zone(mut query: LinkQuery) -> Result<LinkQuery, crate::Failure> {
    let zone = crate::ssr::PageRequest::get()?.zone;
    let day = query.unused_since.as_ref().and_then(|day| day.parse::<jiff::civil::Date>().ok());
    if let Some(start) = day.and_then(|day| zone.to_timestamp(day.into()).ok()) {
        query.unused_since = Some(start.to_string());
    }
    Ok(query)
}
