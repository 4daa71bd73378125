//! Programs that send a browser's user agent with a word of their own added. Most programs give
//! themselves away by the rules in `bot`, and need no entry here.

use std::sync::LazyLock;

use super::marks::Marks;

/// By their work. A mark must be in no browser's user agent, nor in the model of a television.
#[rustfmt::skip]
const PROGRAMS: &[(&str, &str)] = &[
    ("any", "monitor|synthetic|uptime|checker|linkcheck|inspector|validator|verifier|analyzer"),
    ("any", "scanner|-scan|contentscan|robot|crwlr|sitemap|fetcher|screenshot|prerender"),
    ("any", "imageproxy|feed finder|-user/|gecko; compatible"),
    ("library", "http client|httpclient|httpagent|httpstatus|fetch api|web services client"),
    ("library", "fasthttp|jsdom/|htmlunit|wkhtmlto|webkit2png| splash "),
    ("automation", "playwright|puppeteer|selenium|phantomjs|slimerjs| cypress|katalon"),
    ("automation", "browserstack|sauce labs|lambdatest| mabl| testim|testlocally"),
    ("search", "google-|-google|gecko; google |gecko, google |compatible; google"),
    ("search", "googleother|googlemessages|google favicon"),
    ("search", "binglocalsearch|yandex.translate|daumoa|) daum/|) daum |stackrambler|zyborg"),
    ("AI", " devin/|newsai/|turingos"),
    ("speed", "lighthouse|gtmetrix|ptst|dareboost|debugbear| ylt |nitro-|criticalcss|collapsify"),
    ("uptime", "pingdom|statuscake|site24x7|checkly|catchpoint|thousandeyes|appinsights|rigor)"),
    ("uptime", "gomezagent|neustar|iplabel|nodemeter|sqwatcher|linktiger|websitepulse"),
    ("security", "acunetix|nessus|nikto|openvas|qualys|detectify|netsparker|probely|zgrab|rapid7"),
    ("security", "burp suite|owasp zap|metasploit|hardenize|foregenix|securityheaders|forusp"),
    ("security", "observatory/|security.heimdall|xmco.fr|ips-agent"),
    ("audit", "siteimprove|silktide|observepoint|cookiehub|onetrust|hotjar|hubspot|marketgoo"),
    ("audit", "seolizer|mappercmd|clarsentia|copyscape"),
    ("market", "adbeat|criteo|scope3|datanyze|rival iq|impact.com|sindup|geedo|prisync|price2spy"),
    ("pictures", "mshots|miniature.io|printfriendly|webthumb|websnapr|webscreenie|web-capture"),
    ("pictures", "imgsizer|snapsearch"),
    ("feeds", "netnewswire|newsblur|newsnow/|quiterss|reederformac|feeder.co|feedable|readable/"),
    ("other", "kimonolabs|dts agent| dlc/|ps_daily|swurl|wac-ofu| wpif |liebaofast"),
    ("other", "dmbrowser/|dmbrowser-uv"),
];

static MARKS: LazyLock<Marks> = LazyLock::new(|| Marks::new(PROGRAMS));

/// Takes a user agent in lower case.
pub(super) fn is_disguised(lower: &str) -> bool {
    MARKS.first_in(lower).is_some()
}
