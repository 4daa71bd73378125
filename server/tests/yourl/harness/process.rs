//! A child process that is killed on drop, and whose output is shown if its test fails.

use std::{
    fs,
    io::Write,
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    process::{Child, Command, ExitStatus, Stdio},
    thread,
};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

use super::poll;

const EVENTS_SHOWN: usize = 30;
const REQUESTS_SHOWN: usize = 3;

pub struct Process {
    child: Child,
    name: String,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
}

/// What a finished process left.
#[derive(Debug)]
pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Process {
    pub fn spawn(mut command: Command, input: &str) -> Self {
        let (stdout, stderr) = (NamedTempFile::new().unwrap(), NamedTempFile::new().unwrap());
        let name = format!("{:?}", command.get_args().collect::<Vec<_>>());
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(stdout.as_file().try_clone().unwrap())
            .stderr(stderr.as_file().try_clone().unwrap())
            .spawn()
            .unwrap();
        // A process that refuses its options has gone before it reads.
        let _ = child.stdin.take().unwrap().write_all(input.as_bytes());
        Self { child, name, stdout, stderr }
    }

    pub fn stdout(&self) -> String {
        read(&self.stdout)
    }

    pub fn log(&self) -> String {
        read(&self.stderr)
    }

    /// Waits until either stream holds `text`.
    #[track_caller]
    pub fn await_output(&mut self, text: &str) {
        let look = || {
            let exit = self.child.try_wait().unwrap();
            (self.stdout().contains(text) || self.log().contains(text), exit)
        };
        let (is_there, exit) = poll(look, |(is_there, exit)| *is_there || exit.is_some());
        assert!(is_there, "it ended with {exit:?} before it printed {text:?}");
    }

    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    pub fn terminate(&self) {
        kill_process(self.pid(), Signal::TERM).unwrap();
    }

    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    #[track_caller]
    pub fn finish(&mut self) -> Outcome {
        let status = poll(|| self.child.try_wait().unwrap(), Option::is_some).unwrap();
        Outcome { status, stdout: self.stdout(), stderr: self.log() }
    }

    /// For a process that tests share, and so is not dropped by the one that fails.
    pub fn show_if_it_fails(&self, test: impl FnOnce()) {
        if let Err(panic) = catch_unwind(AssertUnwindSafe(test)) {
            self.show("shared");
            resume_unwind(panic);
        }
    }

    fn show(&self, state: &str) {
        eprintln!("--- {} ({state})\n{}{}", self.name, self.stdout(), digest(&self.log()));
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let exit = self.child.try_wait().ok().flatten();
        self.kill();
        if thread::panicking() {
            self.show(&exit.map_or("still running".to_owned(), |status| status.to_string()));
        }
    }
}

/// The end of a log, without the line for each request that a test's polling would bury it under.
fn digest(log: &str) -> String {
    let is_request = |line: &&str| line.contains("answered") && line.contains("millis");
    let (requests, events): (Vec<_>, Vec<_>) = log.lines().partition(is_request);
    let mut text = String::new();
    for (kind, lines, most) in
        [("events", events, EVENTS_SHOWN), ("requests", requests, REQUESTS_SHOWN)]
    {
        let hidden = lines.len().saturating_sub(most);
        if hidden > 0 {
            text += &format!("({hidden} earlier {kind} are left out)\n");
        }
        text.extend(lines[hidden..].iter().map(|line| format!("{line}\n")));
    }
    text
}

impl Outcome {
    /// The standard output of a process that succeeded.
    #[track_caller]
    pub fn ok(self) -> String {
        assert!(self.status.success(), "{self:?}");
        self.stdout
    }

    /// The standard error of a process that failed without a panic or a result.
    #[track_caller]
    pub fn refused(self) -> String {
        assert!(matches!(self.status.code(), Some(1 | 2)) && self.stdout.is_empty(), "{self:?}");
        self.stderr
    }
}

fn read(file: &NamedTempFile) -> String {
    String::from_utf8_lossy(&fs::read(file.path()).unwrap_or_default()).into_owned()
}

#[test]
fn a_failure_shows_an_early_event_and_not_the_requests_after_it() {
    let app = super::TestApp::embedded(&[]);
    (0..100).for_each(|_| _ = app.anonymous().get("/api/v1/me").is(401));
    let shown = poll(|| digest(&app.process.log()), |shown| shown.contains("(97 earlier requests"));
    super::assert_has(&shown, "created a new database");
    assert_eq!(shown.matches("/api/v1/me").count(), REQUESTS_SHOWN);
}
