//! One file of the journal: `<id>.v1.segment`, holding records from its first byte.

use std::{
    fs::{self, File},
    io::{self, Read},
    ops::Range,
    os::unix::fs::{FileExt, OpenOptionsExt},
    path::{Path, PathBuf},
    sync::atomic::{AtomicUsize, Ordering},
};

use bytes::BytesMut;
use memmap2::MmapMut;
use parking_lot::Mutex;
use rustix::{fs::FallocateFlags, io::Errno};

use crate::{
    Batch, BatchId,
    record::{Entries, Entry},
};

const FORMAT: u32 = 1;

pub struct Segment {
    pub id: u128,
    path: PathBuf,
    file: File,
    /// How far records are known to reach, and how far they are known to be on disk.
    written: AtomicUsize,
    synced: AtomicUsize,
    /// Gets its memory back when a batch is dropped. New memory costs a fault for each page.
    buffer: Mutex<BytesMut>,
}

impl Segment {
    pub fn create(folder: &Path, id: u128, size: usize) -> io::Result<(Self, MmapMut)> {
        let path = folder.join(format!("{id:032x}.v{FORMAT}.segment"));
        let file =
            File::options().read(true).write(true).create_new(true).mode(0o600).open(&path)?;
        match allocate(&file, size).and_then(|()| map(&file)) {
            Ok(map) => Ok((Self::new(id, path, file), map)),
            Err(error) => {
                let _ = fs::remove_file(&path);
                Err(error)
            }
        }
    }

    /// Opens what an earlier process left, with the ranges of its batches. Nothing is added to
    /// it afterwards, so its unsealed tail is the same batch each time. `None` for another file.
    pub fn recover(path: PathBuf) -> io::Result<Option<(Self, Vec<Range<usize>>)>> {
        let name = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".segment"));
        let parts = name.and_then(|name| name.split_once(".v"));
        let parsed = parts.and_then(|(id, format)| {
            Some((u128::from_str_radix(id, 16).ok()?, format.parse::<u32>().ok()?))
        });
        let Some((id, format)) = parsed else { return Ok(None) };
        if format > FORMAT {
            return Err(io::Error::other(format!(
                "{} has format version {format}, and this yourl reads up to version {FORMAT}",
                path.display()
            )));
        }
        let bytes = fs::read(&path)?;
        let mut batches = Vec::new();
        let mut batch = 0..0;
        for (end, entry) in Entries::new(id, &bytes) {
            batch.end = end;
            if matches!(entry, Entry::Seal) {
                batches.push(std::mem::replace(&mut batch, end..end));
            }
        }
        let segment = Self::new(id, path.clone(), File::open(&path)?);
        segment.reaches(batch.end);
        batches.push(batch);
        Ok(Some((segment, batches)))
    }

    fn new(id: u128, path: PathBuf, file: File) -> Self {
        let (written, synced, buffer) = Default::default();
        Self { id, path, file, written, synced, buffer }
    }

    /// Notes that records now reach `end`, for the next [`Self::sync`].
    pub fn reaches(&self, end: usize) {
        self.written.fetch_max(end, Ordering::AcqRel);
    }

    pub fn sync(&self) -> io::Result<()> {
        self.sync_to(self.written.load(Ordering::Acquire))
    }

    /// Reads a batch, once it is on disk: one handed on sooner could differ after a power cut.
    pub fn read(&self, range: Range<usize>) -> io::Result<Batch> {
        self.sync_to(range.end)?;
        let mut buffer = self.buffer.lock();
        buffer.resize(range.len(), 0);
        let mut records = buffer.split();
        self.file.read_exact_at(&mut records, range.start as u64)?;
        let id = BatchId { segment: self.id, start: range.start as u32, end: range.end as u32 };
        Ok(Batch { id, records: records.freeze() })
    }

    pub fn remove(&self) -> io::Result<()> {
        fs::remove_file(&self.path)
    }

    fn sync_to(&self, end: usize) -> io::Result<()> {
        let synced = self.synced.load(Ordering::Acquire);
        if synced >= end {
            return Ok(());
        }
        let written = self.written.load(Ordering::Acquire);
        self.file.sync_data()?;
        if synced == 0
            && let Some(folder) = self.path.parent()
        {
            File::open(folder)?.sync_all()?;
        }
        self.synced.fetch_max(written, Ordering::AcqRel);
        Ok(())
    }
}

/// Takes real blocks now: a write to a sparse mapping dies of SIGBUS when the disk is full.
fn allocate(mut file: &File, size: usize) -> io::Result<()> {
    match rustix::fs::fallocate(file, FallocateFlags::empty(), 0, size as u64) {
        Err(Errno::OPNOTSUPP | Errno::NOSYS) => {
            io::copy(&mut io::repeat(0).take(size as u64), &mut file).map(drop)
        }
        result => Ok(result?),
    }
}

#[allow(unsafe_code)]
fn map(file: &File) -> io::Result<MmapMut> {
    // SAFETY: a mapping is sound while nothing else changes or shortens its file. This one was
    // just created under a random name, in a folder that this process has locked, and is written
    // only through the mapping. A mapping is what lets an append survive `kill -9` without the
    // cost of a system call.
    unsafe { MmapMut::map_mut(file) }
}
