//! The lists of redirects that web servers and hosts take, and kinds of file that are not read.

use std::io::Cursor;

use serde_json::json;
use zip::{ZipWriter, write::SimpleFileOptions};

use super::Home;

const CV: &str = "https://example.com/files/cv.pdf";
const TALK: &str = "https://example.com/talks/2025";

#[tokio::test]
async fn each_syntax_gives_the_same_two_links() {
    let files = [
        include_str!("../../cases/imports/cloudflare-bulk.csv").to_owned(),
        format!("s.example.net/cv,{CV}\ns.example.net/talk,{TALK}\n"),
        format!("# Links\n/cv {CV}\n\n/talk\t{TALK}\t302 # for now\n"),
        format!("## A RewriteMap\ncv  {CV}  # new\ntalk {TALK}\n"),
        format!(
            "Options -Indexes\nRedirect 301 /cv {CV}\nredirectpermanent \"/talk\" \"{TALK}\"\n"
        ),
        format!(
            "RewriteEngine On\nRewriteRule ^cv/?$ {CV} [R=301,L]\nRedirectMatch temp ^/talk$ {TALK}\n"
        ),
        format!(
            "map $uri $to {{\n  default \"\";\n  /cv {CV};\n  \"~^/talk/?$\" \"{TALK}\";\n}}\nserver {{ if ($to) {{ return 301 $to; }} }}"
        ),
        format!("Redirect 301 /cv \\\n  {CV}\nRewriteRule ^talk$ \\\n  {TALK} \\\n  [R]\n"),
        format!("/cv {CV};\n/talk {TALK};\n"),
        format!("rewrite ^/cv$ {CV} permanent;\nlocation = /talk {{\n  return 302 {TALK};\n}}\n"),
    ];
    for file in files
        .iter()
        .flat_map(|file| [file.clone(), format!("\u{FEFF}{}", file.replace('\n', "\r\n"))])
    {
        let (home, _) = Home::of(&file).await;
        let links = home.links().await;
        let links: Vec<_> = links.iter().map(|it| (&*it.short_code, &*it.long_url)).collect();
        assert_eq!(links, [("cv", CV), ("talk", TALK)], "{file}");
    }
}

#[tokio::test]
async fn in_netlifys_file_a_comment_is_no_row_and_a_status_no_code() {
    let (home, report) = Home::of(include_str!("../../cases/imports/netlify_redirects")).await;
    assert_eq!((report.counts(), report.summary.warnings), ([3, 0, 0, 0], 0));
    assert_eq!(report.preview.columns, []);
    home.has("cv", json!({ "long_url": CV, "forward_query": true })).await;
    home.has("talk", json!({ "long_url": TALK, "redirect_status": 302 })).await;
    home.has(
        "shop",
        json!({ "long_url": "https://example.org/shop?ref=card", "redirect_status": 301 }),
    )
    .await;
}

#[tokio::test]
async fn cloudflares_options_are_kept_or_warned_of() {
    let file = format!(
        "s.example.net/a,{CV},301,,,,\ns.example.net/b,{CV},302,TRUE,,TRUE,TRUE\ns.example.net/c,{CV},,,TRUE,TRUE\n"
    );
    let tabs = file.replace(',', "\t");
    for file in [tabs.replace("s.example", "https://s.example"), tabs, file] {
        let (home, report) = Home::of(file).await;
        let plain =
            json!({ "redirect_status": 301, "forward_query": false, "forward_path": false });
        home.has("a", plain).await;
        home.has("b", json!({ "forward_query": true, "forward_path": true })).await;
        assert!(report.warns(Some(3), "paths below") && report.warns(None, "include_subdomains"));
    }
}

#[tokio::test]
async fn a_bad_status_in_cloudflares_file_costs_only_its_row() {
    let file = format!("s.example.net/cv,{CV},#N/B\ns.example.net/talk,{TALK},302\n");
    Home::new().await.import(file).await.refuses(&[(1, "redirect_status")]);
}

#[tokio::test]
async fn a_table_with_tabs_and_a_header_or_a_few_titles_is_no_list_of_redirects() {
    let (home, _) = Home::of(format!("a\t{CV}\nb\t{CV}\ntalk\t{TALK}\tMy talk\n")).await;
    home.has("talk", json!({ "long_url": TALK, "title": "My talk" })).await;
    let (home, _) = Home::of(format!("Source: {CV}\ncode\turl\na\t{CV}\nb\t{CV}\n")).await;
    assert_eq!(home.names().await, ["a", "b"]);
}

#[tokio::test]
async fn a_pattern_that_only_hands_on_the_path_becomes_forwarding() {
    let to = "https://example.com/manual/";
    let files = [
        format!("/docs/* {to}:splat 301"),
        format!("Redirect /docs/ {to}"),
        format!("RewriteRule ^docs/(.*)$ {to}$1 [R]"),
        format!("rewrite ^/docs/(.*)$ {to}$1 redirect;"),
    ];
    for file in files {
        Home::of(file).await.0.has("docs", json!({ "long_url": to, "forward_path": true })).await;
    }
}

