//! A network that fails between an instance and its store.

use serde_json::json;
use store::Table;
use testkit::Proxy;

use crate::harness::{Case, DESTINATION, Deployment, becomes, cases, poll};

pub const CASES: &[Case<Deployment>] = cases![
    cached_links_outlast_a_hung_store_and_all_recovers,
    cached_links_outlast_a_cut_from_the_store_and_all_recovers,
    a_lost_reply_makes_one_link_and_one_charge,
];

fn cached_links_outlast_a_hung_store_and_all_recovers(fleet: &Deployment) {
    check_store_outage(fleet, Proxy::hang);
}

fn cached_links_outlast_a_cut_from_the_store_and_all_recovers(fleet: &Deployment) {
    check_store_outage(fleet, Proxy::cut);
}

fn check_store_outage(fleet: &Deployment, begin: fn(&Proxy)) {
    let (behind, proxy) = fleet.behind_proxy();
    let app = behind.serve(&["--cache-ttl", "8s"]);
    let user = app.user();
    let (cached, uncached) = (user.new_link(), user.new_link());
    let probe = |path: &str| app.anonymous().get(path);
    app.visit(&cached).leads_to(DESTINATION);

    begin(&proxy);
    app.visit(&cached).leads_to(DESTINATION);
    app.visit(&uncached).is(503).retry_after();
    app.visit("never-made").is(503).retry_after();
    for reply in [probe("/api/ready"), user.shorten(json!({ "long_url": DESTINATION }))] {
        reply.problem("unavailable");
        reply.retry_after();
    }
    probe("/api/health").is(200);
    poll(|| app.visit(&cached), |reply| reply.status != 302).is(503);

    proxy.restore();
    for code in [&cached, &uncached] {
        poll(|| app.visit(code), |reply| reply.status != 503).leads_to(DESTINATION);
    }
    becomes(200, || probe("/api/ready").status);
    poll(|| user.claim("afterwards"), |reply| reply.status != 503).is(201);
}

fn a_lost_reply_makes_one_link_and_one_charge(fleet: &Deployment) {
    let (behind, proxy) = fleet.behind_proxy();
    let app = behind.serve(&[]);
    let user = app.user();
    // The first request to hold the destination claims the code; the column's name is in the charge.
    // PostgreSQL gets the link packed, which leaves the scheme out.
    let bare = DESTINATION.trim_start_matches("https://");
    let writes = [(bare, None), (bare, Some("lost-reply")), ("created_count", None)];
    for (made, (needle, alias)) in (1_usize..).zip(writes) {
        proxy.lose_reply_to(needle.as_bytes());
        let code = user.create(json!({ "long_url": DESTINATION, "alias": alias }));
        assert_eq!(proxy.replies_lost(), made);
        assert_eq!((fleet.rows(Table::Urls).len(), user.codes("").len()), (made, made));
        assert_eq!(user.read("/me")["quota"]["used"], made);
        app.visit(&code).leads_to(DESTINATION);
        // A reconciler that found this write unfinished would send the next needle itself.
        becomes(0, || fleet.rows(Table::PendingWrites).len());
    }
}
