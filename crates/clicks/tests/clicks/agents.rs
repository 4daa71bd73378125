//! Telling people from bots, and naming what they use. The tables here are model-labelled.

use std::fs;

use clicks::Agent;
use proptest::{collection::vec, prelude::any, prop_assert, proptest, sample::select};

const WINDOWS: &str =
    "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 (KHTML, like Gecko)";
const MAC: &str =
    "Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) AppleWebKit/605.1.15 (KHTML, like Gecko)";
const CHROMEBOOK: &str =
    "Mozilla/5.0 (X11; CrOS x86_64 14541.0.0) AppleWebKit/537.36 (KHTML, like Gecko)";
const IPHONE: &str = "Mozilla/5.0 (iPhone; CPU iPhone OS 18_6 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko)";
const IPAD: &str =
    "Mozilla/5.0 (iPad; CPU OS 18_6 like Mac OS X) AppleWebKit/605.1.15 (KHTML, like Gecko)";
const ANDROID: &str = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko)";
const CUBOT: &str =
    "Mozilla/5.0 (Linux; Android 13; CUBOT KingKong 9) AppleWebKit/537.36 (KHTML, like Gecko)";
const WEB_VIEW: &str = "Mozilla/5.0 (Linux; Android 15; SM-S928B Build/AP3A.240905.015; wv) AppleWebKit/537.36 (KHTML, like Gecko) Version/4.0 Chrome/141.0.7390.97 Mobile Safari/537.36";
const UBUNTU: &str = "Mozilla/5.0 (X11; Ubuntu; Linux x86_64; rv:144.0) Gecko/20100101";
const GECKO_PHONE: &str = "Mozilla/5.0 (Android 15; Mobile; rv:144.0) Gecko/144.0";
const TELEVISION: &str =
    "Mozilla/5.0 (SMART-TV; Linux; Tizen 7.0) AppleWebKit/537.36 (KHTML, like Gecko)";

