//! Where an address is.

use std::{net::IpAddr, path::Path};

use maxminddb::{PathElement::Key, Reader};

const CITY_CHARS: usize = 80;
/// What registries put for a region or an unknown holder.
const NOT_COUNTRIES: &[&str] = &["AP", "EU", "XX", "ZZ"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Location {
    /// An ISO 3166-1 alpha-2 code, in capitals.
    pub country: Option<String>,
    /// In English.
    pub city: Option<String>,
}

#[derive(Debug)]
pub struct GeoIp {
    file: Option<Reader<Vec<u8>>>,
}

impl GeoIp {
    /// Countries only, from the regional registries' records of who holds each range.
    pub fn built_in() -> Self {
        Self { file: None }
    }

    /// Reads a City or Country MMDB file into memory, so the file may be replaced afterwards.
    pub fn open(path: &Path) -> Result<Self, String> {
        let file = Reader::open_readfile(path)
            .map_err(|error| format!("{} cannot be read as MMDB: {error}", path.display()))?;
        Ok(Self { file: Some(file) })
    }

    pub fn locate(&self, address: IpAddr) -> Location {
        let address = address.to_canonical();
        let mut location = self.in_file(address).unwrap_or_default();
        if location.country.is_none() {
            location.country = iptocc::country_code(address).and_then(country);
        }
        location
    }

    /// The country alone, which is quick enough for a redirect.
    pub fn country(&self, address: IpAddr) -> Option<[u8; 2]> {
        let address = address.to_canonical();
        let in_file = || {
            let record = self.file.as_ref()?.lookup(address).ok()?;
            record
                .decode_path::<&str>(&[Key("country"), Key("iso_code")])
                .ok()?
                .filter(|code| is_country(code))
        };
        let code =
            in_file().or_else(|| iptocc::country_code(address).filter(|code| is_country(code)));
        code?.as_bytes().try_into().ok()
    }

    /// A damaged record counts as a missing one: it must not fail a batch.
    fn in_file(&self, address: IpAddr) -> Option<Location> {
        let record = self.file.as_ref()?.lookup(address).ok()?;
        let code = record.decode_path::<&str>(&[Key("country"), Key("iso_code")]);
        let name = record.decode_path::<&str>(&[Key("city"), Key("names"), Key("en")]);
        Some(Location {
            country: code.ok().flatten().and_then(country),
            city: name.ok().flatten().and_then(city),
        })
    }
}

fn country(code: &str) -> Option<String> {
    is_country(code).then(|| code.to_owned())
}

fn is_country(code: &str) -> bool {
    let is_code = code.len() == 2 && code.bytes().all(|byte| byte.is_ascii_uppercase());
    is_code && !NOT_COUNTRIES.contains(&code)
}

fn city(name: &str) -> Option<String> {
    let name: String = name.trim().chars().filter(|c| !c.is_control()).take(CITY_CHARS).collect();
    (!name.is_empty()).then_some(name)
}
