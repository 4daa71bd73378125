//! `yourl import --from`, against test servers written from Shlink's and Kutt's published APIs.

mod links;
mod servers;
mod visits;

use serde_json::Value;

use self::servers::{KEY, OldServer};
use crate::harness::Deployment;

/// A YouRL that takes over the old server's domain.
struct Move {
    deployment: Deployment,
    owner: String,
    kind: &'static str,
    url: String,
}

impl Move {
    fn out_of(kind: &'static str, old: &OldServer) -> Self {
        let deployment = Deployment::embedded()
            .with("YOURL_BASE_URL", "https://s.example")
            .with("YOURL_FROM_KEY", KEY);
        let owner = deployment.add_user(&["--tier", "unlimited"]);
        Self { deployment, owner, kind, url: old.url() }
    }

    fn arguments(&self) -> [&str; 6] {
        ["import", "--from", self.kind, &self.url, "--owner", &self.owner]
    }

    #[track_caller]
    fn import(&self, options: &[&str]) -> String {
        self.deployment.run(&[&self.arguments()[..], options].concat()).ok()
    }

    fn links(&self) -> Vec<Value> {
        let export = ["export", "--owner", self.owner.as_str(), "--format", "json"];
        serde_json::from_str(&self.deployment.run(&export).ok()).unwrap()
    }

    #[track_caller]
    fn link(&self, code: &str) -> Value {
        self.links().into_iter().find(|link| link["short_code"] == code).unwrap()
    }
}
