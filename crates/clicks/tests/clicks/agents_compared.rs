//! Our parser beside uap-core's rules and the Crawlerdex list. Stored rollups hold uap-core's names.

use std::fs;

use clicks::Agent;
use simple_useragent::UserAgentParser;

/// Model-written. After ` => ` come the browser and system, where ours differ on purpose.
const TODAY: &str = include_str!("agents_today.txt");

#[rustfmt::skip]
const PLATFORMS: &[(&str, &str)] = &[
    ("{WINDOWS}", "Mozilla/5.0 (Windows NT 10.0; Win64; x64) {KHTML}"),
    ("{MAC}", "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) {KHTML}"),
    ("{LINUX}", "Mozilla/5.0 (X11; Linux x86_64) {KHTML}"),
    ("{IPHONE}", "Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) {KHTML}"),
    ("{ANDROID}", "Mozilla/5.0 (Linux; Android 10; K) {KHTML}"),
    ("{WEB_VIEW}", "Mozilla/5.0 (Linux; Android 15; SM-S928B Build/AP3A.240905.015; wv) {KHTML} Version/4.0 Chrome/141.0.7390.97 Mobile Safari/537.36"),
    ("{GECKO}", "Mozilla/5.0 (Windows NT 10.0; Win64; x64; rv:144.0) Gecko/20100101"),
    ("{KHTML}", "AppleWebKit/537.36 (KHTML, like Gecko)"),
];

/// Apps that uap-core knows on only some systems, or not at all.
#[rustfmt::skip]
const APPS: &[(&str, &str)] = &[
    ("LinkedInApp", "LinkedIn"), ("MicroMessenger/", "WeChat"), ("musical_ly", "TikTok"),
    (" trill_", "TikTok"), ("NAVER(inapp", "Naver"), (" Snapchat/", "Snapchat"),
    (" Barcelona ", "Threads"), ("MetaIAB Facebook", "Facebook"),
];

#[test]
fn what_is_in_use_today_has_uap_cores_names_and_the_right_verdict() {
    let (people, bots) = TODAY.split_once("# Bots").unwrap();
    for (is_bot, lines) in [(false, people), (true, bots)] {
        for line in lines.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            let line = PLATFORMS.iter().fold(line.to_owned(), |line, (a, b)| line.replace(a, b));
            let (text, expected) = match line.split_once(" => ") {
                Some((text, names)) => (text, names.to_owned()),
                None => (&*line, their_names(&line)),
            };
            assert_eq!(our_names(text), expected, "{text}");
            assert_eq!(Agent::is_bot(text.as_bytes()), is_bot, "{text}");
        }
    }
}

#[test]
#[ignore = "needs YOURL_CORPORA"]
fn mainstream_browsers_of_all_ages_have_uap_cores_names() {
    let mut people = crate::agents::mainstream();
    people.retain(|text| !Agent::is_bot(text.as_bytes()));
    let pairs = people.iter().map(|text| (our_names(text), their_names(text), text));
    let differing: Vec<_> = pairs.filter(|(ours, theirs, _)| ours != theirs).collect();
    println!("{} of {} browsers are named otherwise", differing.len(), people.len());
    // These ran on feature phones and Firefox OS.
    assert!(people.len() > 150 && differing.len() <= 6, "{differing:#?}");
}

#[test]
#[ignore = "needs YOURL_CORPORA"]
fn crawlers_on_the_crawlerdex_list_are_bots() {
    let json = fs::read(testkit::corpus("crawler-user-agents/crawler-user-agents.json")).unwrap();
    let crawlers: Vec<serde_json::Value> = serde_json::from_slice(&json).unwrap();
    let instances = crawlers.iter().flat_map(|crawler| crawler["instances"].as_array().unwrap());
    let (bots, missed): (Vec<&str>, Vec<&str>) = instances
        .map(|instance| instance.as_str().unwrap())
        .filter(|text| iscrawl::crawler_info(text).is_some())
        .partition(|text| Agent::is_bot(text.as_bytes()));
    // These look like apps in which people browse, and some are.
    assert!(bots.len() > 2000 && missed.len() <= 8, "{missed:#?}");
}

fn our_names(text: &str) -> String {
    let Agent { browser, os, .. } = Agent::parse(text.as_bytes());
    [browser, os].map(|name| name.unwrap_or_else(|| "Other".into())).join(", ")
}

fn their_names(text: &str) -> String {
    let parsed = UserAgentParser::new().parse(text);
    let app = APPS.iter().find(|(mark, _)| text.contains(mark));
    let browser = app.map_or_else(|| browser_name(&parsed.client.family), |&(_, name)| name);
    format!("{browser}, {}", system_name(&parsed.os.family))
}

fn browser_name(family: &str) -> &str {
    match family {
        "Chrome Mobile" | "Chrome Mobile iOS" => "Chrome",
        "Mobile Safari" => "Safari",
        "Firefox Mobile" | "Firefox iOS" | "Firefox Alpha" | "Firefox Beta" => "Firefox",
        "Edge Mobile" => "Edge",
        "Opera Mobile" | "Opera Touch" => "Opera",
        "IE" | "IE Mobile" | "IE Large Screen" => "Internet Explorer",
        "DuckDuckGo Mobile" => "DuckDuckGo",
        "Ecosia Android" | "Ecosia iOS" => "Ecosia",
        "QQ Browser Mobile" | "QQ Browser Mini" => "QQ Browser",
        "MiuiBrowser" => "Mi Browser",
        "Android" => "Android Browser",
        "Chrome Mobile WebView" => "Android WebView",
        "Mobile Safari UI/WKWebView" => "iOS WebView",
        "Google" => "Google app",
        "Twitter" => "X",
        "Slack Desktop Client" => "Slack",
        other => other,
    }
}

fn system_name(family: &str) -> &str {
    match family {
        "Mac OS X" | "Mac OS" => "macOS",
        "Chrome OS" => "ChromeOS",
        "ATV OS X" => "tvOS",
        "WatchOS" => "watchOS",
        "Ubuntu" | "Kubuntu" | "Debian" | "Fedora" | "Red Hat" | "CentOS" | "Gentoo"
        | "Arch Linux" | "Linux Mint" | "openSUSE" | "SUSE" => "Linux",
        other => other,
    }
}
