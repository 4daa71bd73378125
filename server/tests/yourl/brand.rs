//! The operator's own name and logo.

use std::fs;

use crate::harness::{Deployment, SERVE, TestApp, assert_has};

const LOGO: &str = r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"/>"#;
const PITCH: &str = "keep count";

fn with_files() -> Deployment {
    let cli = Deployment::embedded();
    let large = format!("{LOGO}{}", " ".repeat(256 << 10));
    for (name, content) in
        [("logo.svg", LOGO), ("large.svg", large.as_str()), ("notes.txt", "Notes")]
    {
        fs::write(cli.data_dir().with_file_name(name), content).unwrap();
    }
    cli
}

#[test]
fn visitors_see_the_operators_name_and_logo_in_place_of_ours() {
    assert_has(&TestApp::embedded(&[]).visit("").is(200).text(), PITCH);

    let cli = with_files();
    cli.run(&["domain", "add", "b.example"]).ok();
    let app = cli.serve(&["--brand-name", "Salt & <b>Pepper</b>", "--brand-logo", "logo.svg"]);
    let (default, custom) = (app.anonymous(), app.anonymous().with("host", "b.example"));
    for reply in
        [default.get("/").is(200), default.get("/unknown").is(404), custom.get("/unknown").is(404)]
    {
        let page = reply.text();
        assert_has(&page, "Salt &amp; &lt;b&gt;Pepper");
        assert_has(&page, r#"src="/app/assets/logo""#);
        for unwanted in ["<b>Pepper", "YouRL", PITCH] {
            assert!(!page.contains(unwanted), "{unwanted} is in {page}");
        }
    }
    for visitor in [default, custom] {
        let logo = visitor.get("/app/assets/logo").is(200);
        assert_eq!((logo.header("content-type"), logo.text().as_str()), ("image/svg+xml", LOGO));
    }
}

#[test]
fn a_name_or_a_logo_that_cannot_be_shown_stops_the_start() {
    let cli = with_files();
    for (options, named) in [
        ("--brand-logo logo.svg", "--brand-name"),
        ("--brand-name two\nlines", "--brand-name"),
        ("--brand-name Acme --brand-logo missing.svg", "--brand-logo"),
        ("--brand-name Acme --brand-logo large.svg", "--brand-logo"),
        ("--brand-name Acme --brand-logo notes.txt", "--brand-logo"),
    ] {
        let arguments: Vec<&str> = SERVE.into_iter().chain(options.split(' ')).collect();
        assert_has(&cli.run(&arguments).refused(), named);
        assert!(!cli.data_dir().exists());
    }
}
