//! What a visitor is answered, and clicks that are counted.

use std::{net::Ipv4Addr, sync::Arc};

use clicks::{GeoIp, Journal, Recorder, Request, VisitorKeys, Worker, drain};
use model::{Timestamp, encode_code};
use service::{Entry, Gone, Service, Verdict, VisitRequest};
use tempfile::TempDir;

use super::World;

pub const VISITOR: Ipv4Addr = Ipv4Addr::new(203, 0, 113, 9);
pub const FIREFOX: &str = "Mozilla/5.0 (X11; Linux x86_64; rv:144.0) Gecko/20100101 Firefox/144.0";

#[derive(Debug, PartialEq, Eq)]
pub enum Answer {
    Go(String),
    /// It depends on the visitor.
    Smart,
    Gone(Gone),
    Unknown,
}

impl World {
    pub async fn visit(&self, code: &str) -> Answer {
        visit(&self.service, code).await
    }

    /// Counts so many clicks on each code, through the real pipeline.
    pub async fn click(&self, clicks: &[(&str, usize)]) {
        let (folder, at) = (TempDir::new().unwrap(), self.clock.now());
        let keys = VisitorKeys::new(self.raw.clone(), self.clock.clock(), self.random());
        keys.refresh().await.unwrap();
        let recorder = Recorder { journal: Arc::new(self.journal(&folder)), keys: Arc::new(keys) };
        for &(code, count) in clicks {
            let entry = self.service.redirects.resolve(&encode_code(code)).await.unwrap();
            let target = match entry.verdict(at) {
                Verdict::Go(target) => target,
                Verdict::Smart(smart) => &smart.target,
                _ => panic!("{code} is not live"),
            };
            let request = Request {
                link: target.link,
                owner: target.owner,
                at,
                is_head: false,
                is_prefetch: false,
                is_qr: false,
                variant: 0,
                address: VISITOR.into(),
                country: Some(*b"DE"),
                user_agent: FIREFOX.as_bytes(),
                referrer: b"https://news.example.org/private?reader=7",
            };
            for _ in 0..count {
                recorder.record(&request);
            }
        }
        drain(&recorder.journal, &mut self.worker()).await.unwrap();
    }

    pub fn journal(&self, folder: &TempDir) -> Journal {
        Journal::open(folder.path(), 8 << 20, self.random()).unwrap()
    }

    pub fn worker(&self) -> Worker {
        Worker::new(&self.raw, self.temp.format, Arc::new(GeoIp::built_in()))
            .with_listener(self.service.click_events.clone())
    }
}

pub fn go(location: &str) -> Answer {
    Answer::Go(location.into())
}

pub async fn visit(service: &Service, code: &str) -> Answer {
    answer(&service.redirects.resolve(&encode_code(code)).await.unwrap(), service.now())
}

/// A person in a browser, who sends no query and names no language.
pub fn request_at(at: Timestamp) -> VisitRequest<'static> {
    VisitRequest {
        at,
        address: VISITOR.into(),
        country: None,
        user_agent: FIREFOX.as_bytes(),
        languages: "",
        query: None,
        is_probe: false,
        proof: Default::default(),
    }
}

pub fn answer(entry: &Entry, now: Timestamp) -> Answer {
    match entry.verdict(now) {
        Verdict::Go(target) => go(str::from_utf8(&target.location).unwrap()),
        Verdict::Smart(_) => Answer::Smart,
        Verdict::Gone(why) => Answer::Gone(why),
        Verdict::Unknown => Answer::Unknown,
    }
}
