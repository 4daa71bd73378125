//! The file of refused rows. It is made at the first one.

use std::{
    fs::{self, File},
    io::{self, ErrorKind, Write},
    mem,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};

pub struct RefusedFile {
    state: State,
    header: String,
}

enum State {
    Off,
    Chosen(PathBuf),
    /// What its name starts with.
    Unnamed(String),
    Open(PathBuf, File),
}

impl RefusedFile {
    pub fn none() -> Self {
        Self::new(State::Off)
    }

    pub fn at(path: &Path, input: &File) -> Result<Self> {
        let identity = |file: fs::Metadata| (file.dev(), file.ino());
        ensure!(
            fs::metadata(path).map(identity).ok() != Some(identity(input.metadata()?)),
            "--refused: {} is the file being imported",
            path.display()
        );
        Ok(Self::new(State::Chosen(path.to_owned())))
    }

    pub fn named_after(input: &Path) -> Self {
        let stem = input.file_stem().filter(|stem| *stem != "-");
        Self::new(State::Unnamed(
            stem.map_or("import".into(), |stem| stem.to_string_lossy().into()),
        ))
    }

    pub fn begin_with(&mut self, header: String) {
        self.header = header;
    }

    /// After a failure it takes no more rows, and has no path.
    pub fn add(&mut self, row: &str) -> Result<()> {
        let failed = "cannot save the refused rows (--refused chooses another place)";
        let (path, mut file) = match mem::replace(&mut self.state, State::Off) {
            State::Off => return Ok(()),
            State::Chosen(path) => File::create(&path).map(|file| (path, file)).context(failed)?,
            State::Unnamed(stem) => create_unused(&stem).context(failed)?,
            State::Open(path, file) => (path, file),
        };
        file.write_all((mem::take(&mut self.header) + row).as_bytes()).context(failed)?;
        self.state = State::Open(path, file);
        Ok(())
    }

    /// Where every refused row so far is.
    pub fn path(&self) -> Option<&Path> {
        match &self.state {
            State::Open(path, _) => Some(path),
            _ => None,
        }
    }

    fn new(state: State) -> Self {
        Self { state, header: String::new() }
    }
}

/// An earlier run's file may have been half fixed, so it is never replaced.
fn create_unused(stem: &str) -> io::Result<(PathBuf, File)> {
    let (mut path, mut number) = (format!("{stem}.refused.csv"), 1);
    loop {
        match File::create_new(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
            created => return created.map(|file| (path.into(), file)),
        }
        path = format!("{stem}.refused-{number}.csv");
    }
}
