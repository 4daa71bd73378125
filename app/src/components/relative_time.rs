use leptos::prelude::*;
use model::Timestamp;

use crate::{format, ui::Ui};

#[component]
pub fn RelativeTime(time: Timestamp) -> impl IntoView {
    let ui = Ui::get();
    view! {
        <time datetime=format!("{time:.0}") title=on_viewers_clock(time) class="whitespace-nowrap">
            {move || format::relative(time, ui.now.get())}
        </time>
    }
}

/// `2026-12-25 00:30:00 +01:00`.
fn on_viewers_clock(time: Timestamp) -> String {
    let ahead = seconds_ahead_of_utc(time);
    let shifted = Timestamp::from_second(time.as_second() + i64::from(ahead)).unwrap_or(time);
    let (sign, minutes) = (if ahead < 0 { '-' } else { '+' }, ahead.unsigned_abs() / 60);
    let offset = format!(" {sign}{:02}:{:02}", minutes / 60, minutes % 60);
    shifted.to_string().replace('T', " ").replace('Z', &offset)
}

#[cfg(feature = "ssr")]
fn seconds_ahead_of_utc(time: Timestamp) -> i32 {
    with_context(|request: &crate::ssr::PageRequest| request.zone.to_offset(time).seconds())
        .unwrap_or(0)
}

#[cfg(not(feature = "ssr"))]
fn seconds_ahead_of_utc(time: Timestamp) -> i32 {
    let date = js_sys::Date::new(&(time.as_millisecond() as f64).into());
    (date.get_timezone_offset() * -60.0) as i32
}
