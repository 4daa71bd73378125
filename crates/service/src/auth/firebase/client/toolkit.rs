//! Calls to the Identity Toolkit REST API, as a visitor or as the project's administrator.

use http::header::AUTHORIZATION;
use http::{HeaderMap, HeaderValue};
use model::{Problem, ProblemCode};
use reqwest::{Client, RequestBuilder};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use url::Url;

use super::config::Settings;
use super::refusal::Failure;
use super::sdk::AdminCredentials;
use super::wire;

pub(super) struct Toolkit {
    client: Client,
    root: Url,
    project: String,
    api_key: String,
    emulated: bool,
    credentials: AdminCredentials,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SignedIn {
    id_token: Option<String>,
    need_confirmation: Option<bool>,
    mfa_pending_credential: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct ErrorReply {
    error: ErrorMessage,
}

#[derive(Deserialize)]
struct ErrorMessage {
    message: String,
}

impl Toolkit {
    pub fn new(settings: &Settings) -> Result<Self, String> {
        Ok(Self {
            client: wire::client(&settings.toolkit)?,
            root: settings.toolkit.clone(),
            project: settings.project.clone(),
            api_key: settings.api_key.clone(),
            emulated: settings.emulated,
            credentials: AdminCredentials::default(),
        })
    }

    /// Calls `accounts:{method}` with the web API key.
    pub async fn call<T: DeserializeOwned>(&self, method: &str, body: Value) -> Result<T, Failure> {
        let request = self.client.post(format!("{}accounts:{method}", self.root));
        self.send(request.query(&[("key", self.api_key.as_str())]).json(&body)).await
    }

    /// Calls a method that signs someone in, and gives their ID token.
    pub async fn sign_in(&self, method: &str, body: Value) -> Result<String, Problem> {
        let reply: SignedIn = self.call(method, body).await?;
        if reply.need_confirmation == Some(true) {
            let detail = "This address already has an account. Sign in with its password.";
            return Err(Problem::new(ProblemCode::EmailTaken, detail));
        }
        if reply.mfa_pending_credential.is_some() {
            let detail = "This account needs a second factor, which this server cannot ask for.";
            return Err(Problem::new(ProblemCode::Forbidden, detail));
        }
        reply.id_token.ok_or_else(|| Failure::Broken("a sign-in without a token".to_owned()).into())
    }

    /// Calls the project's `accounts:{method}` with this server's own credentials.
    pub async fn call_as_admin<T: DeserializeOwned>(
        &self,
        method: &str,
        body: Value,
    ) -> Result<T, Failure> {
        let url = format!("{}projects/{}/accounts:{method}", self.root, self.project);
        let call = async {
            let headers = self.admin_headers().await.map_err(Failure::Broken)?;
            self.send::<T>(self.client.post(url).headers(headers).json(&body)).await
        };
        tokio::time::timeout(wire::LOOKUP_TIMEOUT, call)
            .await
            .unwrap_or_else(|_| Err(Failure::Broken("no credentials or reply in time".to_owned())))
    }

    async fn send<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T, Failure> {
        let reply = wire::send(request).await.map_err(Failure::Broken)?;
        if reply.status.is_success() {
            return reply.json().map_err(Failure::Broken);
        }
        let ErrorReply { error } = reply.json().map_err(Failure::Broken)?;
        Err(Failure::refused(&error.message.replace(self.api_key.as_str(), "[API key]")))
    }

    async fn admin_headers(&self) -> Result<HeaderMap, String> {
        if self.emulated {
            let mut headers = HeaderMap::new();
            headers.insert(AUTHORIZATION, HeaderValue::from_static("Bearer owner"));
            return Ok(headers);
        }
        self.credentials.headers().await
    }
}
