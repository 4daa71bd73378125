//! Checks of links' destinations.

use leptos::{prelude::*, server_fn::codec::Json};

use super::bulk::Target;
use crate::Failure;
#[cfg(feature = "ssr")]
use crate::{calls::jobs::ended_soon, list_query::in_viewers_zone, ssr::PageRequest};

/// Returns what was found, in words.
#[server(prefix = "/api/fn", endpoint = "check_links", input = Json)]
pub async fn check_links(target: Target) -> Result<String, Failure> {
    let (service, caller) = PageRequest::writing().await?;
    let filter = match target {
        Target::Links(codes) => {
            model::LinkQuery { codes: Some(codes.join(",")), ..Default::default() }.or_all_states()
        }
        Target::WholeList(query, _) => in_viewers_zone(*query)?,
    };
    let (Ok(words) | Err(words)) =
        ended_soon(service.checks.check_now(&caller.editor()?, filter).await?).await?;
    Ok(words)
}

#[server(prefix = "/api/fn", endpoint = "mail_broken_links")]
pub async fn mail_broken_links(is_on: bool) -> Result<bool, Failure> {
    let (service, caller) = PageRequest::writing().await?;
    service.broken_link_mails.set(&caller, is_on).await?;
    Ok(is_on)
}
