//! A hash table of a file's codes. It is on disk, so that memory does not grow with the file.

use std::{
    fs::File,
    hash::{BuildHasher, Hash, RandomState},
    io,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

use super::disk::disk_failure;
use crate::{Result, stored_link::Code};

const SLOT_BYTES: usize = 16;
const PAGE_BYTES: usize = 4096;
/// An eighth of a page's slots, which leaves room for further codes and for chance.
const ROWS_TO_A_PAGE: u64 = 32;

/// Holds a number for each code. Finding and inserting block.
pub struct CodeTable {
    file: File,
    folder: PathBuf,
    pages: u64,
    hasher: RandomState,
}

/// The hashes of a code.
#[derive(Clone, Copy)]
pub struct Key {
    /// Of what all its spellings share. Never zero, which marks an empty slot.
    folded: u64,
    /// Zero if any spelling leads to it.
    exact: u32,
}

enum Slot {
    Held(u32),
    FreeAt(u64),
    PageIsFull,
}

impl CodeTable {
    pub fn new(folder: &Path, rows: u64) -> Result<Self> {
        let pages = rows / ROWS_TO_A_PAGE + 1;
        let create = || -> io::Result<File> {
            std::fs::create_dir_all(folder)?;
            let file = tempfile::tempfile_in(folder)?;
            file.set_len(pages * PAGE_BYTES as u64)?;
            Ok(file)
        };
        let file = create().map_err(|error| disk_failure(folder, &error))?;
        Ok(Self { file, folder: folder.to_owned(), pages, hasher: RandomState::new() })
    }

    pub fn key(&self, code: &Code) -> Key {
        let exact = if code.is_caseless { 0 } else { self.hasher.hash_one(&code.text) as u32 | 1 };
        Key { exact, ..self.key_of(code.folded()) }
    }

    /// For what stands in for a code.
    pub fn key_of(&self, value: impl Hash) -> Key {
        Key { folded: self.hasher.hash_one(value) | 1, exact: 0 }
    }

    /// The number of the first code that shares a spelling with this one.
    pub fn find(&self, key: Key) -> Result<Option<u32>> {
        Ok(match self.slot(key)? {
            Slot::Held(number) => Some(number),
            Slot::FreeAt(_) | Slot::PageIsFull => None,
        })
    }

    /// A code that is there keeps its number, and a full page takes no more.
    pub fn insert(&self, key: Key, number: u32) -> Result<()> {
        let Slot::FreeAt(offset) = self.slot(key)? else { return Ok(()) };
        let [folded, exact, number] = [key.folded, key.exact.into(), number.into()].map(u128::from);
        let bytes = ((folded << 64) | (exact << 32) | number).to_le_bytes();
        self.file.write_all_at(&bytes, offset).map_err(|error| disk_failure(&self.folder, &error))
    }

    fn slot(&self, key: Key) -> Result<Slot> {
        let start = (key.folded >> 1) % self.pages * PAGE_BYTES as u64;
        let mut page = [0; PAGE_BYTES];
        let read = self.file.read_exact_at(&mut page, start);
        read.map_err(|error| disk_failure(&self.folder, &error))?;
        for (index, slot) in page.as_chunks::<SLOT_BYTES>().0.iter().enumerate() {
            let bits = u128::from_le_bytes(*slot);
            let (folded, exact) = ((bits >> 64) as u64, (bits >> 32) as u32);
            if folded == 0 {
                return Ok(Slot::FreeAt(start + (index * SLOT_BYTES) as u64));
            }
            if folded == key.folded && (exact == 0 || key.exact == 0 || exact == key.exact) {
                return Ok(Slot::Held(bits as u32));
            }
        }
        Ok(Slot::PageIsFull)
    }
}
