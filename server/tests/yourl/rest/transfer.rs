//! Imports and exports by REST.

use http::Method;
use model::transfer::UPLOAD_BYTES;
use serde_json::{Value, json};

use crate::harness::{Case, Client, Reply, Socket, TestApp, assert_has, cases, text};

pub const CASES: &[Case<TestApp>] = cases![
    import_lands_good_rows_and_reports_the_others,
    import_gives_refused_rows_that_can_be_fixed,
    import_streams_its_events,
    import_in_the_background_keeps_its_report,
    import_as_a_dry_run_writes_nothing,
    import_asks_for_the_date_order_and_takes_options,
    import_takes_a_large_utf16_file_and_bounds_its_report,
    import_is_refused_before_its_body_is_read,
    import_and_export_act_for_their_caller_only,
];

fn import(user: &Client, query: &str, file: &str) -> Reply {
    user.send(Method::POST, &format!("/api/v1/import?{query}"), file)
}

/// Created, present and refused.
#[track_caller]
fn figures(report: &Value) -> [u64; 3] {
    ["created", "present", "refused"].map(|name| report[name].as_u64().unwrap())
}

fn mixed_file(prefix: &str) -> String {
    format!(
        "code,url,title,clicks\n{prefix}-A,https://example.com/a,First,42\n\
         {prefix}-b,ftp://example.com/b,Second,0\n{prefix}-c,https://example.com/c,,\n"
    )
}

fn import_lands_good_rows_and_reports_the_others(app: &TestApp) {
    let (user, file) = (app.user(), mixed_file("landed"));
    let report = import(&user, "", &file).is(200).json();
    assert_eq!((figures(&report), &report["file"]["rows"]), ([2, 0, 1], &json!(3)));
    let refused = &report["refused_rows"][0];
    assert_eq!((&refused["line"], &refused["cause"]["code"]), (&json!(3), &json!("invalid_url")));
    app.visit("landed-A").leads_to("https://example.com/a");
    assert_eq!(user.link("landed-A")["earlier_clicks"], 42);

    assert_eq!(figures(&import(&user, "", &file).is(200).json()), [0, 2, 1]);
    assert_eq!(user.codes("").len(), 2);
}

fn import_gives_refused_rows_that_can_be_fixed(app: &TestApp) {
    let user = app.user();
    let refused = import(&user, "report=refused", &mixed_file("fixed")).is(200);
    assert_has(refused.header("content-type"), "text/csv");
    let fixed = refused.text().replace("ftp://", "https://");
    assert_eq!(figures(&import(&user, "", &fixed).is(200).json()), [1, 0, 0]);
    assert_eq!(user.link("fixed-b")["title"], "Second");
    assert_eq!(user.codes("").len(), 3);
}

fn import_streams_its_events(app: &TestApp) {
    let user = app.user().with("accept-encoding", "gzip");
    let reply = import(&user, "report=events", &mixed_file("streamed")).is(200);
    assert_eq!(reply.header("content-type"), "application/x-ndjson");
    let events: Vec<Value> =
        reply.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let names: Vec<_> = events.iter().map(|event| text(&event["event"])).collect();
    assert_eq!(names, ["started", "refused", "progress", "finished"]);
    assert_eq!((&events[2]["done"], figures(&events[3])), (&json!(3), [2, 0, 1]));
}

fn import_in_the_background_keeps_its_report(app: &TestApp) {
    let (user, file) = (app.user(), mixed_file("kept"));
    let started = import(&user, "background=true&name=a.csv&any_case=true", &file).is(202).json();
    assert_eq!(started["job"]["title"], "Importing a.csv");
    let path = format!("/api/v1/imports/{}", text(&started["job"]["id"]));
    assert_eq!(figures(&user.get(&path).is(200).json()), [2, 0, 1]);
    assert_has(&user.get(&format!("{path}?report=refused")).is(200).text(), "ftp://example.com/b");
    app.visit("KEPT-a").leads_to("https://example.com/a");
    user.get("/api/v1/imports/x").problem("not_found");
}

fn import_as_a_dry_run_writes_nothing(app: &TestApp) {
    let (user, file) = (app.user(), mixed_file("tried"));
    let report = import(&user, "dry_run=true", &file).is(200).json();
    assert_eq!((figures(&report), &report["dry_run"]), ([2, 0, 1], &json!(true)));
    assert_has(
        &text(&import(&user, "dryrun=true", &file).problem("invalid_input")["detail"]),
        "dryrun",
    );
    assert_eq!(user.codes(""), [""; 0]);
    app.visit("tried-A").is(404);
}

