//! `/yourls-api.php`.

use http::Method;
use model::encode_query;
use serde_json::{Value, json};

use crate::harness::{Case, Client, DESTINATION, Reply, TestApp, assert_has, cases, text};

pub const CASES: &[Case<TestApp>] = cases![
    yourls_shortens_by_query_form_or_multipart,
    yourls_answers_a_known_url_with_its_link,
    yourls_names_the_cause_of_a_refusal,
    yourls_expands_only_the_callers_links,
    yourls_stats_order_and_count_the_callers_links,
    yourls_xml_keeps_text_as_text,
    yourls_takes_only_a_plain_api_key,
];

const PATH: &str = "/yourls-api.php";

/// One of YOURLS's tools, with a user's API key.
struct Tool {
    http: Client,
    key: String,
    rest: Client,
}

impl Tool {
    fn new(app: &TestApp) -> Self {
        Self::of(app, &app.deployment.add_user(&[]), &[])
    }

    fn of(app: &TestApp, email: &str, options: &[&str]) -> Self {
        let key = app.deployment.create_key(email, options);
        Self { http: app.anonymous(), rest: app.bearer(&key), key }
    }

    fn ask(&self, query: &str) -> Reply {
        self.http.get(&format!("{PATH}?signature={}&{query}", self.key))
    }

    #[track_caller]
    fn json(&self, query: &str, status: u16) -> Value {
        let answer = self.ask(&format!("format=json&{query}")).is(status).json();
        assert_eq!(answer["statusCode"], status.to_string());
        answer
    }
}

fn multipart(fields: &[(&str, &str)]) -> String {
    let part = |(name, value): &(&str, &str)| {
        format!("--cut\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n")
    };
    fields.iter().map(part).collect::<String>() + "--cut--\r\n"
}

fn yourls_shortens_by_query_form_or_multipart(app: &TestApp) {
    let tool = Tool::new(app);
    let url = "https://example.com/a%20b?q=1+1&x=%26#top";
    let query = encode_query([("url", url), ("keyword", "by-query"), ("title", "Plans 🎉")]);
    let answer = tool.json(&format!("action=shorturl&{query}"), 200);
    assert_eq!(answer["status"], "success");
    assert_eq!(answer["shorturl"], format!("{}/by-query", app.base_url));
    assert_eq!(
        [&answer["url"]["keyword"], &answer["url"]["url"], &answer["title"]],
        ["by-query", url, "Plans 🎉"]
    );
    let created_at = text(&tool.rest.link("by-query")["created_at"]);
    assert_eq!(answer["url"]["date"], created_at[..19].replace('T', " "));
    app.visit("by-query").leads_to(url);

    // The blank keyword is how tools say that there is none.
    let fields = |url| {
        [
            ("signature", tool.key.as_str()),
            ("action", "shorturl"),
            ("format", "simple"),
            ("keyword", ""),
            ("url", url),
        ]
    };
    let [form_url, parts_url] =
        ["https://example.com/form?a=1&b=2", "https://example.com/parts?a=1+2"];
    for (media_type, body, url) in [
        ("application/x-www-form-urlencoded", encode_query(fields(form_url)), form_url),
        ("multipart/form-data; boundary=cut", multipart(&fields(parts_url)), parts_url),
    ] {
        let reply =
            tool.http.with("content-type", media_type).send(Method::POST, PATH, &body).is(200);
        assert_has(reply.header("content-type"), "text/plain");
        app.visit(reply.text().strip_prefix(&format!("{}/", app.base_url)).unwrap()).leads_to(url);
    }
}

fn yourls_answers_a_known_url_with_its_link(app: &TestApp) {
    let tool = Tool::new(app);
    let shorten = format!("action=shorturl&url={DESTINATION}");
    let (first, again) = (tool.json(&shorten, 200), tool.json(&shorten, 200));
    assert_eq!([&again["status"], &again["code"]], ["fail", "error:url"]);
    assert_eq!((&again["shorturl"], &again["url"]), (&first["shorturl"], &first["url"]));
    assert_eq!(first["shorturl"], tool.ask(&format!("format=simple&{shorten}")).is(200).text());
    assert_eq!(tool.rest.codes("").len(), 1);

    assert_eq!(tool.json(&format!("{shorten}&keyword=one-more"), 200)["status"], "success");
    assert_eq!(Tool::new(app).json(&shorten, 200)["status"], "success");
}

