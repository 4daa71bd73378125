//! A reply names what is listed, which may be a parent domain or a folder of what was asked.

use percent_encoding::percent_decode;

/// The indexes of the URLs that a listed expression applies to.
pub fn covered(expression: &str, urls: &[String]) -> Vec<usize> {
    if urls.len() == 1 {
        return vec![0];
    }
    let listed = HostAndPath::of(expression);
    let places = urls.iter().map(|url| HostAndPath::of(url)).enumerate();
    let on_host: Vec<_> = places.filter(|(_, place)| listed.covers_host(place)).collect();
    // The listing is there because of some URL, so if Google spells it otherwise the host decides.
    let is_exact = on_host.iter().any(|(_, place)| listed.covers_path(place));
    let covered = on_host.iter().filter(|(_, place)| !is_exact || listed.covers_path(place));
    covered.map(|(index, _)| *index).collect()
}

/// A URL as the lists compare them: without scheme, port, escapes or doubled slashes.
struct HostAndPath {
    host: String,
    /// With the query, and without the first slash.
    path: Vec<u8>,
}

impl HostAndPath {
    fn of(url: &str) -> Self {
        let bare = url.strip_prefix("https://").or(url.strip_prefix("http://")).unwrap_or(url);
        let (authority, path) = bare.split_once('/').unwrap_or((bare, ""));
        let host = match authority.rsplit_once(':') {
            Some((host, port)) if port.parse::<u16>().is_ok() => host,
            _ => authority,
        };
        let mut path = path.trim_start_matches('/').as_bytes().to_vec();
        loop {
            let decoded: Vec<u8> = percent_decode(&path).collect();
            if decoded.len() == path.len() {
                break;
            }
            path = decoded;
        }
        path.dedup_by(|a, b| *a == b'/' && *b == b'/');
        Self { host: host.trim_matches('.').to_ascii_lowercase(), path }
    }

    fn covers_host(&self, other: &Self) -> bool {
        let front = other.host.strip_suffix(&self.host);
        front.is_some_and(|front| front.is_empty() || front.ends_with('.'))
    }

    fn covers_path(&self, other: &Self) -> bool {
        let is_folder = self.path.is_empty() || self.path.ends_with(b"/");
        let rest = other.path.strip_prefix(self.path.as_slice());
        rest.is_some_and(|rest| is_folder || rest.is_empty() || rest.starts_with(b"?"))
    }
}
