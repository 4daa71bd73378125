//! The boards that members see.

pub mod activity;
pub mod members;
pub mod presets;
pub mod sharing;
pub mod webhooks;
pub mod workspaces;

use model::Role;

fn badge(role: Role) -> String {
    match role {
        Role::Viewer => "Viewer",
        Role::Editor => "Editor",
        Role::Owner => "Owner",
    }
    .into()
}
