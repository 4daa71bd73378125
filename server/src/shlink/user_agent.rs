//! A user agent for a stored click. The real one is not kept, but Shlink's clients read the browser
//! and the system from it. The versions in it mean nothing.

const WEBKIT: &str = "AppleWebKit/537.36 (KHTML, like Gecko)";

/// Takes the names that reports show. Empty if neither browser nor system is known.
pub fn compose(device: Option<&str>, browser: Option<&str>, system: Option<&str>) -> String {
    if browser.is_none() && system.is_none() {
        return String::new();
    }
    let platform = match system.unwrap_or("compatible") {
        "Windows" => "Windows NT 10.0; Win64; x64",
        "macOS" => "Macintosh; Intel Mac OS X 10_15_7",
        "iOS" if device == Some("tablet") => "iPad; CPU OS 17_0 like Mac OS X",
        "iOS" => "iPhone; CPU iPhone OS 17_0 like Mac OS X",
        "Android" => "Linux; Android 10; K",
        "ChromeOS" => "X11; CrOS x86_64 14541.0.0",
        "Linux" => "X11; Linux x86_64",
        other => other,
    };
    let mobile = if device == Some("mobile") { "Mobile " } else { "" };
    let on_chrome = |mark: &str| format!("{WEBKIT} Chrome/100.0.0.0 {mobile}Safari/537.36 {mark}");
    let product = match browser.unwrap_or_default() {
        "" => String::new(),
        "Chrome" => on_chrome(""),
        "Edge" => on_chrome("Edg/100.0.0.0"),
        "Opera" => on_chrome("OPR/100.0.0.0"),
        "Samsung Internet" => on_chrome("SamsungBrowser/20.0"),
        "WeChat" => on_chrome("MicroMessenger/8.0.0"),
        "Firefox" => "Gecko/20100101 Firefox/100.0".to_owned(),
        "Safari" => format!("{WEBKIT} Version/17.0 {mobile}Safari/605.1.15"),
        "Internet Explorer" => "Trident/7.0; rv:11.0".to_owned(),
        other => format!("{}/1.0", other.replace(' ', "")),
    };
    format!("Mozilla/5.0 ({platform}) {product}").trim_end().to_owned()
}