/// A user agent in two halves, then its device, browser and system.
#[rustfmt::skip]
const PEOPLE: &[[&str; 5]] = &[
    [WINDOWS, "Chrome/141.0.0.0 Safari/537.36", "desktop", "Chrome", "Windows"],
    [WINDOWS, "Chrome/141.0.0.0 Safari/537.36 Edg/141.0.0.0", "desktop", "Edge", "Windows"],
    [WINDOWS, "Chrome/139.0.0.0 Safari/537.36 OPR/123.0.0.0", "desktop", "Opera", "Windows"],
    [WINDOWS, "Chrome/138.0.0.0 YaBrowser/25.8.0.0 Safari/537.36", "desktop", "Yandex Browser", "Windows"],
    [WINDOWS, "Code/1.105.0 Chrome/138.0.7204.251 Electron/37.6.0 Safari/537.36", "desktop", "Electron", "Windows"],
    [MAC, "Version/26.0 Safari/605.1.15", "desktop", "Safari", "macOS"],
    [CHROMEBOOK, "Chrome/141.0.0.0 Safari/537.36", "desktop", "Chrome", "ChromeOS"],
    [UBUNTU, "Firefox/144.0", "desktop", "Firefox", "Linux"],
    [GECKO_PHONE, "Firefox/144.0", "mobile", "Firefox", "Android"],
    [ANDROID, "Chrome/141.0.0.0 Mobile Safari/537.36", "mobile", "Chrome", "Android"],
    [ANDROID, "Chrome/141.0.0.0 Safari/537.36", "tablet", "Chrome", "Android"],
    [ANDROID, "Chrome/141.0.0.0 Mobile Safari/537.36 EdgA/141.0.0.0", "mobile", "Edge", "Android"],
    [ANDROID, "SamsungBrowser/28.0 Chrome/130.0.0.0 Mobile Safari/537.36", "mobile", "Samsung Internet", "Android"],
    [ANDROID, "Silk/138.4.1 like Chrome/138.0.7204.244 Safari/537.36", "tablet", "Amazon Silk", "Android"],
    [CUBOT, "Chrome/141.0.0.0 Mobile Safari/537.36", "mobile", "Chrome", "Android"],
    [IPAD, "Version/18.6 Mobile/15E148 Safari/604.1", "tablet", "Safari", "iOS"],
    [IPHONE, "Version/18.6 Mobile/15E148 Safari/604.1", "mobile", "Safari", "iOS"],
    [IPHONE, "CriOS/141.0.7390.96 Mobile/15E148 Safari/604.1", "mobile", "Chrome", "iOS"],
    [IPHONE, "FxiOS/144.0 Mobile/15E148 Safari/605.1.15", "mobile", "Firefox", "iOS"],
    [IPHONE, "Version/18.6 Mobile/15E148 Safari/604.1 Ddg/18.6", "mobile", "DuckDuckGo", "iOS"],
    [IPHONE, "GSA/390.0.815123456 Mobile/15E148 Safari/604.1", "mobile", "Google app", "iOS"],
    [IPHONE, "Mobile/15E148", "mobile", "iOS WebView", "iOS"],
    [IPHONE, "Mobile/22G86 Instagram 401.0.0.30.80 (iPhone16,2; iOS 18_6; en_US@calendar=gregorian; en; scale=3.00; 1290x2796; IABMV/1)", "mobile", "Instagram", "iOS"],
    [IPHONE, "Mobile/22G86 [FBAN/FBIOS;FBAV/533.0.0.40.108;FBDV/iPhone16,2;FBSN/iOS;FBLC/es_PA;FBCR/+Movil PANAMA]", "mobile", "Facebook", "iOS"],
    [IPHONE, "Mobile/15E148 musical_ly_41.8.0 JsSdk/2.0 NetType/WIFI Channel/App Store ByteLocale/en", "mobile", "TikTok", "iOS"],
    [IPHONE, "Version/18.6 Mobile/15E148 Snapchat/13.61.0.43 (like Safari/8621.3.11.10.3, panda)", "mobile", "Snapchat", "iOS"],
    [IPHONE, "Mobile/15E148 [LinkedInApp]/9.31.4120", "mobile", "LinkedIn", "iOS"],
    [IPHONE, "Mobile/15E148 [Pinterest/iOS]", "mobile", "Pinterest", "iOS"],
    [IPHONE, "Mobile/15E148 Safari Line/15.16.0", "mobile", "LINE", "iOS"],
    [IPHONE, "Mobile/22G86 Twitter for iPhone/11.30", "mobile", "X", "iOS"],
    [IPHONE, "Mobile/15E148 Safari/605.1 NAVER(inapp; search; 2000; 12.15.5; 15PRO)", "mobile", "Naver", "iOS"],
    [WEB_VIEW, "", "mobile", "Android WebView", "Android"],
    [WEB_VIEW, "Instagram 401.0.0.48.79 Android (33/13; 480dpi; 1080x2408; CUBOT; KINGKONG 9; mt6789; de_DE)", "mobile", "Instagram", "Android"],
    [WEB_VIEW, "[FB_IAB/FB4A;FBAV/533.0.0.47.109;]", "mobile", "Facebook", "Android"],
    [WEB_VIEW, "MetaIAB Facebook", "mobile", "Facebook", "Android"],
    [WEB_VIEW, "trill_410803 JsSdk/1.0 AppName/trill BytedanceWebview/d8a21c6", "mobile", "TikTok", "Android"],
    [WEB_VIEW, "XWEB/1380143 MMWEBSDK/20250804 MicroMessenger/8.0.63.2920(0x28003F3C) WeChat/arm64", "mobile", "WeChat", "Android"],
    [WEB_VIEW, "Viber/26.4.2.0", "mobile", "Android WebView", "Android"],
    [TELEVISION, "SamsungBrowser/6.0 Chrome/94.0.4606.31 TV Safari/537.36", "other", "Samsung Internet", "Tizen"],
];

