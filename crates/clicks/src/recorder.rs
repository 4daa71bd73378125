//! The edge of the pipeline, where a request loses what identifies its visitor.

use std::{net::IpAddr, sync::Arc};

use model::{LinkId, Timestamp, WorkspaceId};

use crate::{Click, Journal, Network, VisitorKeys};

/// What the redirect knows about a request that it is about to answer.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub link: LinkId,
    pub owner: WorkspaceId,
    pub at: Timestamp,
    pub is_head: bool,
    pub is_prefetch: bool,
    pub is_qr: bool,
    /// 0 for none.
    pub variant: u8,
    pub address: IpAddr,
    pub country: Option<[u8; 2]>,
    pub user_agent: &'a [u8],
    pub referrer: &'a [u8],
}

#[derive(Clone)]
pub struct Recorder {
    pub journal: Arc<Journal>,
    pub keys: Arc<VisitorKeys>,
}

impl Recorder {
    pub fn record(&self, request: &Request<'_>) {
        let at = request.at.as_millisecond();
        self.journal.append(&Click {
            link: request.link,
            owner: request.owner,
            at,
            is_head: request.is_head,
            is_prefetch: request.is_prefetch,
            is_qr: request.is_qr,
            variant: request.variant,
            visitor: self.keys.hash(at, request.address, request.user_agent),
            network: Network::of(request.address),
            country: request.country,
            user_agent: request.user_agent,
            referrer: origin(request.referrer),
        });
    }
}

/// Only a referrer's host is wanted: its path, query or user name can be personal. So it is
/// cut after its host, and dropped if it has no scheme or names a user.
fn origin(referrer: &[u8]) -> &[u8] {
    let scheme =
        referrer.iter().take_while(|byte| byte.is_ascii_alphabetic() || **byte == b'-').count();
    let Some(rest) = referrer[scheme..].strip_prefix(b"://") else { return &[] };
    match rest.iter().position(|byte| matches!(byte, b'/' | b'\\' | b'?' | b'#' | b'@')) {
        Some(end) if rest[end] == b'@' => &[],
        Some(end) => &referrer[..scheme + 3 + end],
        None => referrer,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_the_scheme_and_host_of_a_referrer_are_kept() {
        let cases = [
            ("https://example.com/private?user=1", "https://example.com"),
            ("https://example.com:8080?user=a@b", "https://example.com:8080"),
            ("android-app://com.example", "android-app://com.example"),
            ("/private?next=https://example.com", ""),
            ("https://name:secret@example.com/", ""),
            ("", ""),
        ];
        for (referrer, kept) in cases {
            assert_eq!(super::origin(referrer.as_bytes()), kept.as_bytes(), "{referrer}");
        }
    }
}
