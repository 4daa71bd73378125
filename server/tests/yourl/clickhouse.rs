//! The copy of clicks in ClickHouse, on Debian's server and on chDB's current engine.

use std::process::Command;

use serde_json::{Value, json};
use store::{Table, Write};
use testkit::{Emulator, TestServer};

use crate::harness::{
    Client, DESTINATION, Deployment, Metrics, SERVE, TestApp, assert_has, at_once, becomes,
    closed_port, poll, text, wait,
};

const FILL: [&str; 2] = ["clickhouse", "fill"];
const GUIDE: &str = include_str!("../../../docs/guides/clickhouse.md");

pub struct ClickHouse(pub TestServer);

impl ClickHouse {
    pub fn on_both_engines(test: impl Fn(&mut Self)) {
        for engine in ["debian", "chdb"] {
            if let Some(server) = TestServer::start("clickhouse", &[engine]) {
                eprintln!("on {engine}");
                test(&mut Self(server));
            }
        }
    }

    /// The answer as tab-separated text, or the error.
    pub fn sql(&self, statement: &str) -> String {
        let reply = Client::new(&self.0.host()).send(http::Method::POST, "/", statement);
        reply.text().trim().to_owned()
    }

    #[track_caller]
    pub fn await_clicks(&self, condition: &str, clicks: u64) {
        let query = format!("SELECT count() FROM yourl.clicks FINAL WHERE {condition}");
        becomes(clicks.to_string(), || self.sql(&query));
    }

    fn deployment(&self) -> Deployment {
        Deployment::embedded().with("YOURL_CLICKHOUSE", &self.0.url)
    }
}

fn visit(app: &TestApp, code: &str, times: usize) {
    (0..times).for_each(|_| app.visit(code).leads_to(DESTINATION));
}

#[track_caller]
fn await_no_notes(deployment: &Deployment) {
    becomes(0, || deployment.rows(Table::ClickOutbox).len());
}

