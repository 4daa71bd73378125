//! The operator's settings, and the rules that keep an unsafe mix of them from starting.

use url::Url;

use crate::hosts::is_loopback;

const GOOGLE_KEYS: &str =
    "https://www.googleapis.com/service_accounts/v1/jwk/securetoken@system.gserviceaccount.com";
const TOOLKIT_HOST: &str = "identitytoolkit.googleapis.com";

#[derive(Clone, Default)]
pub struct FirebaseConfig {
    pub project: String,
    /// The project's web API key. The emulator needs none.
    pub api_key: Option<String>,
    /// The Auth emulator's `host:port`.
    pub emulator: Option<String>,
    pub google: Option<GoogleConfig>,
    /// Replaces the URL of Google's JWK set, for tests.
    pub keys_url: Option<String>,
}

/// The OAuth client for sign-in with Google.
#[derive(Clone, Default)]
pub struct GoogleConfig {
    pub client_id: String,
    pub client_secret: String,
    /// The base URL of a stand-in that serves `/authorize` and `/token`, for tests.
    pub endpoint: Option<String>,
}

/// A [`FirebaseConfig`] that has passed its checks.
pub(super) struct Settings {
    pub project: String,
    pub api_key: String,
    /// True only for an emulator on loopback with a `demo-` project.
    pub emulated: bool,
    /// The root of the Identity Toolkit API, ending in a slash.
    pub toolkit: Url,
    /// Absent when no signed token is accepted.
    pub keys: Option<Url>,
}

impl FirebaseConfig {
    pub(super) fn check(&self) -> Result<Settings, String> {
        let project = self.project.clone();
        let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || "-.:".contains(c);
        if !project.starts_with(|c: char| c.is_ascii_lowercase()) || !project.chars().all(allowed) {
            return Err(format!(
                "{project:?} is not a Firebase project ID: give the ID, such as my-project-123, \
                 from the project's settings"
            ));
        }

        let emulated = self.emulator.is_some();
        let toolkit = match &self.emulator {
            Some(address) => emulator_root(address, &project)?,
            None => endpoint("Identity Toolkit", &format!("https://{TOOLKIT_HOST}/v1/"))?,
        };
        let api_key = match self.api_key.as_deref().map(str::trim) {
            Some(key) if !key.is_empty() => key,
            // The emulator wants a key and takes any.
            _ if emulated => "demo-key",
            _ => {
                return Err("Firebase needs an API key outside the emulator: give the web API \
                            key from the project's settings"
                    .to_owned());
            }
        };
        let keys = self.keys_url.as_deref().or((!emulated).then_some(GOOGLE_KEYS));
        let keys = keys.map(|url| endpoint("Firebase key server", url)).transpose()?;
        Ok(Settings { project, api_key: api_key.to_owned(), emulated, toolkit, keys })
    }
}

/// Parses a URL that is trusted with keys or secrets, which plain HTTP keeps only on loopback.
pub(super) fn endpoint(name: &str, text: &str) -> Result<Url, String> {
    Url::parse(text)
        .ok()
        .filter(|url| url.scheme() == "https" || (url.scheme() == "http" && is_loopback(url)))
        .ok_or_else(|| format!("the {name} URL must be https, or http on loopback, not {text:?}"))
}

/// Anyone can forge the emulator's tokens, so a stray setting must not open a real deployment.
fn emulator_root(address: &str, project: &str) -> Result<Url, String> {
    let is_host_and_port = !address.contains(['/', '\\', '@', '?', '#'])
        && address.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
    let root = Url::parse(&format!("http://{address}/{TOOLKIT_HOST}/v1/"))
        .ok()
        .filter(|url| is_host_and_port && is_loopback(url))
        .ok_or_else(|| {
            format!(
                "the Firebase emulator must be a loopback host and a port, such as \
                 127.0.0.1:9099, not {address:?}"
            )
        })?;
    if !project.starts_with("demo-") {
        return Err(format!(
            "the Firebase emulator needs a project ID that starts with demo-, not {project:?}: \
             rename the project, or unset the emulator"
        ));
    }
    Ok(root)
}
