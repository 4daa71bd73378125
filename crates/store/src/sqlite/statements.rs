//! All of the SQL.

use std::sync::LazyLock;

use rusqlite::{Connection, params};

use crate::{
    Cell, Change, Expect, KeyRange, Result, Row, Table, Write,
    cells::{self, merge},
};

struct Sql {
    select: String,
    scan: String,
    insert: String,
    update: String,
    delete: String,
}

fn sql(table: Table) -> &'static Sql {
    static ALL: LazyLock<Vec<Sql>> = LazyLock::new(|| {
        let sql = |name| Sql {
            select: format!("SELECT cells FROM {name} WHERE key = ?1"),
            // Every text sorts before any blob, so an empty blob stands for "no end".
            scan: format!(
                "SELECT key, cells FROM {name} WHERE key >= ?1 AND key < coalesce(?2, x'') \
                 ORDER BY key"
            ),
            insert: format!(
                "INSERT INTO {name} (key, cells) VALUES (?1, ?2) ON CONFLICT DO NOTHING"
            ),
            update: format!("UPDATE {name} SET cells = ?2 WHERE key = ?1"),
            delete: format!("DELETE FROM {name} WHERE key = ?1"),
        };
        Table::ALL.iter().map(|table| sql(table.name())).collect()
    });
    &ALL[table as usize]
}

pub fn create_tables(connection: &Connection) -> Result<()> {
    for table in Table::ALL {
        // Small rows are quickest inside the key's own tree. Large ones would be read in full at
        // each comparison there. Codes are met in no order, so their keys get a tree of their
        // own too: a tenth of the pages for a new one to land in, and half the depth.
        let keys_apart =
            table.has_large_rows() || matches!(table, Table::Urls | Table::AliasPrefixes);
        let layout = if keys_apart { "STRICT" } else { "STRICT, WITHOUT ROWID" };
        // SQLite fills pages that grow at their end, and leaves those that grow at their start
        // half empty. An owner's newest link has the lowest key.
        let order = if matches!(table, Table::UserUrls | Table::LinkGroups) { "DESC" } else { "" };
        connection.execute_batch(&format!(
            "CREATE TABLE IF NOT EXISTS {} (key TEXT PRIMARY KEY {order} NOT NULL, cells BLOB NOT NULL) \
             {layout}",
            table.name()
        ))?;
    }
    Ok(())
}

/// Opens a read that lasts as long as the connection, and lists the tables that it sees.
pub fn begin_snapshot(connection: &Connection) -> Result<Vec<String>> {
    connection.execute_batch("PRAGMA query_only = ON; BEGIN")?;
    // The first read is what fixes the moment.
    let mut statement =
        connection.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'")?;
    let names = statement.query_map([], |row| row.get(0))?;
    Ok(names.collect::<rusqlite::Result<_>>()?)
}

pub fn get(connection: &Connection, table: Table, mut keys: Vec<String>) -> Result<Vec<Row>> {
    keys.sort_unstable();
    keys.dedup();
    let mut rows = Vec::with_capacity(keys.len());
    for key in keys {
        let cells = cells_of(connection, table, &key)?;
        if !cells.is_empty() {
            rows.push(Row { key, cells });
        }
    }
    Ok(rows)
}

pub fn scan(
    connection: &Connection,
    table: Table,
    range: &KeyRange,
    limit: usize,
) -> Result<Vec<Row>> {
    let mut statement = connection.prepare_cached(&sql(table).scan)?;
    let mut found = statement.query(params![range.start, range.end])?;
    let mut rows = Vec::new();
    while rows.len() < limit
        && let Some(row) = found.next()?
    {
        let key: String = row.get(0)?;
        rows.push(Row { cells: decode(row, 1, &key)?, key });
    }
    Ok(rows)
}

/// Applies a write, unless it has a condition that does not hold.
pub fn apply(connection: &Connection, write: Write, expect: Option<Expect>) -> Result<bool> {
    let Write { table, key, change } = write;
    let Sql { insert, update, delete, .. } = sql(table);
    let holds = |held: &[Cell]| cells::meet(held, expect);
    let Change::Put(offered) = change else {
        if expect.is_some() && !holds(&cells_of(connection, table, &key)?) {
            return Ok(false);
        }
        connection.prepare_cached(delete)?.execute([key])?;
        return Ok(true);
    };
    let run = |sql, cells: &[Cell]| -> Result<bool> {
        let blob = cells::encode_row(table, &key, cells)?;
        Ok(connection.prepare_cached(sql)?.execute(params![key, blob])? == 1)
    };

    // A first version is most likely a new row, which then takes no search of its own.
    let offered = merge(Vec::with_capacity(offered.len()), offered);
    if offered.iter().all(|cell| cell.version == 1) && holds(&[]) && run(insert, &offered)? {
        return Ok(true);
    }
    match cells_of(connection, table, &key)? {
        held if !holds(&held) => Ok(false),
        held if held.is_empty() => run(insert, &offered),
        held => run(update, &merge(held, offered)),
    }
}

/// Empty if there is no such row.
fn cells_of(connection: &Connection, table: Table, key: &str) -> Result<Vec<Cell>> {
    let mut statement = connection.prepare_cached(&sql(table).select)?;
    let mut found = statement.query([key])?;
    found.next()?.map_or(Ok(Vec::new()), |row| decode(row, 0, key))
}

fn decode(row: &rusqlite::Row<'_>, index: usize, key: &str) -> Result<Vec<Cell>> {
    // A value of another type decodes to nothing, as damage does.
    cells::decode(row.get_ref(index)?.as_blob().unwrap_or(&[u8::MAX]), key)
}
