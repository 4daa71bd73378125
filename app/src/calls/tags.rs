//! Tags.

use leptos::{prelude::*, server_fn::codec::Json};

use crate::Failure;
#[cfg(feature = "ssr")]
use crate::ssr::Visit;

#[server(prefix = "/api/fn", endpoint = "list_tags", input = Json)]
pub async fn list_tags() -> Result<Vec<String>, Failure> {
    let (service, caller) = Visit::signed_in().await?;
    Ok(service.tags(&caller).await?)
}

/// Returns how many links had the tag.
#[server(prefix = "/api/fn", endpoint = "rename_tag")]
pub async fn rename_tag(tag: String, name: String) -> Result<usize, Failure> {
    let (service, caller) = Visit::writing().await?;
    Ok(service.replace_tag(&caller, &tag, Some(&name)).await?)
}

#[server(prefix = "/api/fn", endpoint = "delete_tag")]
pub async fn delete_tag(tag: String) -> Result<usize, Failure> {
    let (service, caller) = Visit::writing().await?;
    Ok(service.replace_tag(&caller, &tag, None).await?)
}
