//! What other shorteners allow, and would be refused in a new link, does not cost the link.

use model::limits::{NOTE_CHARS, TAG_CHARS, TAGS_ON_A_LINK, TITLE_CHARS};
use serde_json::json;

use super::Home;
use crate::world::{answer, go, refusal};

const A: &str = "https://example.com/a";

#[tokio::test]
async fn a_code_with_an_ampersand_works_as_it_was_printed() {
    let (home, report) = Home::of(format!("shortCode,aliases,longUrl\nQ&A,R&D,{A}\n")).await;
    assert!(report.warns(Some(2), "“Q&A” has “&”"));
    for path in ["Q&A", "Q%26A", "R&D"] {
        let entry = home.world.service.redirects.resolve(path).await.unwrap();
        assert_eq!(answer(&entry, home.world.service.now()), go(A), "{path}");
    }
    let new = home.world.create(&home.ann, json!({ "long_url": A, "alias": "x&y" })).await;
    assert_eq!(refusal(new).field.as_deref(), Some("alias"));
}

#[tokio::test]
async fn a_title_note_or_tag_that_does_not_fit_is_cut_with_a_warning() {
    let many: Vec<_> = (10..40).map(|n| format!("t{n}")).collect();
    let rows = [
        json!({ "code": "long", "url": A, "title": "é".repeat(501), "note": "n".repeat(2001) }),
        json!({ "code": "bell", "url": A, "title": "Ring\u{7}ring", "tags": ["t".repeat(51)] }),
        json!({ "code": "many", "url": A, "tags": many }),
    ];
    let (home, report) = Home::of(rows.map(|row| row.to_string()).join("\n")).await;
    home.has("long", json!({ "title": "é".repeat(TITLE_CHARS), "note": "n".repeat(NOTE_CHARS) }))
        .await;
    home.has("bell", json!({ "title": "Ring ring", "tags": ["t".repeat(TAG_CHARS)] })).await;
    home.has("many", json!({ "tags": many[..TAGS_ON_A_LINK] })).await;
    for (line, words) in [
        (1, "title had 501"),
        (1, "note had 2001"),
        (2, "control"),
        (2, "tag had 51"),
        (3, "first 20 tags"),
    ] {
        assert!(report.warns(Some(line), words), "{words}: {:?}", report.warnings);
    }
}
