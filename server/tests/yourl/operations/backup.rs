//! `yourl backup` and `yourl restore`.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst},
    thread,
};

use serde_json::{Value, json};
use store::Table;
use tempfile::TempDir;
use testkit::{Emulator, TestServer};

use super::on_bigtable;
use crate::harness::{Client, DESTINATION, Deployment, TestApp, assert_has, becomes, poll, text};

/// Bounds each thread's load, should the test fail before it ends that.
const MOST_REQUESTS: usize = 20_000;
/// The same at every instance, so that their answers can be compared whole.
const OPTIONS: &[&str] = &["--base-url", "http://s.example"];

#[test]
fn a_backup_under_load_goes_from_each_engine_to_the_next() {
    let Some(postgres) = TestServer::start("postgres", &[]) else { return };
    let Some(emulator) = Emulator::bigtable() else { return };
    let folder = TempDir::new().unwrap();
    let mut app = TestApp::embedded(OPTIONS);
    let user = app.user();
    let busy = app.unlimited();
    let (code, deleted) = fill(&app, &user);
    let hot = busy.new_link();
    let email = text(&user.read("/me")["email"]);
    let keys = app.deployment.run(&["key", "list", &email]).ok();

    let targets =
        [Deployment::postgres(&postgres), on_bigtable(&emulator.host()), Deployment::embedded()];
    for (hop, target) in targets.iter().enumerate() {
        let (file, seen) = (path(&folder, &hop.to_string()), view(&user.at(&app), &code));
        let under_load = back_up_under_load(&app, &busy.at(&app), &hot, &file);
        assert_has(&target.run(&["restore", &file]).ok(), "Restored");
        assert!(target.rows(Table::VisitorKeys).is_empty());

        app = target.serve(OPTIONS);
        let (user, busy) = (user.at(&app), busy.at(&app));
        assert_eq!(view(&user, &code), seen);
        assert_eq!(target.run(&["key", "list", &email]).ok(), keys);
        app.visit(&deleted).is(410);
        let listed = busy.codes("limit=200");
        for code in &under_load.links {
            assert!(listed.contains(code), "{code} is not listed");
        }
        becomes(true, || target.run(&["check"]).status.success());

        // This click also finishes any commit that the backup caught pending.
        let clicks = user.clicks(&code);
        app.visit(&code).leads_to("https://example.com/second");
        user.await_clicks(&code, clicks + 1);
        let restored = busy.clicks(&hot);
        assert!((under_load.least..=under_load.most).contains(&restored), "{restored} clicks");
        let reported = busy.stats(&hot)["clicks"].as_u64().unwrap();
        (0..5).for_each(|_| app.visit(&hot).leads_to(DESTINATION));
        busy.await_clicks(&hot, restored + 5);
        assert_eq!(busy.stats(&hot)["clicks"], reported + 5);
        if hop < 2 {
            assert_eq!(reported, restored, "a snapshot's totals and reports agree");
        }
    }
}

#[test]
fn init_chooses_the_shards_of_a_new_store_only() {
    let deployment = Deployment::embedded();
    for out_of_range in ["0", "257"] {
        assert_has(&deployment.run(&["init", "--shards", out_of_range]).refused(), "1..=256");
    }
    deployment.run(&["init", "--shards", "12"]).ok();
    deployment.run(&["init", "--shards", "12"]).ok();
    deployment.run(&["init"]).ok();
    let refusal = deployment.run(&["init", "--shards", "24"]).refused();
    assert_has(&refusal, "with 12. `yourl shards N`");
    assert_eq!(deployment.run(&["shards"]).ok(), "12\n");
}

