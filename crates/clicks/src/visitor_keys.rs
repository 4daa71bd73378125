//! The daily keys that turn an address and a user agent into a visitor's hash.
//!
//! The fleet shares each key through the store. It is fetched a day ahead and destroyed when its
//! UTC day ends, after which nobody can tie a hash to an address.

use std::{hash::Hasher, net::IpAddr, time::Duration};

use model::{Clock, Random};
use parking_lot::RwLock;

use siphasher::sip::SipHasher13;
use store::{Decision, Fields, KeyRange, Row, Store, Table, boxed};
use tokio::time::sleep;

use crate::keys::Day;

const COLUMN: &str = "key";

pub struct VisitorKeys {
    store: Store,
    clock: Clock,
    random: Random,
    held: RwLock<Vec<(Day, [u8; 16])>>,
}

impl VisitorKeys {
    pub fn new(store: Store, clock: Clock, random: Random) -> Self {
        Self { store, clock, random, held: RwLock::default() }
    }

    /// 0 if the key for that time is not held.
    pub fn hash(&self, at: i64, address: IpAddr, user_agent: &[u8]) -> u64 {
        let day = Day::of(at);
        let key = self.held.read().iter().find(|(held, _)| *held == day).map(|(_, key)| *key);
        let Some(key) = key else { return 0 };
        let mut hasher = SipHasher13::new_with_key(&key);
        hasher.write(&match address {
            IpAddr::V4(address) => address.to_ipv6_mapped().octets(),
            IpAddr::V6(address) => address.octets(),
        });
        hasher.write(user_agent);
        hasher.finish()
    }

    /// Gets the keys for today and tomorrow, making them if nobody has, and destroys older ones.
    #[boxed]
    pub async fn refresh(&self) -> store::Result<()> {
        let today = Day::of(self.clock.now().as_millisecond());
        self.held.write().retain(|(day, _)| *day >= today);
        for day in [today, today.next()] {
            if !self.held.read().iter().any(|(held, _)| *held == day) {
                let key = self.agree_on(day).await?;
                self.held.write().push((day, key));
            }
        }
        let past = KeyRange::new(String::new(), today.to_string());
        self.store.delete_range(Table::VisitorKeys, past).await
    }

    /// Refreshes for ever.
    #[boxed]
    pub async fn keep_fresh(&self) {
        loop {
            let refreshed = self.refresh().await;
            if let Err(error) = &refreshed {
                tracing::warn!(%error, "cannot refresh the visitor keys");
            }
            sleep(Duration::from_secs(if refreshed.is_ok() { 60 } else { 3 })).await;
        }
    }

    async fn agree_on(&self, day: Day) -> store::Result<[u8; 16]> {
        let fresh: [u8; 16] = self.random.bytes();
        let decide = |row: Option<&Row>| match row {
            Some(row) => read_key(row).map(Decision::Leave),
            None => Ok(Decision::Write(Fields::new().bytes(COLUMN, fresh), fresh)),
        };
        self.store.update(Table::VisitorKeys, &day.to_string(), self.random.u64(), decide).await
    }
}

/// A key has no layout that could change, and so no version.
fn read_key(row: &Row) -> store::Result<[u8; 16]> {
    <[u8; 16]>::try_from(row.bytes(COLUMN)).map_err(|_| row.damaged(COLUMN))
}
