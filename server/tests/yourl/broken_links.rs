//! What an owner sees of a broken destination. The service's tests cover what counts as one.

use std::{
    future, io,
    net::{IpAddr, Ipv4Addr},
    sync::Arc,
    time::Duration,
};

use futures::FutureExt;
use model::{Clock, Random, Timestamp};
use serde_json::json;
use service::{
    Service, Settings,
    checks::{FetchLimits, Fetcher, Network},
};
use testkit::{Page, Site};
use url::Url;

use crate::harness::{Deployment, assert_has, wait};

const LOOPBACK: IpAddr = IpAddr::V4(Ipv4Addr::LOCALHOST);

/// Does the day's recheck in this process, since the binary's own fetcher visits no loopback address.
fn recheck(deployment: &Deployment) {
    let look_up = |_: String| future::ready(Ok::<_, io::Error>(vec![LOOPBACK])).boxed();
    let network = Network {
        look_up: Arc::new(look_up),
        why_not_public: Arc::new(|address| (address != LOOPBACK).then_some("not the test's site")),
    };
    let limits = FetchLimits { pause: Duration::ZERO, ..FetchLimits::DEFAULT };
    let settings = Settings::new(Url::parse("https://s.example").unwrap());
    let (store, clock) = (deployment.store(), Clock::new(Timestamp::now));
    wait(async {
        let service = Service::new(store, settings, None, clock, Random::new(rand::fill));
        service.checks.recheck(&Fetcher::new(network, limits).unwrap()).await.unwrap();
    });
}

#[test]
fn the_rendered_list_marks_a_broken_destination_and_no_other() {
    let (site, deployment) = (wait(Site::at(LOOPBACK)), Deployment::embedded());
    site.set("/missing", Page::Status(404));
    let email = deployment.add_member();
    let app = deployment.serve(&["--allow-private-destinations"]);
    let user = app.key(&email, &[]);
    for path in ["/missing", "/working"] {
        let code = user.create(json!({ "long_url": site.url(path) }));
        app.visit(&code).is(302);
        user.await_clicks(&code, 1);
    }
    drop(app);
    recheck(&deployment);
    assert_eq!(site.take_paths(), ["/missing", "/working"]);

    let app = deployment.serve(&["--allow-private-destinations", "--check-destinations"]);
    let browser = app.cookie(&email);
    let list = |search: &str| browser.get(&format!("/app/links?q={search}")).is(200).text();
    let missing = list("missing");
    let mark = missing.split(">Broken since ").nth(1).and_then(|rest| rest.split_once('<'));
    let (age, fault) = mark.and_then(|(mark, _)| mark.split_once(": ")).expect(&missing);
    assert!(age == "just now" || age.ends_with(" ago"), "{age}");
    assert_eq!(fault, "The destination answers with status 404.");
    let working = list("working");
    assert_has(&working, "/working");
    assert!(!working.contains("Broken since"), "{working}");
}
