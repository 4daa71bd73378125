//! What the rows show of columns whose headers leave a doubt.

use crate::{
    Result,
    error::unreadable,
    fields::Field,
    layout::Layout,
    record::{Record, quoted},
    values::is_a_url,
};

/// The longest path, after its domain, that makes a URL look like a short link.
const SHORT_PATH_BYTES: usize = 64;

#[derive(Default)]
pub struct AmbiguousColumns {
    /// Those headed as a destination, the surest first.
    destinations: Vec<Destination>,
    /// Those that may hold the short links, in a file with no column of codes.
    unused: Vec<Unused>,
    /// Two columns that are equally sure to be the destination, and a line where they differ.
    tie: Option<(usize, usize, u64)>,
}

struct Destination {
    column: usize,
    rank: usize,
    has_text: bool,
    is_beside_a_surer_one: bool,
}

#[derive(Default)]
struct Unused {
    column: usize,
    cells: u64,
    short_links: u64,
    example: String,
}

impl AmbiguousColumns {
    pub fn of(layout: &Layout) -> Self {
        let mut columns = Self::default();
        let has_codes = layout.has(Field::Code);
        for (column, header) in layout.headers.iter().enumerate() {
            if let Some((Field::LongUrl, rank)) = Field::ranked(header) {
                let unseen =
                    Destination { column, rank, has_text: false, is_beside_a_surer_one: false };
                columns.destinations.push(unseen);
            }
            if !has_codes && layout.fields[column].is_none() {
                columns.unused.push(Unused { column, ..Unused::default() });
            }
        }
        columns.destinations.sort_by_key(|destination| destination.rank);
        columns
    }

    pub fn note(&mut self, record: &Record) {
        let cell = |column: usize| record.cells.get(column).filter(|text| !text.is_empty());
        let mut surest = None;
        for destination in &mut self.destinations {
            let Some(text) = cell(destination.column) else { continue };
            destination.has_text = true;
            let (column, rank, url) =
                *surest.get_or_insert((destination.column, destination.rank, text));
            destination.is_beside_a_surer_one |= column != destination.column;
            if rank == destination.rank && url != text {
                self.tie = self.tie.or(Some((column, destination.column, record.line)));
            }
        }
        for unused in &mut self.unused {
            let Some(text) = cell(unused.column) else { continue };
            unused.cells += 1;
            let is_new = *text != unused.example && surest.is_none_or(|(_, _, url)| url != text);
            if is_new && is_like_a_short_link(text) {
                unused.short_links += 1;
                unused.example.clone_from(text);
            }
        }
    }

    /// Takes up other spellings of the destination, and refuses a file that would make wrong links.
    /// Says whether the layout has changed.
    pub fn resolve(&self, layout: &mut Layout) -> Result<bool> {
        let score = layout.score();
        if let Some((one, other, line)) = self.tie {
            let (one, other) = (quoted(&layout.headers[one]), quoted(&layout.headers[other]));
            return Err(unreadable(format!(
                "Both {one} and {other} may be the destination, and they differ on line {line}. \
                 Name the destination's column long_url, and the short link's short_url."
            )));
        }
        if self.destinations.first().is_some_and(|surest| surest.has_text) {
            for it in self.destinations.iter().filter(|it| it.has_text && !it.is_beside_a_surer_one)
            {
                layout.fields[it.column] = Some(Field::LongUrl);
            }
        }
        let has_changed = layout.score() != score;
        if layout.has(Field::ShortUrl) {
            return Ok(has_changed);
        }
        let mut unused = self.unused.iter().filter(|it| layout.fields[it.column].is_none());
        let Some(found) = unused.find(|it| it.short_links * 2 > it.cells) else {
            return Ok(has_changed);
        };
        Err(unreadable(format!(
            "The column {} seems to hold short links, such as {}, whose codes would be lost. Name \
             it short_url to keep them, or remove it to have new codes made.",
            quoted(&layout.headers[found.column]),
            quoted(&found.example)
        )))
    }
}

/// A brief path, alone or after a domain, that names no picture or document.
fn is_like_a_short_link(text: &str) -> bool {
    let path = text.strip_prefix('/').or_else(|| {
        let rest = text.split_once("://").map_or(text, |(_, rest)| rest);
        rest.split_once('/').filter(|_| is_a_url(text)).map(|(_, path)| path)
    });
    let path = path.unwrap_or_default().trim_matches('/');
    (1..=SHORT_PATH_BYTES).contains(&path.len())
        && path.matches('/').count() <= 1
        && !path.contains(['.', '?', ' '])
}
