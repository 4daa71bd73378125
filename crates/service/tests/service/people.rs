//! The users whom tests know by name, and what admins do to them.

use model::admin::UserPatch;
use service::{Member, NewUser, Settings};

use crate::world::{PASSWORD, World, new_user, settings};

pub const ANN: &str = "ann@example.com";
pub const BOB: &str = "bob@example.com";
pub const ROOT: &str = "root@example.com";
pub const NOTHING: UserPatch = UserPatch { tier: None, is_admin: None, is_suspended: None };
pub const SUSPEND: UserPatch = UserPatch { is_suspended: Some(true), ..NOTHING };
pub const RESTORE: UserPatch = UserPatch { is_suspended: Some(false), ..NOTHING };
pub const DEMOTE: UserPatch = UserPatch { is_admin: Some(false), ..NOTHING };

/// [`ROOT`], on a server that allows invitations.
pub async fn with_admin() -> (World, Member) {
    let world = World::new(Settings { invitations: true, ..settings() }).await;
    let admin = world.admin(ROOT).await;
    (world, admin)
}

/// What someone with [`PASSWORD`] types to get an account.
pub fn form(email: &str) -> NewUser {
    NewUser { password: Some(PASSWORD.into()), ..new_user(email) }
}
