//! An HTTP client that follows no redirect, uses no proxy and decodes nothing.

use std::{sync::LazyLock, time::Duration};

use http::{HeaderMap, HeaderValue, Method};
use model::encode_component;
use serde_json::{Value, json};
use url::form_urlencoded;

use super::{PATIENCE, Reply, TestApp, poll, text, wait};

pub const BROWSER: &str = "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 \
                           (KHTML, like Gecko) Chrome/126.0.0.0 Safari/537.36";
pub const DESTINATION: &str = "https://example.com/page";

static HTTP: LazyLock<reqwest::Client> = LazyLock::new(|| {
    reqwest::Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .no_proxy()
        .no_gzip()
        .no_brotli()
        // Less than any server's, so that no request meets a connection as it closes.
        .pool_idle_timeout(Duration::from_secs(2))
        .timeout(PATIENCE)
        .build()
        .unwrap()
});

#[derive(Clone)]
pub struct Client {
    address: String,
    headers: HeaderMap,
}

impl Client {
    pub fn new(address: &str) -> Self {
        Self { address: address.to_owned(), headers: HeaderMap::new() }.with("user-agent", BROWSER)
    }

    pub fn with(&self, header: &'static str, value: impl AsRef<[u8]>) -> Self {
        let mut client = self.clone();
        client.headers.insert(header, HeaderValue::from_bytes(value.as_ref()).unwrap());
        client
    }

    /// One that it sends.
    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    /// As if a proxy had passed it on from a network that no other client is in.
    pub fn elsewhere(&self) -> Self {
        let [a, b]: [u16; 2] = rand::random();
        self.with("x-forwarded-for", format!("2001:db8:{a:x}:{b:x}::1"))
    }

    pub fn without(&self, header: &str) -> Self {
        let mut client = self.clone();
        client.headers.remove(header);
        client
    }

    /// The same credentials, at another instance.
    pub fn at(&self, app: &TestApp) -> Self {
        Self { address: app.address.clone(), headers: self.headers.clone() }
    }

    pub fn try_send(&self, method: Method, path: &str, body: &str) -> reqwest::Result<Reply> {
        self.exchange(method, path, body.into())
    }

    #[track_caller]
    pub fn send_bytes(&self, method: Method, path: &str, body: impl Into<Vec<u8>>) -> Reply {
        self.exchange(method, path, body.into()).unwrap()
    }

    fn exchange(&self, method: Method, path: &str, body: Vec<u8>) -> reqwest::Result<Reply> {
        let request = format!("{method} {path}");
        wait(async {
            let mut builder = HTTP.request(method, format!("http://{}{path}", self.address));
            if !body.is_empty() {
                builder = builder.body(body);
            }
            let response = builder.headers(self.headers.clone()).send().await?;
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            Ok(Reply { request, status, headers, body: response.bytes().await?.to_vec() })
        })
    }

    #[track_caller]
    pub fn send(&self, method: Method, path: &str, body: &str) -> Reply {
        self.try_send(method, path, body).unwrap()
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Reply {
        self.send(Method::GET, path, "")
    }

    pub fn head(&self, path: &str) -> Reply {
        self.send(Method::HEAD, path, "")
    }

    pub fn delete(&self, path: &str) -> Reply {
        self.send(Method::DELETE, path, "")
    }

    pub fn post(&self, path: &str, body: Value) -> Reply {
        self.with("content-type", "application/json").send(Method::POST, path, &body.to_string())
    }

    pub fn put(&self, path: &str, body: Value) -> Reply {
        self.with("content-type", "application/json").send(Method::PUT, path, &body.to_string())
    }

    pub fn patch(&self, path: &str, body: Value) -> Reply {
        self.with("content-type", "application/json").send(Method::PATCH, path, &body.to_string())
    }

    /// Submits one of the dashboard's forms.
    pub fn submit(&self, name: &str, fields: &[(&str, &str)]) -> Reply {
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        let client = self.with("content-type", "application/x-www-form-urlencoded");
        client.send(Method::POST, &format!("/api/fn/{name}"), &body)
    }

    /// The JSON of a route under `/api/v1`.
    #[track_caller]
    pub fn read(&self, route: &str) -> Value {
        self.get(&format!("/api/v1{route}")).is(200).json()
    }

    pub fn shorten(&self, link: Value) -> Reply {
        self.post("/api/v1/shorten", link)
    }

    pub fn claim(&self, alias: &str) -> Reply {
        self.shorten(json!({ "long_url": DESTINATION, "alias": alias }))
    }

    /// The code of a new link.
    #[track_caller]
    pub fn create(&self, link: Value) -> String {
        text(&self.shorten(link).is(201).json()["short_code"])
    }

    /// The code of a new link to [`DESTINATION`].
    #[track_caller]
    pub fn new_link(&self) -> String {
        self.create(json!({ "long_url": DESTINATION }))
    }

    #[track_caller]
    pub fn link(&self, code: &str) -> Value {
        self.get(&link_path(code)).is(200).json()
    }

    pub fn edit(&self, code: &str, patch: Value) -> Reply {
        self.patch(&link_path(code), patch)
    }

    pub fn remove(&self, code: &str) -> Reply {
        self.delete(&link_path(code))
    }

    #[track_caller]
    pub fn stats(&self, code: &str) -> Value {
        self.get(&format!("{}/stats", link_path(code))).is(200).json()
    }

    /// The codes on every page of a listing, in order.
    #[track_caller]
    pub fn codes(&self, query: &str) -> Vec<String> {
        let (mut codes, mut cursor) = (Vec::new(), String::new());
        loop {
            let page = self.read(&format!("/links?{query}&cursor={cursor}"));
            let links = page["links"].as_array().unwrap();
            codes.extend(links.iter().map(|link| text(&link["short_code"])));
            let Some(next) = page["next_cursor"].as_str() else { return codes };
            assert_ne!(encode_component(next), cursor, "the listing does not advance");
            cursor = encode_component(next);
        }
    }

    #[track_caller]
    pub fn clicks(&self, code: &str) -> u64 {
        self.link(code)["click_count"].as_u64().unwrap()
    }

    /// Waits for the count to reach `clicks`, which it must not pass.
    #[track_caller]
    pub fn await_clicks(&self, code: &str, clicks: u64) {
        assert_eq!(poll(|| self.clicks(code), |seen| *seen >= clicks), clicks);
    }
}

fn link_path(code: &str) -> String {
    format!("/api/v1/links/{}", encode_component(code))
}
