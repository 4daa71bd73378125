//! What admins and the operator do: by REST, by command, and by the dashboard's forms.

mod commands;
mod domains;
mod forms;
mod messages;
mod rest;
mod user_commands;

pub use self::forms::signed_in_admin;
use crate::harness::{Case, Deployment, TestApp};

/// Makes of each a test on SQLite and a case of the fleet. Each needs a store to itself, since
/// an admin sees and changes what is everyone's.
macro_rules! on_every_store {
    ($($module:ident::$case:ident,)*) => {
        $(#[test]
        fn $case() {
            $module::$case(&TestApp::embedded(&[]));
        })*

        pub const CASES: &[Case<Deployment>] = &[$(Case {
            module: module_path!(),
            name: stringify!($case),
            run: |fleet: &Deployment| $module::$case(&fleet.serve(&[])),
        }),*];
    };
}

on_every_store! {
    rest::a_domain_is_saved_listed_removed_and_brought_back,
    rest::a_hosts_file_is_loaded_but_for_its_bad_lines_and_listed_in_pages,
    rest::any_link_is_found_with_its_owner_and_blocked_beyond_their_reach,
    rest::reports_are_resolved_and_the_log_says_by_whom,
    user_commands::a_suspended_users_links_stop_and_then_work_for_their_new_owner,
    user_commands::a_removed_user_loses_access_and_their_links_go_only_on_request,
    forms::an_admin_lists_suspends_hands_over_and_erases_users,
    forms::a_user_deletes_their_account_and_their_codes_stay_reserved,
}

#[track_caller]
fn report(app: &TestApp, link: &str) {
    app.browser().submit("report_link", &[("link", link), ("reason", "spam")]).is(200);
}
