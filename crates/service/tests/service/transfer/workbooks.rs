//! xlsx files.

use std::{
    io::{Cursor, Read, Write},
    time::Duration,
};

use model::{
    ProblemCode,
    transfer::{WORKBOOK_BYTES, WORKBOOK_STYLES},
};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook};
use serde_json::json;
use service::limits::WORK_BYTES_OF_A_USER;
use zip::{ZipArchive, ZipWriter, write::SimpleFileOptions};

use super::Home;
use crate::world::refusal;

fn with_one_link() -> Vec<u8> {
    let mut book = Workbook::new();
    book.add_worksheet().write_row(0, 0, ["https://example.com/", "a"]).unwrap();
    book.save_to_buffer().unwrap()
}

/// A small workbook in which one part is so many copies of these bytes.
fn with_part(name: &str, bytes: &[u8], copies: u64) -> Vec<u8> {
    with_part_between(name, "", bytes, copies, "")
}

fn with_part_between(name: &str, start: &str, bytes: &[u8], copies: u64, end: &str) -> Vec<u8> {
    let mut old = ZipArchive::new(Cursor::new(with_one_link())).unwrap();
    let mut new = ZipWriter::new(Cursor::new(Vec::new()));
    let options = SimpleFileOptions::default().compression_level(Some(1));
    for index in 0..old.len() {
        let (mut part, mut content) = (old.by_index(index).unwrap(), Vec::new());
        part.read_to_end(&mut content).unwrap();
        if part.name().unwrap() != name {
            new.start_file(part.name().unwrap(), options).unwrap();
            new.write_all(&content).unwrap();
        }
    }
    new.start_file(name, options).unwrap();
    new.write_all(start.as_bytes()).unwrap();
    (0..copies).for_each(|_| new.write_all(bytes).unwrap());
    new.write_all(end.as_bytes()).unwrap();
    new.finish().unwrap().into_inner()
}

#[tokio::test]
async fn typed_cells_give_what_the_sheet_shows() {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write(0, 1, "Our links").unwrap();
    sheet.write_row(2, 1, ["Code", "URL", "Created", "Clicks", "Active", "Tags"]).unwrap();
    let shown_as = |format: &str| Format::new().set_num_format(format);
    let time = ExcelDateTime::parse_from_str("2026-03-02 23:59:59").unwrap();
    sheet.write_with_format(3, 1, 407, &shown_as("0000")).unwrap();
    sheet.write(3, 2, "https://example.com/a").unwrap();
    sheet.write_with_format(3, 3, &time, &shown_as("d/m/yy")).unwrap();
    sheet.write_with_format(3, 4, 1204, &shown_as("#,##0")).unwrap();
    sheet.write(3, 5, false).unwrap().write(3, 6, "'-old").unwrap();
    sheet.write(3, 9, "A remark beside the table").unwrap();
    sheet.write(5, 1, 123_456_789_012_u64).unwrap().write(5, 2, "https://example.com/b").unwrap();
    sheet.write(5, 3, 46095).unwrap();
    sheet.write_row(6, 1, ["bad", "https://example.com/c"]).unwrap().write(6, 4, 2.5).unwrap();

    let home = Home::new().await;
    home.import(book.save_to_buffer().unwrap()).await.refuses(&[(7, "“2.5” is not a whole")]);
    let first = json!({
        "created_at": "2026-03-02T23:59:59Z", "click_count": 1204, "is_active": false,
        "tags": ["-old"],
    });
    home.has("0407", first).await;
    home.has("123456789012", json!({ "created_at": "2026-03-14T00:00:00Z" })).await;
}

#[tokio::test]
async fn a_sheet_that_spans_every_row_and_column_costs_only_its_cells() {
    let mut book = Workbook::new();
    let sheet = book.add_worksheet();
    sheet.write_row(0, 0, ["code", "url"]).unwrap();
    sheet.write_row(1_048_574, 0, ["far", "https://example.com/"]).unwrap();
    sheet.write(1_048_575, 16_383, "The last cell").unwrap();
    let (home, report) = Home::of(book.save_to_buffer().unwrap()).await;
    assert_eq!(report.preview.sample[0].line, 1_048_575);
    assert_eq!(home.names().await, ["far"]);
}