#[test]
fn a_store_from_sqlite_gets_more_shards_and_keeps_its_figures() {
    let Some(postgres) = TestServer::start("postgres", &[]) else { return };
    let (app, folder) = (TestApp::embedded(OPTIONS), TempDir::new().unwrap());
    let (user, file) = (app.user(), path(&folder, "backup"));
    let (code, _) = fill(&app, &user);
    let others: Vec<_> = (0..20).map(|_| user.new_link()).collect();
    others.iter().for_each(|code| app.visit(code).leads_to(DESTINATION));
    others.iter().for_each(|code| user.await_clicks(code, 1));
    assert_has(&app.deployment.run(&["shards", "8"]).refused(), "stop it first");
    app.deployment.run(&["backup", &file]).ok();

    let fleet = Deployment::postgres(&postgres);
    fleet.run(&["restore", &file]).ok();
    assert_eq!(fleet.run(&["shards"]).ok(), "1\n");
    assert_eq!(fleet.run(&["shards", "8"]).ok(), "8\n");
    for fewer_or_odd in ["4", "12"] {
        assert_has(&fleet.run(&["shards", fewer_or_odd]).refused(), "a multiple of its 8");
    }
    let (seen, app) = (view(&user, &code), fleet.serve(OPTIONS));
    let user = user.at(&app);
    assert_eq!(view(&user, &code), seen);
    others.iter().for_each(|code| app.visit(code).leads_to(DESTINATION));
    others.iter().for_each(|code| user.await_clicks(code, 2));
    others.iter().for_each(|code| _ = user.remove(code).is(204));
    becomes(json!(3), || user.read("/stats")["clicks"].clone());
}

#[test]
fn a_truncated_damaged_or_newer_backup_is_refused_before_anything_is_written() {
    let (app, folder) = (TestApp::embedded(&[]), TempDir::new().unwrap());
    let (file, code) = (path(&folder, "backup"), app.user().new_link());
    app.deployment.run(&["backup", &file]).ok();
    let whole = fs::read(&file).unwrap();
    let flipped = |at: usize| {
        let mut bytes = whole.clone();
        bytes[at] ^= 0x40;
        bytes
    };
    let cases = [
        (Vec::new(), "cut short"),
        (whole[..whole.len() / 2].to_vec(), "cut short"),
        (whole[..whole.len() - 1].to_vec(), "cut short"),
        (flipped(21), "damaged"),
        (flipped(whole.len() - 5), "damaged"),
        (flipped(12), "upgrade yourl"),
        (b"long_url,alias\n".to_vec(), "not a YouRL backup"),
    ];
    let target = Deployment::embedded();
    for (bytes, cause) in cases {
        fs::write(&file, bytes).unwrap();
        assert_has(&target.run(&["restore", &file]).refused(), cause);
        assert_has(&target.run(&["restore", "--dry-run", &file]).refused(), cause);
    }
    fs::write(&file, whole).unwrap();
    assert_has(&target.run(&["restore", "--dry-run", &file]).ok(), "is whole");
    assert!(!target.data_dir().exists());

    target.run(&["restore", &file]).ok();
    target.serve(&[]).visit(&code).leads_to(DESTINATION);
}

#[test]
fn a_restore_needs_a_store_that_is_empty_and_not_being_served() {
    let (app, folder) = (TestApp::embedded(&[]), TempDir::new().unwrap());
    let (file, code) = (path(&folder, "backup"), app.user().new_link());
    app.deployment.run(&["backup", &file]).ok();

    let started = TestApp::embedded(&[]);
    let target = started.deployment.clone();
    assert_has(&target.run(&["restore", &file]).refused(), "another yourl server");
    drop(started);
    target.run(&["restore", &file]).ok();
    assert_has(&target.run(&["restore", &file]).refused(), "not empty");
    target.serve(&[]).visit(&code).leads_to(DESTINATION);
}

