//! Reads every link of a server whose list moves while it is read.

use std::collections::HashSet;

use anyhow::{Context, Result};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::{Kind, peer::Peer, shlink};

pub type Listed = Map<String, Value>;

/// Each of a server's links once.
pub struct Listing {
    kind: Kind,
    /// Shlink leaves out the links made after this.
    until: Timestamp,
    seen: HashSet<String>,
    size: u64,
    /// Every link before this position has been seen.
    next: u64,
    is_second_pass: bool,
    is_over: bool,
    /// By the latest page.
    pub total: u64,
}

#[derive(Deserialize)]
struct KuttPage {
    total: u64,
    data: Vec<Listed>,
}

impl Listing {
    pub fn new(kind: Kind, until: Timestamp) -> Self {
        let size = match kind {
            Kind::Shlink => 500,
            Kind::Kutt => 50,
        };
        let seen = HashSet::new();
        Self { kind, until, seen, size, next: 0, is_second_pass: false, is_over: false, total: 0 }
    }

    /// The links of one more page that are new, each with its short URL.
    pub async fn next(&mut self, peer: &mut Peer) -> Result<Option<Vec<(String, Listed)>>> {
        if self.is_over {
            return Ok(None);
        }
        let (start, total, links) = self.page(peer).await?;
        let end = start + links.len() as u64;
        // A new link only pushes others back, but a deleted one pulls them onto pages that are past.
        let deleted = std::mem::replace(&mut self.total, total).saturating_sub(total);
        let unseen = self.next.saturating_sub(deleted);
        let is_at_the_end = start <= unseen && (end >= total || end <= unseen);
        self.next = if start > unseen { unseen } else { end };

        let mut new = Vec::new();
        for link in links {
            let field = match self.kind {
                Kind::Shlink => "shortUrl",
                Kind::Kutt => "link",
            };
            let name = link.get(field).and_then(Value::as_str);
            let name = name.with_context(|| format!("the server lists a link with no {field}"))?;
            if self.seen.insert(name.to_owned()) {
                new.push((name.to_owned(), link));
            }
        }

        if is_at_the_end {
            // Links that tie in the order can swap across a page's edge, so the edges move.
            self.is_over = self.missing() == 0 || self.is_second_pass;
            (self.next, self.size, self.is_second_pass) = (0, self.size.max(2) - 1, true);
        }
        Ok(Some(new))
    }

    pub fn missing(&self) -> u64 {
        self.total.saturating_sub(self.seen.len() as u64)
    }

    /// The page with the next link: where it starts, the length of the list, and its links.
    async fn page(&mut self, peer: &mut Peer) -> Result<(u64, u64, Vec<Listed>)> {
        match self.kind {
            Kind::Kutt => {
                let query = [("limit", self.size.to_string()), ("skip", self.next.to_string())];
                let KuttPage { total, data } = peer.read("links", &query).await?;
                Ok((self.next, total, data))
            }
            Kind::Shlink => {
                let page = self.next / self.size + 1;
                let shlink::Page { data, pagination } =
                    shlink::short_urls(peer, self.until, page, self.size).await?;
                self.size = self.size.min(pagination.items_per_page.get());
                Ok(((page - 1) * self.size, pagination.total_items, data))
            }
        }
    }
}
