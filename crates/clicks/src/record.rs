//! The journal's records.
//!
//! Each is a marker byte, its whole length (`u16`), a payload, and a CRC-32 of all that.
//! Numbers are little-endian. The checksum starts from the segment's random id, so a visitor
//! cannot hide a forged record in a header for a reader to find behind a torn one.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use model::{LinkId, WorkspaceId};

const CLICK: u8 = 0xC1;
const SEAL: u8 = 0xC2;
const FRAME_BYTES: usize = 1 + 2 + 4;
/// A click's payload before its user agent and referrer.
const FIXED_BYTES: usize = 12 + 12 + 8 + 1 + 1 + 8 + 7 + 2 + 2;
pub(crate) const USER_AGENT_BYTES: usize = 512;
const REFERRER_BYTES: usize = 300;

pub(crate) const SEAL_BYTES: usize = FRAME_BYTES;

/// One answered redirect. Longer user agents and referrers are cut when it is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Click<'a> {
    pub link: LinkId,
    pub owner: WorkspaceId,
    /// Milliseconds since 1970.
    pub at: i64,
    pub is_head: bool,
    pub is_prefetch: bool,
    pub is_qr: bool,
    /// Which of a link's destinations was chosen; 0 for its main one.
    pub variant: u8,
    /// The day's keyed hash of address and user agent; 0 if there was no key.
    pub visitor: u64,
    pub network: Network,
    /// As a trusted proxy gave it.
    pub country: Option<[u8; 2]>,
    pub user_agent: &'a [u8],
    pub referrer: &'a [u8],
}

/// An address cut to its /24 or /48: a byte for the family, then the bits that are left.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Network([u8; 7]);

impl Network {
    pub fn of(address: IpAddr) -> Self {
        match address.to_canonical() {
            IpAddr::V4(address) => {
                let [a, b, c, _] = address.octets();
                Self([4, a, b, c, 0, 0, 0])
            }
            IpAddr::V6(address) => {
                let [a, b, c, d, e, f, ..] = address.octets();
                Self([6, a, b, c, d, e, f])
            }
        }
    }

    pub fn address(self) -> Option<IpAddr> {
        match self.0 {
            [4, a, b, c, ..] => Some(Ipv4Addr::new(a, b, c, 0).into()),
            [6, a, b, c, d, e, f] => {
                Some(Ipv6Addr::from([a, b, c, d, e, f, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]).into())
            }
            _ => None,
        }
    }
}

impl<'a> Click<'a> {
    pub(crate) fn size(&self) -> usize {
        let (user_agent, referrer) = self.bounded();
        FRAME_BYTES + FIXED_BYTES + user_agent.len() + referrer.len()
    }

    /// Fills `record`, which is [`Self::size`] bytes long.
    pub(crate) fn write(&self, segment: u128, record: &mut [u8]) {
        let (user_agent, referrer) = self.bounded();
        let flags =
            u8::from(self.is_head) | u8::from(self.is_prefetch) << 1 | u8::from(self.is_qr) << 2;
        let mut at = 3;
        let mut put = |bytes: &[u8]| {
            record[at..at + bytes.len()].copy_from_slice(bytes);
            at += bytes.len();
        };
        put(&self.link.0);
        put(&self.owner.0);
        put(&self.at.to_le_bytes());
        put(&[flags, self.variant]);
        put(&self.visitor.to_le_bytes());
        put(&self.network.0);
        put(&self.country.unwrap_or_default());
        put(&(user_agent.len() as u16).to_le_bytes());
        put(user_agent);
        put(referrer);
        frame(CLICK, segment, record);
    }

    fn read(payload: &'a [u8]) -> Option<Self> {
        let (link, rest) = payload.split_first_chunk()?;
        let (owner, rest) = rest.split_first_chunk()?;
        let (at, rest) = rest.split_first_chunk()?;
        let (&[flags, variant], rest) = rest.split_first_chunk()?;
        let (visitor, rest) = rest.split_first_chunk()?;
        let (network, rest) = rest.split_first_chunk()?;
        let (country, rest) = rest.split_first_chunk()?;
        let (length, rest) = rest.split_first_chunk()?;
        let (user_agent, referrer) = rest.split_at_checked(u16::from_le_bytes(*length).into())?;
        Some(Self {
            link: LinkId(*link),
            owner: WorkspaceId(*owner),
            at: i64::from_le_bytes(*at),
            is_head: flags & 1 != 0,
            is_prefetch: flags & 2 != 0,
            is_qr: flags & 4 != 0,
            variant,
            visitor: u64::from_le_bytes(*visitor),
            network: Network(*network),
            country: Some(*country).filter(|country| *country != [0, 0]),
            user_agent,
            referrer,
        })
    }

