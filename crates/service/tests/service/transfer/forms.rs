//! Delimited files as people really save them.

use model::{
    ProblemCode,
    transfer::{CELL_BYTES, COLUMNS, ImportSource, ROW_BYTES},
};
use serde_json::json;

use super::Home;
use crate::world::{go, refusal};

const TABLE: [[&str; 5]; 3] = [
    ["short_code", "long_url", "title", "created_at", "clicks"],
    ["0407", "https://example.com/a?x=1,2;3", "Café “Süd”, 5 €", "2026-03-14", "1204"],
    ["Menu", "https://example.com/b", "The \"best\"", "2026-03-02", "7"],
];

fn joined(rows: [[&str; 5]; 3], delimiter: &str) -> String {
    let cell = |cell: &str| match cell.contains([',', ';', '"']) {
        true => format!("\"{}\"", cell.replace('"', "\"\"")),
        false => cell.to_owned(),
    };
    rows.map(|row| row.map(cell).join(delimiter) + "\n").concat()
}

pub fn utf16(text: &str, bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes).collect()
}

#[tokio::test]
async fn every_way_of_saving_a_table_gives_the_same_links() {
    let (clean, tabs) = (joined(TABLE, ","), joined(TABLE, "\t"));
    let (home, _) = Home::of(&clean).await;
    let first = json!({ "long_url": TABLE[1][1], "title": TABLE[1][2], "click_count": 1204 });
    home.has("0407", first).await;
    home.has("Menu", json!({ "title": TABLE[2][2], "created_at": "2026-03-02T00:00:00Z" })).await;
    let expected = home.links_without_ids().await;

    let [header, one, two] = TABLE;
    let words = ["BACK-HALF ", " Destination URL", "Name", "Date Created (UTC)", "Total Clicks"];
    let reversed = TABLE.map(|[a, b, c, d, e]| [e, d, c, b, a]);
    let western = |text: &str| encoding_rs::WINDOWS_1252.encode(text).0.into_owned();
    let texts = [
        ("a byte-order mark", format!("\u{FEFF}{clean}")),
        ("Windows line ends", clean.replace('\n', "\r\n")),
        ("old Mac line ends", clean.replace('\n', "\r")),
        ("no last line end", clean.trim_end().into()),
        ("semicolons", joined(TABLE, ";")),
        ("tabs", tabs.clone()),
        ("pipes", joined(TABLE, "|")),
        ("a space after each comma", joined(TABLE, ", ")),
        ("a sep line", format!("sep=;\r\n{}", joined(TABLE, ";"))),
        ("a title", format!("Links, March 2026\nFrom https://old.example\nLink\n\n{clean}")),
        ("empty rows", clean.replace('\n', "\n\n,,,,\n  \n")),
        ("a comma at each end", clean.replace('\n', ",\n")),
        ("a Markdown fence", format!("```csv\n{clean}```\n")),
        ("headers in words", joined([words, one, two], ",")),
        ("columns reversed", joined(reversed, ",")),
        ("two files joined", format!("{}\u{FEFF}{clean}", joined([header, one, one], ","))),
        ("a thousands comma", clean.replace("1204", "\"1,204\"")),
        ("a thousands point", joined(TABLE, ";").replace("1204", "1.204")),
        (
            "dotted dates",
            clean.replace("2026-03-14", "14.03.2026").replace("2026-03-02", "2.3.2026"),
        ),
        (
            "named months",
            clean.replace("2026-03-14", "14-Mar-26").replace("2026-03-02", "2 March 2026"),
        ),
    ];
    let encoded = [
        ("UTF-16LE", utf16(&format!("\u{FEFF}{tabs}"), u16::to_le_bytes)),
        ("UTF-16BE", utf16(&format!("\u{FEFF}{clean}"), u16::to_be_bytes)),
        ("Windows-1252", western(&joined(TABLE, ";"))),
    ];
    for (form, file) in
        texts.map(|(form, text)| (form, text.into_bytes())).into_iter().chain(encoded)
    {
        let home = Home::new().await;
        assert_eq!(home.import(file).await.refused, [], "{form}");
        assert_eq!(home.links_without_ids().await, expected, "{form}");
    }
}

#[tokio::test]
async fn a_semicolon_before_a_code_is_not_glued_into_the_url() {
    for file in ["https://example.com/a;promo", "promo,https://example.com/a\n"] {
        let (home, report) = Home::of(file).await;
        assert_eq!(home.world.visit("promo").await, go("https://example.com/a"), "{file}");
        assert!(report.warns(None, "no header"));
    }
}

#[tokio::test]
async fn the_delimiter_option_outweighs_what_a_file_suggests() {
    let home = Home::new().await;
    let whole = json!({ "delimiter": "none" });
    home.import_with("https://example.com/a;promo", whole).await.unwrap();
    assert_eq!(home.links().await[0].long_url, "https://example.com/a;promo");
    home.import_with("menu   https://example.com/m", json!({ "delimiter": "space" }))
        .await
        .unwrap();
    assert_eq!(home.world.visit("menu").await, go("https://example.com/m"));
}

