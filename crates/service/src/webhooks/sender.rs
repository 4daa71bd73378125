//! One signed request to a webhook, by the Standard Webhooks specification.

use std::{
    net::IpAddr,
    sync::{Arc, OnceLock},
    time::Duration,
};

use aws_lc_rs::hmac;
use base64::{Engine, prelude::BASE64_STANDARD};
use http::header::CONTENT_TYPE;
use ipnet::IpNet;
use model::{Problem, ProblemCode, Random, Timestamp, limits};
use reqwest::{Client, redirect};
use tokio::time::timeout;
use url::Url;

use crate::{
    checks::{Network, NotPublic},
    hosts::{why_not_public, why_not_public_address},
    outbound::{LONGEST_IDLE, causes, describe, read_reply},
    stored_webhook::{Hook, Message},
};

const SEND_TIME: Duration = Duration::from_secs(10);
const LOOK_UP_TIME: Duration = Duration::from_secs(3);
const SECRET_PREFIX: &str = "whsec_";

/// What came of one request.
pub struct Answer {
    pub status: Option<u16>,
    pub error: Option<String>,
}

pub struct Sender {
    network: Network,
    allows_some_private: bool,
    /// Made when it is first needed, so that a server with no webhook loads no certificates.
    client: OnceLock<Result<Client, String>>,
}

pub fn draw_secret(random: &Random) -> String {
    format!("{SECRET_PREFIX}{}", BASE64_STANDARD.encode(random.bytes::<32>()))
}

impl Sender {
    pub fn new(allowed: Vec<IpNet>) -> Self {
        let allows_some_private = !allowed.is_empty();
        let why_not_public = Arc::new(move |address: IpAddr| {
            let is_allowed = allowed.iter().any(|it| it.contains(&address.to_canonical()));
            why_not_public_address(address).filter(|_| !is_allowed)
        });
        let network = Network { why_not_public, ..Network::internet() };
        Self { network, allows_some_private, client: OnceLock::new() }
    }

    /// Only a courtesy: a name can change its address, so each request is checked again.
    pub async fn checked_url(&self, text: &str) -> Result<String, Problem> {
        let refusal = |detail: String| Problem::new(ProblemCode::InvalidUrl, detail).at("url");
        let url = Url::parse(text.trim()).ok().filter(|it| matches!(it.scheme(), "http" | "https"));
        let url = url.ok_or_else(|| {
            refusal("The URL must begin with https:// or http://, and name a host.".into())
        })?;
        if url.as_str().len() > limits::WEBHOOK_URL_BYTES {
            return Err(refusal(format!("The URL can have {} bytes.", limits::WEBHOOK_URL_BYTES)));
        }
        self.check_host(&url).await.map_err(|why| refusal(not_reachable(&why)))?;
        Ok(url.into())
    }

    async fn check_host(&self, url: &Url) -> Result<(), NotPublic> {
        let Some(name) = url.domain() else { return self.network.check_literal(url) };
        if let Some(why) = url.host().as_ref().and_then(why_not_public)
            && !self.allows_some_private
        {
            return Err(NotPublic(why));
        }
        match timeout(LOOK_UP_TIME, (self.network.look_up)(name.to_owned())).await {
            Ok(Ok(found)) => found.into_iter().try_for_each(|it| self.network.check(it)),
            // The receiver may not be set up yet.
            _ => Ok(()),
        }
    }

    pub async fn send(&self, hook: &Hook, message: &Message, now: Timestamp) -> Answer {
        let status = match self.post(hook, message, now).await {
            Ok(status) => status,
            Err(error) => return Answer { status: None, error: Some(error) },
        };
        let error = match status {
            200..300 => None,
            300..400 => Some(format!("It answered {status}, and redirects are not followed.")),
            _ => Some(format!("It answered {status}.")),
        };
        Answer { status: Some(status), error }
    }

    async fn post(&self, hook: &Hook, message: &Message, now: Timestamp) -> Result<u16, String> {
        let url = Url::parse(&hook.settings.url).map_err(|error| error.to_string())?;
        self.network.check_literal(&url).map_err(|why| not_reachable(&why))?;
        let (body, time) = (message.text(), now.as_second());
        let former = hook.former_secret.iter().filter(|(_, until)| now < *until).map(|it| &it.0);
        let sign = |secret: &String| signature(secret, &format!("{}.{time}.", message.id), &body);
        let signatures: Vec<_> = [&hook.secret].into_iter().chain(former).map(sign).collect();

        let request = (self.client()?.post(url))
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-id", &message.id)
            .header("webhook-timestamp", time)
            .header("webhook-signature", signatures.join(" "));
        let mut response = request.body(body).send().await.map_err(why_unsent)?;
        // Only so that the connection can be used again.
        let _ = timeout(Duration::from_secs(1), read_reply(&mut response)).await;
        Ok(response.status().as_u16())
    }

    fn client(&self) -> Result<&Client, String> {
        // A proxy would resolve names itself, and a redirect could lead anywhere.
        let build = || {
            Client::builder()
                .no_proxy()
                .redirect(redirect::Policy::none())
                .dns_resolver(self.network.clone())
                .timeout(SEND_TIME)
                .pool_idle_timeout(LONGEST_IDLE)
                .user_agent(concat!("YouRL-Webhooks/", env!("CARGO_PKG_VERSION")))
                .build()
                .map_err(describe)
        };
        self.client.get_or_init(build).as_ref().map_err(Clone::clone)
    }
}

fn signature(secret: &str, id_and_time: &str, body: &str) -> String {
    let key = BASE64_STANDARD.decode(secret.trim_start_matches(SECRET_PREFIX)).unwrap_or_default();
    let mut mac = hmac::Context::with_key(&hmac::Key::new(hmac::HMAC_SHA256, &key));
    mac.update(id_and_time.as_bytes());
    mac.update(body.as_bytes());
    format!("v1,{}", BASE64_STANDARD.encode(mac.sign()))
}

fn not_reachable(why: &NotPublic) -> String {
    format!(
        "Webhooks cannot reach that host: {why}. The server's operator can allow it with --webhook-networks."
    )
}

fn why_unsent(error: reqwest::Error) -> String {
    let error = error.without_url();
    match causes(&error).find_map(|cause| cause.downcast_ref::<NotPublic>()) {
        Some(why) => not_reachable(why),
        None if error.is_timeout() => {
            format!("It did not answer within {} seconds.", SEND_TIME.as_secs())
        }
        None if error.is_dns() => "Its host has no address.".into(),
        None => {
            let cause = causes(&error).last().map(ToString::to_string);
            format!("The connection failed: {}.", cause.unwrap_or_default())
        }
    }
}
