//! Carries an [`Outcome`] to the next page of a browser that has left its page to send a form.
//!
//! It goes in a cookie, since an address would put its link into logs and histories.

use cookie::{SameSite, time::Duration};
use http::{HeaderMap, HeaderValue, header};
use leptos::prelude::use_context;
use leptos_axum::ResponseOptions;
use model::{decode_component, encode_component};
use service::Service;

use super::{PageRequest, cookies};
use crate::Outcome;

const COOKIE: &str = "outcome";
/// Escaping can triple it, and a cookie holds 4,096 bytes.
const TEXT_BYTES: usize = 900;

/// The `Set-Cookie` value that holds an outcome, or with `None` removes it.
pub fn outcome_cookie(service: &Service, mut outcome: Option<Outcome>) -> String {
    if let Some(Outcome { text, .. }) = &mut outcome {
        text.truncate(text.floor_char_boundary(TEXT_BYTES));
    }
    let json = outcome.and_then(|outcome| serde_json::to_string(&outcome).ok());
    let value = json.map(|json| encode_component(&json));
    cookies::setting(service, COOKIE, value.as_deref(), SameSite::Strict, Duration::minutes(1))
}

/// Returns the outcome, and has the next page show it if there is to be one.
pub(crate) fn announce(outcome: Outcome) -> Outcome {
    if PageRequest::get().is_ok_and(|request| request.wants_a_page) {
        keep_outcome(Some(outcome.clone()));
    }
    outcome
}

pub(crate) fn keep_outcome(outcome: Option<Outcome>) {
    if let (Ok(request), Some(response)) = (PageRequest::get(), use_context::<ResponseOptions>())
        && let Ok(value) = HeaderValue::try_from(outcome_cookie(&request.service, outcome))
    {
        response.append_header(header::SET_COOKIE, value);
    }
}

pub(super) fn outcome_in(headers: &HeaderMap) -> Option<Outcome> {
    serde_json::from_str(&decode_component(&cookies::read(headers, COOKIE)?)).ok()
}
