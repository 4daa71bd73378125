//! `yourl compact`.

use std::fs;

use serde_json::json;

use crate::harness::{DESTINATION, TestApp, assert_has};

#[test]
fn compact_gives_back_what_deletes_have_freed_but_not_beside_a_server() {
    let mut app = TestApp::embedded(&[]);
    let (cli, user) = (app.deployment.clone(), app.unlimited());
    // Random, so that it does not compress.
    let large = json!({ "long_url": format!("{DESTINATION}/{}", testkit::seeded(0).base62(8000)) });
    user.post("/api/v1/shorten/bulk", json!({ "links": vec![large; 200] })).is(200);
    user.post("/api/v1/bulk", json!({ "codes": user.codes("limit=200"), "action": "delete" }))
        .is(200);
    let kept = user.new_link();
    assert_has(&cli.run(&["compact"]).refused(), "stop the server first");
    app.process.terminate();
    app.process.finish().ok();

    let bytes = || -> u64 {
        let size =
            |name: &str| fs::metadata(cli.data_dir().join(name)).map_or(0, |file| file.len());
        size("yourl.db") + size("yourl.db-wal")
    };
    let before = bytes();
    assert_has(&cli.run(&["compact"]).ok(), "Compacted");
    assert!(bytes() + (1 << 20) < before, "from {before} to {} bytes", bytes());

    let app = cli.serve(&[]);
    app.visit(&kept).leads_to(DESTINATION);
    assert_eq!(user.at(&app).codes(""), [kept]);
}
