//! What the server tells a page about its viewer, once.

use leptos::prelude::*;
use model::{Membership, SignInMethods, Timestamp, User};
use serde::{Deserialize, Serialize};

use crate::{Brand, Outcome, paths};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Boot {
    pub user: Option<User>,
    /// `None` on a page that needs no session.
    pub workspace: Option<Membership>,
    /// All of the user's, for the switcher. Empty for someone who works alone.
    pub workspaces: Vec<Membership>,
    /// The addresses of the workspace's members, if it is shared.
    pub members: Vec<String>,
    pub methods: SignInMethods,
    pub brand: Option<Brand>,
    /// With no slash at its end.
    pub base_url: String,
    /// The browser's time zone, once it has told us.
    pub zone: String,
    pub now: Timestamp,
    /// Of the form that the browser left its last page to send.
    pub outcome: Option<Outcome>,
}

impl Boot {
    pub fn tab_prefix(&self) -> Option<String> {
        Some(paths::tab_prefix(self.user.as_ref()?.id, self.workspace.as_ref()?.id))
    }

    /// From here on, each request names the tab's account and workspace, which change only by a
    /// new load.
    pub(crate) fn name_tab_in_requests(&self) {
        #[cfg(not(feature = "ssr"))]
        if let Some(prefix) = self.tab_prefix() {
            let _ = leptos::server_fn::client::try_set_server_url(prefix.leak());
        }
    }

    pub(crate) fn is_viewer(&self) -> bool {
        self.workspace.as_ref().is_some_and(|workspace| workspace.role == model::Role::Viewer)
    }

    /// Carries the server's value over to the browser.
    pub(crate) fn provide() {
        #[cfg(feature = "ssr")]
        if Self::get().outcome.is_some() {
            crate::ssr::keep_outcome(None);
        }
        provide_context(SharedValue::new(Self::get).into_inner());
    }

    pub(crate) fn get() -> Self {
        use_context().unwrap_or_default()
    }
}
