//! The simplest engine that could work. It is the model that real engines are compared with,
//! and since it never waits on a thread or a socket, tests on it can pause time.

use std::{collections::BTreeMap, sync::Arc};

use async_trait::async_trait;
use parking_lot::Mutex;
use store::{Cell, Change, Engine, Expect, KeyRange, Result, Row, Source, Store, Table, Write};

use crate::Faulty;

#[derive(Default)]
pub struct Memory(Mutex<BTreeMap<(Table, String), Columns>>);

type Columns = BTreeMap<String, Cell>;

pub fn faulty_store() -> (Store, Arc<Faulty>) {
    let faults = Faulty::new(Arc::new(Memory::default()));
    (Store::new(faults.clone()), faults)
}

impl Memory {
    fn rows(&self, table: Table, wanted: impl Fn(&String) -> bool) -> Vec<Row> {
        let rows = self.0.lock();
        rows.iter()
            .filter(|((held_in, key), _)| *held_in == table && wanted(key))
            .map(|((_, key), cells)| Row {
                key: key.clone(),
                cells: cells.values().cloned().collect(),
            })
            .collect()
    }

    fn apply(&self, write: Write, expect: Option<Expect>) -> bool {
        let mut rows = self.0.lock();
        let id = (write.table, write.key);
        if let Some(Expect { column, version }) = expect
            && rows.get(&id).and_then(|row| row.get(column)).map(|cell| cell.version) != version
        {
            return false;
        }
        let Change::Put(cells) = write.change else {
            rows.remove(&id);
            return true;
        };
        let row = rows.entry(id).or_default();
        for cell in cells {
            if row.get(&*cell.column).is_none_or(|held| held.version <= cell.version) {
                row.insert(cell.column.to_string(), cell);
            }
        }
        true
    }
}

#[async_trait]
impl Engine for Memory {
    async fn create_tables(&self) -> Result<()> {
        Ok(())
    }

    fn has_replicas(&self) -> bool {
        false
    }

    async fn get(&self, table: Table, keys: Vec<String>, _: Source) -> Result<Vec<Row>> {
        Ok(self.rows(table, |key| keys.contains(key)))
    }

    async fn scan(
        &self,
        table: Table,
        range: KeyRange,
        limit: usize,
        _: Source,
    ) -> Result<Vec<Row>> {
        let KeyRange { start, end } = range;
        let mut rows =
            self.rows(table, |key| *key >= start && end.as_ref().is_none_or(|end| key < end));
        rows.truncate(limit);
        Ok(rows)
    }

    async fn write(&self, write: Write) -> Result<()> {
        self.apply(write, None);
        Ok(())
    }

    async fn write_if(&self, write: Write, expect: Expect) -> Result<bool> {
        Ok(self.apply(write, Some(expect)))
    }

    async fn write_many(&self, writes: Vec<Write>) -> Vec<Result<()>> {
        let count = writes.len();
        for write in writes {
            self.apply(write, None);
        }
        vec![Ok(()); count]
    }
}