#[rustfmt::skip]
const BOTS: &[[&str; 2]] = &[
    ["", ""],
    ["Mozilla/5.0", ""],
    ["curl/8.16.0", ""],
    ["python-requests/2.32.5", ""],
    ["Go-http-client/2.0", ""],
    ["okhttp/5.1.0", ""],
    ["node", ""],
    ["WhatsApp/2.25.28.75", "A"],
    ["Mastodon/4.4.5", "(http.rb/5.3.1; +https://social.example/)"],
    ["Slackbot-LinkExpanding 1.0", "(+https://api.slack.com/robots)"],
    ["TelegramBot", "(like TwitterBot)"],
    ["Mozilla/5.0", "(compatible; Discordbot/2.0; +https://discordapp.com)"],
    [MAC, "Version/9.0.1 Safari/601.2.4 facebookexternalhit/1.1 Facebot Twitterbot/1.0"],
    [ANDROID, "Chrome/141.0.0.0 Mobile Safari/537.36 (compatible; GoogleOther)"],
    [WINDOWS, "HeadlessChrome/141.0.0.0 Safari/537.36"],
    [WINDOWS, "Chrome/141.0.0.0 Safari/537.36 GTmetrix"],
    // No list has these, so only the general rules can catch them.
    [WINDOWS, "Chrome/141.0.0.0 Safari/537.36 Quillbot/0.1"],
    [WINDOWS, "Chrome/141.0.0.0 Safari/537.36 (+https://quill.example/about)"],
    [WINDOWS, "Chrome/141.0.0.0 Safari/537.36 (ops@quill.example)"],
    [WEB_VIEW, "QuillPreview/2"],
];

/// uap-core's names for the browsers and apps that people use today.
#[rustfmt::skip]
const MAINSTREAM: &[&str] = &[
    "Amazon Silk", "Brave", "Chrome", "Chrome Mobile", "Chrome Mobile WebView", "Chrome Mobile iOS",
    "Chromium", "DuckDuckGo", "DuckDuckGo Mobile", "Ecosia Android", "Ecosia iOS", "Edge",
    "Edge Mobile", "Electron", "Facebook", "Facebook Messenger", "Firefox", "Firefox Mobile",
    "Firefox iOS", "Flipboard", "Google", "Huawei Browser", "Instagram", "KakaoTalk", "LINE",
    "Microsoft Teams", "MiuiBrowser", "Mobile Safari", "Mobile Safari UI/WKWebView", "Opera",
    "Opera GX", "Opera Mini", "Opera Mobile", "Pinterest", "QQ Browser", "QQ Browser Mobile",
    "Safari", "Samsung Internet", "Slack Desktop Client", "Snapchat", "Telegram", "TikTok",
    "Twitter", "UC Browser", "Vivaldi", "WeChat Browser", "Weibo", "Whale", "Yandex Browser",
];

#[test]
fn browsers_and_in_app_browsers_are_people_with_familiar_names() {
    for &[platform, product, device, browser, os] in PEOPLE {
        let text = format!("{platform} {product}");
        let (browser, os) = (Some(browser.to_owned()), Some(os.to_owned()));
        let expected = Agent { is_bot: false, device, browser, os };
        assert_eq!(Agent::parse(text.as_bytes()), expected, "{text}");
    }
}

#[test]
fn crawlers_preview_fetchers_and_libraries_are_bots() {
    for halves in BOTS {
        let text = halves.join(" ");
        let agent = Agent::parse(text.as_bytes());
        assert_eq!((agent.is_bot, agent.device), (true, "other"), "{text}");
    }
}

#[test]
fn missing_user_agent_names_nothing() {
    assert_eq!(Agent::parse(b""), Agent { is_bot: true, device: "other", browser: None, os: None });
}

proptest! {
    #![proptest_config(testkit::seeded_cases(256))]

    #[test]
    fn hostile_bytes_give_short_printable_names(
        noise in vec(any::<u8>(), 0..120),
        // The last two make the noise a bot's name.
        tail in select(vec!["", IPHONE, WEB_VIEW, "/1.0 CFNetwork/1", "bot/1.0"]),
        cut in 0..512_usize,
    ) {
        let mut bytes = [noise.as_slice(), tail.as_bytes()].concat();
        bytes.truncate(cut);
        let agent = Agent::parse(&bytes);
        for name in [agent.browser, agent.os].into_iter().flatten() {
            let length = name.chars().count();
            prop_assert!((1..=40).contains(&length) && !name.contains(char::is_control), "{:?}", name);
        }
    }
}

#[test]
#[ignore = "needs YOURL_CORPORA"]
fn at_least_97_percent_of_real_crawlers_are_bots() {
    let json = fs::read(testkit::corpus("crawler-user-agents/crawler-user-agents.json")).unwrap();
    let crawlers: Vec<serde_json::Value> = serde_json::from_slice(&json).unwrap();
    let instances = crawlers.iter().flat_map(|crawler| crawler["instances"].as_array().unwrap());
    let (bots, missed): (Vec<&str>, Vec<&str>) = instances
        .map(|instance| instance.as_str().unwrap())
        .partition(|text| Agent::parse(text.as_bytes()).is_bot);
    let total = bots.len() + missed.len();
    println!("{} of {total} crawler user agents count as bots", bots.len());
    assert!(total > 2000 && bots.len() * 100 >= total * 97, "missed: {missed:#?}");
}

