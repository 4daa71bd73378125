//! What a link's QR code holds.

use std::io::Cursor;

use fast_qr::{ECL, QRBuilder};
use serde_json::json;

use super::{link, origin, save_domain};
use crate::harness::{Case, Client, TestApp, cases};

pub const CASES: &[Case<TestApp>] =
    cases![smart_a_qr_code_has_the_links_domain_inside_an_opaque_light_border];

const BORDER: usize = 4;

/// Compares every pixel with the symbol for `text` and its border.
#[track_caller]
fn assert_shows(user: &Client, path: &str, text: &str) {
    let file = Cursor::new(user.get(path).is(200).body);
    let mut reader = png::Decoder::new(file).read_info().unwrap();
    assert!(reader.info().color_type == png::ColorType::Grayscale && reader.info().trns.is_none());
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let side = reader.next_frame(&mut pixels).unwrap().width as usize;

    let symbol = QRBuilder::new(text).ecl(ECL::M).build().unwrap();
    let scale = side / (symbol.size + 2 * BORDER);
    let module = |at: usize| (at / scale).checked_sub(BORDER).filter(|&at| at < symbol.size);
    for (at, shade) in pixels.into_iter().enumerate() {
        let place = module(at / side).zip(module(at % side));
        let is_dark = place.is_some_and(|(y, x)| symbol[y][x].value());
        assert_eq!(shade, if is_dark { 0 } else { 255 }, "it is not the code of {text}");
    }
}

fn smart_a_qr_code_has_the_links_domain_inside_an_opaque_light_border(app: &TestApp) {
    let (user, host) = (app.unlimited(), "qr.example.net");
    save_domain(&app.admin(), host, json!({})).is(200);
    user.create(link(json!({ "alias": "card" })));
    user.create(link(json!({ "alias": "card", "domain": host })));
    let path = "/api/v1/links/card/qr?format=png";
    assert_shows(&user, path, &format!("{}/card?qr", app.base_url));
    assert_shows(
        &user,
        &format!("{path}&domain={host}"),
        &format!("{}/card?qr", origin(app, host)),
    );
}
