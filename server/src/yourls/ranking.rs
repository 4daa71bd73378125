//! The totals of an account, and its first links in one of YOURLS's orders.

use std::collections::BTreeMap;

use model::{Link, LinkQuery, Problem, limits};
use service::{Member, Result, Service};

/// A stretch of the links in some order.
#[derive(Clone, Copy)]
pub struct Selection {
    /// The lowest rank comes first, and among equals the newest link.
    rank: fn(&Link) -> u64,
    start: usize,
    end: usize,
}

impl Selection {
    pub const NONE: Self = Self { rank: |_| 0, start: 0, end: 0 };

    pub fn new(filter: Option<&str>, start: usize, limit: usize) -> Result<Self, Problem> {
        let rank: fn(&Link) -> u64 = match filter {
            Some("bottom") => |link| link.click_count,
            Some("last") => |_| 0,
            Some("rand" | "random") => |_| rand::random(),
            _ => |link| u64::MAX - link.click_count,
        };
        let end = start.saturating_add(limit);
        if end > limits::MOST_CLICKED {
            let detail = format!("`start` and `limit` can add up to {}.", limits::MOST_CLICKED);
            return Err(Problem::invalid("limit", detail));
        }
        Ok(Self { rank, start, end })
    }
}

pub struct Ranking {
    pub links: u64,
    pub clicks: u64,
    pub chosen: Vec<Link>,
}

impl Ranking {
    /// The totals need every link, so the same pass picks the selected ones.
    pub async fn read(service: &Service, caller: &Member, selection: Selection) -> Result<Self> {
        let (mut links, mut clicks, mut leaders) = (0, 0_u64, BTreeMap::new());
        let mut query =
            LinkQuery { limit: Some(limits::LARGEST_PAGE), ..LinkQuery::default() }.or_all_states();
        loop {
            let page = service.link_finder.list(caller, &query).await?;
            for link in page.links {
                links += 1;
                clicks = clicks.saturating_add(link.click_count);
                leaders.insert(((selection.rank)(&link), links), link);
                if leaders.len() > selection.end {
                    leaders.pop_last();
                }
            }
            query.cursor = page.next_cursor;
            if query.cursor.is_none() {
                let chosen = leaders.into_values().skip(selection.start).collect();
                return Ok(Self { links, clicks, chosen });
            }
        }
    }
}
