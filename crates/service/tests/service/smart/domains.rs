//! Custom domains: their codes, and who may use them.

use model::{Domain, ProblemCode};
use serde_json::json;
use service::Gone;

use super::{HOST, add_domain, names, reach, settle};
use crate::world::{Answer, NEW, OLD, Roles, World, as_operator, draft, go, refusal};

#[tokio::test]
async fn each_domain_has_its_own_codes_and_alias_prefixes() {
    let (world, ann) = World::with_ann().await;
    let bob = world.user("bob@example.com").await;
    add_domain(&world, None).await;
    world.alias(&ann, "menu").await.unwrap();
    let there = json!({ "alias": "Menu", "long_url": NEW, "domain": " B.Example.NET. " });
    let link = world.create(&bob, there).await.unwrap();
    assert_eq!(link.name(), "Menu@b.example.net");
    assert_eq!(link.short_url, "https://b.example.net/Menu");

    assert_eq!(reach(&world.service, "menu").await, go(OLD));
    assert_eq!(reach(&world.service, "MENU@b.example.net").await, go(NEW));
    assert_eq!(world.visit("menu@b.example.net").await, Answer::Unknown);
    let near = world.create(&ann, json!({ "alias": "menu/login", "domain": HOST })).await;
    assert_eq!(refusal(near).code, ProblemCode::AliasTaken);
    let drawn = world.create(&ann, json!({ "domain": HOST })).await.unwrap();
    assert_eq!(reach(&world.service, &drawn.name()).await, go(OLD));
    assert_eq!(world.visit(&drawn.short_code).await, Answer::Unknown);
    let by_name = world.create(&ann, json!({ "domain": "S.example.net" })).await.unwrap();
    assert_eq!(by_name.domain, None);
    settle(&world).await;
}

#[tokio::test]
async fn a_link_that_moves_to_another_domain_goes_on_working_on_the_first() {
    let (world, ann) = World::with_ann().await;
    add_domain(&world, None).await;
    let code = world.create(&ann, json!({})).await.unwrap().short_code;
    let there = format!("{code}@{HOST}");
    let moved = world.edit(&ann, &code, json!({ "domain": HOST })).await.unwrap();
    assert_eq!(names(&moved), [there.as_str(), code.as_str()]);
    for name in [&there, &code] {
        assert_eq!(reach(&world.service, name).await, go(OLD));
    }
    let back = world.edit(&ann, &there, json!({ "domain": null })).await.unwrap();
    assert_eq!(names(&back), [code.as_str(), there.as_str()]);
    world.service.link_updater.remove_code(ann.as_editor(), &code, &there).await.unwrap();
    assert_eq!(reach(&world.service, &there).await, Answer::Gone(Gone::Deleted));
}

#[tokio::test]
async fn no_way_of_getting_a_code_is_open_to_a_user_whom_the_domain_does_not_name() {
    let (world, ann) = World::with_ann().await;
    let (bob, service) = (world.user("bob@example.com").await, &world.service);
    add_domain(&world, Some(&["ANN@example.com"])).await;
    world.alias(&bob, "bobs").await.unwrap();
    for problem in [
        refusal(world.create(&bob, json!({ "domain": HOST })).await),
        refusal(world.edit(&bob, "bobs", json!({ "domain": HOST })).await),
        refusal(service.link_updater.add_code(bob.as_editor(), "bobs", "more", Some(HOST)).await),
        refusal(service.codes.check_alias(&bob, "more@b.example.net").await),
    ] {
        assert_eq!((problem.code, problem.field), (ProblemCode::Forbidden, Some("domain".into())));
    }
    assert_eq!(service.policies.usable_domains(&ann).await.unwrap(), [HOST]);
    assert!(service.policies.usable_domains(&bob).await.unwrap().is_empty());
}

