//! Where a click came from: its location and its referrer.

use clicks::{GeoIp, Location, referrer_host};

#[test]
fn built_in_table_gives_countries_and_no_cities() {
    let geoip = GeoIp::built_in();
    check(&geoip, "8.8.8.0", Some("US"), None);
    check(&geoip, "::ffff:8.8.8.0", Some("US"), None);
    check(&geoip, "193.0.6.0", Some("NL"), None);
    check(&geoip, "2001:200::", Some("JP"), None);
    for nowhere in ["0.0.0.0", "10.0.0.0", "127.0.0.0", "255.255.255.0", "::", "fd00::"] {
        check(&geoip, nowhere, None, None);
    }
}

#[test]
fn built_in_table_never_names_a_region_as_a_country() {
    let geoip = GeoIp::built_in();
    for [a, b] in (0..=u16::MAX).map(u16::to_be_bytes) {
        let country = geoip.locate([a, b, 0, 0].into()).country;
        assert!(!matches!(country.as_deref(), Some("AP" | "EU" | "ZZ")), "{a}.{b}.0.0");
    }
}

#[test]
#[ignore = "needs YOURL_CORPORA"]
fn city_file_adds_cities_and_leaves_its_gaps_to_the_built_in_table() {
    let geoip = GeoIp::open(&testkit::corpus("maxmind/GeoIP2-City-Test.mmdb")).unwrap();
    check(&geoip, "175.16.199.0", Some("CN"), Some("Changchun"));
    check(&geoip, "67.43.156.0", Some("BT"), None);
    check(&geoip, "2001:218::", Some("JP"), None);
    check(&geoip, "193.0.6.0", Some("NL"), None);
    check(&geoip, "10.0.0.0", None, None);
}

#[test]
#[ignore = "needs YOURL_CORPORA"]
fn country_file_outranks_the_built_in_table() {
    let geoip = GeoIp::open(&testkit::corpus("maxmind/GeoLite2-Country-Test.mmdb")).unwrap();
    check(&geoip, "67.43.156.0", Some("BT"), None);
    check(&geoip, "202.196.224.0", Some("PH"), None);
    check(&GeoIp::built_in(), "202.196.224.0", Some("CN"), None);
}

#[test]
fn missing_or_foreign_file_is_refused_by_name() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("cities.mmdb");
    let missing = GeoIp::open(&path).unwrap_err();
    std::fs::write(&path, "<html>Your download has expired</html>").unwrap();
    let foreign = GeoIp::open(&path).unwrap_err();
    assert!(missing.contains("cities.mmdb") && foreign.contains("cities.mmdb"));
    assert_ne!(missing, foreign);
}

#[test]
fn referrer_becomes_its_bare_host() {
    let cases: &[(&[u8], &str)] = &[
        (b"https://www.Example.COM:8443/a?b#c", "example.com"),
        (b"http://news.example.com./", "news.example.com"),
        (b"https://user:secret@example.com/", "example.com"),
        (b"https://www2.example.com", "www2.example.com"),
        (b"https://b\xc3\xbccher.example/", "xn--bcher-kva.example"),
        (b"https://example.com/cut-in-a-character-\xe2\x82", "example.com"),
        (b"https://example.com/cut-in-an-escape-%e", "example.com"),
        (b"http://192.0.2.1:8080/", "192.0.2.1"),
        (b"android-app://com.Slack/", "com.slack"),
        (b"android-app://com.example/https/example.org", "com.example"),
    ];
    for &(referrer, host) in cases {
        assert_eq!(referrer_host(referrer).as_deref(), Some(host), "{}", referrer.escape_ascii());
    }
}

#[test]
fn unreadable_referrer_has_no_host() {
    let too_long = format!("https://{}com/", "a.".repeat(126));
    let cases: &[&[u8]] = &[
        b"",
        b"/a/path",
        b"https://",
        b"https://./",
        b"about:blank",
        b"file://server/share",
        b"https://\xff\xfe/",
        b"https://=sum(1)/",
        b"android-app://",
        b"android-app://%00/",
        too_long.as_bytes(),
    ];
    for referrer in cases {
        assert_eq!(referrer_host(referrer), None, "{}", referrer.escape_ascii());
    }
}

#[track_caller]
fn check(geoip: &GeoIp, address: &str, country: Option<&str>, city: Option<&str>) {
    let expected = Location { country: country.map(Into::into), city: city.map(Into::into) };
    assert_eq!(geoip.locate(address.parse().expect("an address")), expected, "{address}");
}
