//! A child process that is killed on drop, and whose output is shown if its test fails.

use std::{
    fs,
    io::Write,
    process::{Child, Command, ExitStatus, Stdio},
    thread,
};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

use super::poll;

const LINES_SHOWN: usize = 60;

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
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if thread::panicking() {
            let log = self.log();
            let lines: Vec<_> = log.lines().collect();
            let end = lines[lines.len().saturating_sub(LINES_SHOWN)..].join("\n");
            eprintln!("--- output of {}\n{}{end}", self.name, self.stdout());
        }
    }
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
