//! What admins and the operator do: by REST, by command, and by the dashboard's forms.

mod commands;
mod forms;
mod rest;

use crate::harness::TestApp;

#[track_caller]
fn report(app: &TestApp, link: &str) {
    app.browser().submit("report_link", &[("link", link), ("reason", "spam")]).is(200);
}