#[tokio::test]
async fn a_user_who_loses_a_domain_can_still_edit_their_links_there_but_add_none() {
    let (world, ann) = World::with_ann().await;
    add_domain(&world, None).await;
    let name = world.create(&ann, json!({ "alias": "menu", "domain": HOST })).await.unwrap().name();
    add_domain(&world, Some(&[])).await;
    let as_a_form_sends_it = json!({ "alias": "menu", "domain": HOST, "long_url": NEW });
    world.edit(&ann, &name, as_a_form_sends_it).await.unwrap();
    assert_eq!(reach(&world.service, &name).await, go(NEW));
    let renamed = world.edit(&ann, &name, json!({ "alias": "carte" })).await;
    assert_eq!(refusal(renamed).code, ProblemCode::Forbidden);
}

#[tokio::test]
async fn reuse_keeps_to_the_domain_that_is_asked_for() {
    let (world, ann) = World::with_ann().await;
    add_domain(&world, None).await;
    let mut reused = Vec::new();
    for domain in [None, Some(HOST), Some(HOST), None] {
        let new = draft(json!({ "domain": domain, "reuse": true }));
        let made = world.service.link_creator.create(ann.as_editor(), new).await.unwrap();
        assert_eq!(made.link.domain.as_deref(), domain);
        reused.push(made.is_reused);
    }
    assert_eq!(reused, [false, false, true, true]);
}

#[tokio::test]
async fn a_domain_that_cannot_work_is_refused_at_its_field() {
    let (world, ann) = World::with_ann().await;
    let cases = [
        (json!({ "host": "" }), "host"),
        (json!({ "host": "https://b.example.net" }), "host"),
        (json!({ "host": "b.example.net:8080" }), "host"),
        (json!({ "host": "b.example.net/a" }), "host"),
        (json!({ "host": "*.example.net" }), "host"),
        (json!({ "host": "203.0.113.9" }), "host"),
        (json!({ "host": "default" }), "host"),
        (json!({ "host": "S.example.net.", "users": [] }), "users"),
        (json!({ "host": format!("{}.net", "b".repeat(64)) }), "host"),
        (json!({ "host": HOST, "users": ["nobody@example.com"] }), "users"),
        (json!({ "host": HOST, "users": vec!["ann@example.com"; 501] }), "users"),
        (json!({ "host": HOST, "root_url": "javascript:alert(1)" }), "root_url"),
        (json!({ "host": HOST, "not_found_url": "https://b.example.net/404" }), "not_found_url"),
    ];
    let admin = as_operator();
    for (fields, field) in cases {
        let domain = serde_json::from_value(fields.clone()).unwrap();
        let problem = refusal(world.service.domains.save(admin.as_admin(), domain).await);
        assert_eq!(problem.field.as_deref(), Some(field), "{fields}");
    }
    assert!(world.service.domains.list(admin.as_admin()).await.unwrap().is_empty());

    let default = Domain { host: "S.example.net.".into(), ..Domain::default() };
    let problem = refusal(world.service.domains.add(admin.as_admin(), default).await);
    assert_eq!(problem.field.as_deref(), Some("host"));

    let domain = Domain { host: "Bücher.example".into(), ..Domain::default() };
    assert_eq!(refusal(ann.actor().admin()).code, ProblemCode::Forbidden);
    let saved = world.service.domains.save(admin.as_admin(), domain).await.unwrap();
    assert_eq!(saved.host, "xn--bcher-kva.example");
}

#[tokio::test]
async fn a_link_cannot_move_to_the_domain_that_it_has_led_to_since_before_that_was_added() {
    let (world, ann) = World::with_ann().await;
    let long_url = format!("https://{HOST}/loop");
    world.create(&ann, json!({ "alias": "loop", "long_url": long_url })).await.unwrap();
    add_domain(&world, None).await;
    let problem = refusal(world.edit(&ann, "loop", json!({ "domain": HOST })).await);
    assert_eq!(
        (problem.code, problem.field.as_deref()),
        (ProblemCode::InvalidUrl, Some("long_url"))
    );
}
