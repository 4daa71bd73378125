//! What a dry run must remember, because its earlier rows were not stored: their codes, and
//! what they would have left of the quota.

use std::{
    fs::File,
    hash::{BuildHasher, RandomState},
    io::{self, Read, Seek, SeekFrom, Write},
    path::Path,
};

use model::{NewLink, Problem, ProblemCode, Quota};

use crate::{
    Error, Result, Settings,
    links::{Code, Destination, Imported, Landed},
};

const SLOT_BYTES: usize = 16;
const PAGE_BYTES: usize = 4096;
/// An eighth of a page's slots, which leaves room for further codes and for chance.
const ROWS_TO_A_PAGE: u64 = 32;

pub struct Foresight {
    /// A hash table on disk, so that memory does not grow with the file.
    claims: File,
    pages: u64,
    hasher: RandomState,
    quota: Quota,
}

/// The hashes of a code that a row wants.
#[derive(Clone, Copy)]
struct Claim {
    /// Of what all its spellings share. Never zero, which marks an empty slot.
    folded: u64,
    /// Zero if any spelling leads to it.
    exact: u32,
    destination: u32,
}

pub struct Claims(Vec<Claim>);

impl Foresight {
    pub fn new(folder: &Path, rows: u64, quota: Quota) -> Result<Self> {
        let pages = rows / ROWS_TO_A_PAGE + 1;
        std::fs::create_dir_all(folder).map_err(failed)?;
        let claims = tempfile::tempfile_in(folder).map_err(failed)?;
        claims.set_len(pages * PAGE_BYTES as u64).map_err(failed)?;
        Ok(Self { claims, pages, hasher: RandomState::new(), quota })
    }

    pub fn claims(&self, link: &Imported, codes: &[Code], settings: &Settings) -> Claims {
        let new = &link.new;
        let url = Destination::parse(&new.long_url, settings);
        let url = url.as_ref().map_or(new.long_url.as_str(), Destination::as_str);
        let destination = self.hasher.hash_one(url) as u32;
        let claim = |code: &Code| Claim {
            folded: self.hasher.hash_one(code.folded()) | 1,
            exact: if code.is_caseless { 0 } else { self.hasher.hash_one(&code.text) as u32 | 1 },
            destination,
        };
        if codes.is_empty() {
            // Rows that say the same are given the same code.
            let new = NewLink { long_url: url.to_owned(), ..new.clone() };
            let folded = self.hasher.hash_one((format!("{new:?}"), link.created_at)) | 1;
            return Claims(vec![Claim { folded, exact: 0, destination }]);
        }
        Claims(codes.iter().map(claim).collect())
    }

    /// What would become of a row for which the store has room. The outer error is the disk's.
    pub fn decide(&mut self, Claims(claims): &Claims) -> Result<Result<Landed>> {
        let mut is_present = false;
        for (place, claim) in claims.iter().enumerate() {
            match self.find(claim).map_err(failed)?.0 {
                Some(it) if (place == 0 || is_present) && it.destination == claim.destination => {
                    is_present = true;
                }
                Some(_) => {
                    let detail = "An earlier row of the file has this code. Choose another.";
                    let problem = Problem::new(ProblemCode::AliasTaken, detail).at("alias");
                    return Ok(Err(problem.into()));
                }
                None => {}
            }
        }
        if !is_present {
            if let Some(limit) = self.quota.limit.filter(|&limit| self.quota.used >= limit) {
                let detail = format!(
                    "Your quota of {limit} new links a day would be used up before this row. \
                     The count starts again at midnight UTC."
                );
                return Ok(Err(Error::new(ProblemCode::QuotaExceeded, detail)));
            }
            self.quota.used += 1;
        }
        for claim in claims {
            // A full page forgets the code, and the import itself still refuses its repeat.
            if let (_, Some(offset)) = self.find(claim).map_err(failed)? {
                self.claims.seek(SeekFrom::Start(offset)).map_err(failed)?;
                self.claims.write_all(&claim.to_bytes()).map_err(failed)?;
            }
        }
        Ok(Ok(if is_present { Landed::Present } else { Landed::Created }))
    }

    /// An earlier claim to the same code, or else where this one can be written.
    fn find(&mut self, claim: &Claim) -> io::Result<(Option<Claim>, Option<u64>)> {
        let start = (claim.folded >> 1) % self.pages * PAGE_BYTES as u64;
        let mut page = [0; PAGE_BYTES];
        self.claims.seek(SeekFrom::Start(start))?;
        self.claims.read_exact(&mut page)?;
        for (place, slot) in page.as_chunks::<SLOT_BYTES>().0.iter().enumerate() {
            let held = Claim::from_bytes(*slot);
            if held.folded == 0 {
                return Ok((None, Some(start + (place * SLOT_BYTES) as u64)));
            }
            let is_spelt_alike = held.exact == 0 || claim.exact == 0 || held.exact == claim.exact;
            if held.folded == claim.folded && is_spelt_alike {
                return Ok((Some(held), None));
            }
        }
        Ok((None, None))
    }
}

impl Claim {
    fn to_bytes(self) -> [u8; SLOT_BYTES] {
        let [folded, exact, destination] =
            [self.folded, self.exact.into(), self.destination.into()].map(u128::from);
        ((folded << 64) | (exact << 32) | destination).to_le_bytes()
    }

    fn from_bytes(bytes: [u8; SLOT_BYTES]) -> Self {
        let bits = u128::from_le_bytes(bytes);
        Self { folded: (bits >> 64) as u64, exact: (bits >> 32) as u32, destination: bits as u32 }
    }
}

fn failed(error: io::Error) -> Error {
    Error::internal(format!("cannot keep a dry run's codes in the spool folder: {error}"))
}