#[tokio::test]
async fn a_bare_list_keeps_the_commas_in_its_urls_and_imports_only_once() {
    let urls = [
        "https://example.com/map?at=1,2",
        "https://example.com/w/Paris,_Texas",
        "https://example.org/",
    ];
    let file =
        format!("My links\n{}\n", urls.join("\n").replace("https://example.org/", "example.org"));
    let (home, report) = Home::of(&file).await;
    assert_eq!(report.preview.source, ImportSource::List);
    assert!(report.warns(None, "My links"));
    assert_eq!(home.import(&file).await.counts(), [0, 3, 0, 0]);
    let mut found: Vec<_> = home.links().await.into_iter().map(|link| link.long_url).collect();
    found.sort();
    assert_eq!(found, urls);
}

#[tokio::test]
async fn a_line_of_a_list_that_may_have_a_code_is_not_guessed_at() {
    let file = "https://example.com/1\nhttps://example.com/2;promo\nhttps://example.com/3;id=4\n";
    Home::new().await.import(file).await.refuses(&[(2, "delimiter")]);
}

#[tokio::test]
async fn a_code_that_a_spreadsheet_made_a_number_is_taken_from_the_short_url() {
    let file = "code,short url,url\n407,s.example.net/0407,https://example.com/\n\
                1.20E+04,s.example.net/12e3,https://example.com/\n";
    assert_eq!(Home::of(file).await.0.names().await, ["0407", "12e3"]);
}

#[tokio::test]
async fn lines_are_counted_through_empty_rows_and_quoted_line_breaks() {
    let file = "url,code,note\n\nhttps://example.com/,a,\"one\n\ntwo\"\nnot a url,b,\n";
    for ending in ["\n", "\r\n", "\r"] {
        let home = Home::new().await;
        home.import(file.replace('\n', ending)).await.refuses(&[(6, "not a URL")]);
        home.has("a", json!({ "note": "one\n\ntwo" })).await;
    }
}

#[tokio::test]
async fn a_stray_quote_or_comma_costs_only_its_own_row() {
    let file = "code,url,title\n\
                a,https://example.com/,\"Never closed\n\
                b,https://example.com/,\"Best\" offer\n\
                c,https://example.com/,One, two\n\
                d,https://example.com/,\"Two\nlines\"\n\
                e,https://example.com/,\"Open to the end\n\
                f,https://example.com/,5 inch\n";
    let home = Home::new().await;
    home.import(file).await.refuses(&[(2, "quotation mark"), (4, "4 cells"), (7, "quotation")]);
    assert_eq!(home.names().await, ["b", "d", "f"]);
    home.has("b", json!({ "title": "\"Best\" offer" })).await;
    home.has("d", json!({ "title": "Two lines" })).await;
}

#[tokio::test]
async fn a_row_past_a_size_limit_is_refused_and_the_next_one_lands() {
    let row = |code: &str, rest: String| format!("{code},https://example.com/,{rest}\n");
    let file = [
        "code,url,other\n".into(),
        row("cell", "x".repeat(CELL_BYTES + 1)),
        row("row", "x".repeat(ROW_BYTES)),
        row("wide", "x,".repeat(COLUMNS)),
        row("fits", "x".repeat(CELL_BYTES)),
    ];
    let home = Home::new().await;
    let report = home.import(file.concat()).await;
    report.refuses(&[(2, "A cell has"), (3, "bytes"), (4, "more than 256 cells")]);
    assert_eq!(report.refused[1].cause.code, ProblemCode::TooLarge);
    assert_eq!(home.names().await, ["fits"]);
}

#[tokio::test]
async fn a_file_without_links_is_refused_with_what_was_found() {
    let files: [(&[u8], &str); 7] = [
        (b"", "empty"),
        (b"name,age\nAnn,7\n", "name"),
        ("Kürzel;Ziel\nmenu;https://example.com/\n".as_bytes(), "“Ziel”"),
        (b"https://old.example/a,https://example.com/a\n", "header"),
        (b"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1", "xls"),
        (b"\x1F\x8B\x08\0", "gzip"),
        (b"PK\x03\x04 and no more", "zip"),
    ];
    let home = Home::new().await;
    for (file, words) in files {
        let problem = home.rejects(file).await;
        assert!(problem.detail.contains(words), "{problem}");
        assert_eq!(problem.field.as_deref(), Some("file"));
    }
}

#[tokio::test]
async fn a_bad_option_is_named() {
    let home = Home::new().await;
    for option in ["time_zone", "delimiter", "encoding"] {
        let result = home.import_with("https://example.com/", json!({ option: "nonsense" })).await;
        assert_eq!(refusal(result).field.as_deref(), Some(option));
    }
}
