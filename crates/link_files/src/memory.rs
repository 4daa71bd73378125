//! Works out how much memory it takes to import a file, before any of the file is held.

use std::{
    cell::Cell,
    fs::File,
    io::{self, BufReader, Read, Seek, SeekFrom},
};

use model::transfer::{ROW_BYTES, WORKBOOK_BYTES, WORKBOOK_PARTS, WORKBOOK_STYLES};
use quick_xml::{Reader, events::Event};
use zip::ZipArchive;

use crate::{
    Error, Result, unsupported,
    workbook::{
        damaged,
        hyperlinks::{FORMULAS_MEMORY, is_a_hyperlink_formula},
        is_a_zip, too_large, unpacks_too_large,
    },
};

/// The batches of rows that an import has under way. Measuring takes less.
const ROWS_MEMORY: u64 = 48 << 20;
/// How many times its size a small file of short rows can take, once they are links.
const ROWS_GROWTH: u64 = 100;
/// What a workbook may hold in memory while its rows are read.
const WORKBOOK_MEMORY: u64 = 272 << 20;
/// What is read of an archive to list its parts.
const DIRECTORY_BYTES: u64 = 4 << 20;
const STYLESHEET_BYTES: u64 = 8 << 20;
const STYLE_TAG_BYTES: usize = 4096;
/// The most XML of one cell or tag, and the deepest nesting, that is measured.
const ELEMENT_BYTES: u64 = 2 * ROW_BYTES as u64;
const DEEPEST: usize = 256;
/// XML that cannot be measured counts this many times its size.
const XML_GROWTH: u64 = 16;

/// A file, and what it will take to read.
pub struct MeasuredFile {
    pub(crate) file: File,
    pub memory: usize,
    pub(crate) hyperlinks: HasHyperlinks,
}

/// Each kind takes a pass over a sheet to find, which most workbooks can be spared.
#[derive(Clone, Copy, Default)]
pub struct HasHyperlinks {
    pub on_cells: bool,
    pub in_formulas: bool,
}

impl MeasuredFile {
    /// The least that the file takes, which is enough to measure it.
    pub fn least_memory(file: &File) -> Result<usize> {
        Ok(rows_memory(file.metadata().map_err(Error::Disk)?.len()))
    }

    pub fn new(mut file: File) -> Result<Self> {
        file.rewind().map_err(Error::Disk)?;
        let mut start = Vec::new();
        (&file).take(4).read_to_end(&mut start).map_err(Error::Disk)?;
        if !is_a_zip(&start) {
            return Ok(Self {
                memory: Self::least_memory(&file)?,
                file,
                hyperlinks: HasHyperlinks::default(),
            });
        }
        let contents = Contents::of(&file)?;
        if contents.memory() > WORKBOOK_MEMORY {
            let most = WORKBOOK_MEMORY >> 20;
            return Err(too_large(format!("would take more than {most} MiB of memory to read")));
        }
        let memory = contents.memory() as usize + rows_memory(contents.unpacked);
        Ok(Self { file, memory, hyperlinks: contents.hyperlinks })
    }
}

fn rows_memory(file_bytes: u64) -> usize {
    file_bytes.saturating_mul(ROWS_GROWTH).min(ROWS_MEMORY) as usize
}

/// What a workbook's parts hold. They are told by their content, since most may have any name.
#[derive(Default)]
struct Contents {
    unpacked: u64,
    /// Shared text, styles, and the lists of sheets and hyperlinks. Cells are not held.
    held: u64,
    /// Each sheet and hyperlink is held with its own copy of a relationship's target.
    target_copies: u64,
    longest_target: u64,
    hyperlinks: HasHyperlinks,
}

impl Contents {
    /// Unpacks every part to nowhere, since the sizes that an archive declares may be false.
    fn of(file: &File) -> Result<Self> {
        let room = Cell::new(DIRECTORY_BYTES);
        let archive = ZipArchive::new(LimitedReader { input: BufReader::new(file), room: &room });
        if room.replace(u64::MAX) == 0 {
            return Err(damaged("its list of parts is missing or too long"));
        }
        let mut archive = archive.map_err(damaged)?;
        unsupported::check_zip(|part| archive.index_for_name(part).is_some())?;
        if archive.len() > WORKBOOK_PARTS {
            return Err(too_large(format!("has more than {WORKBOOK_PARTS} parts")));
        }
        if archive.decompressed_size().is_some_and(|declared| declared > WORKBOOK_BYTES.into()) {
            return Err(unpacks_too_large());
        }
        let mut contents = Self::default();
        for index in 0..archive.len() {
            let part = archive.by_index(index).map_err(damaged)?;
            let name = part.name().map_err(damaged)?.to_lowercase();
            let room = WORKBOOK_BYTES + 1 - contents.unpacked;
            let (mut part, mut styles) = (part.take(room), Vec::new());
            if name.ends_with("styles.xml") {
                (&mut part).take(STYLESHEET_BYTES + 1).read_to_end(&mut styles).map_err(damaged)?;
                contents.held += styles_memory(&styles)?;
            }
            let growth = contents.add_xml(styles.as_slice().chain(&mut part));
            let rest = io::copy(&mut part, &mut io::sink()).map_err(damaged)?;
            if growth > 0 {
                contents.held += growth * (rest + ELEMENT_BYTES).min(room - part.limit());
            }
            contents.unpacked += room - part.limit();
            if contents.unpacked > WORKBOOK_BYTES {
                return Err(unpacks_too_large());
            }
        }
        Ok(contents)
    }