/// The user agents that uap-core's tests file under a `MAINSTREAM` name.
pub fn mainstream() -> Vec<String> {
    let yaml = fs::read_to_string(testkit::corpus("uap-core/test_ua.yaml")).unwrap();
    let mut labelled = Vec::new();
    let mut text = "";
    for (key, value) in yaml.lines().filter_map(|line| line.trim().split_once(": ")) {
        let value = value.trim().trim_matches(['\'', '"']);
        match key {
            "- user_agent_string" => text = value,
            "family" if MAINSTREAM.contains(&value) => labelled.push(text.to_owned()),
            _ => {}
        }
    }
    labelled
}

#[test]
#[ignore = "needs YOURL_CORPORA"]
fn no_real_mainstream_or_in_app_browser_is_a_bot() {
    let labelled = mainstream();
    let texts = labelled.iter().map(String::as_str);
    // uap-core also files under these names each app's own HTTP client, which shows no page, a
    // few feature phones, and one of Google's fetchers.
    let (browsers, others): (Vec<&str>, Vec<&str>) = texts.partition(|text| {
        (text.contains("Mozilla/") || text.starts_with("Opera/")) && !text.contains("Web Preview")
    });
    let is_bot = |text: &&str| Agent::parse(text.as_bytes()).is_bot;
    let mistaken: Vec<&str> = browsers.iter().copied().filter(is_bot).collect();
    println!("{} of {} browser user agents count as bots", mistaken.len(), browsers.len());
    let other_bots = others.iter().copied().filter(is_bot).count();
    println!("{other_bots} of {} others with the same labels count as bots", others.len());
    assert!(browsers.len() > 100 && mistaken.is_empty(), "{mistaken:#?}");
}

#[test]
fn preview_fetchers_are_bots_and_neither_search_engines_nor_apps_browsers_are_among_them() {
    let fetchers = [
        "facebookexternalhit/1.1 (+http://www.facebook.com/externalhit_uatext.php)",
        "Mozilla/5.0 (Macintosh) AppleWebKit/601.2.4 (KHTML, like Gecko) Safari/601.2.4 facebookexternalhit/1.1 Facebot Twitterbot/1.0",
        "Slackbot-LinkExpanding 1.0 (+https://api.slack.com/robots)",
        "Mozilla/5.0 (compatible; Discordbot/2.0; +https://discordapp.com)",
        "LinkedInBot/1.0 (compatible; Mozilla/5.0; Apache-HttpClient +http://www.linkedin.com)",
        "TelegramBot (like TwitterBot)",
        "WhatsApp/2.23.20.0 A",
        "http.rb/5.1.1 (Mastodon/4.2.10; +https://social.example/)",
        "Mozilla/5.0 (Windows NT 6.1; WOW64) SkypeUriPreview Preview/0.5",
    ];
    for agent in fetchers.map(str::as_bytes) {
        assert!(
            clicks::is_preview_fetcher(agent) && Agent::is_bot(agent),
            "{}",
            agent.escape_ascii()
        );
    }
    let others = [
        "Mozilla/5.0 (compatible; Googlebot/2.1; +http://www.google.com/bot.html)",
        "Mozilla/5.0 (compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)",
        "Mozilla/5.0 (Macintosh) AppleWebKit/605.1.15 (KHTML, like Gecko) Safari/605.1.15 (Applebot/0.1)",
        "Mozilla/5.0 (iPhone) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148 [FBAN/FBIOS;FBAV/450.0]",
        "Mozilla/5.0 (Linux; Android 14) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/141.0 Mobile WhatsApp/2.25",
        "Mozilla/5.0 (iPhone) AppleWebKit/605.1.15 (KHTML, like Gecko) Mobile/15E148 [Pinterest/iOS]",
        "curl/8.5.0",
        "",
    ];
    for agent in others {
        assert!(!clicks::is_preview_fetcher(agent.as_bytes()), "{agent}");
    }
}
