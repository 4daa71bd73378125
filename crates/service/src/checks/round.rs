//! The row through which a fleet shares one recheck a day: who has it, and how far it has come.

use jiff::SignedDuration;
use model::{LinkId, Timestamp};
use store::{Decision, Fields, KeyRange, Row, Table};

use super::DestinationChecks;
use crate::Result;

const KEY: &str = "recheck";
const EVERY: SignedDuration = SignedDuration::from_hours(24);
/// Longer than any page of links can take. Then another instance carries on.
const LEASE: SignedDuration = SignedDuration::from_hours(1);

/// A walk through link ids from `origin` to the end, and then from the start up to `origin`.
/// The origin is random, so that a host's daily limit leaves out other links each day.
#[derive(Clone)]
pub struct Round {
    began_at: Timestamp,
    origin: String,
    /// The first key that has not been looked at. `None` once all have.
    next: Option<String>,
    has_wrapped: bool,
    holder: u64,
    held_until: Timestamp,
}

impl Round {
    /// The keys to look at next.
    pub fn ahead(&self) -> Option<KeyRange> {
        let end = self.has_wrapped.then(|| self.origin.clone());
        Some(KeyRange { start: self.next.clone()?, end })
    }

    /// Moves past a key, or without one past all that was ahead.
    pub fn pass(&mut self, key: Option<&str>) {
        // `~` follows every digit of an id, and `0` comes before every id.
        self.next = match key {
            Some(key) => Some(format!("{key}~")),
            None if self.has_wrapped => None,
            None => Some("0".to_owned()),
        };
        self.has_wrapped |= key.is_none();
    }

    fn read(row: &Row) -> store::Result<Self> {
        Ok(Self {
            began_at: row.required("began_at")?,
            origin: row.required("origin")?,
            next: row.optional("next")?,
            has_wrapped: row.required("has_wrapped")?,
            holder: row.required("holder")?,
            held_until: row.required("held_until")?,
        })
    }

    fn fields(&self) -> Fields {
        Fields::new()
            .text("began_at", self.began_at)
            .text("origin", &self.origin)
            .optional("next", self.next.as_ref())
            .text("has_wrapped", self.has_wrapped)
            .text("holder", self.holder)
            .text("held_until", self.held_until)
    }
}

impl DestinationChecks {
    /// A new round if one is due, or one that its holder has abandoned.
    pub(super) async fn claim_round(&self) -> Result<Option<Round>> {
        let (now, holder) = (self.context.stamp(), self.context.nonce());
        let (held_until, origin) = (lease_end(now), LinkId::draw(&self.context.random).to_string());
        let next = Some(origin.clone());
        let fresh = Round { began_at: now, origin, next, has_wrapped: false, holder, held_until };
        let decide = |row: Option<&Row>| {
            let claimed = match row.map(Round::read).transpose()? {
                Some(last) if last.next.is_some() => {
                    (last.held_until <= now).then_some(Round { holder, held_until, ..last })
                }
                Some(last) if now.duration_since(last.began_at) < EVERY => None,
                _ => Some(fresh.clone()),
            };
            Ok(match claimed {
                Some(round) => Decision::Write(round.fields(), Some(round)),
                None => Decision::Leave(None),
            })
        };
        Ok(self.store.patient().update(Table::System, KEY, holder, decide).await?)
    }

    /// Saves its progress and renews its lease. False if another instance has taken it over.
    pub(super) async fn save_round(&self, round: &Round) -> Result<bool> {
        let renewed = Round { held_until: lease_end(self.context.stamp()), ..round.clone() };
        let decide = |row: Option<&Row>| {
            Ok(match row.map(Round::read).transpose()? {
                Some(stored) if stored.holder == round.holder => {
                    Decision::Write(renewed.fields(), true)
                }
                _ => Decision::Leave(false),
            })
        };
        Ok(self.store.patient().update(Table::System, KEY, self.context.nonce(), decide).await?)
    }
}

fn lease_end(now: Timestamp) -> Timestamp {
    now.checked_add(LEASE).unwrap_or(now)
}