fn import_asks_for_the_date_order_and_takes_options(app: &TestApp) {
    let (user, file) =
        (app.user(), "code;url;created\ndated;https://example.com/;03/02/2020 12:00\n");
    for (query, file, field) in [
        ("", file, "date_order"),
        ("date_order=day_first&time_zone=Mars/Olympus", file, "time_zone"),
        ("", "", "file"),
    ] {
        assert_eq!(import(&user, query, file).problem("invalid_input")["field"], field);
    }
    import(&user.with("content-type", "multipart/form-data; boundary=x"), "", file)
        .problem("bad_request");
    import(&user, "date_order=day_first&time_zone=Europe/Berlin&delimiter=semicolon", file).is(200);
    assert_eq!(user.link("dated")["created_at"], "2020-02-03T11:00:00Z");
}

fn import_takes_a_large_utf16_file_and_bounds_its_report(app: &TestApp) {
    let user = app.user();
    let bad_rows = format!("ftp://example.com/{}\t\r\n", "x".repeat(200)).repeat(1500);
    let file = format!("\u{FEFF}url\tcode\r\n{bad_rows}https://example.com/wide\t寬字\r\n");
    let bytes: Vec<_> = file.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let report = user.send_bytes(Method::POST, "/api/v1/import", bytes).is(200).json();
    assert_eq!(figures(&report), [1, 0, 1500]);
    assert_eq!(report["refused_rows"].as_array().unwrap().len(), 1000);
    assert_eq!(user.link("寬字")["long_url"], "https://example.com/wide");
    assert_eq!(
        import(&user, "report=refused", &file).text().matches("ftp://example.com/").count(),
        1500
    );
}

fn upload_head(app: &TestApp, key: &str, framing: &str) -> Socket {
    let mut socket = Socket::to(app);
    let host = &app.address;
    let head = format!(
        "POST /api/v1/import HTTP/1.1\r\nHost: {host}\r\nAuthorization: Bearer {key}\r\n{framing}\r\n\r\n"
    );
    socket.send(&head).unwrap();
    socket
}

fn import_is_refused_before_its_body_is_read(app: &TestApp) {
    let email = app.deployment.add_user(&[]);
    let key = |options: &[&str]| app.deployment.create_key(&email, options);
    for (key, length, status) in [
        (key(&[]), UPLOAD_BYTES + 1, " 413 "),
        (key(&["--read-only"]), UPLOAD_BYTES, " 403 "),
        ("wrong".to_owned(), UPLOAD_BYTES, " 401 "),
    ] {
        assert_has(
            &upload_head(app, &key, &format!("Content-Length: {length}")).read_head(),
            status,
        );
    }
}

fn import_and_export_act_for_their_caller_only(app: &TestApp) {
    let email = app.deployment.add_member();
    let (browser, file) = (app.cookie(&email), mixed_file("exported"));
    import(&browser.with("origin", "https://other.example"), "", &file).problem("wrong_origin");
    import(&browser, "", &file).is(200);

    let csv = browser.get("/api/v1/export").is(200);
    assert_eq!(csv.header("content-disposition"), "attachment; filename=\"yourl-links.csv\"");
    assert_eq!(figures(&import(&browser, "", &csv.text()).is(200).json()), [0, 2, 0]);
    let json = app.key(&email, &["--read-only"]).read("/export?format=json");
    let mut codes: Vec<_> =
        json.as_array().unwrap().iter().map(|link| text(&link["long_url"])).collect();
    codes.sort();
    assert_eq!(codes, ["https://example.com/a", "https://example.com/c"]);

    let stranger = app.user();
    assert_eq!(stranger.read("/export?format=json"), json!([]));
    assert_eq!(figures(&import(&stranger, "", &csv.text()).is(200).json()), [0, 0, 2]);
    browser.get("/api/v1/export?format=xml").problem("invalid_input");
    app.anonymous().get("/api/v1/export").problem("unauthenticated");
}

#[test]
fn an_upload_without_a_length_is_refused_once_it_passes_the_limit() {
    const PIECE: usize = 1 << 20;
    let app = TestApp::embedded(&[]);
    let key = app.deployment.create_key(&app.deployment.add_user(&[]), &[]);
    let mut socket = upload_head(&app, &key, "Transfer-Encoding: chunked");
    let chunk = format!("{PIECE:x}\r\n{}\r\n", "x".repeat(PIECE));
    (0..UPLOAD_BYTES / PIECE as u64).for_each(|_| socket.send(&chunk).unwrap());
    // The body is never ended.
    socket.send("1\r\nx\r\n").unwrap();
    assert_has(&socket.read_head(), " 413 ");
}
