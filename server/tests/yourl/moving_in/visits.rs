//! Shlink's visits, each counted once at its own time.

use http::Uri;
use serde_json::json;
use store::Table;

use super::{
    Move,
    servers::{Data, OldLink, OldServer, at},
};
use crate::harness::{assert_has, becomes};

const MARCH: &str = "2021-03-04T05:06:07+00:00";

fn visited(code: &str, visits: usize) -> OldLink {
    let mut link = OldLink::of_shlink(code);
    link.visit(visits, MARCH);
    link
}

#[test]
fn visits_show_in_the_statistics_at_their_own_time() {
    let mut link = visited("docs/start", 4);
    link.visit(1, "2021-03-06T00:30:00+01:00");
    // Shlink's verdict holds either way: a browser that is a bot, and a person with no user agent.
    link.visits[0].1["potentialBot"] = true.into();
    link.visits[1].1 = json!({
        "date": MARCH, "referer": "", "userAgent": "", "visitLocation": null, "potentialBot": false,
    });
    let old = OldServer::shlink(vec![link]);
    let moving = Move::out_of("shlink", &old);

    assert_has(&moving.import(&["--dry-run"]), "Dry run: would import up to 5 visits.");
    assert!(moving.links().is_empty() && moving.deployment.rows(Table::ImportedVisits).is_empty());
    assert_has(&moving.import(&[]), "Imported 5 visits.");

    let app = moving.deployment.serve(&["--retention", "36500d"]);
    let user = app.key(&moving.owner, &[]);
    let stats = user.read("/links/docs%2Fstart/stats?from=2021-03-04&to=2021-03-06&tz=UTC");
    let series: Vec<_> = (0..3_usize).map(|day| stats["series"][day]["clicks"].as_u64()).collect();
    assert_eq!(series, [Some(3), Some(1), Some(0)]);
    assert_eq!((&stats["bots"], &stats["earlier_clicks"]), (&json!(1), &json!(0)));
    for (dimension, value) in
        [("country", "DE"), ("referrer", "news.example"), ("browser", "Chrome")]
    {
        let top = &stats["breakdowns"][dimension][0];
        assert_eq!((&top["value"], &top["clicks"]), (&json!(value), &json!(3)));
    }
}

#[test]
fn a_second_run_adds_only_what_is_new() {
    let mut busy = visited("busy", 1200);
    // The last second that the first run takes, and the first that it leaves.
    busy.visit(1, "2024-05-31T23:59:55+00:00");
    busy.visit(2, "2024-05-31T23:59:56+00:00");
    let old = OldServer::shlink(vec![busy, visited("quiet", 3)]);
    old.data().hook = Some(Box::new(|data: &mut Data, _: &Uri| {
        data.links[0].visit(1, "2024-06-01T00:00:00+00:00");
    }));
    let moving = Move::out_of("shlink", &old);
    assert_has(&moving.import(&[]), "Imported 1,204 visits.");

    old.data().hook = None;
    old.data().now = at("2024-06-02T00:00:00Z");
    old.data().links.push(visited("young", 4));
    old.data().requests.clear();
    assert_has(&moving.import(&[]), "Imported 1 link; 2 already here");
    let busy = old.data().links[0].visits.len();
    for (code, clicks) in [("busy", busy), ("quiet", 3), ("young", 4)] {
        assert_eq!(moving.link(code)["click_count"], clicks, "{code}");
    }
    assert!(!old.data().requests.iter().any(|(uri, _)| uri.path().contains("quiet")));
    assert_has(&moving.import(&[]), "Imported 0 visits.");
}

#[test]
fn a_count_from_a_file_and_the_visits_are_never_added_up() {
    let old = OldServer::shlink(vec![visited("menu", 6)]);
    let moving = Move::out_of("shlink", &old);
    let import_file = |visits: u64| {
        let file = format!(
            "createdAt,domain,shortCode,shortUrl,longUrl,title,tags,visits\n\
             2020-01-02T04:04:05+01:00,,menu,https://s.example/menu,https://example.com/menu,,,{visits}\n"
        );
        moving.deployment.run_with_input(&["import", "-", "--owner", &moving.owner], &file).ok();
    };
    let counts = || {
        let link = moving.link("menu");
        ["click_count", "earlier_clicks"].map(|field| link[field].as_u64().unwrap())
    };

    import_file(5);
    assert_eq!(counts(), [5, 5]);
    moving.import(&[]);
    assert_eq!(counts(), [6, 0]);
    import_file(8);
    assert_eq!(counts(), [8, 2]);
}