#[tokio::test]
async fn nginxs_args_become_query_forwarding() {
    let file =
        format!("location = /a {{ return {CV}$is_args$args; }}\nlocation = /b {{ return {CV}; }}");
    let (home, _) = Home::of(file).await;
    home.has("a", json!({ "long_url": CV, "forward_query": true })).await;
    home.has("b", json!({ "long_url": CV, "forward_query": false })).await;
}

#[tokio::test]
async fn what_no_link_can_stand_for_is_refused_by_its_line() {
    let netlify = format!(
        "/ok {CV}\n/blog/:year {CV}\n/api {CV} 200\n/de {CV} 302 Country=de\n/shop id=:id {CV} 301\n/old /new\n/x/* {CV}\n"
    );
    let apache = format!(
        "Redirect /ok {CV}\nRewriteRule ^p/([0-9]+)$ {CV}?p=$1 [R]\nRewriteCond %{{HTTP_HOST}} ^www\n\
         RewriteRule ^a$ {CV} [R]\nRedirect gone /b\nRewriteRule ^c$ {CV} [P]\nRedirectMatch /d {CV}\n"
    );
    let nginx = format!(
        "map $request_uri $to {{\n/ok {CV};\n~^/a.*$ {CV};\n/b?x=1 {CV};\n/c {CV}$args;\n/d {CV}\ndefault {CV};\n}}"
    );
    let cases: [(String, &[(u64, &str)]); 3] = [
        (
            netlify,
            &[
                (2, "pattern"),
                (3, "does not redirect"),
                (4, "condition"),
                (5, "condition"),
                (6, "old site"),
                (7, "pattern"),
            ],
        ),
        (
            apache,
            &[
                (2, "pattern"),
                (4, "condition"),
                (5, "does not redirect"),
                (6, "does not redirect"),
                (7, "pattern"),
            ],
        ),
        (
            nginx,
            &[
                (3, "pattern"),
                (4, "condition"),
                (5, "variable"),
                (6, "semicolon"),
                (7, "not-found URL"),
            ],
        ),
    ];
    for (file, refused) in cases {
        let home = Home::new().await;
        let report = home.import(file).await;
        report.refuses(refused);
        home.import(report.file_to_fix()).await;
        assert_eq!(home.names().await, ["ok"]);
    }
}

#[tokio::test]
async fn a_kind_of_file_that_is_not_read_is_named() {
    let zip = |part: &str| {
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        zip.start_file(part, SimpleFileOptions::default()).unwrap();
        zip.finish().unwrap().into_inner()
    };
    let files = [
        (zip("content.xml"), ".ods"),
        (zip("Index/Document.iwa"), "Numbers"),
        (zip("xl/workbook.bin"), "xlsb"),
        (b"SQLite format 3\0".to_vec(), "SQLite"),
        (b"%PDF-1.7".to_vec(), "PDF"),
        (format!("<!DOCTYPE html>\n{CV}\n").into_bytes(), "HTML"),
        (format!("[[redirects]]\nfrom = \"/cv\"\nto = \"{CV}\"\n").into_bytes(), "netlify.toml"),
    ];
    let home = Home::new().await;
    for (file, kind) in files {
        let problem = home.rejects(file).await;
        assert!(problem.detail.contains(kind), "{problem}");
    }
}

#[tokio::test]
async fn a_title_that_reads_like_a_directive_leaves_a_table_or_a_list_what_it_is() {
    let titles =
        ["Redirect links / spring", "Redirect from /go to our pages", "Create table of links"];
    for title in titles {
        let (home, _) = Home::of(format!("{title}\n{CV}\n")).await;
        assert_eq!(home.links().await[0].long_url, CV, "{title}");
    }
    for title in titles.into_iter().chain(["Redirect /go /pages", "Create table (links)"]) {
        let (home, _) = Home::of(format!("{title}\ncode,url\ncv,{CV}\n")).await;
        home.has("cv", json!({ "long_url": CV })).await;
    }
}

#[tokio::test]
async fn codes_and_urls_parted_by_tabs_are_a_table() {
    let file = format!("a\t{CV}\n\t{TALK}\n#2\t{CV}\n'-old\t{CV}\nb\t{CV}\n");
    let home = Home::new().await;
    let report = home.import(file).await;
    report.refuses(&[(3, "#")]);
    assert!(report.warns(None, "no header"));
    assert_eq!(report.summary.created, 4);
    home.has("-old", json!({ "long_url": CV })).await;
}

#[tokio::test]
async fn a_lists_marker_is_no_code() {
    let home = Home::new().await;
    for marker in ["-", "1.", "2)", "Shop:"] {
        home.rejects(format!("{marker} {CV}\n{marker} {TALK}\n")).await;
    }
    home.import(format!("cv {CV}\n- {TALK}\n")).await.refuses(&[(2, "not a redirect")]);
}

