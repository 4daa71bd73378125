//! Which hosts are the same, and which are not public.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use url::{Host, Url};

/// Whether two URLs name the same host and port. All spellings of loopback are one host.
pub fn same_site(a: &Url, b: &Url) -> bool {
    fn host(url: &Url) -> Option<&str> {
        let name = url.host_str()?.trim_end_matches('.');
        Some(if is_loopback(url) { "localhost" } else { name })
    }
    // Two default ports count as the same, since http commonly redirects to https.
    let same_port = a.port() == b.port() || a.port_or_known_default() == b.port_or_known_default();
    host(a).is_some() && host(a) == host(b) && same_port
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

pub fn why_not_public_address(address: IpAddr) -> Option<&'static str> {
    match address {
        IpAddr::V4(address) => why_not_public_v4(address),
        IpAddr::V6(address) => why_not_public_v6(address),
    }
}

pub fn why_not_public(host: &Host<&str>) -> Option<&'static str> {
    match *host {
        Host::Ipv4(address) => why_not_public_v4(address),
        Host::Ipv6(address) => why_not_public_v6(address),
        Host::Domain(name) => {
            let labels: Vec<_> = name.split('.').filter(|label| !label.is_empty()).collect();
            match labels[..] {
                [.., "localhost"] => Some("localhost"),
                [] | [_] => Some("a single label, with no domain"),
                [.., "local" | "internal"] | [.., "home", "arpa"] => {
                    Some("a name on a local network")
                }
                _ => None,
            }
        }
    }
}

fn why_not_public_v4(address: Ipv4Addr) -> Option<&'static str> {
    match address.octets() {
        _ if address.is_loopback() => Some("a loopback address"),
        _ if address.is_private() => Some("a private address"),
        _ if address.is_link_local() => Some("a link-local address"),
        [0, ..] => Some("an unspecified address"),
        [100, 64..=127, ..] => Some("in shared address space"),
        [192, 0, 0, _] | [198, 18 | 19, ..] | [224..=255, ..] => Some("a reserved address"),
        _ => None,
    }
}

fn why_not_public_v6(address: Ipv6Addr) -> Option<&'static str> {
    let bits = address.to_bits();
    match address.segments() {
        _ if address.is_loopback() => Some("a loopback address"),
        _ if address.is_unique_local() => Some("a private address"),
        _ if address.is_unicast_link_local() => Some("a link-local address"),
        // These hold an IPv4 address: compatible, mapped, NAT64 and 6to4.
        [0, 0, 0, 0, 0, 0 | 0xffff, ..] | [0x64, 0xff9b, ..] => {
            why_not_public_v4((bits as u32).into())
        }
        [0x2002, ..] => why_not_public_v4(((bits >> 80) as u32).into()),
        [0xfec0..=0xffff, ..] => Some("a reserved address"),
        _ => None,
    }
}
