//! Sign-in with Google: the OAuth code flow, whose result Firebase trades for its own token.

use model::Problem;
use reqwest::Client;
use serde::Deserialize;
use serde_json::json;
use url::{Url, form_urlencoded};

use super::config::{GoogleConfig, endpoint};
use super::toolkit::Toolkit;
use super::{refusal, wire};

const AUTHORIZE_URL: &str = "https://accounts.google.com/o/oauth2/v2/auth";
const TOKEN_URL: &str = "https://oauth2.googleapis.com/token";

pub(super) struct Google {
    client: Client,
    client_id: String,
    client_secret: String,
    authorize_url: Url,
    token_url: Url,
}

#[derive(Deserialize)]
struct Grant {
    id_token: Option<String>,
    error: Option<String>,
}

impl Google {
    pub fn new(config: GoogleConfig) -> Result<Self, String> {
        if config.client_id.trim().is_empty() || config.client_secret.trim().is_empty() {
            return Err("sign-in with Google needs an OAuth client's ID and secret".to_owned());
        }
        let locate = |path: &str, real: &str| match &config.endpoint {
            Some(base) => endpoint("OAuth", &format!("{}/{path}", base.trim_end_matches('/'))),
            None => endpoint("OAuth", real),
        };
        let authorize_url = locate("authorize", AUTHORIZE_URL)?;
        let token_url = locate("token", TOKEN_URL)?;
        Ok(Self {
            client: wire::client(&token_url)?,
            client_id: config.client_id.trim().to_owned(),
            client_secret: config.client_secret.trim().to_owned(),
            authorize_url,
            token_url,
        })
    }

    pub fn url(&self, redirect_uri: &str, state: &str) -> String {
        let mut url = self.authorize_url.clone();
        url.query_pairs_mut()
            .append_pair("client_id", &self.client_id)
            .append_pair("redirect_uri", redirect_uri)
            .append_pair("response_type", "code")
            .append_pair("scope", "openid email profile")
            .append_pair("prompt", "select_account")
            .append_pair("state", state);
        url.into()
    }

    pub async fn sign_in(
        &self,
        code: &str,
        redirect_uri: &str,
        toolkit: &Toolkit,
    ) -> Result<String, Problem> {
        let google_token = self.exchange(code, redirect_uri).await?;
        let credential = form_urlencoded::Serializer::new(String::new())
            .append_pair("id_token", &google_token)
            .append_pair("providerId", "google.com")
            .finish();
        let body = json!({
            "postBody": credential,
            "requestUri": redirect_uri,
            "returnSecureToken": true,
        });
        toolkit.sign_in("signInWithIdp", body).await
    }

    /// Trades a one-time code for Google's ID token, which Firebase then verifies.
    async fn exchange(&self, code: &str, redirect_uri: &str) -> Result<String, Problem> {
        if code.is_empty() {
            return Err(refusal::google_failed());
        }
        let request = self.client.post(self.token_url.clone()).form(&[
            ("grant_type", "authorization_code"),
            ("code", code),
            ("redirect_uri", redirect_uri),
            ("client_id", self.client_id.as_str()),
            ("client_secret", self.client_secret.as_str()),
        ]);
        let cause = match wire::send(request).await.and_then(|reply| reply.json::<Grant>()) {
            Ok(Grant { id_token: Some(token), error: None }) => return Ok(token),
            Ok(Grant { error: Some(error), .. }) if error == "invalid_grant" => {
                return Err(refusal::google_failed());
            }
            Ok(Grant { error, .. }) => error.unwrap_or_else(|| "no ID token".to_owned()),
            Err(cause) => cause,
        };
        tracing::warn!(%cause, "the OAuth code exchange with Google failed");
        Err(refusal::unavailable())
    }
}