#[test]
fn a_backup_is_private_and_replaces_only_an_earlier_backup() {
    let (cli, folder) = (Deployment::embedded(), TempDir::new().unwrap());
    let file = path(&folder, "backup");
    assert_has(&cli.run(&["backup", &file]).refused(), "there is no database");
    cli.add_user(&[]);
    cli.run(&["backup", &file]).ok();
    let first = fs::read(&file).unwrap();
    cli.add_user(&[]);
    cli.run(&["backup", &file]).ok();
    let second = fs::read(&file).unwrap();
    assert!(second.len() > first.len());
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o600);

    let database = cli.data_dir().join("yourl.db");
    assert_has(&cli.run(&["backup", database.to_str().unwrap()]).refused(), "not a backup");
    assert_eq!(cli.rows(Table::Users).len(), 2);

    // Its Bigtable refuses connections.
    let failing = cli.with("YOURL_STORE", "bigtable://demo-yourl/down");
    assert_has(&failing.run(&["backup", &file]).refused(), "unavailable");
    assert_eq!(fs::read(&file).unwrap(), second);
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1, "a draft was left");
}

#[test]
#[cfg(target_os = "linux")]
fn a_killed_backup_leaves_no_file() {
    let folder = TempDir::new().unwrap();
    // This Bigtable never answers, so the backup is under way once it has connected.
    let silent = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    silent.set_nonblocking(true).unwrap();
    let deployment = on_bigtable(&silent.local_addr().unwrap().to_string());
    let mut backup = deployment.start(&["backup", &path(&folder, "backup")]);
    let _connection = poll(|| silent.accept(), Result::is_ok);
    backup.kill();
    assert_eq!(backup.finish().status.code(), None, "it ended before it was killed");
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 0);
}

fn path(folder: &TempDir, name: &str) -> String {
    folder.path().join(name).to_str().unwrap().to_owned()
}

/// Gives an account some of everything. Returns a clicked link's code and a deleted one's.
fn fill(app: &TestApp, user: &Client) -> (String, String) {
    let code = user.create(json!({ "long_url": DESTINATION, "alias": "menu", "tags": ["café"] }));
    user.edit(&code, json!({ "long_url": "https://example.com/second", "title": "Menü" })).is(200);
    let deleted = user.new_link();
    user.remove(&deleted).is(204);
    user.new_link();
    for referrer in ["https://a.example/", "https://a.example/", "https://b.example/"] {
        app.anonymous().with("referer", referrer).get("/menu").is(302);
    }
    app.anonymous().head("/menu").is(302);
    becomes(json!(1), || user.stats(&code)["bots"].clone());
    user.await_clicks(&code, 3);
    (code, deleted)
}

fn view(user: &Client, code: &str) -> Vec<Value> {
    let [history, stats] = ["history", "stats"].map(|part| format!("/links/{code}/{part}"));
    let routes = ["/me", "/links", "/tags", "/stats", &history, &stats];
    let mut view = routes.map(|route| user.read(route)).to_vec();
    view.push(user.get(&format!("/api/v1/links/{code}/clicks")).is(200).text().into());
    view
}

/// What a backup must hold of the load.
struct UnderLoad {
    links: Vec<String>,
    least: u64,
    most: u64,
}

fn back_up_under_load(app: &TestApp, user: &Client, hot: &str, file: &str) -> UnderLoad {
    let (visitor, start) = (app.anonymous(), user.clicks(hot));
    let (is_over, requested) = (AtomicBool::new(false), AtomicU64::new(start));
    let turns = || (0..MOST_REQUESTS).take_while(|_| !is_over.load(SeqCst));
    thread::scope(|scope| {
        scope.spawn(|| {
            for _ in turns() {
                requested.fetch_add(1, SeqCst);
                visitor.get(&format!("/{hot}")).is(302);
            }
        });
        scope.spawn(|| turns().for_each(|_| drop(user.new_link())));
        let least = poll(|| user.clicks(hot), |counted| *counted >= start + 50);
        let page = poll(|| user.read("/links?limit=10"), |page| page["next_cursor"].is_string());
        let links = page["links"].as_array().unwrap().iter();
        let links = links.map(|link| text(&link["short_code"])).collect();

        let outcome = app.deployment.run(&["backup", file]);
        is_over.store(true, SeqCst);
        outcome.ok();
        UnderLoad { links, least, most: requested.load(SeqCst) }
    })
}