fn yourls_names_the_cause_of_a_refusal(app: &TestApp) {
    let tool = Tool::new(app);
    app.user().claim("spoken-for").is(201);
    let shorten = |rest: &str| format!("action=shorturl&url={rest}");
    let taken = shorten("https://example.com/x&keyword=spoken-for");
    for (query, status, code, cause) in [
        (taken.clone(), 200, Some("error:keyword"), "spoken-for"),
        (shorten(""), 400, Some("error:nourl"), "empty"),
        (shorten("javascript:alert(1)"), 400, Some("error:nourl"), "javascript"),
        (shorten(&format!("{}/spoken-for", app.base_url)), 400, Some("error:noloop"), "loop"),
        (shorten("https://example.com/x&keyword=two%20words"), 400, Some("error:keyword"), "alias"),
        (shorten("https://example.com/x&keyword=api"), 400, Some("error:keyword"), "api"),
        (shorten("https://example.com/x&title=%07"), 400, Some("error:invalid_input"), "title"),
        ("action=delete".to_owned(), 400, None, "`action`"),
        ("action=stats&limit=many".to_owned(), 400, None, "`limit`"),
        ("action=stats&limit=1000&start=1".to_owned(), 400, None, "1000"),
    ] {
        let answer = tool.json(&query, status);
        assert_eq!(
            (answer["status"].as_str(), answer["code"].as_str()),
            (Some("fail"), code),
            "{query}"
        );
        assert_has(&text(&answer["message"]), cause);
    }
    // Under a 200, a tool would take the message for the short URL.
    tool.ask(&format!("format=simple&{taken}")).is(400);
    let torn = tool.http.with("content-type", "multipart/form-data; boundary=cut");
    assert_has(
        &torn.send(Method::POST, PATH, "--cut\r\nContent-").is(400).text(),
        "cannot be read",
    );
    assert_eq!(tool.rest.codes(""), [""; 0]);
}

fn yourls_expands_only_the_callers_links(app: &TestApp) {
    let (tool, stranger) = (Tool::new(app), Tool::new(app));
    let short_url = text(&tool.rest.claim("點心+/a").is(201).json()["short_url"]);
    for name in ["點心+/a", &short_url] {
        let name = encode_query([("shorturl", name)]);
        let answer = tool.json(&format!("action=expand&{name}"), 200);
        assert_eq!([&answer["keyword"], &answer["longurl"]], ["點心+/a", DESTINATION]);
        assert_eq!(tool.ask(&format!("action=expand&format=simple&{name}")).text(), DESTINATION);
        assert_eq!(
            tool.json(&format!("action=url-stats&{name}"), 200)["link"]["shorturl"],
            short_url
        );
        for action in ["expand", "url-stats"] {
            assert_eq!(stranger.json(&format!("action={action}&{name}"), 404)["errorCode"], "404");
        }
    }
    let elsewhere =
        encode_query([("shorturl", short_url.replace(&app.base_url, "https://other.example"))]);
    tool.json(&format!("action=expand&{elsewhere}"), 404);
    tool.json("action=expand", 404);
    let trashed = tool.rest.new_link();
    tool.rest.post(&format!("/api/v1/links/{trashed}/trash"), json!({})).is(200);
    tool.json(&format!("action=expand&shorturl={trashed}"), 404);
}

fn yourls_stats_order_and_count_the_callers_links(app: &TestApp) {
    let tool = Tool::new(app);
    // More than a page of the listing that the totals are read from.
    let mut file = "code,url,clicks,created_at\n".to_owned();
    for n in 0..250 {
        let clicks = (n + 100) % 250;
        file += &format!(
            "rank-{n},https://example.com/{n},{clicks},{}-01-01T00:00:00Z\n",
            1975 + n / 5
        );
    }
    tool.rest.send(Method::POST, "/api/v1/import", &file).is(200);
    tool.rest.claim("rank-newest").is(201);
    let totals = json!({ "total_links": 251, "total_clicks": (0..250).sum::<u64>() });
    assert_eq!(tool.json("action=db-stats", 200)["db-stats"], totals);

    let chosen = |query: &str| -> Vec<_> {
        let answer = tool.json(&format!("action=stats&{query}"), 200);
        assert_eq!(answer["stats"], totals);
        let links = (1..).map_while(|n| answer["links"].get(format!("link_{n}")));
        links.map(|link| text(&link["keyword"])).collect()
    };
    assert_eq!(chosen("filter=top&limit=2"), ["rank-149", "rank-148"]);
    assert_eq!(chosen("limit=1&start=2"), ["rank-147"]);
    assert_eq!(chosen("filter=bottom&limit=3"), ["rank-newest", "rank-150", "rank-151"]);
    assert_eq!(chosen("filter=last&limit=1"), ["rank-newest"]);
    assert_ne!(chosen("filter=rand&limit=20"), chosen("filter=rand&limit=20"));
    assert_eq!(chosen("filter=top"), [""; 0]);
    for (format, end) in [("xml", '>'), ("json", '"')] {
        let answer = tool.ask(&format!("action=stats&limit=101&format={format}")).text();
        let places = (1..=101).map(|n| answer.find(&format!("link_{n}{end}")).unwrap());
        assert!(places.is_sorted(), "{answer}");
    }

    let nothing = json!({ "total_links": 0, "total_clicks": 0 });
    assert_eq!(Tool::new(app).json("action=db-stats", 200)["db-stats"], nothing);
}

