//! A row's cells, for an engine that keeps them as one blob: for each, the length of its column's
//! name (one byte), the name, the version and the length of the value (both LEB128), and the value.
//!
//! A link's row is mostly its columns' names, so it is *packed*: a zero, the blob's length, and the
//! blob as an LZ4 block whose dictionary is [`USUAL_ROW`] and then the row's key.

use bytes::Bytes;

use crate::{Cell, Error, Expect, Result, Table};

/// A link has nearly this many, and no row has more.
const USUAL_CELLS: usize = 24;

const PACKED: u8 = 0;
const LARGEST_PACKED: usize = 1 << 20;
/// Stored rows refer to these bytes, so they must never change.
const USUAL_ROW: &[u8] = b", by the API key \xe2\x80\x9c, from the command line?utm_source=&utm_medium=\
    &utm_campaign=http://https://www.\
    \x07blocked\x01\x00\x04code\x01\x07\x05codes\x01\x00\x0acreated_at\x01\x1820\
    Z\x0acreated_by\x01\x00\x06domain\x01\x00\x0eearlier_clicks\x01\x00\x0aexpires_at\x01\x00\x06folded\x01\x00\
    \x0ageneration\x01\x010\x09is_active\x01\x04true\x0bis_archived\x01\x00\x0bis_caseless\x01\x05false\
    \x03job\x01\x00\x07link_id\x01\x18\x08long_url\x01\x06nonces\x01\x10\x04note\x01\x00\x07options\x01\x00\
    \x0downer_user_id\x01\x18\x09points_to\x01\x00\x04tags\x01\x00\x05title\x01\x00\x0atrashed_at\x01\x00\
    \x0aupdated_at\x01\x1820Z\x0aupdated_by\x01\x1duser#";

/// As small as it can be kept.
pub fn encode_row(table: Table, key: &str, cells: &[Cell]) -> Result<Vec<u8>> {
    let blob = encode(cells)?;
    if !table.holds_links() || blob.len() > LARGEST_PACKED {
        return Ok(blob);
    }
    let block = lz4_flex::block::compress_with_dict(&blob, &dictionary(key));
    let mut packed = Vec::with_capacity(block.len() + 4);
    packed.push(PACKED);
    put_number(&mut packed, blob.len() as u64);
    packed.extend(block);
    Ok(packed)
}

pub fn encode(cells: &[Cell]) -> Result<Vec<u8>> {
    check(cells)?;
    let size = cells.iter().map(|cell| cell.column.len() + cell.value.len() + 16).sum();
    let mut blob = Vec::with_capacity(size);
    for cell in cells {
        blob.push(cell.column.len() as u8);
        blob.extend_from_slice(cell.column.as_bytes());
        put_number(&mut blob, cell.version);
        put_number(&mut blob, cell.value.len() as u64);
        blob.extend_from_slice(&cell.value);
    }
    Ok(blob)
}

pub fn check(cells: &[Cell]) -> Result<()> {
    if cells.is_empty() || cells.iter().any(|cell| !(1..=255).contains(&cell.column.len())) {
        return Err(Error::Refused(
            "a put needs at least one cell, with a name of 1 to 255 bytes".into(),
        ));
    }
    Ok(())
}

pub fn decode(blob: &[u8], key: &str) -> Result<Vec<Cell>> {
    unpack(blob, key)
        .and_then(parse)
        .ok_or_else(|| Error::Damaged(format!("row {key:?} cannot be decoded")))
}

/// `held` is in the order of its columns, and stays so.
pub fn merge(mut held: Vec<Cell>, offered: Vec<Cell>) -> Vec<Cell> {
    for cell in offered {
        match held.binary_search_by(|held| held.column.cmp(&cell.column)) {
            Ok(at) if held[at].version > cell.version => {}
            Ok(at) => held[at] = cell,
            Err(at) => held.insert(at, cell),
        }
    }
    held
}

pub fn meet(cells: &[Cell], expect: Option<Expect>) -> bool {
    expect.is_none_or(|Expect { column, version }| {
        cells.iter().find(|cell| cell.column == column).map(|cell| cell.version) == version
    })
}

fn dictionary(key: &str) -> Vec<u8> {
    [USUAL_ROW, key.as_bytes()].concat()
}

fn unpack(blob: &[u8], key: &str) -> Option<Bytes> {
    let Some(mut block) = blob.strip_prefix(&[PACKED]) else {
        return Some(Bytes::copy_from_slice(blob));
    };
    let length =
        usize::try_from(take_number(&mut block)?).ok().filter(|it| *it <= LARGEST_PACKED)?;
    let blob = lz4_flex::block::decompress_with_dict(block, length, &dictionary(key)).ok()?;
    (blob.len() == length).then(|| blob.into())
}

fn parse(blob: Bytes) -> Option<Vec<Cell>> {
    let mut rest = &blob[..];
    let mut cells = Vec::with_capacity((blob.len() / 16).clamp(1, USUAL_CELLS));
    while let Some(&length) = rest.split_off_first() {
        let column = str::from_utf8(rest.split_off(..usize::from(length))?).ok()?;
        let version = take_number(&mut rest)?;
        let length = usize::try_from(take_number(&mut rest)?).ok()?;
        let value = blob.slice_ref(rest.split_off(..length)?);
        cells.push(Cell { column: column.into(), version, value });
    }
    Some(cells)
}

fn put_number(blob: &mut Vec<u8>, mut number: u64) {
    while number >= 0x80 {
        blob.push(number as u8 | 0x80);
        number >>= 7;
    }
    blob.push(number as u8);
}

fn take_number(rest: &mut &[u8]) -> Option<u64> {
    let mut number = 0;
    for shift in (0..64).step_by(7) {
        let byte = *rest.split_off_first()?;
        number |= u64::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    fn link() -> Vec<Cell> {
        let cell = |(column, value): (_, &'static str)| Cell::new(column, 1, value);
        [("code", "menu"), ("is_active", "true"), ("long_url", "https://www.example.com/")]
            .map(cell)
            .into()
    }

    /// What is stored must stay readable, whatever becomes of the compressor.
    #[test]
    fn a_packed_row_as_it_was_first_written_is_read() {
        let packed =
            b"\x00\x3e\x02\x2d\x01\x5c\x04menu\xce\x00\x06\x9d\x00\x18\x18\x69\x01\xc0example.com/";
        assert_eq!(decode(packed, "menu"), Ok(link()));
        assert_eq!(crc32fast::hash(USUAL_ROW), 1_581_570_340);
    }

    #[test]
    fn only_links_are_packed_and_one_that_is_cut_short_is_damaged() {
        let (plain, packed) =
            (encode(&link()).unwrap(), encode_row(Table::Urls, "menu", &link()).unwrap());
        assert!(packed.len() < plain.len());
        assert_eq!(encode_row(Table::System, "menu", &link()), Ok(plain));
        assert_eq!(decode(&packed, "menu"), Ok(link()));
        for length in 1..packed.len() {
            assert!(
                matches!(decode(&packed[..length], "menu"), Err(Error::Damaged(_))),
                "{length}"
            );
        }
    }
}
