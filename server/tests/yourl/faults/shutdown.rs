//! An orderly end of the process.

use std::fs;

use serde_json::json;

use crate::harness::{DESTINATION, Socket, TestApp, assert_has};

#[test]
fn sigterm_finishes_a_request_in_flight_and_counts_every_click() {
    let mut app = TestApp::embedded(&["--header-timeout", "5m"]);
    let email = app.deployment.add_user(&[]);
    let key = app.deployment.create_key(&email, &[]);
    let user = app.bearer(&key);
    let code = user.new_link();
    // The first click loads the parsers, which is slow in a debug build.
    app.visit(&code).is(302);
    user.await_clicks(&code, 1);

    let body = json!({ "long_url": DESTINATION, "alias": "in-flight" }).to_string();
    let head = format!(
        "POST /api/v1/shorten HTTP/1.1\r\nHost: x\r\nAuthorization: Bearer {key}\r\n\
         Expect: 100-continue\r\nContent-Length: {}\r\n\r\n",
        body.len()
    );
    let mut socket = Socket::to(&app);
    socket.send(&head).unwrap();
    assert_has(&socket.read_head(), "HTTP/1.1 100");
    (0..50).for_each(|_| app.visit(&code).leads_to(DESTINATION));

    app.process.terminate();
    app.process.await_output("shutting down");
    socket.send(&body).unwrap();
    assert_has(&socket.read_until_closed(), "HTTP/1.1 201");
    app.process.finish().ok();

    // Without its journal, the next server can only show what the last one counted.
    fs::remove_dir_all(app.deployment.data_dir().join("journal")).unwrap();
    let next = app.deployment.serve(&[]);
    assert_eq!(user.at(&next).clicks(&code), 51);
    assert_eq!(user.at(&next).codes(""), ["in-flight", code.as_str()]);
}
