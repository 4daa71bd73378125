//! One file of the journal: `<id>.v1.segment`, holding records from its first byte.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Read},
    ops::Range,
    os::unix::fs::{FileExt, OpenOptionsExt},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use bytes::BytesMut;
use memmap2::MmapMut;
use parking_lot::Mutex;
use rustix::{fs::FallocateFlags, io::Errno};

use super::folder::is_at;
use crate::{
    Batch, BatchId,
    record::{Entries, Entry},
};

const FORMAT: u32 = 1;
/// What a segment is called while it is being written again.
const UNFINISHED: &str = "unfinished";

pub struct Segment {
    pub id: u128,
    /// How many it was recovered with.
    pub clicks: u64,
    /// Its share of the journal's limit.
    pub size: u64,
    path: PathBuf,
    /// While it is open, its records outlive its name. Otherwise it is opened for each use.
    file: Mutex<Option<Arc<File>>>,
    /// How far records are known to reach, and how far they are known to be on disk.
    written: AtomicUsize,
    synced: AtomicUsize,
    /// Gets its memory back when a batch is dropped. New memory costs a fault for each page.
    buffer: Mutex<BytesMut>,
}

/// What an earlier process left in one file.
pub struct Recovered {
    pub segment: Segment,
    pub batches: Vec<Range<usize>>,
    /// In milliseconds since 1970.
    pub first_click: i64,
}

impl Segment {
    pub fn create(folder: &Path, id: u128, size: usize) -> io::Result<(Self, MmapMut)> {
        let path = folder.join(format!("{id:032x}.v{FORMAT}.segment"));
        let file = create(&path)?;
        match allocate(&file, size).and_then(|()| map(&file)) {
            Ok(map) => Ok((Self::new(id, size as u64, path, Some(file)), map)),
            Err(error) => {
                let _ = fs::remove_file(&path);
                Err(error)
            }
        }
    }

    /// Reads what an earlier process left, and gives back the room that it did not use. Nothing
    /// is added to it afterwards, so its unsealed tail is the same batch each time. `None` for
    /// another kind of file, and for a segment with no clicks, which is removed.
    pub fn recover(path: PathBuf, keep_open: bool) -> io::Result<Option<Recovered>> {
        if path.extension().is_some_and(|ending| ending == UNFINISHED) {
            return fs::remove_file(path).map(|()| None);
        }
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
        let (mut batches, mut batch) = (Vec::new(), 0..0);
        let (mut first_click, mut clicks) = (None, 0);
        for (end, entry) in Entries::new(id, &bytes) {
            batch.end = end;
            match entry {
                Entry::Seal => batches.push(std::mem::replace(&mut batch, end..end)),
                Entry::Click(click) => {
                    first_click.get_or_insert(click.at);
                    clicks += 1;
                }
            }
        }
        let Some(first_click) = first_click else { return fs::remove_file(path).map(|()| None) };

        // Even this can fail on a full disk that copies on write. It then keeps its room.
        let cut =
            File::options().write(true).open(&path).and_then(|file| file.set_len(batch.end as u64));
        let size = cut.map_or(bytes.len(), |()| batch.end) as u64;
        let file = keep_open.then(|| File::open(&path)).transpose()?;
        let segment = Self { clicks, ..Self::new(id, size, path, file) };
        segment.reaches(batch.end);
        batches.push(batch);
        Ok(Some(Recovered { segment, batches, first_click }))
    }

    fn new(id: u128, size: u64, path: PathBuf, file: Option<File>) -> Self {
        let (written, synced, buffer) = Default::default();
        let file = Mutex::new(file.map(Arc::new));
        Self { id, clicks: 0, size, path, file, written, synced, buffer }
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
        self.open()?.read_exact_at(&mut records, range.start as u64)?;
        let id = BatchId { segment: self.id, start: range.start as u32, end: range.end as u32 };
        Ok(Batch { id, records: records.freeze() })
    }

    pub fn remove(&self) -> io::Result<()> {
        fs::remove_file(&self.path)
            .or_else(|error| if is_missing(&error) { Ok(()) } else { Err(error) })
    }

    /// False once its file has been deleted, moved or replaced.
    pub fn is_in_place(&self) -> bool {
        let held = self.file.lock().clone();
        match held {
            Some(file) => is_at(&file, &self.path),
            None => !fs::metadata(&self.path).is_err_and(|error| is_missing(&error)),
        }
    }

    pub fn is_open(&self) -> bool {
        self.file.lock().is_some()
    }

    /// Writes a closed segment's records under its name again, so that its batches keep their ids.
    pub fn write_again(&self) -> io::Result<()> {
        let mut records = vec![0; self.written.load(Ordering::Acquire)];
        self.open()?.read_exact_at(&mut records, 0)?;
        // Half a copy would end in a batch of another id, so it gets its name last.
        let unfinished = self.path.with_extension(UNFINISHED);
        let copy = create(&unfinished).and_then(|copy| {
            copy.write_all_at(&records, 0)?;
            copy.sync_data()?;
            fs::rename(&unfinished, &self.path).map(|()| copy)
        });
        let copy = copy.inspect_err(|_| _ = fs::remove_file(&unfinished))?;
        *self.file.lock() = Some(Arc::new(copy));
        self.sync_name()
    }

    fn sync_to(&self, end: usize) -> io::Result<()> {
        let synced = self.synced.load(Ordering::Acquire);
        if synced >= end {
            return Ok(());
        }
        let written = self.written.load(Ordering::Acquire);
        self.open()?.sync_data()?;
        if synced == 0 {
            self.sync_name()?;
        }
        self.synced.fetch_max(written, Ordering::AcqRel);
        Ok(())
    }

    fn sync_name(&self) -> io::Result<()> {
        match File::open(self.path.with_file_name(".")) {
            // Its clicks can still be counted from the open file.
            Err(error) if is_missing(&error) => Ok(()),
            folder => folder?.sync_all(),
        }
    }

    fn open(&self) -> io::Result<Arc<File>> {
        let held = self.file.lock().clone();
        held.map_or_else(|| File::open(&self.path).map(Arc::new), Ok)
    }
}

fn create(path: &Path) -> io::Result<File> {
    File::options().read(true).write(true).create_new(true).mode(0o600).open(path)
}

fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

/// Takes real blocks now: a write to a sparse mapping dies of SIGBUS when the disk is full.
/// A file system that copies on write can still run out, as docs/reference/operations.md says.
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
