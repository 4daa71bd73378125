//! Mail that is yet to be sent. Only what it is about is stored: its link is made as it is sent,
//! so no token reaches the store or a backup.

use jiff::SignedDuration;
use model::{Timestamp, WorkspaceId};
use serde::{Deserialize, Serialize};
use store::{Decision, Expect, Fields, KeyRange, Row, Store, Table, Write, boxed};
use tokio::sync::Notify;

use crate::{Result, context::Context, paging::draw_newest_id, smtp::SEND_TIME};

/// After this long a letter is given up.
pub const RETRY_HOURS: i64 = 24;
const FIRST_WAIT_SECONDS: i64 = 5;
const LONGEST_WAIT_SECONDS: i64 = 15 * 60;

/// It is stored as JSON, so the names of variants and fields must not change.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Letter {
    Invitation {
        id: String,
    },
    /// Its expiry tells it from a later invitation to the same address.
    MemberInvitation {
        workspace: WorkspaceId,
        email: String,
        expires_at: Timestamp,
    },
    PasswordReset {
        email: String,
    },
    /// The text of these holds no secret.
    WeeklySummary {
        email: String,
        text: String,
    },
    BrokenLinks {
        email: String,
        text: String,
    },
    WebhookOff {
        email: String,
        text: String,
    },
}

/// A letter that no other instance takes until it has had time to be sent.
pub struct Claimed {
    id: String,
    pub letter: Letter,
    created_at: Timestamp,
    tries: u32,
    version: u64,
}

impl Claimed {
    /// Each try has a new link, so a mailbox must not drop it as a copy of an earlier one.
    pub fn message_id(&self) -> String {
        format!("{}.{}", self.id, self.tries)
    }
}

pub struct Outbox {
    pub(crate) store: Store,
    pub(crate) context: Context,
    /// Spares this instance's own letters the wait for the next round.
    pub(crate) posted: Notify,
}

impl Outbox {
    #[boxed]
    pub(crate) async fn post(&self, letters: Vec<Letter>) -> Result<()> {
        let now = self.context.stamp();
        let write = |letter: &Letter| {
            let fields = Fields::new().json("letter", Some(letter)).text("created_at", now);
            fields.text("due_at", now).put(Table::MailOutbox, draw_newest_id(&self.context), 1)
        };
        self.store.write_all(letters.iter().map(write).collect()).await?;
        self.posted.notify_one();
        Ok(())
    }

    /// The ids of those whose time has come, oldest first.
    #[boxed]
    pub(crate) async fn due(&self) -> Result<Vec<String>> {
        let mut ids = Vec::new();
        let mut pages = self.store.patient().pages(Table::MailOutbox, KeyRange::all(), 500);
        while let Some(rows) = pages.next().await? {
            ids.extend(rows.into_iter().filter(|row| self.is_due(row)).map(|row| row.key));
        }
        ids.reverse();
        Ok(ids)
    }

    /// `None` if another instance was quicker.
    #[boxed]
    pub(crate) async fn claim(&self, id: String) -> Result<Option<Claimed>> {
        let claim = |row: Option<&Row>| {
            let Some(row) = row.filter(|row| self.is_due(row)) else {
                return Ok(Decision::Leave(None));
            };
            let claimed = Claimed {
                id: id.clone(),
                letter: row.json("letter")?.ok_or_else(|| row.damaged("letter"))?,
                created_at: row.required("created_at")?,
                tries: row.optional("tries")?.unwrap_or(0) + 1,
                version: row.version() + 1,
            };
            let lease = self.context.stamp() + 2 * SEND_TIME;
            let fields = Fields::new().text("tries", claimed.tries).text("due_at", lease);
            Ok(Decision::Write(fields, Some(claimed)))
        };
        Ok(self.store.update(Table::MailOutbox, &id, self.context.nonce(), claim).await?)
    }

    #[boxed]
    pub(crate) async fn remove(&self, claimed: Claimed) -> Result<()> {
        Ok(self.store.write(Write::delete(Table::MailOutbox, claimed.id)).await?)
    }

    /// Each wait is twice the last. Says whether there will be another try.
    #[boxed]
    pub(crate) async fn retry_later(&self, claimed: Claimed) -> Result<bool> {
        let wait = (FIRST_WAIT_SECONDS << (claimed.tries - 1).min(16)).min(LONGEST_WAIT_SECONDS);
        let due_at = self.context.stamp() + SignedDuration::from_secs(wait);
        if due_at.duration_since(claimed.created_at).as_hours() >= RETRY_HOURS {
            return self.remove(claimed).await.map(|()| false);
        }
        let Claimed { id, version, .. } = claimed;
        let write = Fields::new().text("due_at", due_at).put(Table::MailOutbox, id, version + 1);
        self.store.write_if(write, Expect { column: "due_at", version: Some(version) }).await?;
        Ok(true)
    }

    fn is_due(&self, row: &Row) -> bool {
        row.required::<Timestamp>("due_at").is_ok_and(|at| at <= self.context.now())
    }
}
