//! What the store holds, once the writes under way have landed.

use store::{KeyRange, Row, Table};

use super::World;

impl World {
    pub async fn rows(&self, table: Table) -> Vec<Row> {
        self.service.finish_writes().await;
        self.raw.scan(table, KeyRange::all(), 10_000).await.unwrap()
    }

    pub async fn all_rows(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        for &table in Table::ALL {
            rows.extend(self.rows(table).await);
        }
        rows
    }

    /// Whether the text is in any key or cell.
    pub async fn stores(&self, text: &str) -> bool {
        self.all_rows().await.iter().any(|row| {
            let mut cells = row.cells.iter();
            row.key.contains(text)
                || cells.any(|cell| String::from_utf8_lossy(&cell.value).contains(text))
        })
    }
}
