//! Text in other encodings than UTF-8, and UTF-8 that could pass for them.

use encoding_rs::{SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
use serde_json::json;

use super::{Home, forms::utf16};

/// It has no last line end, so the title's last byte is the file's.
fn titled(title: &str) -> String {
    format!("code,url,title\na,https://example.com/,{title}")
}

#[tokio::test]
async fn a_few_words_are_enough_to_tell_the_encoding() {
    let cases = [
        (WINDOWS_1252, "Café"),
        (WINDOWS_1252, "£5 off"),
        (WINDOWS_1252, "naïve"),
        (WINDOWS_1252, "¡Hola!"),
        (WINDOWS_1252, "Crème brûlée"),
        (WINDOWS_1251, "Меню"),
        (SHIFT_JIS, "今日の献立"),
    ];
    for (encoding, title) in cases {
        let home = Home::new().await;
        let report = home.import(encoding.encode(&titled(title)).0).await;
        home.has("a", json!({ "title": title })).await;
        assert_eq!(
            report.warns(None, "set the encoding option"),
            encoding != WINDOWS_1252,
            "{title}"
        );
    }
}

#[tokio::test]
async fn valid_utf8_is_read_as_it_is_even_if_it_looks_damaged() {
    for title in ["CafÃ©", "Caf\u{FFFD}", "é"] {
        let (home, report) = Home::of(titled(title)).await;
        assert_eq!(report.preview.form, "CSV, UTF-8");
        home.has("a", json!({ "title": title })).await;
    }
}

#[tokio::test]
async fn a_byte_of_windows_1252_far_into_a_file_decides_its_encoding() {
    let mut file = format!("code,url,title\n{}", ",,\n".repeat(40_000)).into_bytes();
    file.extend(b"a,https://example.com/,Caf\xE9\n");
    let (home, report) = Home::of(file).await;
    assert_eq!(report.preview.form, "CSV, Windows-1252");
    home.has("a", json!({ "title": "Café" })).await;
}

#[tokio::test]
async fn windows_1252_is_told_even_if_its_first_line_would_pass_for_utf8() {
    let text = titled("NESCAFÉ®\nb,https://example.com/,Café");
    let (home, _) = Home::of(WINDOWS_1252.encode(&text).0).await;
    home.has("a", json!({ "title": "NESCAFÉ®" })).await;
}

#[tokio::test]
async fn a_damaged_byte_in_utf8_costs_only_its_row_if_it_comes_late_or_the_option_is_set() {
    for (rows, options) in [(100, json!({})), (1, json!({ "encoding": "utf-8" }))] {
        let good = "a,https://example.com/,菜單\n".repeat(rows);
        let mut file = format!("code,url,title\n{good}").into_bytes();
        file.extend(b"b,https://example.com/,\xFF\n");
        let home = Home::new().await;
        home.import_with(&file, options).await.unwrap().refuses(&[(rows as u64 + 2, "not UTF-8")]);
        home.has("a", json!({ "title": "菜單" })).await;
    }
}

#[tokio::test]
async fn the_encoding_option_outweighs_the_detector_but_not_a_byte_order_mark() {
    let text = titled("Да");
    for file in [WINDOWS_1251.encode(&text).0.into_owned(), format!("\u{FEFF}{text}").into()] {
        let home = Home::new().await;
        home.import_with(&file, json!({ "encoding": "windows-1251" })).await.unwrap();
        home.has("a", json!({ "title": "Да" })).await;
    }
}

#[tokio::test]
async fn utf16_without_a_byte_order_mark_needs_the_option() {
    let text = titled("Café");
    let (little, big) = (utf16(&text, u16::to_le_bytes), utf16(&text, u16::to_be_bytes));
    for (label, file) in [("utf-16le", little), ("utf-16be", big)] {
        let home = Home::new().await;
        let problem = home.rejects(&file).await;
        assert_eq!(problem.field.as_deref(), Some("encoding"));
        assert!(problem.detail.contains(label), "{problem}");
        home.import_with(&file, json!({ "encoding": label })).await.unwrap();
        home.has("a", json!({ "title": "Café" })).await;
    }
}
