//! Reads a text file as UTF-8, whatever its encoding.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek},
};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{DecoderResult, Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::{Error, Result, record::Record, unsupported};

const BUFFER_BYTES: usize = 64 << 10;
/// The detector is slow, and this much text is enough for it.
const SAMPLE_BYTES: usize = 64 << 10;
/// Tells the detector to expect Western text. Without it, a file whose only such byte is the
/// pound sign in "£5" is read as Polish.
const WESTERN_DOMAIN: &[u8] = b"fr";

pub struct Text {
    file: File,
    encoding: &'static Encoding,
    /// A replacement character stands for bytes that could not be read, and not for itself.
    is_lossy: bool,
}

impl Text {
    /// A byte-order mark outweighs the `option`, and that outweighs the detector.
    pub fn new(file: File, start: &[u8], option: Option<&'static Encoding>) -> Result<Self> {
        let encoding = match Encoding::for_bom(start).map(|(encoding, _)| encoding).or(option) {
            Some(encoding) => encoding,
            None => {
                unsupported::check_unmarked_utf16(start)?;
                detect(&file).map_err(Error::Disk)?
            }
        };
        let is_lossy = if encoding == UTF_8 {
            has_invalid_utf8(&file).map_err(Error::Disk)?
        } else {
            encoding != UTF_16LE && encoding != UTF_16BE
        };
        Ok(Self { file, encoding, is_lossy })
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
            return record.with_problem(format!("The row has bytes that are not {encoding} text."));
        }
        record
    }
}

/// Feeds the detector the lines that go beyond ASCII. Its verdict of UTF-8 is taken at once, since
/// it would give that up for one damaged byte further on.
fn detect(mut file: &File) -> io::Result<&'static Encoding> {
    file.rewind()?;
    let mut input = BufReader::with_capacity(BUFFER_BYTES, file);
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    let (mut encoding, mut line, mut fed) = (UTF_8, Vec::new(), 0);
    while (&mut input).take(BUFFER_BYTES as u64).read_until(b'\n', &mut line)? > 0 {
        if !line.is_ascii() {
            let is_last = input.fill_buf()?.is_empty();
            detector.feed(&line, is_last);
            encoding = detector.guess(Some(WESTERN_DOMAIN), Utf8Detection::Allow);
            fed += line.len();
            if is_last || encoding == UTF_8 || fed >= SAMPLE_BYTES {
                break;
            }
        }
        line.clear();
    }
    Ok(encoding)
}

fn has_invalid_utf8(mut file: &File) -> io::Result<bool> {
    file.rewind()?;
    let mut input = BufReader::with_capacity(BUFFER_BYTES, file);
    let (mut decoder, mut output) = (UTF_8.new_decoder(), vec![0; BUFFER_BYTES]);
    loop {
        let bytes = input.fill_buf()?;
        let is_last = bytes.is_empty();
        match decoder.decode_to_utf8_without_replacement(bytes, &mut output, is_last) {
            (DecoderResult::Malformed(..), ..) => return Ok(true),
            _ if is_last => return Ok(false),
            (_, read, _) => input.consume(read),
        }
    }
}
