//! Read, decide, and write on a condition: the one way that rows with rival writers change.

use std::time::Duration;

use backon::BackoffBuilder;
use tokio::time::{Instant, sleep};

use crate::{Error, Expect, Fields, Result, Row, Store, Table, Version, boxed, store::pauses};

/// The column that lists the nonces of a row's latest updates, newest first.
const NONCES: &str = "nonces";
const NONCES_KEPT: usize = 32;
/// Rivals slow an update down but never fail it; this only ends one that can never win.
const LONGEST_CONTEST: Duration = Duration::from_secs(25);

/// What to do about the row as it stands. Either way, the update returns the `T`.
pub enum Decision<T> {
    /// Write these at the row's next version: its [`Row::version`] plus one, or 1.
    Write(Fields, T),
    Leave(T),
}

/// What to write to the row as it stands, or `None` to leave it.
type NextWrite<'a> = dyn FnMut(Option<&Row>) -> Result<Option<Fields>> + Send + 'a;

impl Store {
    /// Changes a row exactly once, however many others are changing it.
    ///
    /// `decide` is asked again whenever a rival wrote first. `nonce` must be random: if a reply is
    /// lost, finding it in the row shows that the write landed. After an error the write may
    /// still have been applied. A row that is updated must not be written in any other way.
    pub async fn update<T: Send>(
        &self,
        table: Table,
        key: &str,
        nonce: u64,
        decide: impl FnMut(Option<&Row>) -> Result<Decision<T>> + Send,
    ) -> Result<T> {
        let row = self.get(table, key).await?;
        self.update_from(row, table, key, nonce, decide).await
    }

    /// [`Store::update`] without its first read, for a caller who has the row or expects none.
    pub async fn update_from<T: Send>(
        &self,
        row: Option<Row>,
        table: Table,
        key: &str,
        nonce: u64,
        mut decide: impl FnMut(Option<&Row>) -> Result<Decision<T>> + Send,
    ) -> Result<T> {
        let mut outcomes = Vec::new();
        let mut next_write = |row: Option<&Row>| -> Result<Option<Fields>> {
            let (fields, outcome) = match decide(row)? {
                Decision::Write(fields, outcome) => (Some(fields), outcome),
                Decision::Leave(outcome) => (None, outcome),
            };
            outcomes.push(outcome);
            Ok(fields)
        };
        let attempt = self.write_until_applied(row, table, key, nonce, &mut next_write).await?;
        Ok(outcomes.swap_remove(attempt))
    }

    /// Says which call of `next_write`, counting from 0, took effect. It is not generic, so that it
    /// is compiled once.
    #[boxed]
    async fn write_until_applied(
        &self,
        mut row: Option<Row>,
        table: Table,
        key: &str,
        nonce: u64,
        next_write: &mut NextWrite<'_>,
    ) -> Result<usize> {
        let nonce = format!("{nonce:016x}");
        let began = Instant::now();
        let rival_pauses = pauses().with_min_delay(Duration::from_millis(2));
        let mut pauses =
            rival_pauses.with_max_delay(Duration::from_millis(40)).without_max_times().build();
        // Attempts with no reply. One may land even now, but only at the version that it names.
        let mut unanswered: Vec<(Version, usize)> = Vec::new();
        let mut attempt = 0;
        loop {
            let Some(fields) = next_write(row.as_ref())? else { return Ok(attempt) };
            let version = row.as_ref().map_or(0, Row::version) + 1;
            let mut nonces = vec![nonce.as_str()];
            nonces.extend(nonces_of(row.as_ref()).take(NONCES_KEPT - 1));
            let write = fields.text(NONCES, nonces.join(" ")).put(table, key, version);
            let seen = row.as_ref().and_then(|row| row.cell(NONCES)).map(|cell| cell.version);

            let mut failure = None;
            match self.write_if(write, Expect { column: NONCES, version: seen }).await {
                Ok(true) => return Ok(attempt),
                Ok(false) if began.elapsed() < LONGEST_CONTEST => {}
                Ok(false) => failure = Some(Error::Unavailable("the row is too contested".into())),
                Err(error) if error.is_transient() => {
                    unanswered.push((version, attempt));
                    let hopeless = self.is_failing_fast() || unanswered.len() > 3;
                    failure = (hopeless || began.elapsed() > self.write_time()).then_some(error);
                }
                Err(error) => return Err(error),
            }
            sleep(pauses.next().unwrap_or_default()).await;

            row = self.get(table, key).await?;
            if let Some(applied) = find_applied(&unanswered, row.as_ref(), &nonce)? {
                return Ok(applied);
            }
            if let Some(error) = failure {
                return Err(error);
            }
            attempt += 1;
        }
    }
}

impl Row {
    /// Whether the update with this nonce has made this version of the row. `None` if later
    /// updates hide that.
    pub fn was_updated_by(&self, nonce: u64, version: Version) -> Option<bool> {
        let nonce = format!("{nonce:016x}");
        let is_listed = nonces_of(Some(self)).any(|seen| seen == nonce);
        (is_listed || self.version() < version + NONCES_KEPT as u64).then_some(is_listed)
    }
}

fn nonces_of(row: Option<&Row>) -> impl Iterator<Item = &str> {
    let text = row.and_then(|row| str::from_utf8(row.bytes(NONCES)).ok());
    text.unwrap_or_default().split_whitespace()
}

/// The unanswered attempt that landed, if one did.
fn find_applied(
    unanswered: &[(Version, usize)],
    row: Option<&Row>,
    nonce: &str,
) -> Result<Option<usize>> {
    let newest = row.map_or(0, Row::version);
    if let Some(age) = nonces_of(row).position(|seen| seen == nonce) {
        let landed = newest.saturating_sub(age as u64);
        let found = unanswered.iter().find(|(version, _)| *version == landed);
        return Ok(found.map(|&(_, attempt)| attempt));
    }
    if unanswered.iter().any(|(version, _)| version + NONCES_KEPT as u64 <= newest) {
        return Err(Error::Unavailable(
            "a reply was lost, and later writes hide its outcome".into(),
        ));
    }
    Ok(None)
}
