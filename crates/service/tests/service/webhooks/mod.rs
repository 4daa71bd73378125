//! Webhooks, with a receiver on loopback. The browser suite checks their signatures, with the
//! specification's own library.

mod events;
mod managing;
mod retries;

use std::{net::Ipv4Addr, sync::Arc};

use axum::{
    Router,
    http::{HeaderMap, StatusCode, Uri},
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use service::{Member, Result, Settings, WebhookOwner};
use testkit::MockServer;

use crate::world::{World, settings};

const ALL: [&str; 5] =
    ["link.created", "link.updated", "link.deleted", "link.broken", "link.clicked"];

#[derive(Clone, Debug, PartialEq)]
struct Received {
    path: String,
    id: String,
    body: String,
}

impl Received {
    fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    /// Such as "link.created menu".
    fn summary(&self) -> String {
        let json = self.json();
        format!(
            "{} {}",
            json["type"].as_str().unwrap(),
            json["data"]["short_code"].as_str().unwrap_or("")
        )
    }
}

type Judge = Box<dyn Fn(&Received) -> u16 + Send>;

struct Receiver {
    server: MockServer,
    state: Arc<Mutex<(Vec<Received>, Judge)>>,
}

impl Receiver {
    async fn start() -> Self {
        let state = Arc::new(Mutex::new((Vec::new(), Box::new(|_: &Received| 204_u16) as Judge)));
        let shared = state.clone();
        let receive = move |uri: Uri, headers: HeaderMap, body: String| {
            let id = headers["webhook-id"].to_str().unwrap().to_owned();
            let (request, mut state) =
                (Received { path: uri.path().into(), id, body }, shared.lock());
            let status = StatusCode::from_u16(state.1(&request)).unwrap();
            state.0.push(request);
            async move { (status, [("location", "/elsewhere")]) }
        };
        let server =
            MockServer::start(Ipv4Addr::LOCALHOST.into(), Router::new().fallback(receive)).await;
        Self { server, state }
    }

    fn url(&self, path: &str) -> String {
        format!("http://{}{path}", self.server.address)
    }

    fn answer(&self, judge: impl Fn(&Received) -> u16 + Send + 'static) {
        self.state.lock().1 = Box::new(judge);
    }

    fn take(&self) -> Vec<Received> {
        std::mem::take(&mut self.state.lock().0)
    }
}

fn reaching_loopback() -> Settings {
    Settings { webhook_networks: vec!["127.0.0.1/32".parse().unwrap()], ..settings() }
}

fn owner(member: &Member) -> WebhookOwner {
    member.webhook_owner().unwrap()
}

/// Ann, with a webhook for every event. The string is its id.
async fn hooked() -> (World, Member, Receiver, String) {
    let ((world, ann), receiver) =
        (World::with_ann_under(reaching_loopback()).await, Receiver::start().await);
    let id = world.hook(&ann, json!({ "url": receiver.url("/") })).await.unwrap();
    (world, ann, receiver, id)
}

impl World {
    async fn hook(&self, caller: &Member, mut fields: Value) -> Result<String> {
        fields.as_object_mut().unwrap().entry("events").or_insert(json!(ALL));
        let new = serde_json::from_value(fields).unwrap();
        Ok(self.service.webhooks.create(&caller.webhook_owner()?, new).await?.id)
    }

    async fn edit_hook(&self, caller: &Member, id: &str, fields: Value) -> Result<model::Webhook> {
        self.service
            .webhooks
            .edit(&owner(caller), id, serde_json::from_value(fields).unwrap())
            .await
    }

    async fn deliver(&self, receiver: &Receiver) -> Vec<Received> {
        self.service.dispatcher.send_due().await.unwrap();
        receiver.take()
    }

    async fn summaries(&self, receiver: &Receiver) -> Vec<String> {
        self.deliver(receiver).await.iter().map(Received::summary).collect()
    }
}
