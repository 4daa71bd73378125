//! `yourl shorten`: a client of a server's REST API. It opens no store.

use std::{
    io::{Write, stdout},
    time::Duration,
};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Args;
use reqwest::{Response, header};
use serde::Deserialize;
use serde_json::json;
use service::outbound::{api_client, describe, read_reply};
use url::Url;

use super::values::{self, Unquoted};

const KEY_BYTES: usize = 4096;
/// No key is shorter. Hiding a mistyped one of a few letters would only garble a message.
const SHORTEST_KEY: usize = 16;
const MESSAGE_CHARS: usize = 1000;

#[derive(Args)]
pub struct Shorten {
    /// Where the link leads
    url: String,

    /// The link's code; random without it
    #[arg(long)]
    alias: Option<String>,

    /// The server's address, such as https://s.example
    #[arg(long, env = "YOURL_SERVER", value_name = "URL")]
    #[arg(value_parser = Unquoted(values::base_url))]
    server: Option<Url>,

    /// A key of the workspace that gets the link. Prefer the variable: other users can see a flag
    #[arg(long, env = "YOURL_API_KEY", value_name = "KEY", hide_env_values = true)]
    api_key: Option<String>,

    /// How long to wait for the server
    #[arg(long, value_name = "DURATION", default_value = "30s")]
    #[arg(value_parser = values::duration("100ms", "5m"))]
    timeout: Duration,
}

/// No more than is needed of a link or a problem, since the server may be of another release.
#[derive(Deserialize)]
struct Answer {
    short_url: Option<String>,
    code: Option<String>,
    detail: Option<String>,
}

impl Shorten {
    pub async fn run(self) -> Result<()> {
        let server = self.server.as_ref().context(
            "set YOURL_SERVER or --server to the server's address, such as https://s.example",
        )?;
        let key = self.api_key.as_deref().unwrap_or_default().trim();
        ensure!(
            !key.is_empty(),
            "set YOURL_API_KEY or --api-key to a key from the dashboard's Settings"
        );
        ensure!(
            key.len() <= KEY_BYTES && key.bytes().all(|byte| byte.is_ascii_graphic()),
            "--api-key: expected at most {KEY_BYTES} ASCII characters, with no spaces"
        );
        let made = self.create(server, key).await;
        let short_url = made.map_err(|message| anyhow!(printable(&message, key)))?;
        Ok(writeln!(stdout(), "{short_url}")?)
    }

    async fn create(&self, server: &Url, key: &str) -> Result<String, String> {
        let origin = server.origin().ascii_serialization();
        let request = api_client(server, self.timeout)?
            .post(format!("{origin}/api/v1/shorten"))
            .bearer_auth(key)
            .header(header::USER_AGENT, concat!("yourl/", env!("CARGO_PKG_VERSION")))
            .json(&json!({ "long_url": self.url, "alias": self.alias }));
        match request.send().await {
            Ok(response) => short_url_in(response, &origin).await,
            Err(error) if error.is_connect() => {
                Err(format!("cannot reach {origin}: {}", describe(error)))
            }
            Err(error) if error.is_timeout() => Err(format!(
                "{origin} did not answer within {:?}. It may have made the link all the same",
                self.timeout
            )),
            Err(error) => Err(format!("no answer from {origin}: {}", describe(error))),
        }
    }
}

async fn short_url_in(mut response: Response, origin: &str) -> Result<String, String> {
    let status = response.status();
    if status.is_redirection() {
        let target = response.url().join(header_text(&response, header::LOCATION));
        let target = target.map_or_else(|_| "nowhere".into(), |url| url.to_string());
        return Err(format!(
            "{origin} redirects, and the key is not sent on. Set YOURL_SERVER to the server's own \
             address. The redirect leads to {target}"
        ));
    }
    let mut answer = None;
    if header_text(&response, header::CONTENT_TYPE).contains("json") {
        let body = read_reply(&mut response).await;
        let body = body.map_err(|cause| format!("cannot read the answer of {origin}: {cause}"))?;
        answer = serde_json::from_slice::<Answer>(&body).ok();
    }
    match answer {
        Some(Answer { short_url: Some(url), .. }) if status.is_success() && is_link(&url) => {
            Ok(url)
        }
        Some(Answer { code: Some(_), detail: Some(detail), .. }) => Err(detail),
        _ if status.is_server_error() => {
            Err(format!("{origin} answered {status}: YouRL is down, or is not at that address"))
        }
        _ => Err(format!("{origin} answered {status}, but not as YouRL does. Check YOURL_SERVER")),
    }
}

fn header_text(response: &Response, name: header::HeaderName) -> &str {
    response.headers().get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

/// Scripts take the output for one URL, whatever has answered.
fn is_link(text: &str) -> bool {
    !text.contains(|c: char| c.is_control() || c.is_whitespace())
        && Url::parse(text).is_ok_and(|url| matches!(url.scheme(), "http" | "https"))
}

/// A server's words could steer the terminal, or repeat the key.
fn printable(message: &str, key: &str) -> String {
    let message = match key.len() < SHORTEST_KEY {
        true => message.to_owned(),
        false => message.replace(key, "(hidden)"),
    };
    message.replace(char::is_control, " ").chars().take(MESSAGE_CHARS).collect()
}