#[tokio::test]
async fn nginxs_words_end_where_nginx_ends_them() {
    let home = Home::new().await;
    let report = home.import(format!("/cv {CV};\n/old /new;\n/a /b\n/old2 /new2;\n")).await;
    report.refuses(&[(2, "old site"), (3, "semicolon"), (4, "old site")]);
    home.has("cv", json!({ "long_url": CV })).await;

    let law = "https://example.com/Moore's_law#top";
    let (home, _) = Home::of(format!(
        "map $uri $to {{\n/a {CV};# spring\n/b {law};/c \"{CV};x\";\n}}\n\
         location = /j {{return 301 {TALK};}}"
    ))
    .await;
    for (code, url) in [("a", CV), ("b", law), ("c", &format!("{CV};x")), ("j", TALK)] {
        home.has(code, json!({ "long_url": url })).await;
    }
}

#[tokio::test]
async fn a_maps_entries_redirect_as_the_directive_that_applies_it_says() {
    let file = |server: &str| format!("map $uri $to {{\n/cv {CV};\n}}\nserver {{ {server} }}");
    for (server, status, has_query) in [
        ("if ($to) { return 301 $to$is_args$args; }", 301, true),
        ("if ($to != \"\") { return 308 $to; }", 308, false),
        ("if ($to) { rewrite ^ $to permanent; }", 301, true),
    ] {
        let (home, _) = Home::of(file(server)).await;
        home.has("cv", json!({ "redirect_status": status, "forward_query": has_query })).await;
    }
    let home = Home::new().await;
    home.import(file("if ($is_bot) { return 301 $to; }")).await.refuses(&[(2, "condition")]);
    home.import(file("location = /n { return 302 $other; }")).await.refuses(&[(4, "variable")]);
}

#[tokio::test]
async fn an_internal_location_is_refused_and_one_with_paths_below_it_warned_of() {
    let file = format!(
        "location /docs {{ return 301 {CV}; }}\nlocation = /in {{\nreturn 302 {CV};\ninternal;\n}}\n\
         location = /cv {{ return 301 {CV}; }}"
    );
    let report = Home::new().await.import(file).await;
    report.refuses(&[(3, "condition")]);
    assert!(report.warns(Some(1), "paths below") && report.summary.warnings == 1);
}

#[tokio::test]
async fn another_hosts_redirect_leaves_the_code_to_the_default_domains() {
    let ours = "www.example.net s.example.net";
    let files = [
        format!(
            "server {{\nlocation = /menu {{ return {TALK}; }}\nserver_name old.example.org;\n}}\n\
             server {{ server_name {ours}; location = /menu {{ return {CV}; }} }}"
        ),
        format!(
            "map $uri $a {{\n/menu {TALK};\n}}\nmap $uri $b {{ /menu {CV}; }}\n\
             server {{ server_name old.example.org; if ($a) {{ return 302 $a; }} }}\n\
             server {{ server_name {ours}; if ($b) {{ return 302 $b; }} }}"
        ),
        format!(
            "<VirtualHost *:443>\nRedirect /menu {TALK}\nServerName old.example.org\n</VirtualHost>\n\
             <VirtualHost *:443>\nServerAlias {ours}\nRedirect /menu {CV}\n</VirtualHost>"
        ),
    ];
    for file in files {
        let home = Home::new().await;
        home.import(file).await.refuses(&[(2, "old.example.org")]);
        home.has("menu", json!({ "long_url": CV })).await;
    }
}

#[tokio::test]
async fn apaches_sections_bear_on_the_redirects_in_them() {
    let file = format!(
        "<Directory /var/www/sub>\nRewriteRule ^z$ {CV} [R]\n</Directory>\n\
         <IfDefine NEVER>\nRedirect /off {CV}\n</IfDefine>\n\
         <Location /secret>\nRedirect /secret {CV}\nRequire valid-user\n</Location>\n\
         <Directory /var/www/go>\nRequire all granted\n<IfModule mod_rewrite.c>\nRewriteBase /go/\n\
         </IfModule>\nRewriteRule ^cv$ {CV} [R]\n</Directory>\nRedirect /talk {TALK}\n\
         Deny from 203.0.113.9\nRequire not ip 203.0.113.9\n"
    );
    let home = Home::new().await;
    home.import(file).await.refuses(&[(2, "RewriteBase"), (5, "condition"), (8, "condition")]);
    assert_eq!(home.names().await, ["go/cv", "talk"]);
}

#[tokio::test]
async fn a_configuration_past_its_limits_is_refused_whole() {
    let home = Home::new().await;
    for more in ["a {\n".repeat(33), "a { internal; }\n".repeat(10_001)] {
        let problem = home.rejects(format!("rewrite ^/cv$ {CV};\n{more}")).await;
        assert!(problem.detail.contains("over a limit"), "{problem}");
    }
}