    fn bounded(&self) -> (&'a [u8], &'a [u8]) {
        let cut = |bytes: &'a [u8], most: usize| &bytes[..bytes.len().min(most)];
        (cut(self.user_agent, USER_AGENT_BYTES), cut(self.referrer, REFERRER_BYTES))
    }
}

/// Fills `record`, which is [`SEAL_BYTES`] long, with the mark that ends a batch.
pub(crate) fn write_seal(segment: u128, record: &mut [u8]) {
    frame(SEAL, segment, record);
}

fn frame(marker: u8, segment: u128, record: &mut [u8]) {
    let length = record.len();
    record[0] = marker;
    record[1..3].copy_from_slice(&(length as u16).to_le_bytes());
    let (body, tail) = record.split_at_mut(length - 4);
    tail.copy_from_slice(&checksum(segment, body));
}

pub(crate) fn checksum(segment: u128, body: &[u8]) -> [u8; 4] {
    let mut hasher = crc32fast::Hasher::new_with_initial(segment as u32);
    hasher.update(body);
    hasher.finalize().to_le_bytes()
}

pub(crate) enum Entry<'a> {
    Click(Click<'a>),
    Seal,
}

/// The whole records among some bytes, each with the offset at which it ends.
pub(crate) struct Entries<'a> {
    segment: u128,
    bytes: &'a [u8],
    at: usize,
}

impl<'a> Entries<'a> {
    pub fn new(segment: u128, bytes: &'a [u8]) -> Self {
        Self { segment, bytes, at: 0 }
    }

    fn read(&self, bytes: &'a [u8]) -> Option<(usize, Entry<'a>)> {
        let &[marker, low, high] = bytes.first_chunk()?;
        let length = usize::from(u16::from_le_bytes([low, high]));
        if length > FRAME_BYTES + FIXED_BYTES + USER_AGENT_BYTES + REFERRER_BYTES {
            return None;
        }
        let (body, expected) = bytes.get(..length)?.split_last_chunk()?;
        let payload = body.get(3..).filter(|_| checksum(self.segment, body) == *expected)?;
        match marker {
            CLICK => Some((length, Entry::Click(Click::read(payload)?))),
            SEAL => Some((length, Entry::Seal)),
            _ => None,
        }
    }

    /// The first record behind some damage, and where it starts.
    #[cold]
    fn search(&self, bytes: &'a [u8]) -> Option<(usize, (usize, Entry<'a>))> {
        let starts = bytes.iter().enumerate().filter(|&(_, &byte)| byte == CLICK || byte == SEAL);
        let whole = starts.map(|(at, _)| at).find_map(|at| Some((at, self.read(&bytes[at..])?)));
        let damaged = match whole {
            Some((at, _)) => at,
            None => bytes.len().min(bytes.iter().rposition(|&byte| byte != 0)? + SEAL_BYTES),
        };

        // Without its seal a batch would join the next under a new id, and both be counted again.
        // A segment's seals are all alike, so one is known by most of its bytes.
        let mut seal = [0; SEAL_BYTES];
        write_seal(self.segment, &mut seal);
        let is_seal = |found: &[u8]| found.iter().zip(seal).filter(|(a, b)| *a != b).count() <= 2;
        let at = bytes[..damaged].windows(SEAL_BYTES).position(is_seal);
        at.map(|at| (at, (SEAL_BYTES, Entry::Seal))).or(whole)
    }
}

impl<'a> Iterator for Entries<'a> {
    type Item = (usize, Entry<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        let rest = self.bytes.get(self.at..)?;
        // A power cut can tear a record and keep later ones, so look further.
        let next = self.read(rest).map(|record| (0, record)).or_else(|| self.search(rest));
        let (skipped, (length, entry)) = next?;
        self.at += skipped + length;
        Some((self.at, entry))
    }
}
