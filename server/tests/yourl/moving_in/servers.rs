//! A Shlink and a Kutt, as their published APIs describe them, with the faults of a real network.

use std::{
    collections::{HashMap, VecDeque},
    net::Ipv4Addr,
    sync::{Arc, Mutex, MutexGuard},
    time::Instant,
};

use axum::{
    Json, Router,
    extract::State,
    response::{IntoResponse, Response},
};
use http::{HeaderMap, StatusCode, Uri};
use jiff::{Timestamp, fmt::rfc2822::DateTimePrinter};
use serde_json::{Value, json};
use testkit::MockServer;

use crate::harness::{BROWSER, text, wait};

pub const KEY: &str = "key-of-the-old-server";
/// Small, so that a few links take several pages.
const SHORT_URLS_ON_A_PAGE: usize = 3;

type Parameters = HashMap<String, String>;
type Hook = Box<dyn FnMut(&mut Data, &Uri) + Send>;

pub struct OldServer {
    server: MockServer,
    data: Arc<Mutex<Data>>,
}

#[derive(Default)]
pub struct Data {
    /// In the order of the list.
    pub links: Vec<OldLink>,
    pub now: Timestamp,
    /// The next answers, before it works again.
    pub faults: VecDeque<Response>,
    pub requests: Vec<(Uri, Instant)>,
    /// Runs before each answer.
    pub hook: Option<Hook>,
    /// No request is answered from now on.
    pub hangs: bool,
}

pub struct OldLink {
    pub fields: Value,
    pub rules: Value,
    /// In the order in which they were stored.
    pub visits: Vec<(Timestamp, Value)>,
}

impl OldServer {
    pub fn shlink(links: Vec<OldLink>) -> Self {
        Self::start(links, shlink)
    }

    pub fn kutt(links: Vec<OldLink>) -> Self {
        Self::start(links, kutt)
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.server.address)
    }

    pub fn data(&self) -> MutexGuard<'_, Data> {
        self.data.lock().unwrap()
    }

    fn start(links: Vec<OldLink>, api: fn(&Data, &str, &Parameters) -> Option<Value>) -> Self {
        let data = Data { links, now: at("2024-06-01T00:00:00Z"), ..Data::default() };
        let data = Arc::new(Mutex::new(data));
        let handle = move |State(data): State<Arc<Mutex<Data>>>, uri: Uri, headers: HeaderMap| async move {
            let query: Parameters =
                serde_urlencoded::from_str(uri.query().unwrap_or_default()).unwrap();
            let response =
                data.lock().unwrap().answer(&uri, &headers, |data| api(data, uri.path(), &query));
            match response {
                Some(response) => response,
                None => std::future::pending().await,
            }
        };
        let router = Router::new().fallback(handle).with_state(data.clone());
        Self { server: wait(MockServer::start(Ipv4Addr::LOCALHOST.into(), router)), data }
    }
}

impl Data {
    fn answer(
        &mut self,
        uri: &Uri,
        headers: &HeaderMap,
        api: impl FnOnce(&Self) -> Option<Value>,
    ) -> Option<Response> {
        self.requests.push((uri.clone(), Instant::now()));
        if let Some(mut hook) = self.hook.take() {
            hook(self, uri);
            self.hook = Some(hook);
        }
        if self.hangs {
            return None;
        }
        let key = headers.get("x-api-key").map_or("", |key| key.to_str().unwrap());
        let mut response = match (self.faults.pop_front(), api(self)) {
            (Some(fault), _) => fault,
            (None, None) => StatusCode::NOT_FOUND.into_response(),
            (None, Some(body)) if key == KEY => Json(body).into_response(),
            (None, Some(_)) => {
                let problem = json!({ "status": 401, "detail": format!("{key} is not valid") });
                (StatusCode::UNAUTHORIZED, Json(problem)).into_response()
            }
        };
        let date = DateTimePrinter::new().timestamp_to_rfc9110_string(&self.now).unwrap();
        response.headers_mut().insert("date", date.parse().unwrap());
        Some(response)
    }
}

impl OldLink {
    pub fn of_shlink(code: &str) -> Self {
        Self::new(json!({
            "shortCode": code,
            "shortUrl": format!("https://s.example/{code}"),
            "longUrl": format!("https://example.com/{code}"),
            "dateCreated": "2020-01-02T04:04:05+01:00",
            "tags": ["moved"],
            "meta": { "validSince": null, "validUntil": null, "maxVisits": null },
            "domain": null,
            "title": format!("Café {code}"),
            "crawlable": false,
            "forwardQuery": true,
        }))
    }

