//! A thin client of Firebase Authentication. It says who someone is, never what they may do.

mod config;
mod google;
mod keys;
mod lookup;
mod passwords;
mod refusal;
#[cfg_attr(not(feature = "firebase"), path = "sdk_absent.rs")]
mod sdk;
mod status;
mod token;
mod toolkit;
mod wire;

use jiff::{SignedDuration, Timestamp};
use model::{Clock, Problem, ProblemCode};

pub use config::{FirebaseConfig, GoogleConfig};
pub use lookup::FirebaseAccount;
pub use status::AccountStatus;
pub use token::Identity;

use google::Google;
use keys::Keys;
use status::AccountStatuses;
use token::Verifier;
use toolkit::Toolkit;

pub struct Firebase {
    verifier: Verifier,
    toolkit: Toolkit,
    statuses: AccountStatuses,
    google: Option<Google>,
}

impl Firebase {
    /// Makes no network call, so a server starts while Google is out of reach.
    pub fn new(config: FirebaseConfig, clock: Clock) -> Result<Self, String> {
        let settings = config.check()?;
        let keys = settings.keys.as_ref().map(|url| Keys::new(url, clock.clone())).transpose()?;
        Ok(Self {
            verifier: Verifier::new(&settings, keys, clock.clone()),
            toolkit: Toolkit::new(&settings)?,
            statuses: AccountStatuses::new(clock),
            google: config.google.map(Google::new).transpose()?,
        })
    }

    /// The identity that an ID token proves. Anyone can obtain one, with any unverified address.
    pub async fn verify(&self, id_token: &str) -> Result<Identity, Problem> {
        self.verifier.verify(id_token).await
    }

    /// Whether an account still exists and is enabled, as of less than an hour ago.
    pub async fn status(&self, subject: &str) -> Result<AccountStatus, Problem> {
        self.statuses.get(subject, &self.toolkit).await
    }

    /// Makes the next [`Self::status`] of this account ask Firebase.
    pub fn forget_status(&self, subject: &str) {
        self.statuses.forget(subject);
    }

    pub fn offers_google(&self) -> bool {
        self.google.is_some()
    }

    /// Where to send a browser to sign in with Google. The caller checks `state` on its return.
    pub fn google_url(&self, redirect_uri: &str, state: &str) -> Result<String, Problem> {
        Ok(self.google()?.url(redirect_uri, state))
    }

    /// Trades the code that the browser brought back from Google for a Firebase ID token.
    pub async fn google_sign_in(&self, code: &str, redirect_uri: &str) -> Result<String, Problem> {
        self.google()?.sign_in(code, redirect_uri, &self.toolkit).await
    }

    fn google(&self) -> Result<&Google, Problem> {
        self.google.as_ref().ok_or_else(|| {
            Problem::new(ProblemCode::NotFound, "This server does not offer sign-in with Google.")
        })
    }
}

/// Measures both ways, so that a clock set far back does not keep a cached value alive.
fn is_recent(then: Timestamp, span: SignedDuration, now: Timestamp) -> bool {
    now.duration_since(then).abs() < span
}
