//! The address of a cluster: `SCHEME://[USER:PASSWORD@]HOST[:PORT],.../NAME[?tls=true&ca=FILE]`.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;

const LONGEST: usize = 4096;

/// It has no `Debug`, since it may hold a password. No error repeats a part of it.
#[derive(Clone)]
pub struct ClusterUrl {
    /// Each as `host:port`.
    pub hosts: Vec<String>,
    /// Of a keyspace or a topic.
    pub name: String,
    pub login: Option<(String, String)>,
    pub uses_tls: bool,
    /// A file of the authorities to trust, in place of the system's.
    pub ca: Option<String>,
    parameters: BTreeMap<String, String>,
}

impl ClusterUrl {
    /// `parameters` are those that it may have besides `tls` and `ca`.
    pub fn parse(
        text: &str,
        scheme: &str,
        default_port: u16,
        parameters: &[&str],
    ) -> Result<Self, &'static str> {
        if text.len() > LONGEST {
            return Err("the URL has more than 4,096 bytes");
        }
        let rest = text.strip_prefix(scheme).ok_or("the URL has the wrong scheme")?;
        let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        let (authority, name) = rest
            .split_once('/')
            .filter(|(_, name)| is_word(name))
            .ok_or("expected HOST:PORT,.../NAME, with any password percent-encoded")?;
        let (login, hosts) = match authority.rsplit_once('@') {
            Some((login, hosts)) => {
                let (user, password) = login.split_once(':').ok_or("the user has no password")?;
                (Some((decode(user)?, decode(password)?)), hosts)
            }
            None => (None, authority),
        };
        let hosts = hosts.split(',').map(|host| with_port(host, default_port));
        let hosts =
            hosts.collect::<Option<_>>().ok_or("expected each host as HOST or HOST:PORT")?;

        let mut given = BTreeMap::new();
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            let is_known = |name: &str| ["tls", "ca"].contains(&name) || parameters.contains(&name);
            let (name, value) = (pair.split_once('=').filter(|(name, _)| is_known(name)))
                .ok_or("the URL has a parameter that is not supported")?;
            given.insert(name.to_owned(), decode(value)?);
        }
        let ca = given.remove("ca");
        let uses_tls = match (given.remove("tls").as_deref(), &ca) {
            (Some("true"), _) | (None, Some(_)) => true,
            (Some("false") | None, None) => false,
            _ => return Err("tls is true or false, and ca needs it to be true"),
        };
        Ok(Self { hosts, name: name.to_owned(), login, uses_tls, ca, parameters: given })
    }

    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.parameters.get(name).map(String::as_str)
    }
}

fn with_port(host: &str, default: u16) -> Option<String> {
    let (name, port) = match host.rsplit_once(':').filter(|_| !host.ends_with(']')) {
        Some((name, port)) => (name, port.parse().ok().filter(|port| *port > 0)?),
        None => (host, default),
    };
    let in_brackets = name.strip_prefix('[').and_then(|name| name.strip_suffix(']'));
    let is_ipv6 = in_brackets.is_some_and(|it| it.parse::<std::net::Ipv6Addr>().is_ok());
    (is_ipv6 || is_word(name)).then(|| format!("{name}:{port}"))
}

fn is_word(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

fn decode(text: &str) -> Result<String, &'static str> {
    percent_decode_str(text).decode_utf8().map(String::from).map_err(|_| "the URL is not UTF-8")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(rest: &str) -> Result<ClusterUrl, &'static str> {
        ClusterUrl::parse(&format!("x://{rest}"), "x://", 7, &["more"])
    }

    #[test]
    fn every_part_is_read() -> Result<(), &'static str> {
        let url = parse("me:p%40ss%2F@a,b.example:8,[::1],[::2]:9/name?ca=%2Fca.pem&more=1")?;
        assert_eq!(url.hosts, ["a:7", "b.example:8", "[::1]:7", "[::2]:9"]);
        assert_eq!(url.login, Some(("me".into(), "p@ss/".into())));
        assert_eq!((url.uses_tls, url.ca.as_deref()), (true, Some("/ca.pem")));
        assert_eq!((url.name.as_str(), url.parameter("more")), ("name", Some("1")));
        assert!(!parse("a/name")?.uses_tls);
        Ok(())
    }

    #[test]
    fn a_fault_is_named() {
        for (rest, cause) in [
            ("a", "NAME"),
            ("a/", "NAME"),
            ("me:pa/ss@a/name", "percent-encoded"),
            ("me@a/name", "no password"),
            ("/name", "each host"),
            ("a,/name", "each host"),
            ("a:0/name", "each host"),
            ("a:70000/name", "each host"),
            ("a/name?ssl=true", "not supported"),
            ("a/name?tls=yes", "true or false"),
            ("a/name?tls=false&ca=file", "ca needs"),
        ] {
            assert!(parse(rest).err().is_some_and(|error| error.contains(cause)), "{rest}");
        }
    }
}
