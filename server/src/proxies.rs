//! What may be believed of the headers that proxies add.

use std::net::{IpAddr, SocketAddr};

use http::{HeaderMap, HeaderName};
use ipnet::IpNet;

/// A request's headers, whether hyper has read them or we have.
pub trait Headers {
    /// `name` is in lower case.
    fn lines<'a>(&'a self, name: &'a str) -> impl DoubleEndedIterator<Item = &'a [u8]>;
}

impl Headers for HeaderMap {
    fn lines<'a>(&'a self, name: &'a str) -> impl DoubleEndedIterator<Item = &'a [u8]> {
        self.get_all(name).into_iter().map(|value| value.as_bytes())
    }
}

impl Headers for [httparse::Header<'_>] {
    #[inline]
    fn lines<'a>(&'a self, name: &'a str) -> impl DoubleEndedIterator<Item = &'a [u8]> {
        self.iter().filter(move |it| it.name.eq_ignore_ascii_case(name)).map(|it| it.value)
    }
}

pub struct Proxies {
    pub trusted: Vec<IpNet>,
    pub country_header: Option<HeaderName>,
}

impl Proxies {
    /// The first address from the right that is not a trusted proxy's. Whatever stands further
    /// left was written by that client, and could be anything.
    #[inline]
    pub fn client(&self, peer: IpAddr, headers: &(impl Headers + ?Sized)) -> IpAddr {
        if !self.trusts(peer) {
            return peer;
        }
        let lines = headers.lines("x-forwarded-for").rev();
        let mut client = peer;
        for hop in lines.flat_map(|line| line.rsplit(|&byte| byte == b',')) {
            let Some(address) = parse_hop(hop) else { break };
            client = address;
            if !self.trusts(client) {
                break;
            }
        }
        client
    }

    #[inline]
    pub fn country(&self, peer: IpAddr, headers: &(impl Headers + ?Sized)) -> Option<[u8; 2]> {
        let name = self.country_header.as_ref().filter(|_| self.trusts(peer))?;
        let code: [u8; 2] = headers.lines(name.as_str()).next()?.try_into().ok()?;
        let code = code.map(|letter| letter.to_ascii_uppercase());
        // XX and ZZ are what proxies send for "unknown".
        (code.iter().all(u8::is_ascii_uppercase) && !matches!(&code, b"XX" | b"ZZ")).then_some(code)
    }

    pub fn trusts(&self, address: IpAddr) -> bool {
        self.trusted.iter().any(|network| network.contains(&address))
    }
}

/// Some proxies add a port, or brackets.
fn parse_hop(hop: &[u8]) -> Option<IpAddr> {
    let hop = str::from_utf8(hop).ok()?.trim();
    let bare = hop.trim_matches(['[', ']']).parse::<IpAddr>().ok();
    Some(
        bare.or_else(|| hop.parse::<SocketAddr>().ok().map(|address| address.ip()))?.to_canonical(),
    )
}

#[cfg(test)]
mod tests {
    use http::HeaderValue;

    use super::*;

    fn proxies() -> Proxies {
        let trusted = ["127.0.0.1/32", "198.51.100.0/24"].map(|network| network.parse().unwrap());
        Proxies {
            trusted: trusted.into(),
            country_header: Some(HeaderName::from_static("cf-ipcountry")),
        }
    }

    fn headers(name: &'static str, lines: &[&[u8]]) -> HeaderMap {
        let line =
            |line: &&[u8]| (HeaderName::from_static(name), HeaderValue::from_bytes(line).unwrap());
        lines.iter().map(line).collect()
    }

    #[test]
    fn the_client_is_the_first_untrusted_address_from_the_right() {
        let cases: [(&str, &[&[u8]], &str); 10] = [
            ("127.0.0.1", &[b"203.0.113.9"], "203.0.113.9"),
            ("127.0.0.1", &[b"203.0.113.9, 198.51.100.2"], "203.0.113.9"),
            ("127.0.0.1", &[b"192.0.2.66, 203.0.113.9,198.51.100.2"], "203.0.113.9"),
            ("127.0.0.1", &[b"192.0.2.66", b"203.0.113.9", b"198.51.100.2"], "203.0.113.9"),
            ("127.0.0.1", &[b"\xff\xfe, 203.0.113.9:4711"], "203.0.113.9"),
            ("127.0.0.1", &[b"[2001:db8::1]:443"], "2001:db8::1"),
            ("127.0.0.1", &[b"::ffff:203.0.113.9, ::ffff:198.51.100.2"], "203.0.113.9"),
            ("127.0.0.1", &[b"192.0.2.66, unknown, 198.51.100.2"], "198.51.100.2"),
            ("127.0.0.1", &[], "127.0.0.1"),
            ("192.0.2.1", &[b"203.0.113.9"], "192.0.2.1"),
        ];
        for (peer, lines, client) in cases {
            let found = proxies().client(peer.parse().unwrap(), &headers("x-forwarded-for", lines));
            assert_eq!(found.to_string(), client, "{lines:?} from {peer}");
        }
    }

    #[test]
    fn a_country_is_two_letters_from_a_trusted_proxy() {
        let country = |peer: &str, value| {
            proxies().country(peer.parse().unwrap(), &headers("cf-ipcountry", &[value]))
        };
        assert_eq!(country("127.0.0.1", b"de"), Some(*b"DE"));
        assert_eq!(country("192.0.2.1", b"DE"), None);
        for value in [&b"XX"[..], b"T1", b"DEU", b"", b"\xff\xfe"] {
            assert_eq!(country("127.0.0.1", value), None);
        }
    }
}
