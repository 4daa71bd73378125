//! Finds a page's title.

use encoding_rs::{Encoding, UTF_8};
use html5gum::{
    Span, Tokenizer,
    emitters::callback::{CallbackEmitter, CallbackEvent},
};

use model::limits;

/// One line that fits a link's title. `content_type` is the header, in lower case.
pub fn title(page: &[u8], content_type: &str) -> Option<String> {
    let encoding = charset(content_type).or_else(|| declared_charset(page)).unwrap_or(UTF_8);
    // A byte order mark overrules the encoding that is given.
    let title = first_title(&encoding.decode(page).0)?;
    // No title is better than one in the wrong encoding.
    if title.contains(char::REPLACEMENT_CHARACTER) {
        return None;
    }
    let words = title.split(|c: char| c.is_whitespace() || c.is_control());
    let line = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
    let line: String = line.chars().take(limits::TITLE_CHARS).collect();
    (!line.is_empty()).then(|| line.trim_end().to_owned())
}

/// A `<title>` in an SVG picture is not the page's own.
fn first_title(html: &str) -> Option<String> {
    let (mut tag, mut text, mut open_svgs) = (Vec::new(), Vec::new(), 0_usize);
    find(html, &mut |event| {
        match event {
            CallbackEvent::OpenStartTag { name } => tag = name.to_vec(),
            CallbackEvent::CloseStartTag { self_closing: false } if tag == b"svg" => open_svgs += 1,
            CallbackEvent::EndTag { name: b"svg" } => open_svgs = open_svgs.saturating_sub(1),
            CallbackEvent::EndTag { .. } if open_svgs > 0 => tag.clear(),
            _ if tag != b"title" || open_svgs > 0 => {}
            CallbackEvent::String { value } => text.extend_from_slice(value),
            CallbackEvent::EndTag { .. } => return Some(String::from_utf8_lossy(&text).into()),
            _ => {}
        }
        None
    })
}

fn declared_charset(page: &[u8]) -> Option<&'static Encoding> {
    let (mut is_meta, mut attribute) = (false, Vec::new());
    let declared = find(&String::from_utf8_lossy(page), &mut |event| {
        match event {
            CallbackEvent::OpenStartTag { name } => is_meta = name == b"meta",
            CallbackEvent::AttributeName { name } => attribute = name.to_vec(),
            CallbackEvent::AttributeValue { value } if is_meta => match attribute.as_slice() {
                b"charset" => return Encoding::for_label_no_replacement(value),
                b"content" => return charset(&String::from_utf8_lossy(value).to_lowercase()),
                _ => {}
            },
            _ => {}
        }
        None
    });
    // A page whose tags could be read as ASCII is not in UTF-16, whatever it says.
    declared.map(Encoding::output_encoding)
}

/// Servers and pages write this too freely for a strict parser of media types.
fn charset(content_type: &str) -> Option<&'static Encoding> {
    let value = content_type.split_once("charset")?.1.trim_start().strip_prefix('=')?;
    let label = value.split(['"', '\'', ' ', ';']).find(|part| !part.is_empty())?;
    Encoding::for_label_no_replacement(label.as_bytes())
}

/// The first thing that `on_event` returns.
fn find<T>(html: &str, on_event: &mut dyn FnMut(CallbackEvent<'_>) -> Option<T>) -> Option<T> {
    let mut emitter = CallbackEmitter::new(|event: CallbackEvent<'_>, _: Span<()>| on_event(event));
    // Makes text of what looks like a tag inside a script, a style or a title.
    emitter.naively_switch_states(true);
    Tokenizer::new_with_emitter(html, emitter).next()?.ok()
}

#[cfg(test)]
mod tests {
    use encoding_rs::{EUC_KR, SHIFT_JIS, WINDOWS_1251};

    use super::*;

    #[test]
    fn the_title_is_the_pages_own_as_one_line_of_text() {
        let cases = [
            ("<TITLE lang=en>Menu</TITLE>", Some("Menu")),
            ("<title>\n  Fish &amp;\tchips&#33;\u{7} </title>", Some("Fish & chips!")),
            ("<title>1 < 2 <b></title>", Some("1 < 2 <b>")),
            ("<!--<title>Old</title>--><title>New</title>", Some("New")),
            ("<script>'<title>No</title>'</script><title>Yes</title>", Some("Yes")),
            ("<title-bar>No</title-bar><title>Yes</title><title>No</title>", Some("Yes")),
            ("<svg width=9><title>An icon</title></svg>", None),
            ("<svg><title>An icon</title></svg>Text<svg/><title>Yes</title>", Some("Yes")),
            ("<p title='<title>No</title>'>No<title>Yes</title>", Some("Yes")),
            ("<title> </title>", None),
            ("<title>Cut sh", None),
            ("<", None),
        ];
        for (page, expected) in cases {
            assert_eq!(title(page.as_bytes(), "text/html").as_deref(), expected, "{page}");
        }
    }

    #[test]
    fn a_long_title_is_cut_to_the_limit() {
        let page = format!("<title>{}</title>", "é".repeat(900));
        assert_eq!(title(page.as_bytes(), "text/html"), Some("é".repeat(limits::TITLE_CHARS)));
    }

    #[test]
    fn the_encoding_comes_from_the_header_or_else_from_the_page() {
        let equiv = r#"<meta http-equiv="Content-Type" content="text/html; charset=EUC-KR">"#;
        let cases = [
            (SHIFT_JIS, "text/html; charset=shift_jis", "", "日本語の表題"),
            (SHIFT_JIS, "text/html", "<meta name=a><meta charset = 'Shift_JIS'/>", "日本語の表題"),
            (EUC_KR, "text/html; charset=nonsense", equiv, "제목"),
            (WINDOWS_1251, "text/html;charset=\"cp1251\"", "<meta charset=utf-8>", "Меню"),
            (UTF_8, "text/html", "<meta charset=utf-16>", "Café"),
            (UTF_8, "text/html; charset=latin1", "\u{FEFF}", "Café"),
        ];
        for (encoding, header, start, text) in cases {
            let page = format!("{start}<title>{text}</title>");
            assert_eq!(title(&encoding.encode(&page).0, header).as_deref(), Some(text), "{page}");
        }
    }

    #[test]
    fn a_title_in_an_undeclared_encoding_is_left_out() {
        assert_eq!(title(&SHIFT_JIS.encode("<title>日本語</title>").0, "text/html"), None);
    }

    #[test]
    fn a_charset_is_found_however_freely_it_is_written() {
        let page = EUC_KR.encode("<title>메뉴</title>").0;
        for header in ["text/html ; charset = euc-kr", "text/html charset='euc-kr'"] {
            assert_eq!(title(&page, header).as_deref(), Some("메뉴"), "{header}");
        }
    }
}
