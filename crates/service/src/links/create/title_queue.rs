//! New links that wait for the titles of their pages.

use std::{collections::VecDeque, sync::Arc};

use parking_lot::Mutex;
use tokio::sync::Notify;

use crate::{
    policy::Policies,
    stored_link::{Record, fetchable},
};

/// Links that wait for a title on one instance. Any more go without.
pub const WAITING_TITLES: usize = 1000;

pub struct TitleQueue {
    pub(crate) policies: Arc<Policies>,
    pub(crate) waiting: Mutex<VecDeque<Untitled>>,
    pub(crate) arrival: Notify,
}

pub struct Untitled {
    pub key: String,
    pub long_url: String,
}

impl TitleQueue {
    /// Does nothing for a link that has a title, or if titles are not fetched.
    pub fn push(&self, record: &Record) {
        let is_on = self.policies.held().is_some_and(|policy| policy.checks.titles);
        let is_wanted =
            is_on && record.details.as_ref().is_some_and(|details| details.title.is_none());
        let Some(url) = fetchable(record).filter(|_| is_wanted) else { return };
        let mut waiting = self.waiting.lock();
        if waiting.len() < WAITING_TITLES {
            waiting.push_back(Untitled { key: record.link.key(), long_url: url.to_owned() });
            self.arrival.notify_one();
        }
    }

    pub fn pop(&self) -> Option<Untitled> {
        self.waiting.lock().pop_front()
    }

    pub async fn arrival(&self) {
        self.arrival.notified().await;
    }
}
