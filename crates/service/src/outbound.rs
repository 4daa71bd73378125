//! Why a request to another server failed, in words that are safe to log.

use std::{error::Error, iter};

/// An error with its causes, and without the URL, which may be a user's or hold an API key.
pub fn describe(error: reqwest::Error) -> String {
    causes(&error.without_url()).map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

pub fn causes<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    iter::successors(Some(error), |&error| error.source())
}