#[test]
fn each_click_lands_with_its_dimensions_and_the_guides_queries_find_it() {
    ClickHouse::on_both_engines(|house| {
        let proxy = ["--trusted-proxies", "127.0.0.1", "--country-header", "cf-ipcountry"];
        let app = house.deployment().serve(&proxy);
        let user = app.user();
        user.claim("Menü").is(201);
        let reader = app.anonymous().with("referer", "https://news.example/story");
        let (path, began) = ("/men%C3%BC?qr", model::Timestamp::now().as_millisecond());
        (0..3).for_each(|_| reader.with("cf-ipcountry", "NL").get(path).leads_to(DESTINATION));
        let ended = model::Timestamp::now().as_millisecond();
        let bot = app.anonymous().with("user-agent", r#"'); DROP TABLE clicks; -- \"?}{ bot/1"#);
        bot.get("/men%C3%BC").is(302);

        house.await_clicks("1", 4);
        let people = house.sql(
            "SELECT DISTINCT workspace_id, link_id, short_code, variant, country, city, referrer, \
             device, browser, os, source FROM yourl.clicks WHERE is_bot = 0 FORMAT JSONEachRow",
        );
        let expected = json!({
            "workspace_id": app.deployment.rows(Table::Users)[0].key,
            "link_id": text(&user.link("Menü")["id"]),
            "short_code": "Menü", "variant": 0, "country": "NL", "city": "",
            "referrer": "news.example", "device": "desktop", "browser": "Chrome", "os": "Windows",
            "source": "qr",
        });
        assert_eq!(serde_json::from_str::<Value>(&people).ok(), Some(expected), "{people}");
        let millis = "toUInt64(toUInt32(time)) * 1000 + millisecond";
        house.await_clicks(
            &format!("is_bot = 0 AND {millis} >= {began} AND {millis} <= {ended}"),
            3,
        );

        let queries = GUIDE.split("```sql").skip(1).map(|rest| rest.split("```").next().unwrap());
        let answers: Vec<_> = queries.map(|query| house.sql(query)).collect();
        // Midnight may have come between the clicks.
        let total = |column| -> u64 {
            let figure = |day: &str| day.split('\t').nth(column).unwrap().parse::<u64>().unwrap();
            answers[0].lines().map(figure).sum()
        };
        assert_eq!([total(1), total(2)], [3, 1]);
        assert_eq!(answers[1..], ["Menü\t3", "news.example\t3\t0"]);
    });
}

#[test]
fn outages_kills_and_repeats_delay_the_copy_and_leave_it_exact() {
    ClickHouse::on_both_engines(|house| {
        house.0.kill();
        let deployment = house.deployment();
        let (metrics, watched) = Metrics::of(&deployment);
        let mut app = watched.serve(&[]);
        let user = app.unlimited();
        let code = user.new_link();
        at_once(4, |_| visit(&app, &code, 50));
        user.await_clicks(&code, 200);
        app.process.await_output("cannot reach ClickHouse yet");
        assert!(metrics.value("yourl_clickhouse_failures_total") > 0.0);
        let notes = poll(|| deployment.rows(Table::ClickOutbox), |notes| !notes.is_empty());
        visit(&app, &code, 30);
        app.process.kill();

        house.0.restart();
        let app = deployment.serve(&[]);
        house.await_clicks("1", 230);
        await_no_notes(&deployment);

        // As if the copier had died between its insert and the notes' removal.
        house.sql("SYSTEM STOP MERGES");
        let again = notes.into_iter().map(|row| Write::put(Table::ClickOutbox, row.key, row.cells));
        wait(deployment.store().write_all(again.collect())).unwrap();
        await_no_notes(&deployment);
        assert!(house.sql("SELECT count() FROM yourl.clicks").parse::<u64>().unwrap() > 230);
        assert_eq!(deployment.run(&FILL).ok(), "Copied 230 clicks.\n");
        house.await_clicks("1", 230);
        assert_eq!(user.at(&app).clicks(&code), 230);
    });
}

#[test]
fn deleting_a_link_or_its_owner_deletes_their_clicks_and_no_others() {
    ClickHouse::on_both_engines(|house| {
        let app = house.deployment().serve(&[]);
        let (user, email) = (app.user(), app.deployment.add_user(&[]));
        let codes = [user.new_link(), user.new_link(), app.key(&email, &[]).new_link()];
        let doomed = text(&app.key(&email, &[]).link(&codes[2])["id"]);
        codes.iter().zip([1, 2, 4]).for_each(|(code, times)| visit(&app, code, times));
        house.await_clicks("1", 7);
        user.remove(&codes[0]).is(204);
        house.await_clicks("1", 6);

        // Neither the command nor the server that erases has been told of ClickHouse.
        let (told, untold) = (app.deployment.clone(), app.deployment.with("YOURL_CLICKHOUSE", ""));
        drop(app);
        let mut app = untold.serve(&[]);
        app.process.await_output("notes for ClickHouse are piling up");
        untold.run(&["user", "remove", &email, "--delete-links"]).ok();
        let blocks = || untold.rows(Table::ClickBlocks);
        poll(blocks, |blocks| blocks.iter().all(|it| !it.key.contains(&doomed)));
        drop(app);
        let _app = told.serve(&[]);
        house.await_clicks("1", 2);
        house.await_clicks(&format!("short_code = '{}'", codes[1]), 2);
    });
}

#[test]
fn an_insert_that_lands_after_its_links_delete_is_deleted_too() {
    ClickHouse::on_both_engines(|house| {
        let told = house.deployment();
        told.run(&["init"]).ok();
        let app = told.with("YOURL_CLICKHOUSE", "").serve(&[]);
        let user = app.user();
        let code = user.new_link();
        visit(&app, &code, 2);
        user.await_clicks(&code, 2);
        told.run(&FILL).ok();
        house.await_clicks("1", 2);
        user.remove(&code).is(204);
        becomes(0, || told.rows(Table::ClickBlocks).len() + told.rows(Table::Erasures).len());
        drop(app);

        // Now the delete is done with, and the rows are there with only their note to find them.
        wait(told.store().delete_range(Table::ClickOutbox, store::KeyRange::under("erased")))
            .unwrap();
        let _app = told.serve(&[]);
        house.await_clicks("1", 0);
    });
}

#[test]
fn a_fill_brings_the_stored_clicks_and_retention_takes_the_old_ones() {
    ClickHouse::on_both_engines(|house| {
        let told = house.deployment();
        told.run(&["demo", "--links", "5", "--clicks", "2000", "--days", "40"]).ok();
        assert!(told.rows(Table::ClickOutbox).is_empty(), "nothing has switched the copy on");
        assert_eq!(told.run(&FILL).ok(), "Copied 2000 clicks.\n");
        house.await_clicks("short_code != ''", 2000);

        let _app = told.serve(&["--retention", "10d"]);
        let cutoff =
            || told.rows(Table::System).into_iter().find(|it| it.key == "clicks_kept_since");
        let day: u64 = poll(cutoff, Option::is_some).unwrap().required("day").unwrap();
        house.await_clicks(&format!("toUInt32(time) < {}", day * 86_400), 0);
        let kept: u64 = house.sql("SELECT count() FROM yourl.clicks FINAL").parse().unwrap();
        assert!((1..2000).contains(&kept), "{kept}");
        assert_eq!(told.run(&FILL).ok(), format!("Copied {kept} clicks.\n"));
    });
}

#[test]
fn switching_off_drops_the_notes_and_leaves_no_more() {
    let told =
        Deployment::embedded().with("YOURL_CLICKHOUSE", &format!("http://{}/a", closed_port()));
    let mut app = told.serve(&[]);
    let user = app.user();
    let code = user.new_link();
    visit(&app, &code, 1);
    becomes(1, || told.rows(Table::ClickOutbox).len());
    // Its commit is over once the server has ended in good order.
    app.process.terminate();
    app.process.finish().ok();

    let untold = told.with("YOURL_CLICKHOUSE", "");
    untold.run(&["clickhouse", "off"]).ok();
    let mut app = untold.serve(&[]);
    visit(&app, &code, 1);
    user.at(&app).await_clicks(&code, 2);
    app.process.terminate();
    app.process.finish().ok();
    assert!(untold.rows(Table::ClickOutbox).is_empty());
}

#[test]
fn tls_needs_the_right_password_and_a_trusted_certificate() {
    let Some(server) = TestServer::start("clickhouse", &["tls"]) else { return };
    let (authority, base) = (TestServer::authority(), Deployment::embedded());
    let distrusting = base.with("YOURL_CLICKHOUSE", &server.url).with("YOURL_LOG", "trace");
    let trusting = distrusting.with("SSL_CERT_FILE", authority.trim());
    let mistaken = trusting.with("YOURL_CLICKHOUSE", &server.url.replace("secret", "hunter2"));
    let refusal = |deployment: &Deployment| {
        let outcome = deployment.run(&["init"]);
        assert_eq!(outcome.status.code(), Some(1), "{outcome:?}");
        assert!(!outcome.stderr.contains("hunter2"), "{outcome:?}");
        outcome.stderr
    };
    assert_has(&refusal(&distrusting), "certificate");
    assert_has(&refusal(&distrusting.with("SSL_CERT_FILE", "/dev/null")), "set SSL_CERT_FILE");
    assert_has(&refusal(&mistaken), "Wrong password");

    let encoded = trusting.with("YOURL_CLICKHOUSE", &server.url.replace("secret", "%73ecret"));
    let app = encoded.serve(&[]);
    visit(&app, &app.user().new_link(), 2);
    let count = || {
        let mut curl = Command::new("curl");
        curl.args(["--silent", "--noproxy", "*", "--cacert", authority.trim()]);
        curl.args(["--data", "SELECT count() FROM yourl.clicks FINAL"]);
        curl.arg(server.url.trim_end_matches("yourl")).output().unwrap().stdout
    };
    becomes(b"2\n".to_vec(), count);
}

#[test]
fn a_bad_url_stops_the_start_and_is_not_shown() {
    let (base, host) = (Deployment::embedded(), closed_port());
    let cases = [
        (format!("clickhouse://a:hunter2@{host}/yourl"), "expected http"),
        (format!("http://a:hunter2@{host}/yourl?compress=1"), "expected http"),
        (format!("http://a:hunter2@{host}"), "DATABASE has"),
        (format!("http://a:hunter2@{host}/a`b"), "DATABASE has"),
        (format!("http://a:hunter2@{host}/{}", "a".repeat(65)), "DATABASE has"),
        (format!("http://a:hunter2%0A@{host}/yourl"), "printable"),
    ];
    for (url, cause) in cases {
        let deployment = base.with("YOURL_CLICKHOUSE", &url);
        let refusal = deployment.run(&SERVE).refused();
        assert_has(&refusal, "--clickhouse");
        assert_has(&refusal, cause);
        let shown = deployment.run(&["serve", "--help"]).ok() + &deployment.run(&["config"]).ok();
        assert!(!refusal.contains("hunter2") && !shown.contains("hunter2"), "{refusal}{shown}");
    }

    // Plain HTTP needs no root certificates.
    let rootless = base.with("SSL_CERT_FILE", "/dev/null");
    rootless.run(&["init"]).ok();
    assert_has(&rootless.run(&FILL).refused(), "--clickhouse is required");
    let down = rootless.with("YOURL_CLICKHOUSE", &format!("http://{host}/yourl"));
    assert_has(&down.run(&FILL).refused(), "refused");
}

#[test]
fn workers_share_the_copying_of_what_a_queue_brings() {
    let (Some(bigtable), Some(pubsub)) = (Emulator::bigtable(), Emulator::pubsub()) else { return };
    let Some(house) = TestServer::start("clickhouse", &[]).map(ClickHouse) else { return };
    let fleet = Deployment::fleet(&bigtable.host(), &pubsub.host(), &closed_port())
        .with("YOURL_AUTH", "local");
    let told = fleet.with("YOURL_CLICKHOUSE", &house.0.url);
    let (_workers, app) = ([told.worker(), told.worker()], fleet.serve(&[]));
    let user = app.unlimited();
    at_once(8, |_| visit(&app, &user.new_link(), 20));
    house.await_clicks("short_code != ''", 160);
    await_no_notes(&fleet);
}
