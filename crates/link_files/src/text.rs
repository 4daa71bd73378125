//! Finds a text file's encoding, and reads it as UTF-8.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek},
};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;
use model::Problem;

use crate::{Error, Result, record::Record};

const BUFFER_BYTES: usize = 64 << 10;
/// Western words do not have this many accented letters in a row; those of other scripts do.
const FOREIGN_RUN: usize = 4;

pub struct Text {
    file: File,
    encoding: &'static Encoding,
    /// A replacement character stands for bytes that could not be read, and not for itself.
    is_lossy: bool,
}

impl Text {
    /// A byte-order mark outweighs `told`, and that outweighs what the bytes suggest.
    pub fn new(file: File, start: &[u8], told: Option<&'static Encoding>) -> Result<Self> {
        let known = Encoding::for_bom(start).map(|(encoding, _)| encoding).or(told);
        let known = known.or_else(|| unmarked_utf16(start));
        if let Some(encoding) = known.filter(|&encoding| encoding != UTF_8) {
            let is_lossy = encoding != UTF_16LE && encoding != UTF_16BE;
            return Ok(Self { file, encoding, is_lossy });
        }
        let census = Census::take(&file).map_err(Error::Disk)?;
        if known.is_some() || census.invalid <= census.valid {
            return Ok(Self { file, encoding: UTF_8, is_lossy: census.invalid > 0 });
        }
        if census.longest_run >= FOREIGN_RUN {
            let detail = "The file is not text in UTF-8, UTF-16 or Windows-1252. Save it as \
                          UTF-8, or set the encoding option, for example to shift_jis or \
                          windows-1251.";
            return Err(Problem::invalid("encoding", detail).into());
        }
        Ok(Self { file, encoding: WINDOWS_1252, is_lossy: false })
    }

    pub fn encoding(&self) -> &'static str {
        if self.encoding == WINDOWS_1252 { "Windows-1252" } else { self.encoding.name() }
    }

    /// From the start, without a byte-order mark.
    pub fn open(&self) -> Result<impl BufRead + '_> {
        let mut file = &self.file;
        file.rewind().map_err(Error::Disk)?;
        let decoded = DecodeReaderBytesBuilder::new()
            .encoding(Some(self.encoding))
            .strip_bom(true)
            .build_with_buffer(file, vec![0; BUFFER_BYTES]);
        Ok(BufReader::with_capacity(BUFFER_BYTES, decoded.map_err(Error::Disk)?))
    }

    pub fn checked(&self, record: Record) -> Record {
        if self.is_lossy && record.cells.iter().any(|cell| cell.contains('\u{FFFD}')) {
            let encoding = self.encoding();
            return record.flawed(format!("The row has bytes that are not {encoding} text."));
        }
        record
    }
}

/// A table of URLs is mostly ASCII, which in UTF-16 has a zero in every other byte.
fn unmarked_utf16(start: &[u8]) -> Option<&'static Encoding> {
    let zeros = |from| start.iter().skip(from).step_by(2).filter(|&&byte| byte == 0).count();
    let (even, odd) = (zeros(0), zeros(1));
    (even.max(odd) > start.len() / 4).then_some(if odd > even { UTF_16LE } else { UTF_16BE })
}

/// The bytes beyond ASCII, by whether they are UTF-8.
#[derive(Default)]
struct Census {
    valid: usize,
    invalid: usize,
    longest_run: usize,
}

impl Census {
    fn take(mut file: &File) -> io::Result<Self> {
        file.rewind()?;
        let (mut census, mut bytes) = (Self::default(), Vec::new());
        loop {
            let is_last = file.take(BUFFER_BYTES as u64).read_to_end(&mut bytes)? == 0;
            // A character may go on in the next bytes.
            let tail = bytes.iter().rev().take(3);
            let lead = tail.take_while(|byte| !byte.is_ascii()).position(|&byte| byte >= 0xC0);
            let end = bytes.len() - lead.filter(|_| !is_last).map_or(0, |back| back + 1);
            census.count(&bytes[..end]);
            bytes.drain(..end);
            if is_last {
                return Ok(census);
            }
        }
    }

    fn count(&mut self, bytes: &[u8]) {
        if bytes.is_ascii() {
            return;
        }
        for chunk in bytes.utf8_chunks() {
            self.valid += chunk.valid().bytes().filter(|byte| !byte.is_ascii()).count();
            self.invalid += chunk.invalid().len();
        }
        let longest = bytes.split(u8::is_ascii).map(<[u8]>::len).max().unwrap_or(0);
        self.longest_run = self.longest_run.max(longest);
    }
}