#[test]
fn visits_go_only_to_the_link_that_came_from_their_short_url() {
    let mut twin = visited("menu", 5);
    twin.fields["domain"] = "other.example".into();
    twin.fields["shortUrl"] = "https://other.example/menu".into();
    twin.fields["longUrl"] = "https://example.com/twin".into();
    let old =
        OldServer::shlink(vec![twin, visited("menu", 2), visited("mine", 3), visited("theirs", 4)]);
    let moving = Move::out_of("shlink", &old);
    let stranger = Move {
        owner: moving.deployment.add_user(&[]),
        deployment: moving.deployment.clone(),
        kind: "shlink",
        url: old.url(),
    };
    for (owner, row) in [
        (&moving.owner, "mine,https://example.com/mine,2023-01-01"),
        (&stranger.owner, "theirs,https://example.com/theirs,2020-01-02T03:04:05Z"),
    ] {
        let file = format!("short_code,long_url,created_at\n{row}\n");
        moving.deployment.run_with_input(&["import", "-", "--owner", owner], &file).ok();
    }

    let told = moving.deployment.run(&moving.arguments()).stdout;
    for name in ["other.example/menu", "s.example/mine", "s.example/theirs"] {
        assert_has(&told, &format!("{name}: No link here was imported from it"));
    }
    assert_eq!(moving.link("menu")["click_count"], 2);
    assert_eq!(moving.link("mine")["click_count"], 0);
    assert_eq!(stranger.link("theirs")["click_count"], 0);
}

#[test]
fn a_refused_twin_with_the_same_destination_and_date_keeps_its_visits_for_its_own_link() {
    let mut twin = visited("z1", 7);
    twin.fields["domain"] = "go.example.org".into();
    twin.fields["shortUrl"] = "https://go.example.org/z1".into();
    let old = OldServer::shlink(vec![twin, visited("z1", 2)]);
    let moving = Move::out_of("shlink", &old);
    let clicks_on = |host: &str| {
        let short_url = format!("https://{host}/z1");
        let link = moving.links().into_iter().find(|link| link["short_url"] == short_url);
        link.and_then(|link| link["click_count"].as_u64())
    };

    let told = moving.deployment.run(&moving.arguments()).stdout;
    assert_has(&told, "go.example.org/z1: No link here was imported from it");
    assert_eq!(["s.example", "go.example.org"].map(clicks_on), [Some(2), None]);

    moving.deployment.run(&["domain", "add", "go.example.org"]).ok();
    assert_has(&moving.import(&[]), "Imported 7 visits.");
    assert_eq!(["s.example", "go.example.org"].map(clicks_on), [Some(2), Some(7)]);
}

#[test]
fn an_import_that_is_killed_is_finished_by_the_next_with_exact_counts() {
    let mut busy = visited("busy", 3300);
    busy.visit(4000, "2022-08-09T10:11:12+00:00");
    let old = OldServer::shlink(vec![visited("before", 2), busy, visited("later", 3)]);
    // Of its eight pages, six have then been counted and one is in memory.
    old.data().hook = Some(Box::new(|data: &mut Data, _: &Uri| {
        let pages = data.requests.iter().filter(|(uri, _)| uri.path().ends_with("busy/visits"));
        data.hangs = pages.count() == 9;
    }));
    let moving = Move::out_of("shlink", &old);
    let mut first = moving.deployment.start(&moving.arguments());
    becomes(true, || old.data().hangs);
    first.kill();
    assert_eq!(moving.link("busy")["click_count"], 5300);

    old.data().hook = None;
    old.data().hangs = false;
    old.data().now = at("2024-06-02T00:00:00Z");
    old.data().links[1].visit(5, "2024-06-01T12:00:00+00:00");
    assert_has(&moving.import(&[]), "Imported 2,008 visits.");
    for (code, clicks) in [("before", 2), ("busy", 7305), ("later", 3)] {
        assert_eq!(moving.link(code)["click_count"], clicks, "{code}");
    }
    let app = moving.deployment.serve(&[]);
    let in_2021 =
        app.key(&moving.owner, &[]).read("/links/busy/stats?from=2021-03-04&to=2021-03-04");
    assert_eq!(in_2021["clicks"], 3300);
}

#[cfg(feature = "clickhouse")]
#[test]
fn visits_reach_clickhouse_though_they_are_alike_or_span_many_years() {
    crate::clickhouse::ClickHouse::on_both_engines(|house| {
        let mut link = OldLink::of_shlink("a')=('b");
        link.fields["shortUrl"] = "https://s.example/a')=('b".into();
        // More months than one insert may have.
        for month in 0..120 {
            link.visit(2, &format!("{}-{:02}-04T05:06:07Z", 2011 + month / 12, 1 + month % 12));
        }
        link.fields["dateCreated"] = "2010-01-02T03:04:05Z".into();
        let old = OldServer::shlink(vec![link]);
        let moving = Move::out_of("shlink", &old);
        let told = moving.deployment.with("YOURL_CLICKHOUSE", &house.0.url);
        told.run(&["init"]).ok();
        assert_has(&moving.import(&[]), "Imported 240 visits.");

        let _app = told.serve(&["--retention", "36500d"]);
        house.await_clicks(r"short_code = 'a\')=(\'b' AND country = 'DE'", 240);
        house.await_clicks("toString(time) = '2011-01-04 05:06:07'", 2);
    });
}
