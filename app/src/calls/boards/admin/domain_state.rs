//! A domain's DNS and certificate, in words.

use model::Timestamp;
use service::{CertificateState, DnsRecord, DnsState};

use crate::{calls::boards::Row, format::relative};

pub fn add_dns(row: &mut Row, state: Option<DnsState>, record: DnsRecord, now: Timestamp) {
    let is_address = row.title.trim_matches(['[', ']']).parse::<std::net::IpAddr>().is_ok();
    let record = match record {
        DnsRecord::Alias(default) => {
            format!("a CNAME record to {default}, or else that domain's A and AAAA records")
        }
        DnsRecord::Address(Some(address)) => {
            format!("an {} record with {address}", if address.is_ipv4() { "A" } else { "AAAA" })
        }
        DnsRecord::Address(None) => "an A record with this server's public address".into(),
    };
    match state {
        Some(DnsState { fault: None, at }) => {
            row.badges.push("DNS reaches this server".into());
            return row.lines.push(format!("DNS was checked {}.", relative(at, now)));
        }
        Some(DnsState { fault: Some(fault), at }) => {
            row.alarm.get_or_insert("DNS does not reach this server".into());
            row.lines.push(format!("DNS was checked {}. {fault}", relative(at, now)));
        }
        None if is_address => {}
        None => row.badges.push("DNS not checked".into()),
    }
    if !is_address {
        row.lines.push(format!("In DNS, {} needs {record}.", row.title));
    }
}

pub fn add_certificate(row: &mut Row, state: CertificateState, now: Timestamp) {
    let CertificateState { is_from_files, expires_at, failure } = state;
    let day = |time: Timestamp| time.strftime("%-d %B %Y").to_string();
    let (line, alarm) = match expires_at {
        Some(end) if end <= now => {
            (format!("Its certificate expired on {}.", day(end)), Some("Certificate expired"))
        }
        Some(end) if is_from_files => {
            (format!("The certificate in --tls-cert is valid until {}.", day(end)), None)
        }
        Some(end) => {
            (format!("Its certificate is valid until {}, and renews by itself.", day(end)), None)
        }
        None if is_from_files => {
            ("The certificate in --tls-cert does not name it.".into(), Some("No certificate"))
        }
        None if failure.is_some() => ("It has no certificate yet.".into(), Some("No certificate")),
        None => ("Its certificate is being ordered. Reload in a few seconds.".into(), None),
    };
    row.badges.extend(expires_at.filter(|end| *end > now).map(|_| "HTTPS".into()));
    row.alarm = row.alarm.take().or(alarm.map(String::from));
    row.lines.push(line);
    row.lines.extend(failure.map(|(cause, next)| {
        format!(
            "The last order failed, and the next is due {}. {cause}",
            relative(next.max(now), now)
        )
    }));
}
