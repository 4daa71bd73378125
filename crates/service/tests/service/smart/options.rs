//! What a link's options may be.

use model::{
    LinkOptions, ProblemCode,
    limits::{CLICKS, RULES_ON_A_LINK, VALUES_IN_A_RULE, VARIANT_WEIGHT, VARIANTS_ON_A_LINK},
};
use serde_json::{Value, json};
use service::Settings;

use super::{HOST, add_domain};
use crate::world::{NEW, OLD, Roles, World, draft, go, refusal, settings};

const NOON: &str = "2027-01-06T12:00:00Z";
const EVENING: &str = "2027-01-06T18:00:00Z";

fn rule(mut conditions: Value) -> Value {
    conditions["long_url"] = json!(NEW);
    json!({ "rules": [conditions] })
}

fn rules(count: usize) -> Value {
    json!(vec![json!({ "long_url": NEW, "device": ["mobile"] }); count])
}

fn variants(weights: &[u32]) -> Value {
    let variant = |(at, weight)| json!({ "long_url": format!("{NEW}/{at}"), "weight": weight });
    weights.iter().enumerate().map(variant).collect()
}

#[tokio::test]
async fn a_contradiction_or_an_excess_is_refused_with_its_cause_by_create_and_edit_alike() {
    let (world, ann) = World::with_ann().await;
    world.alias(&ann, "menu").await.unwrap();
    let before = world.all_rows().await;
    let twins =
        json!([{ "long_url": NEW, "weight": 1 }, { "long_url": "example.com/new", "weight": 1 }]);
    let cases = [
        (json!({ "starts_at": EVENING, "expires_at": NOON }), "starts_at", "before the expiry"),
        (json!({ "starts_at": NOON, "expires_at": NOON }), "starts_at", "before the expiry"),
        (json!({ "max_clicks": 0 }), "max_clicks", "from 1"),
        (json!({ "max_clicks": CLICKS + 1 }), "max_clicks", "1000000000000"),
        (json!({ "password": "" }), "password", "1 to 256"),
        (json!({ "password": "p".repeat(257) }), "password", "1 to 256"),
        (json!({ "redirect_status": 303 }), "redirect_status", "301, 302, 307 or 308"),
        (json!({ "redirect_status": 301, "max_clicks": 1 }), "redirect_status", "limit"),
        (json!({ "redirect_status": 308, "password": "p" }), "redirect_status", "password"),
        (json!({ "redirect_status": 301, "rules": rules(1) }), "redirect_status", "rules"),
        (
            json!({ "redirect_status": 308, "variants": variants(&[1]) }),
            "redirect_status",
            "variants",
        ),
        (json!({ "redirect_status": 301, "confirm": true }), "redirect_status", "Continue"),
        (json!({ "variants": variants(&[0, 0]) }), "variants", "all zero"),
        (json!({ "variants": variants(&[1, VARIANT_WEIGHT + 1]) }), "variants[1].weight", "10000"),
        (json!({ "variants": variants(&[1; VARIANTS_ON_A_LINK + 1]) }), "variants", "at most 10"),
        (json!({ "variants": twins }), "variants[1].long_url", "same destination"),
        (json!({ "rules": rules(RULES_ON_A_LINK + 1) }), "rules", "at most 20"),
        (rule(json!({})), "rules[0]", "no condition"),
        (rule(json!({ "country": ["DEU"] })), "rules[0].country", "two-letter"),
        (rule(json!({ "country": ["uk"] })), "rules[0].country", "GB"),
        (rule(json!({ "country": vec!["DE"; VALUES_IN_A_RULE + 1] })), "rules[0].country", "250"),
        (rule(json!({ "language": ["de_DE"] })), "rules[0].language", "pt-BR"),
        (rule(json!({ "starts_at": EVENING, "ends_at": NOON })), "rules[0].ends_at", "before"),
        (rule(json!({ "query": { "name": " " } })), "rules[0].query", "name"),
        (rule(json!({ "query": { "name": "n".repeat(201) } })), "rules[0].query", "200"),
        (json!({ "alias": "a/b/c/d/e/f/g/h/i", "forward_path": true }), "forward_path", "8 parts"),
    ];
    for (fields, field, cause) in cases {
        let created = refusal(world.create(&ann, fields.clone()).await);
        assert_eq!(created.field.as_deref(), Some(field), "{created}");
        assert!(
            created.code == ProblemCode::InvalidInput && created.detail.contains(cause),
            "{created}"
        );
        assert_eq!(refusal(world.edit(&ann, "menu", fields).await), created);
    }
    assert_eq!(world.all_rows().await, before);
}

#[tokio::test]
async fn a_contradiction_cannot_be_built_up_in_two_edits() {
    let (world, ann) = World::with_ann().await;
    for halves in [
        [json!({ "redirect_status": 301 }), json!({ "password": "a secret" })],
        [json!({ "redirect_status": 308 }), json!({ "rules": rules(1) })],
        [json!({ "starts_at": EVENING }), json!({ "expires_at": NOON })],
        [json!({ "forward_path": true }), json!({ "alias": "a/b/c/d/e/f/g/h/i" })],
    ] {
        for (first, second) in [(0, 1), (1, 0)] {
            let code = world.create(&ann, halves[first].clone()).await.unwrap().short_code;
            let problem = refusal(world.edit(&ann, &code, halves[second].clone()).await);
            assert_eq!(problem.code, ProblemCode::InvalidInput, "{problem}");
        }
    }
}