#[tokio::test]
async fn the_first_sheet_with_links_is_read_and_the_others_are_named() {
    let mut book = Workbook::new();
    book.add_worksheet().set_name("Cover").unwrap().write(0, 0, "Report").unwrap();
    for name in ["2025", "2026"] {
        let sheet = book.add_worksheet().set_name(name).unwrap();
        sheet.write_row_matrix(0, 0, [["code", "url"], [name, "https://example.com/"]]).unwrap();
    }
    let file = book.save_to_buffer().unwrap();
    let (home, report) = Home::of(&file).await;
    assert_eq!(home.names().await, ["2025"]);
    assert!(report.warns(None, "“2026”"));

    home.import_with(&file, json!({ "sheet": "2026" })).await.unwrap();
    assert_eq!(home.names().await, ["2025", "2026"]);
    let problem = refusal(home.import_with(&file, json!({ "sheet": "2027" })).await);
    assert!(problem.detail.contains("“Cover”, “2025”, “2026”"), "{problem}");
}

#[tokio::test]
async fn a_workbook_that_unpacks_past_the_limit_is_refused_whatever_it_declares() {
    let honest = with_part("xl/media/large.bin", &vec![0; 1 << 20], WORKBOOK_BYTES >> 20);
    let (size, mut lying) = (u32::try_from(WORKBOOK_BYTES).unwrap().to_le_bytes(), honest.clone());
    let last_entry = lying.windows(4).rposition(|bytes| bytes == b"PK\x01\x02").unwrap();
    let declared = &mut lying[last_entry + 24..][..4];
    assert_eq!(declared, size);
    declared.copy_from_slice(&100_u32.to_le_bytes());

    let home = Home::new().await;
    assert_eq!(home.rejects(honest).await.code, ProblemCode::TooLarge);
    assert!(home.rejects(lying).await.detail.contains("workbook"));
}

#[tokio::test]
async fn a_small_workbook_that_would_fill_memory_is_refused() {
    let (home, text) = (Home::new().await, vec![b'x'; 1 << 20]);
    let sheet = "xl/worksheets/sheet1.xml";
    for (part, start, bytes, end) in [
        ("xl/sharedStrings.xml", "<sst><si><t>", &text[..], "</t></si></sst>"),
        (sheet, "<worksheet><sheetData><row><c><is><t>", &text, "</t></is></c>"),
        (sheet, "<worksheet><!--", &b"<c/>".repeat(1 << 18), "-->"),
        (sheet, "<worksheet>", &b"<a>".repeat(1 << 18), ""),
    ] {
        let problem = home.rejects(with_part_between(part, start, bytes, 40, end)).await;
        assert!(
            problem.code == ProblemCode::TooLarge && problem.detail.contains("memory"),
            "{start}: {problem}"
        );
    }
}

#[tokio::test]
async fn a_workbook_waits_for_its_memory_and_is_refused_if_none_comes_free() {
    let home = Home::new().await;
    let start = "<sst><si><t>https://example.com/</t></si><si><t>a</t></si>";
    let unused = "<si><t>Text of another sheet</t></si>".repeat(1000);
    let file = with_part_between("xl/sharedStrings.xml", start, unused.as_bytes(), 50, "</sst>");
    // What is left would do for any CSV file.
    let taken = WORK_BYTES_OF_A_USER - (50 << 20);
    let other_work = home.world.service.memory.reserve_for_work(&home.ann, taken).await.unwrap();
    assert_eq!(home.rejects(&file).await.code, ProblemCode::Unavailable);

    let free = async {
        tokio::time::sleep(Duration::from_secs(2)).await;
        drop(other_work);
    };
    let (report, ()) = tokio::join!(home.import(&file), free);
    assert_eq!(report.counts(), [1, 0, 0, 0]);
}

#[tokio::test]
async fn a_workbook_with_too_many_styles_is_refused() {
    let file = with_part("xl/styles.xml", b"<xf/>", WORKBOOK_STYLES as u64 + 1);
    let problem = Home::new().await.rejects(file).await;
    assert!(problem.code == ProblemCode::TooLarge && problem.detail.contains("styles"));
}

#[tokio::test]
async fn a_sheet_that_is_cut_short_is_refused_before_anything_is_written() {
    let sheet = r#"<worksheet><sheetData><row><c t="s"><v>0</v></c></row><row><c><v>1"#;
    let file = with_part("xl/worksheets/sheet1.xml", sheet.as_bytes(), 1);
    assert_eq!(Home::new().await.rejects(file).await.field.as_deref(), Some("file"));
}
