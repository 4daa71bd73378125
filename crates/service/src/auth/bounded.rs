//! Adding a row to a set that has a limit, when no write can span the set.

use std::time::Duration;

use model::Random;
use store::{Store, Write};

use crate::Result;

const ROUNDS: u64 = 20;

/// Writes the row that `draw` makes, counts again, and takes the row back if that made too
/// many. So nothing may use the row until this returns. `None` if the set is full.
pub async fn add_within<T, F>(
    store: &Store,
    random: &Random,
    limit: usize,
    count: impl Fn() -> F,
    draw: impl Fn() -> (Write, T),
) -> Result<Option<T>>
where
    F: Future<Output = Result<usize>>,
{
    for round in 1..=ROUNDS {
        if count().await? >= limit {
            break;
        }
        let (write, added) = draw();
        let undo = Write::delete(write.table, write.key.clone());
        store.write(write).await?;
        let counted = count().await;
        if counted.as_ref().is_ok_and(|rows| *rows <= limit) {
            return Ok(Some(added));
        }
        store.write(undo).await?;
        counted?;
        // Rivals for the last place may all have backed off, and one of them should get it.
        tokio::time::sleep(Duration::from_millis(random.u64() % (20 * round))).await;
    }
    Ok(None)
}
