//! The file: a magic, a version, and blocks. `docs/internals/storage.md` has the layout.
//!
//! Each block's checksum covers all that precedes it, so one that is lost, repeated or moved fails
//! as a damaged one does. Nothing is unpacked before its checksum has passed.

use std::io::{self, Read, Write};

use bytes::Bytes;
use crc32fast::Hasher;
use flate2::{Compression, read::DeflateDecoder, write::DeflateEncoder};
use serde::{Deserialize, Serialize};

use super::{Error, Header, Result};
use crate::Version;

/// The layout that this build writes, and the newest that it can read.
pub const BACKUP_VERSION: u32 = 1;
pub const MAGIC: &[u8; 12] = b"YouRL backup";
/// Packed or not. Far above any row that YouRL writes; it bounds what a bad file can cost.
const LARGEST_BLOCK: u64 = 64 << 20;

/// A key, and each cell's column, version and value.
pub type StoredRow = (String, Vec<(String, Version, Bytes)>);

#[derive(Serialize, Deserialize)]
pub enum Block {
    Header(Header),
    Rows { table: String, rows: Vec<StoredRow> },
    End { rows: u64 },
}

pub struct Writer<W> {
    file: W,
    sum: Hasher,
}

impl<W: Write> Writer<W> {
    pub fn new(file: W) -> io::Result<Self> {
        let mut writer = Self { file, sum: Hasher::new() };
        writer.summed(MAGIC)?;
        writer.summed(&BACKUP_VERSION.to_le_bytes())?;
        Ok(writer)
    }

    pub fn write(&mut self, block: &Block) -> io::Result<()> {
        let plain = postcard::to_stdvec(block).map_err(io::Error::other)?;
        let mut packer = DeflateEncoder::new(Vec::new(), Compression::new(3));
        packer.write_all(&plain)?;
        let packed = packer.finish()?;
        if plain.len().max(packed.len()) as u64 > LARGEST_BLOCK {
            return Err(io::Error::other(format!("a row has more than {LARGEST_BLOCK} bytes")));
        }
        self.summed(&(packed.len() as u32).to_le_bytes())?;
        self.summed(&packed)?;
        self.file.write_all(&self.sum.clone().finalize().to_le_bytes())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.file.flush()
    }

    fn summed(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.sum.update(bytes);
        self.file.write_all(bytes)
    }
}

pub struct Reader<R> {
    file: R,
    sum: Hasher,
    position: u64,
    block_start: u64,
}

impl<R: Read> Reader<R> {
    pub fn new(file: R) -> Result<Self> {
        let mut reader = Self { file, sum: Hasher::new(), position: 0, block_start: 0 };
        let start = reader.up_to(MAGIC.len() as u64)?;
        if !MAGIC.starts_with(&start) {
            return Err(Error::NotABackup);
        }
        let version = reader.number()?;
        if version > BACKUP_VERSION {
            return Err(Error::NewerBackup(version));
        }
        reader.sum.update(MAGIC);
        reader.sum.update(&version.to_le_bytes());
        Ok(reader)
    }

    pub fn block(&mut self) -> Result<Block> {
        self.block_start = self.position;
        let length = self.number()?;
        if u64::from(length) > LARGEST_BLOCK {
            return Err(self.damaged("its length is impossible"));
        }
        let packed = self.up_to(length.into())?;
        self.sum.update(&length.to_le_bytes());
        self.sum.update(&packed);
        if self.number()? != self.checksum() {
            return Err(self.damaged("its checksum is wrong"));
        }
        let mut plain = Vec::new();
        let unpacked = DeflateDecoder::new(&packed[..]).take(LARGEST_BLOCK).read_to_end(&mut plain);
        match unpacked.ok().and_then(|_| postcard::take_from_bytes(&plain).ok()) {
            Some((block, [])) => Ok(block),
            _ => Err(self.damaged("it cannot be decoded")),
        }
    }

    pub fn is_at_end(&mut self) -> Result<bool> {
        Ok(self.up_to(1)?.is_empty())
    }

    /// Of everything read so far.
    pub fn checksum(&self) -> u32 {
        self.sum.clone().finalize()
    }

    pub fn damaged(&self, fault: &'static str) -> Error {
        Error::Damaged { at: self.block_start, fault }
    }

    /// A number follows every other part, so this is where a file that ends early is caught.
    fn number(&mut self) -> Result<u32> {
        let bytes = self.up_to(4)?.try_into().map_err(|_| Error::Truncated(self.position))?;
        Ok(u32::from_le_bytes(bytes))
    }

    fn up_to(&mut self, length: u64) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.position += self.file.by_ref().take(length).read_to_end(&mut bytes)? as u64;
        Ok(bytes)
    }
}
