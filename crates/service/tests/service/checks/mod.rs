//! Safe Browsing, titles and the recheck. Every name and address here is loopback, so a broken
//! guard could reach only these tests' own servers.

mod guard;
pub mod network;
mod on_request;
mod recheck;
mod safe_browsing;
mod titles;

use service::{Member, Settings};

use crate::world::{World, settings};

/// Private destinations can be saved here. The fetcher's guard is a separate matter.
async fn checking_world() -> (World, Member) {
    let settings =
        Settings { check_destinations: true, allow_private_destinations: true, ..settings() };
    World::with_ann_under(settings).await
}
