//! SIGKILL in the middle of a find and replace.

use std::collections::BTreeSet;

use serde_json::json;
use store::Table;

use crate::harness::{TestApp, becomes, poll, text};

/// Several of the job's batches.
const LINKS: usize = 6000;
const LINKS_IN_A_REQUEST: usize = 1000;

#[test]
fn a_replace_that_is_killed_halfway_changes_each_link_exactly_once() {
    let mut app = TestApp::embedded(&[]);
    let user = app.unlimited();
    let urls = |folder: &str| -> Vec<String> {
        (0..LINKS).map(|n| format!("https://example.com/{folder}/{n}")).collect()
    };
    for some in urls("docs").chunks(LINKS_IN_A_REQUEST) {
        let links: Vec<_> = some.iter().map(|url| json!({ "long_url": url })).collect();
        user.post("/api/v1/shorten/bulk", json!({ "links": links })).is(200);
    }

    // The result holds what is found, so a link that is changed twice shows it.
    let replace = json!({ "find": "/docs/", "replace": "/docs/moved/", "mode": "text" });
    let accepted = user.with("prefer", "respond-async").post("/api/v1/replace", replace).is(202);
    poll(|| user.read("/links?limit=1"), |page| page.to_string().contains("/docs/moved/"));
    app.process.kill();
    let stored = |app: &TestApp| -> BTreeSet<String> {
        let rows = app.deployment.rows(Table::Urls);
        rows.iter().map(|row| String::from_utf8_lossy(row.bytes("long_url")).into_owned()).collect()
    };
    let changed = stored(&app).iter().filter(|url| url.contains("/moved/")).count();
    assert!((1..LINKS).contains(&changed), "the kill did not come in the middle: {changed}");

    let app = app.deployment.serve(&[]);
    let user = user.at(&app);
    let read = || user.get(accepted.header("location")).is(200).json();
    let job = poll(read, |job| job["state"] != "running");
    assert_eq!(job["state"], "done", "{job}");
    let expected: BTreeSet<String> = urls("docs/moved").into_iter().collect();
    assert_eq!(stored(&app).symmetric_difference(&expected).next(), None);
    let report = user.read(&format!("/replace/{}", text(&job["id"])));
    let figures = ["matched", "changed", "refused"].map(|name| &report[name]);
    assert_eq!(json!(figures), json!([LINKS, LINKS, 0]));

    // The reconciler brings the index up to the changes that were cut short.
    becomes(true, || app.deployment.run(&["check"]).status.success());
    assert_eq!(user.read("/link-count?q=moved")["count"], LINKS);
    assert_eq!(json!([job["done"], job["total"]]), json!([LINKS, LINKS]));
}
