//! Where the queue is, and who we are to it.

use google_cloud_auth::credentials::{self, Credentials, anonymous};

use super::{PubSubConfig, failed};
use crate::Result;

const GOOGLE_ENDPOINT: &str = "https://pubsub.googleapis.com";

/// Outlives the clients built from it, so that a reconnection keeps its access token.
pub(super) struct Access {
    pub endpoint: String,
    pub credentials: Credentials,
    pub topic: String,
    pub subscription: String,
    config: PubSubConfig,
}

impl Access {
    pub fn new(config: &PubSubConfig) -> Result<Self> {
        let PubSubConfig { project, topic, emulator } = config;
        let (endpoint, credentials) = match emulator {
            // Default credentials would probe a metadata server, and send its token in the clear.
            Some(host) => (format!("http://{host}"), anonymous::Builder::new().build()),
            None => {
                let found = credentials::Builder::default().build();
                let found = found.map_err(|error| failed("finding Google credentials", error))?;
                (GOOGLE_ENDPOINT.to_owned(), found)
            }
        };
        Ok(Self {
            endpoint,
            credentials,
            topic: format!("projects/{project}/topics/{topic}"),
            subscription: format!("projects/{project}/subscriptions/{topic}-workers"),
            config: config.clone(),
        })
    }

    /// Call it after a failure: one refused request for a token ends the credentials for good.
    pub fn renew_credentials(&mut self) {
        if let Ok(fresh) = Self::new(&self.config) {
            *self = fresh;
        }
    }
}
