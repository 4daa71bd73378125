//! The tables, as Google's own client reads them.

use std::process::Command;

use model::Timestamp;

use super::Emulators;
use crate::harness::{Case, DESTINATION, PROJECT, assert_has, cases, program, text};

pub const CASES: &[Case<Emulators>] = cases![cbt_reads_the_documented_keys_and_columns];

fn cbt_reads_the_documented_keys_and_columns(emulators: &Emulators) {
    let Some(cbt) = program("cbt") else { return };
    let fleet = emulators.deploy();
    let app = fleet.serve(&[]);
    let user = app.user();
    let code = user.new_link();
    // A second `init` must leave the rows alone.
    fleet.run(&["init"]).ok();

    let me = user.read("/me");
    let (id, email) = (text(&me["id"]), text(&me["email"]));
    let created_at = text(&user.link(&code)["created_at"]);
    let reverse = i64::MAX - created_at.parse::<Timestamp>().unwrap().as_millisecond();
    let day = created_at[..10].replace('-', "");

    let check = |table: &str, key: &str, cells: &[(&str, &str)]| {
        let mut command = Command::new(&cbt);
        command.args(["-project", PROJECT, "-instance", fleet.name.as_str(), "read", table]);
        let printed = fleet.run_other(command).ok();
        assert_has(&printed, &format!("\n{key}\n"));
        for (column, value) in cells {
            let mut lines = printed.lines().map(str::trim);
            let name = format!("meta:{column} ");
            assert!(lines.any(|line| line.starts_with(&name)), "no {name} in {printed}");
            assert_has(lines.next().unwrap(), &format!("\"{value}"));
        }
    };
    let link = [
        ("long_url", DESTINATION),
        ("owner_user_id", id.as_str()),
        ("created_at", created_at.as_str()),
        ("expires_at", "\""),
        ("is_active", "true"),
    ];
    check("urls", &code, &link);
    check("user_urls", &format!("{id}#{reverse:019}#{code}"), &link);
    let person = [("email", email.as_str()), ("name", "\""), ("tier", "free"), ("created_at", "2")];
    check("users", &id, &person);
    check("users_counters", &format!("{id}#{day}"), &[("created_count", "1\"")]);
}
