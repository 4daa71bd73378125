//! Keeps messages that are not batches for an operator to look at, so that they can be acked.

use bytes::Bytes;
use model::Timestamp;
use store::{Fields, Store, Table};

use crate::{BadMessage, Result};

const KEPT_BYTES: usize = 2 << 20;

pub(super) struct Unreadable {
    pub id: String,
    pub data: Bytes,
    pub reason: BadMessage,
}

/// Rows are keyed by message id, so a message that is delivered again is still counted once.
pub(super) async fn set_aside(
    store: &Store,
    now: Timestamp,
    messages: Vec<Unreadable>,
) -> Result<()> {
    let mut writes = Vec::with_capacity(messages.len());
    for Unreadable { id, data, reason } in &messages {
        let data = data.slice(..data.len().min(KEPT_BYTES));
        let fields = Fields::new().text("reason", reason).text("received_at", now);
        writes.push(fields.bytes("data", data).put(Table::UnreadableMessages, id.as_str(), 1));
    }
    store.write_all(writes).await?;
    for Unreadable { id, reason, .. } in messages {
        tracing::warn!(%id, %reason, "set aside an unreadable click message");
    }
    Ok(())
}
