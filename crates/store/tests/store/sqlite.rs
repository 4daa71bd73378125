//! What is true of the embedded engine alone.

use std::{fs, path::Path, sync::Arc};

use futures::future::join_all;
use store::{Error, Format, Sqlite, Store};
use tempfile::TempDir;

use crate::{
    rows::{get, put, row},
    update::{count, increment},
};

#[tokio::test]
async fn rows_and_versions_survive_reopening() {
    let folder = TempDir::new().unwrap();
    let store = open(folder.path()).await;
    store.write(put("k", 5, "kept")).await.unwrap();
    drop(store);

    let store = open(folder.path()).await;
    store.write(put("k", 4, "late")).await.unwrap();
    assert_eq!(get(&store, "k").await, Some(row("k", 5, "kept")));
}

#[tokio::test]
async fn two_handles_on_one_file_lose_no_update() {
    let folder = TempDir::new().unwrap();
    let (one, other) = (open(folder.path()).await, open(folder.path()).await);
    let updates = (0..12).map(|nonce| increment(if nonce < 6 { &one } else { &other }, nonce));
    assert!(join_all(updates).await.iter().all(Result::is_ok));
    assert_eq!((count(&one).await, count(&other).await), (12, 12));
}

#[test]
fn file_that_is_no_database_is_reported_and_left_alone() {
    let folder = TempDir::new().unwrap();
    let (path, text) = (folder.path().join("yourl.db"), "someone's notes\n".repeat(500));
    fs::write(&path, &text).unwrap();
    let error = Sqlite::open(&path).err();
    assert!(
        matches!(&error, Some(Error::Damaged(why)) if why.contains("not a database")),
        "{error:?}"
    );
    assert_eq!(fs::read_to_string(&path).unwrap(), text);
}

async fn open(folder: &Path) -> Store {
    let store = Store::new(Arc::new(Sqlite::open(&folder.join("yourl.db")).unwrap())).patient();
    store.initialize(Format { shards: 1 }, 1).await.unwrap();
    store
}

#[tokio::test]
async fn a_deleted_value_of_many_pages_is_gone_from_the_file() {
    let folder = TempDir::new().unwrap();
    let store = open(folder.path()).await;
    let write = put("k", 1, &"private-".repeat(3000));
    let table = write.table;
    store.write(write).await.unwrap();
    store.write(store::Write::delete(table, "k")).await.unwrap();
    drop(store);

    for file in fs::read_dir(folder.path()).unwrap() {
        let bytes = fs::read(file.unwrap().path()).unwrap();
        assert!(!bytes.windows(8).any(|window| window == b"private-"));
    }
}
