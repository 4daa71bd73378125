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
/// Enough for the detector. More would do harm: one damaged byte in it rules UTF-8 out.
const SAMPLE_BYTES: usize = 2 << 10;
/// Tells the detector to expect Western text. Without it, a file whose only such byte is the
/// pound sign in "£5" is read as Polish.
const WESTERN_DOMAIN: &[u8] = b"fr";

pub struct Text {
    file: File,
    encoding: &'static Encoding,
    /// A replacement character stands for bytes that could not be read, and not for itself.
    is_lossy: bool,
    is_detected: bool,
}

impl Text {
    /// A byte-order mark outweighs the `option`, and that outweighs the detector.
    pub fn new(file: File, start: &[u8], option: Option<&'static Encoding>) -> Result<Self> {
        let stated = Encoding::for_bom(start).map(|(encoding, _)| encoding).or(option);
        let encoding = match stated {
            Some(encoding) => encoding,
            None => {
                unsupported::check_unmarked_utf16(start)?;
                detect(&sample(&file).map_err(Error::Disk)?)
            }
        };
        let is_lossy = if encoding == UTF_8 {
            has_invalid_utf8(&file).map_err(Error::Disk)?
        } else {
            encoding != UTF_16LE && encoding != UTF_16BE
        };
        Ok(Self { file, encoding, is_lossy, is_detected: stated.is_none() })
    }

    pub fn encoding(&self) -> &'static str {
        if self.encoding == WINDOWS_1252 { "Windows-1252" } else { self.encoding.name() }
    }

    /// The detector is least sure of the encodings that spreadsheets in the West do not write.
    pub fn warning(&self) -> Option<String> {
        (self.is_detected && ![UTF_8, WINDOWS_1252].contains(&self.encoding)).then(|| {
            let encoding = self.encoding();
            format!(
                "The file was read as {encoding}. If its text is wrong, set the encoding option."
            )
        })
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

fn detect(sample: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    // A sample that is full may end inside a character.
    detector.feed(sample, sample.len() < SAMPLE_BYTES);
    detector.guess(Some(WESTERN_DOMAIN), Utf8Detection::Allow)
}

/// The first lines that go beyond ASCII, since no others say anything about the encoding.
fn sample(mut file: &File) -> io::Result<Vec<u8>> {
    file.rewind()?;
    let mut input = BufReader::with_capacity(BUFFER_BYTES, file);
    let (mut sample, mut line) = (Vec::new(), Vec::new());
    while sample.len() < SAMPLE_BYTES
        && (&mut input).take(BUFFER_BYTES as u64).read_until(b'\n', &mut line)? > 0
    {
        if !line.is_ascii() {
            sample.extend_from_slice(&line);
        }
        line.clear();
    }
    Ok(sample)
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
