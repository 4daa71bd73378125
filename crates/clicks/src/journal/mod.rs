//! The bounded log on disk that holds each click from before its answer until it is counted.

mod folder;
mod segment;
mod tail;

use std::{
    collections::VecDeque,
    fs, io,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use model::Random;
use parking_lot::Mutex;

pub(crate) use self::tail::Sealed;
use self::{
    folder::Lock,
    segment::{Recovered, Segment},
    tail::Tail,
};
use crate::Click;

const LARGEST_SEGMENT: u64 = 16 << 20;
/// Any one record fits in this.
const SMALLEST_SEGMENT: u64 = 4 << 10;
/// Restarts can leave any number of segments. Only so many of them keep a file descriptor.
const RECOVERED_KEPT_OPEN: usize = 32;
/// A segment is closed after this many syncs, so that raw clicks do not linger on a quiet server.
const OLDEST_SEGMENT: u32 = 300;

pub struct Journal {
    folder: PathBuf,
    limit: u64,
    random: Random,
    state: Mutex<State>,
    /// The sum of its segments' sizes.
    bytes: Mutex<u64>,
    dropped: AtomicU64,
    /// Its mutex keeps a segment from being written again while it is removed. Taken before `state`.
    lock: Mutex<Lock>,
}

#[derive(Default)]
struct State {
    tail: Option<Tail>,
    /// Made ahead, so that a redirect seldom waits for the file system.
    spare: Option<Tail>,
    sealed: VecDeque<Sealed>,
    /// Why no segment could be made. Appends do not try again; the next sync does.
    no_room: Option<String>,
    /// The folder, or a segment, has gone and could not be put back. No segment is made meanwhile.
    is_displaced: bool,
    drops_logged: u64,
}

impl Journal {
    /// The smallest limit that [`Self::open`] keeps to.
    pub const SMALLEST: u64 = 256 << 10;

    /// Opens the journal in `folder`, queueing whatever an earlier process left there.
    pub fn open(folder: &Path, limit: u64, random: Random) -> io::Result<Self> {
        fs::create_dir_all(folder)?;
        let lock = Lock::take(folder)?;
        let mut recovered = Vec::new();
        for entry in fs::read_dir(folder)? {
            let keep_open = recovered.len() < RECOVERED_KEPT_OPEN;
            recovered.extend(Segment::recover(entry?.path(), keep_open)?);
        }
        recovered.sort_by_key(|recovered| recovered.first_click);

        let (mut state, mut bytes) = (State::default(), 0);
        for Recovered { segment, batches, .. } in recovered {
            bytes += segment.size;
            let (segment, count) = (Arc::new(segment), batches.len());
            state.sealed.extend(batches.into_iter().enumerate().map(|(index, range)| Sealed {
                segment: segment.clone(),
                range,
                is_last: index + 1 == count,
            }));
        }
        Ok(Self {
            folder: folder.to_owned(),
            limit: limit.max(Self::SMALLEST),
            random,
            state: Mutex::new(state),
            bytes: Mutex::new(bytes),
            dropped: AtomicU64::new(0),
            lock: Mutex::new(lock),
        })
    }

    /// Whether a server has the journal in `folder` open.
    pub fn is_in_use(folder: &Path) -> bool {
        Lock::is_taken(folder)
    }

    /// Once this returns, the click outlives the process, or is counted in [`Self::dropped`].
    pub fn append(&self, click: &Click<'_>) {
        let size = click.size();
        let state = &mut *self.state.lock();
        if !state.tail.as_ref().is_some_and(|tail| tail.fits(size)) {
            self.roll(state);
        }
        match &mut state.tail {
            Some(tail) => state.sealed.extend(tail.append(click, size)),
            None => _ = self.dropped.fetch_add(1, Ordering::Relaxed),
        }
    }

    /// Clicks lost since the start because the journal or the disk was full, or a file was deleted.
    pub fn dropped(&self) -> u64 {
        self.dropped.load(Ordering::Relaxed)
    }

    /// The disk that its segments take, the spare one included.
    pub fn bytes(&self) -> u64 {
        *self.bytes.lock()
    }

    /// What [`Self::bytes`] can reach.
    pub fn limit(&self) -> u64 {
        self.limit
    }

    /// Whether its folder was deleted, moved or replaced, and [`Self::sync`] could not put it back.
    /// Clicks then do not outlive the process.
    pub fn is_displaced(&self) -> bool {
        self.state.lock().is_displaced
    }

    /// When the click that is next to be handed on was made, in milliseconds since 1970. Blocks.
    pub fn next_click(&self) -> io::Result<Option<i64>> {
        let next = self.state.lock().sealed.iter().find(|sealed| !sealed.range.is_empty()).cloned();
        let batch = next.map(|sealed| sealed.read()).transpose()?.flatten();
        Ok(batch.and_then(|batch| batch.clicks().next().map(|click| click.at)))
    }

    /// Puts what has been appended on disk, in the folder, and readies a spare segment. Blocks;
    /// call it each second, since that is what a power cut can lose.
    pub fn sync(&self) -> io::Result<()> {
        let restored = self.restore().map_err(|error| {
            let folder = self.folder.display();
            io::Error::other(format!("{folder} has lost files, and cannot be restored: {error}"))
        });
        self.state.lock().is_displaced = restored.is_err();
        let unsynced = self.age();
        let synced = unsynced.iter().try_for_each(|segment| segment.sync());

        if restored.is_ok() && self.state.lock().spare.is_none() {
            let spare = self.create();
            let mut state = self.state.lock();
            state.no_room = spare.as_ref().err().map(io::Error::to_string);
            state.spare = spare.ok();
        }
        self.log_drops();
        restored.and(synced)
    }

    /// Seals what has been appended, and lists the batches that are waiting, oldest first.
    pub(crate) fn seal(&self) -> Vec<Sealed> {
        let state = &mut *self.state.lock();
        state.sealed.extend(state.tail.as_mut().and_then(Tail::seal));
        state.sealed.iter().cloned().collect()
    }

    /// Closes the open segments, so that once everything is released no file is left.
    pub(crate) fn close(&self) {
        let state = &mut *self.state.lock();
        let open = [state.tail.take(), state.spare.take()];
        state.sealed.extend(open.into_iter().flatten().map(Tail::close));
    }

    /// Forgets a batch that is safe downstream, and all before it, which are too. Blocks.
    pub(crate) fn release_through(&self, last: &Sealed) {
        let _lock = self.lock.lock();
        let mut state = self.state.lock();
        let count = state.sealed.iter().position(|sealed| sealed == last).map_or(0, |at| at + 1);
        let released: Vec<_> = state.sealed.drain(..count).collect();
        drop(state);
        for sealed in released.iter().filter(|sealed| sealed.is_last) {
            if let Err(error) = sealed.segment.remove() {
                tracing::warn!(%error, "cannot remove a journal segment whose clicks are counted");
            }
            *self.bytes.lock() -= sealed.segment.size;
            self.state.lock().no_room = None;
        }
    }

    #[cold]
    fn roll(&self, state: &mut State) {
        state.sealed.extend(state.tail.take().map(Tail::close));
        state.tail = state.spare.take();
        if state.tail.is_none() && state.no_room.is_none() && !state.is_displaced {
            match self.create() {
                Ok(tail) => state.tail = Some(tail),
                Err(error) => state.no_room = Some(error.to_string()),
            }
        }
    }

    fn create(&self) -> io::Result<Tail> {
        let mut bytes = self.bytes.lock();
        let size = (self.limit / 4).min(LARGEST_SEGMENT).min(self.limit.saturating_sub(*bytes));
        if size < SMALLEST_SEGMENT {
            return Err(io::Error::other("the journal has reached its size limit"));
        }
        *bytes += size;
        drop(bytes);
        let id = u128::from_le_bytes(self.random.bytes());
        let created = Segment::create(&self.folder, id, size as usize);
        created.map(Tail::new).inspect_err(|_| *self.bytes.lock() -= size)
    }

    /// Puts back whatever was deleted, moved or replaced, from the files that are still open.
    fn restore(&self) -> io::Result<()> {
        let mut lock = self.lock.lock();
        if !lock.is_on(&self.folder) {
            *lock = Lock::take(&self.folder)?;
            tracing::error!(
                "the journal's folder was deleted or replaced, and has been made again"
            );
        }
        let mut gone = self.state.lock().segments();
        gone.retain(|segment| !segment.is_in_place());
        if gone.is_empty() {
            return Ok(());
        }
        self.close();
        for segment in &gone {
            if segment.is_open() {
                segment.write_again()?;
            } else {
                let mut state = self.state.lock();
                state.sealed.retain(|sealed| sealed.segment.id != segment.id);
                state.drops_logged += segment.clicks;
                self.dropped.fetch_add(segment.clicks, Ordering::Relaxed);
                drop(state);
                *self.bytes.lock() -= segment.size;
                tracing::error!(clicks = segment.clicks, "clicks were lost with a deleted segment");
            }
        }
        self.state.lock().no_room = None;
        let segments = gone.iter().filter(|segment| segment.is_open()).count();
        tracing::error!(segments, "journal segments had gone, and have been written again");
        Ok(())
    }

    /// Ages the tail, and lists the segments.
    fn age(&self) -> Vec<Arc<Segment>> {
        let state = &mut *self.state.lock();
        if let Some(tail) = &mut state.tail {
            tail.segment.reaches(tail.end());
            tail.age += 1;
        }
        // While batches wait, closing early would only use up the journal's room.
        let may_close = state.sealed.is_empty() && state.spare.is_some();
        let old = state.tail.take_if(|tail| may_close && tail.age >= OLDEST_SEGMENT);
        state.sealed.extend(old.map(Tail::close));
        state.segments()
    }

    fn log_drops(&self) {
        let mut state = self.state.lock();
        let total = self.dropped();
        let dropped = total - std::mem::replace(&mut state.drops_logged, total);
        let cause = state.no_room.clone();
        drop(state);
        if dropped > 0 {
            tracing::error!(dropped, total, cause, "clicks were dropped: the journal had no room");
        }
    }
}

impl State {
    fn segments(&self) -> Vec<Arc<Segment>> {
        let closed = self.sealed.iter().filter(|sealed| sealed.is_last);
        let open = self.tail.iter().chain(&self.spare).map(|tail| tail.segment.clone());
        closed.map(|sealed| sealed.segment.clone()).chain(open).collect()
    }
}