fn yourls_xml_keeps_text_as_text(app: &TestApp) {
    let tool = Tool::new(app);
    let title = "</title><b>&amp;]]>\u{FFFF}";
    let query = encode_query([("url", "https://example.com/?a=1&b=2"), ("title", title)]);
    let reply = tool.ask(&format!("action=shorturl&{query}")).is(200);
    assert_has(reply.header("content-type"), "application/xml");
    assert_has(&reply.text(), "<title>&lt;/title&gt;&lt;b&gt;&amp;amp;]]&gt;\u{FFFD}</title>");
    assert_has(&reply.text(), "<url>https://example.com/?a=1&amp;b=2</url>");
    assert_has(&tool.ask("action=version&format=xml").is(200).text(), "<version>1.10.0</version>");
}

fn yourls_takes_only_a_plain_api_key(app: &TestApp) {
    let email = app.deployment.add_member();
    let (tool, shorten) =
        (Tool::of(app, &email, &[]), format!("action=shorturl&url={DESTINATION}"));
    let by_cookie = app.cookie(&email).get(&format!("{PATH}?{shorten}")).is(403);
    assert_has(&by_cookie.text(), "signature");
    tool.http.get(&format!("{PATH}?{shorten}&signature=wrong")).is(403);
    assert_has(&text(&tool.json(&format!("{shorten}&timestamp=1"), 403)["message"]), "Timed");
    assert_has(&tool.ask(&format!("{shorten}&format=jsonp&callback=run")).is(400).text(), "JSONP");
    assert!(!tool.ask("action=version&format=json&callback=run").text().contains("run"));

    let reader = Tool::of(app, &email, &["--read-only"]);
    let refusal = reader.json(&shorten, 403);
    assert_has(&text(&refusal["message"]), "read-only");
    assert_eq!(refusal["code"], "error:forbidden");
    assert_eq!(reader.json("action=db-stats", 200)["db-stats"]["total_links"], 0);
}

#[test]
fn a_yourls_signature_is_never_logged() {
    let mut app = TestApp::embedded(&["--log", "trace"]);
    let tool = Tool::new(&app);
    tool.json(&format!("action=shorturl&url={DESTINATION}"), 200);
    tool.json("action=shorturl&url=nonsense", 400);
    tool.json("action=version&timestamp=1", 403);
    let form = tool.http.with("content-type", "multipart/form-data; boundary=cut");
    let fields = multipart(&[("signature", &tool.key), ("action", "version")]);
    form.send(Method::POST, PATH, &fields).is(200);
    form.send(Method::POST, PATH, &fields[..fields.len() - 12]).is(400);
    tool.http.send(Method::PUT, &format!("{PATH}?signature={}", tool.key), "").is(405);

    app.process.terminate();
    let outcome = app.process.finish();
    assert_has(&outcome.stderr, "shutting down");
    assert!(!(outcome.stdout + &outcome.stderr).contains(&tool.key[tool.key.len() - 20..]));
}

#[test]
fn yourls_creates_count_against_the_write_rate() {
    let app = TestApp::embedded(&["--free-writes", "1/1"]);
    let tool = Tool::new(&app);
    tool.json("action=shorturl&url=https://example.com/1", 200);
    tool.ask("action=shorturl&url=https://example.com/2").is(429).retry_after();
    let refusal = tool.json("action=shorturl&url=https://example.com/2", 429);
    assert_eq!(refusal["code"], "error:rate_limited");
    assert_eq!(tool.json("action=db-stats", 200)["db-stats"]["total_links"], 1);
}
