//! A loopback TCP proxy that breaks as networks do.

use std::{
    io,
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use parking_lot::Mutex;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{
        TcpListener, TcpStream,
        tcp::{OwnedReadHalf, OwnedWriteHalf},
    },
    sync::watch,
    task::{JoinHandle, JoinSet},
    time::sleep,
};

/// How long the target has to act on a request whose reply is being lost.
const TIME_TO_APPLY: Duration = Duration::from_millis(300);
const BUFFER_BYTES: usize = 64 << 10;

/// Runs on the runtime that started it, until it is dropped.
pub struct Proxy {
    address: SocketAddr,
    shared: Arc<Shared>,
    task: JoinHandle<()>,
}

struct Shared {
    target: String,
    state: watch::Sender<State>,
    needle: Mutex<Option<Vec<u8>>>,
    replies_lost: AtomicUsize,
}

#[derive(Clone, Copy)]
struct State {
    mode: Mode,
    /// Counted, so that a connection notices a cut that ended at once.
    cuts: u64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    Open,
    Hung,
    Cut,
}

impl Proxy {
    /// Forwards to `target`, a `host:port`.
    pub async fn start(target: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let shared = Arc::new(Shared {
            target: target.to_owned(),
            state: watch::Sender::new(State { mode: Mode::Open, cuts: 0 }),
            needle: Mutex::default(),
            replies_lost: AtomicUsize::new(0),
        });
        Self { address, task: tokio::spawn(accept(listener, shared.clone())), shared }
    }

    pub fn host(&self) -> String {
        self.address.to_string()
    }

    /// Closes every connection, and each new one as it arrives.
    pub fn cut(&self) {
        let state = &self.shared.state;
        state.send_modify(|state| *state = State { mode: Mode::Cut, cuts: state.cuts + 1 });
    }

    /// Accepts connections, but forwards nothing in either direction.
    pub fn hang(&self) {
        self.shared.state.send_modify(|state| state.mode = Mode::Hung);
    }

    /// Forwards again, starting with whatever a hang held back.
    pub fn restore(&self) {
        self.shared.state.send_modify(|state| state.mode = Mode::Open);
    }

    /// The next request that contains `needle` reaches the target, but its connection carries
    /// no more replies and soon closes.
    pub fn lose_reply_to(&self, needle: &[u8]) {
        assert!(!needle.is_empty(), "an empty needle would match any request");
        *self.shared.needle.lock() = Some(needle.to_vec());
    }

    pub fn replies_lost(&self) -> usize {
        self.shared.replies_lost.load(Ordering::SeqCst)
    }
}

impl Drop for Proxy {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl Shared {
    async fn until_open(&self) {
        until(&self.state, |state| state.mode == Mode::Open).await;
    }

    /// Whether these bytes complete the needle, which is then spent. `tail` carries the end of
    /// one read over to the next.
    fn finds_needle(&self, tail: &mut Vec<u8>, bytes: &[u8]) -> bool {
        let mut armed = self.needle.lock();
        let Some(needle) = armed.as_deref() else {
            tail.clear();
            return false;
        };
        tail.extend_from_slice(bytes);
        let found = tail.windows(needle.len()).any(|window| window == needle);
        tail.drain(..tail.len().saturating_sub(needle.len() - 1));
        if found {
            *armed = None;
            self.replies_lost.fetch_add(1, Ordering::SeqCst);
        }
        found
    }
}

async fn accept(listener: TcpListener, shared: Arc<Shared>) {
    // Dropping the set ends the connections along with this task.
    let mut connections = JoinSet::new();
    while let Ok((client, _)) = listener.accept().await {
        while connections.try_join_next().is_some() {}
        let state = *shared.state.borrow();
        if state.mode != Mode::Cut {
            connections.spawn(serve(client, shared.clone(), state.cuts));
        }
    }
}

async fn serve(client: TcpStream, shared: Arc<Shared>, cuts: u64) {
    let losing = watch::Sender::new(false);
    let lost = async {
        until(&losing, |losing| *losing).await;
        sleep(TIME_TO_APPLY).await;
    };
    tokio::select! {
        biased;
        () = until(&shared.state, move |state| state.cuts != cuts) => {}
        _ = relay(client, &shared, &losing) => {}
        () = lost => {}
    }
}

async fn relay(client: TcpStream, shared: &Shared, losing: &watch::Sender<bool>) -> io::Result<()> {
    let target = TcpStream::connect(shared.target.as_str()).await?;
    client.set_nodelay(true)?;
    target.set_nodelay(true)?;
    let (from_client, to_client) = client.into_split();
    let (from_target, to_target) = target.into_split();
    let mut tail = Vec::new();
    let requests = pump(from_client, to_target, shared, move |bytes| {
        if shared.finds_needle(&mut tail, bytes) {
            losing.send_replace(true);
        }
        true
    });
    let replies = pump(from_target, to_client, shared, move |_| !*losing.borrow());
    tokio::try_join!(requests, replies).map(drop)
}

/// Copies one direction of a connection, less the reads that `passes` turns down.
async fn pump(
    mut from: OwnedReadHalf,
    mut to: OwnedWriteHalf,
    shared: &Shared,
    mut passes: impl FnMut(&[u8]) -> bool,
) -> io::Result<()> {
    let mut buffer = vec![0; BUFFER_BYTES];
    loop {
        let length = from.read(&mut buffer).await?;
        shared.until_open().await;
        if length == 0 {
            return to.shutdown().await;
        }
        if passes(&buffer[..length]) {
            to.write_all(&buffer[..length]).await?;
        }
    }
}

async fn until<T>(value: &watch::Sender<T>, holds: impl FnMut(&T) -> bool) {
    let mut value = value.subscribe();
    let _ = value.wait_for(holds).await;
}
