//! Standard error, written so that a reader who stops reading cannot stop the server.

use std::{
    io::{self, Write},
    os::fd::AsFd,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicU64, Ordering},
    },
};

use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    io::Errno,
};

/// The wait for a slow reader. After it, lines are dropped at once until there is room again.
const PATIENCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 250_000_000 };
const NO_WAIT: Timespec = Timespec { tv_sec: 0, tv_nsec: 0 };
/// A pipe that is ready takes this much without blocking, and perhaps no more.
const PIPE_BUF: usize = 4096;

static STATE: Mutex<State> = Mutex::new(State { is_stalled: false, is_in_a_line: false });
static DROPPED: AtomicU64 = AtomicU64::new(0);

/// Each write is one whole line.
pub struct Output;

pub fn dropped() -> u64 {
    DROPPED.load(Ordering::Relaxed)
}

impl Write for Output {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        // A failure is not passed on: tracing would report it here too, and panic if it could not.
        if !STATE
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .offer(&mut io::stderr().lock(), line)
        {
            DROPPED.fetch_add(1, Ordering::Relaxed);
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Default)]
struct State {
    is_stalled: bool,
    /// The last line was given up halfway, and the next must not be glued to it.
    is_in_a_line: bool,
}

impl State {
    /// Says whether all of the line was written.
    fn offer(&mut self, to: &mut (impl Write + AsFd), line: &[u8]) -> bool {
        let ending = self.is_in_a_line.then_some(&b"\n"[..]);
        ending.into_iter().chain(line.chunks(PIPE_BUF)).all(|part| {
            let wait = if self.is_stalled { NO_WAIT } else { PATIENCE };
            let ready = poll(&mut [PollFd::new(to, PollFlags::OUT)], Some(&wait));
            self.is_stalled = matches!(ready, Ok(0) | Err(Errno::INTR));
            let is_written = !self.is_stalled && to.write_all(part).is_ok();
            if is_written {
                self.is_in_a_line = !part.ends_with(b"\n");
            }
            is_written
        })
    }
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use super::*;

    #[test]
    fn a_line_that_overfills_a_pipe_is_given_up_and_the_next_starts_afresh() {
        let ((mut reader, mut pipe), mut state) = (io::pipe().unwrap(), State::default());
        let mut long = vec![b'x'; 4 << 20];
        assert!(!state.offer(&mut pipe, &long));
        assert!(!state.offer(&mut pipe, b"lost\n"));

        assert!(reader.read(&mut long).unwrap() > 0);
        assert!(state.offer(&mut pipe, b"next\n"));
        drop(pipe);
        assert_eq!(io::read_to_string(reader).unwrap().trim_start_matches('x'), "\nnext\n");
    }
}
