//! What is remembered about a path.

use std::sync::atomic::AtomicI64;

use bytes::Bytes;
use model::{LinkId, Timestamp, WorkspaceId};
use store::Version;

use super::{
    lookup::{Found, PathMatch},
    smart::SmartLink,
};
use crate::{
    policy::Policy,
    stored_link::{Extras, Seen},
};

pub struct Entry {
    /// `None` for a path that leads to no link.
    pub(super) link: Option<Cached>,
    pub(super) seen: Seen,
    /// In milliseconds since 1970. Hits do not move it.
    pub(super) ends_at: i64,
    /// The first hit after this starts a refresh.
    pub(super) refresh_at: AtomicI64,
}

pub struct Cached {
    pub key: String,
    pub version: Version,
    kind: Kind,
}

enum Kind {
    Plain(Target, Option<Timestamp>),
    Smart(Box<SmartLink>),
    Gone(Gone),
}

pub struct Target {
    pub link: LinkId,
    pub owner: WorkspaceId,
    pub location: Bytes,
}

pub enum Verdict<'a> {
    Go(&'a Target),
    /// It depends on the visitor.
    Smart(&'a SmartLink),
    Gone(Gone),
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gone {
    Expired,
    Paused,
    Deleted,
    UsedUp,
    Blocked,
}

impl Entry {
    #[inline]
    pub fn verdict(&self, now: Timestamp) -> Verdict<'_> {
        match self.link.as_ref().map(|link| &link.kind) {
            Some(Kind::Plain(_, Some(end))) if *end <= now => Verdict::Gone(Gone::Expired),
            Some(Kind::Plain(target, _)) => Verdict::Go(target),
            Some(Kind::Smart(smart)) => Verdict::Smart(smart),
            Some(Kind::Gone(why)) => Verdict::Gone(*why),
            None => Verdict::Unknown,
        }
    }

    /// The bytes that it holds on the heap.
    pub(super) fn weight(&self) -> usize {
        let contents = |link: &Cached| match &link.kind {
            Kind::Plain(target, _) => link.key.len() + target.location.len(),
            Kind::Smart(smart) => link.key.len() + smart.weight(),
            Kind::Gone(_) => link.key.len(),
        };
        size_of::<Self>() + self.link.as_ref().map_or(0, contents)
    }
}

impl Cached {
    pub fn new(Found { link: record, code, path_match }: Found, policy: &Policy) -> Self {
        let is_blocked = policy.why_blocked(&record).is_some();
        let is_listed = record.answers_to(&code.key())
            && !record.is_trashed()
            && !policy.is_erased(record.link.owner);
        let kind = match record.details.filter(|_| is_listed) {
            None => Kind::Gone(Gone::Deleted),
            Some(_) if is_blocked => Kind::Gone(Gone::Blocked),
            Some(details) if !details.is_active => Kind::Gone(Gone::Paused),
            Some(details) => {
                let (link, owner) = (record.link.id, record.link.owner);
                let target = Target { link, owner, location: details.long_url.into() };
                let Extras { options, password_hash, .. } = &details.extras;
                if path_match == PathMatch::Direct
                    && *options == Default::default()
                    && password_hash.is_none()
                {
                    Kind::Plain(target, details.expires_at)
                } else {
                    let smart = SmartLink::new(
                        target,
                        details.expires_at,
                        details.extras,
                        code,
                        path_match,
                    );
                    Kind::Smart(Box::new(smart))
                }
            }
        };
        Self { key: record.link.key(), version: record.version, kind }
    }
}