    pub fn of_kutt(code: &str) -> Self {
        Self::new(json!({
            "id": "00000000-0000-4000-8000-000000000000",
            "address": code,
            "link": format!("https://s.example/{code}"),
            "target": format!("https://example.com/{code}"),
            "description": null,
            "banned": false,
            "password": false,
            "created_at": "2020-01-02T03:04:05.000Z",
            "updated_at": "2020-01-02T03:04:05.000Z",
            "visit_count": 7,
        }))
    }

    /// Adds visits by people, all in one second.
    pub fn visit(&mut self, count: usize, time: &str) {
        let visit = json!({
            "date": time,
            "referer": "https://www.news.example/story?reader=7",
            "userAgent": BROWSER,
            "visitLocation": { "countryCode": "DE", "cityName": "Bonn" },
            "potentialBot": false,
            "visitedUrl": null,
        });
        self.visits.extend(vec![(at(time), visit); count]);
    }

    fn new(fields: Value) -> Self {
        Self { fields, rules: json!([]), visits: Vec::new() }
    }
}

pub fn at(time: &str) -> Timestamp {
    time.parse().unwrap()
}

fn shlink(data: &Data, path: &str, query: &Parameters) -> Option<Value> {
    let bound = |name: &str| query.get(name).map(|time| at(time));
    let (start, end) = (bound("startDate"), bound("endDate"));
    let is_in_range = |time: Timestamp| {
        start.is_none_or(|start| start <= time) && end.is_none_or(|end| time <= end)
    };
    let rest = path.strip_prefix("/rest/v3/short-urls")?;
    if rest.is_empty() {
        let listed = |link: &OldLink| {
            let bots = link.visits.iter().filter(|(_, it)| it["potentialBot"] == true).count();
            let (mut fields, total) = (link.fields.clone(), link.visits.len());
            fields["visitsSummary"] =
                json!({ "total": total, "nonBots": total - bots, "bots": bots });
            fields["hasRedirectRules"] = (link.rules != json!([])).into();
            fields
        };
        let is_listed = |link: &&OldLink| is_in_range(at(&text(&link.fields["dateCreated"])));
        let links: Vec<_> = data.links.iter().filter(is_listed).map(listed).collect();
        let size = number(query, "itemsPerPage", 10).min(SHORT_URLS_ON_A_PAGE);
        return Some(json!({ "shortUrls": page(links.iter().collect(), query, size) }));
    }

    let (code, part) = rest.strip_prefix('/')?.rsplit_once('/')?;
    let link = data.links.iter().find(|link| {
        link.fields["shortCode"] == code && link.fields["domain"] == json!(query.get("domain"))
    })?;
    match part {
        "redirect-rules" => {
            Some(json!({ "defaultLongUrl": link.fields["longUrl"], "redirectRules": link.rules }))
        }
        "visits" => {
            let visits = link.visits.iter().rev().filter(|(time, _)| is_in_range(*time));
            let size = number(query, "itemsPerPage", link.visits.len().max(1));
            Some(json!({ "visits": page(visits.map(|(_, visit)| visit).collect(), query, size) }))
        }
        _ => None,
    }
}

fn page(all: Vec<&Value>, query: &Parameters, size: usize) -> Value {
    let page = number(query, "page", 1);
    let data = all.chunks(size).nth(page - 1).unwrap_or_default();
    json!({
        "data": data,
        "pagination": {
            "currentPage": page,
            "pagesCount": all.len().div_ceil(size),
            "itemsPerPage": size,
            "itemsInCurrentPage": data.len(),
            "totalItems": all.len(),
        },
    })
}

fn kutt(data: &Data, path: &str, query: &Parameters) -> Option<Value> {
    let (limit, skip) = (number(query, "limit", 10).min(50), number(query, "skip", 0));
    let links: Vec<_> = data.links.iter().skip(skip).take(limit).map(|link| &link.fields).collect();
    (path == "/api/v2/links")
        .then(|| json!({ "total": data.links.len(), "limit": limit, "skip": skip, "data": links }))
}

fn number(query: &Parameters, name: &str, default: usize) -> usize {
    query.get(name).map_or(default, |number| number.parse().unwrap())
}
