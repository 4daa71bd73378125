//! The form in which the index keeps text, and in which a search compares it.

use percent_encoding::percent_decode_str;
use unicode_normalization::char::decompose_canonical;

use crate::{
    stored_link::{Code, Record},
    text::fold,
};

/// The index column that holds, folded, whichever searched texts are not plain ASCII, and
/// further codes. A search then folds no row's letter case.
pub const FOLDED: &str = "folded";

pub fn folded_text(record: &Record) -> String {
    let Some(details) = &record.details else { return String::new() };
    let url = percent_decode_str(&details.long_url).decode_utf8_lossy();
    let host = details
        .long_url
        .contains("xn--")
        .then(|| url::Url::parse(&details.long_url).ok())
        .flatten();
    let host = host.and_then(|url| url.host_str().map(url::quirks::domain_to_unicode));
    let first = &record.link.code;
    let texts = [&first.text].into_iter().chain(&details.title).chain(&details.tags).chain(&host);
    let texts = texts.map(String::as_str).filter(|text| !text.is_ascii());
    let decoded = Some(&*url).filter(|url| *url != details.long_url);
    let codes = details.codes.iter().filter(|code| *code != first || code.domain.is_some());
    let codes: Vec<_> = codes.map(Code::name).collect();
    texts
        .chain(decoded)
        .chain(codes.iter().map(String::as_str))
        .map(without_case)
        .collect::<Vec<_>>()
        .join("\n")
}

/// The form in which a search compares texts: with no letter case and no accents.
pub fn search_form(text: &str) -> String {
    without_accents(&without_case(text))
}

/// Folding keeps Turkish dotted and dotless i apart, which is right for codes but not for search.
pub fn without_case(text: &str) -> String {
    fold(text).replace("i\u{307}", "i").replace('ı', "i")
}

/// The index keeps accents, and they are dropped as it is read. It goes letter by letter, so a
/// word that occurs in a text still does. Marks that make another letter, as in が or कु, stay.
pub fn without_accents(text: &str) -> String {
    let is_accent = |c| matches!(c, '\u{300}'..='\u{36F}');
    let mut plain = String::with_capacity(text.len());
    for letter in text.chars().filter(|&c| !is_accent(c)) {
        let (mut base, mut has_accent) = (None, false);
        decompose_canonical(letter, |part| {
            base.get_or_insert(part);
            has_accent |= is_accent(part);
        });
        match base.filter(|_| has_accent).unwrap_or(letter) {
            'ø' => plain.push('o'),
            'ł' => plain.push('l'),
            'đ' | 'ð' => plain.push('d'),
            'ħ' => plain.push('h'),
            'æ' => plain.push_str("ae"),
            'œ' => plain.push_str("oe"),
            other => plain.push(other),
        }
    }
    plain
}