    fn memory(&self) -> u64 {
        let formulas = if self.hyperlinks.in_formulas {
            FORMULAS_MEMORY.min(self.unpacked * XML_GROWTH)
        } else {
            0
        };
        self.held + self.target_copies * self.longest_target + formulas
    }

    /// Returns how many times its size the rest of the part may take, if it stops early.
    fn add_xml(&mut self, part: impl Read) -> u64 {
        let mut xml = Reader::from_reader(BufReader::new(part).take(ELEMENT_BYTES));
        xml.config_mut().expand_empty_elements = true;
        let (mut buffer, mut depth, mut element) = (Vec::new(), 0, None::<Element>);
        loop {
            buffer.clear();
            let event = xml.read_event_into(&mut buffer);
            let room = xml.get_mut().limit();
            match event {
                _ if room == 0 || depth > DEEPEST => return XML_GROWTH,
                // A picture, say. The workbook's reader would stop here too.
                Ok(Event::Eof) | Err(quick_xml::Error::Encoding(_)) => return 0,
                Err(_) => return XML_GROWTH,
                Ok(Event::Start(tag)) => {
                    let name = tag.local_name();
                    if element.is_none() {
                        element = Element::starting_with(name.as_ref(), depth);
                    }
                    depth += 1;
                    self.add_tag(name.as_ref(), &tag, element.as_mut());
                }
                Ok(Event::End(_)) => depth = depth.saturating_sub(1),
                Ok(Event::Text(text)) => {
                    self.hyperlinks.in_formulas |= is_a_hyperlink_formula(&text)
                }
                Ok(_) => {}
            }
            if element.as_ref().is_none_or(|element| element.depth == depth) {
                self.held +=
                    element.take().map_or(0, |element| element.copies * (ELEMENT_BYTES - room));
                xml.get_mut().set_limit(ELEMENT_BYTES);
            }
        }
    }

    fn add_tag(&mut self, name: &str, tag: &str, element: Option<&mut Element>) {
        let bytes = tag.len() as u64;
        match (name, element) {
            // A `String`, in a `Vec` that doubles.
            ("si", element) => {
                self.held += 2 * size_of::<String>() as u64;
                element.into_iter().for_each(|element| element.copies = element.copies.max(1));
            }
            // Text in several runs is gathered in a `String` that doubles.
            ("r", Some(element)) if element.copies > 0 => element.copies = 2,
            ("definedName", Some(element)) => {
                self.held += 128;
                element.copies = 2;
            }
            ("Relationship", _) => {
                self.held += 256 + bytes;
                self.longest_target = self.longest_target.max(bytes);
            }
            ("sheet" | "hyperlink", _) => {
                self.held += 256 + 2 * bytes;
                self.target_copies += 1;
                self.hyperlinks.on_cells |= name == "hyperlink";
            }
            _ => {}
        }
    }
}

/// An element that the workbook's reader takes in whole.
struct Element {
    depth: usize,
    /// How many times its size is kept afterwards.
    copies: u64,
}

impl Element {
    fn starting_with(name: &str, depth: usize) -> Option<Self> {
        matches!(name, "si" | "c" | "definedName").then_some(Self { depth, copies: 0 })
    }
}

/// Each style is held with its own copy of its font and format, so a little XML can fill memory.
fn styles_memory(xml: &[u8]) -> Result<u64> {
    let is_a_style = |tag: &&[u8]| {
        let name = tag.split(|byte| b" \t\r\n/>".contains(byte)).next().unwrap_or_default();
        name == b"xf" || name.ends_with(b":xf")
    };
    let tags = xml.split(|&byte| byte == b'<');
    let styles = tags.clone().filter(is_a_style).count();
    let longest = tags.clone().map(<[u8]>::len).max().unwrap_or(0);
    if xml.len() as u64 > STYLESHEET_BYTES || styles > WORKBOOK_STYLES || longest > STYLE_TAG_BYTES
    {
        return Err(too_large(format!(
            "has more than {WORKBOOK_STYLES} cell styles, or vast ones"
        )));
    }
    Ok((tags.count() * 256 + styles * 2 * longest) as u64)
}

/// Ends once `room` bytes have been read, wherever in the input they lay.
struct LimitedReader<'a, R> {
    input: R,
    room: &'a Cell<u64>,
}

impl<R: Read> Read for LimitedReader<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = (&mut self.input).take(self.room.get()).read(buffer)?;
        self.room.set(self.room.get() - read as u64);
        Ok(read)
    }
}

impl<R: Seek> Seek for LimitedReader<'_, R> {
    fn seek(&mut self, position: SeekFrom) -> io::Result<u64> {
        self.input.seek(position)
    }

    fn stream_position(&mut self) -> io::Result<u64> {
        self.input.stream_position()
    }
}