#[tokio::test]
async fn every_url_in_a_link_is_checked_and_serialized_like_its_destination() {
    let (world, ann) = World::with_ann().await;
    add_domain(&world, None).await;
    let places = |url: &str| {
        [
            (json!({ "fallback_url": url }), "fallback_url"),
            (json!({ "rules": [{ "long_url": url, "os": ["ios"] }] }), "rules[0].long_url"),
            (json!({ "variants": [{ "long_url": url, "weight": 1 }] }), "variants[0].long_url"),
        ]
    };
    let (long, own) = (format!("{OLD}{}", "x".repeat(8192)), format!("http://{HOST}./a"));
    let odd = ["", "javascript:alert(1)", "https://a:b@example.com", "http://localhost/", "a.b\nc"];
    for url in odd.into_iter().chain(["https://s.example.net/a", own.as_str(), long.as_str()]) {
        let expected = refusal(world.create(&ann, json!({ "long_url": url })).await);
        for (fields, field) in places(url) {
            assert_eq!(refusal(world.create(&ann, fields).await), expected.clone().at(field));
        }
    }
    for (fields, field) in places(" <Example.com/a b> ") {
        let options = json!(world.create(&ann, fields).await.unwrap().options).to_string();
        assert!(options.contains("\"https://example.com/a%20b\""), "{field}: {options}");
    }
}

#[tokio::test]
async fn options_at_their_limits_outlast_other_edits_until_null_clears_them() {
    let (world, ann) = World::with_ann().await;
    let mut fields = json!({
        "starts_at": NOON, "max_clicks": CLICKS, "confirm": true, "fallback_url": NEW,
        "forward_query": true, "forward_path": true, "redirect_status": 307,
        "rules": rules(RULES_ON_A_LINK), "variants": variants(&[VARIANT_WEIGHT; VARIANTS_ON_A_LINK]),
    });
    let expected: LinkOptions = serde_json::from_value(fields.clone()).unwrap();
    fields["password"] = json!("correct horse");
    let code = world.create(&ann, fields.clone()).await.unwrap().short_code;
    world.edit(&ann, &code, json!({ "title": "Menu" })).await.unwrap();
    let listed = world.list(&ann, json!({})).await.remove(0);
    assert_eq!((listed.options, listed.has_password), (expected, true));
    assert!(world.stores("$argon2id$").await && !world.stores("correct horse").await);

    fields.as_object_mut().unwrap().values_mut().for_each(|value| *value = Value::Null);
    let cleared = world.edit(&ann, &code, fields).await.unwrap();
    assert_eq!((cleared.options, cleared.has_password), (LinkOptions::default(), false));
    assert_eq!(world.visit(&code).await, go(OLD));
}

#[tokio::test]
async fn reuse_never_hands_out_a_link_that_behaves_otherwise() {
    let (world, ann) = World::with_ann().await;
    for (mut fields, is_reusable) in [
        (json!({ "password": "a secret" }), false),
        (json!({ "max_clicks": 1 }), false),
        (json!({ "rules": rules(1) }), true),
        (json!({}), true),
    ] {
        fields["reuse"] = json!(true);
        for expected in [false, is_reusable] {
            let made = world
                .service
                .link_creator
                .create(ann.as_editor(), draft(fields.clone()))
                .await
                .unwrap();
            assert_eq!(made.is_reused, expected, "{fields}");
        }
    }
}

#[tokio::test]
async fn settings_cannot_let_a_script_in_or_forward_a_path_to_no_host() {
    let extra_schemes = ["mailto", "javascript", "data", "file"].map(String::from).into();
    let (world, ann) = World::with_ann_under(Settings { extra_schemes, ..settings() }).await;
    for url in ["javascript:alert(1)", "DATA:text/html,a", "file:///a", "tel:1"] {
        let problem = refusal(world.create(&ann, json!({ "long_url": url })).await);
        assert_eq!(problem.code, ProblemCode::InvalidUrl, "{url}");
    }
    let mail = "mailto:ann@example.com?subject=Hello";
    let code = world.create(&ann, json!({ "long_url": mail })).await.unwrap().short_code;
    assert_eq!(world.visit(&code).await, go(mail));
    let problem = refusal(world.edit(&ann, &code, json!({ "forward_path": true })).await);
    assert_eq!(problem.field.as_deref(), Some("forward_path"));
}

#[tokio::test]
async fn a_password_that_no_field_can_take_is_refused() {
    let (world, ann) = World::with_ann().await;
    let problem = refusal(world.create(&ann, json!({ "password": "a\nb" })).await);
    assert!(problem.detail.contains("line break"), "{problem}");
}

#[tokio::test]
async fn a_rules_parameter_is_stored_trimmed() {
    let (world, ann) = World::with_ann().await;
    let query = json!({ "name": "a", "value": format!("1{}", " ".repeat(60_000)) });
    let link = world.create(&ann, json!({ "rules": [{ "long_url": NEW, "query": query }] })).await;
    let query = link.unwrap().options.rules[0].query.clone().unwrap();
    assert_eq!(query.value.as_deref(), Some("1"));
}
