//! All that the server offers. REST comes from its OpenAPI document. axum and Leptos do not list
//! their routes to another process, so the rest is read from the source.

use std::{fs, path::Path};

use crate::harness::TestApp;

#[derive(Debug)]
pub struct Offer {
    /// Where it is known.
    pub method: Option<String>,
    pub route: String,
}

pub fn everything(app: &TestApp) -> Vec<Offer> {
    let (server, dashboard) = (sources(Path::new("src")), sources(Path::new("../app/src")));
    let routes = after(&server, ".route(").map(|rest| path_of_route(&server, rest).to_owned());
    // Pages inside the dashboard's frame have paths relative to it.
    let pages = after(&dashboard, "path!(").map(|rest| match first_string(rest) {
        whole if whole.starts_with('/') => whole.to_owned(),
        inner => format!("/app/{inner}"),
    });
    let kinds: [Vec<_>; 4] = [
        rest(app),
        routes.map(any_method).collect(),
        pages.map(any_method).collect(),
        after(&dashboard, "#[server").filter_map(function).collect(),
    ];
    assert!(kinds.iter().all(|kind| !kind.is_empty()), "a search found nothing: {kinds:#?}");
    kinds.into_iter().flatten().collect()
}

fn rest(app: &TestApp) -> Vec<Offer> {
    let document = app.anonymous().get("/api/openapi.json").is(200).json();
    let mut offers = Vec::new();
    for (route, methods) in document["paths"].as_object().unwrap() {
        for method in methods.as_object().unwrap().keys() {
            offers.push(Offer { method: Some(method.to_uppercase()), route: route.clone() });
        }
    }
    offers
}

/// It is written out, or is a constant such as `Logo::PATH`.
fn path_of_route<'a>(source: &'a str, arguments: &'a str) -> &'a str {
    match arguments.split(',').next().unwrap().trim().strip_suffix("::PATH") {
        Some(owner) => first_string(source.split_once(&format!("impl {owner} {{")).unwrap().1),
        None => first_string(arguments),
    }
}

fn any_method(route: String) -> Offer {
    Offer { method: None, route }
}

/// `None` for the attribute of an argument.
fn function(rest: &str) -> Option<Offer> {
    let attribute = rest.split_once(']').unwrap().0;
    if attribute == "(default)" {
        return None;
    }
    let name = attribute.split_once("endpoint").map(|(_, name)| first_string(name));
    let name = name.unwrap_or_else(|| panic!("#[server{attribute}] must name its endpoint"));
    Some(any_method(format!("/api/fn/{name}")))
}

/// Every Rust file under a folder, without its unit tests.
fn sources(path: &Path) -> String {
    if path.is_dir() {
        return fs::read_dir(path).unwrap().map(|entry| sources(&entry.unwrap().path())).collect();
    }
    if path.extension().is_none_or(|extension| extension != "rs") {
        return String::new();
    }
    let source = fs::read_to_string(path).unwrap();
    source.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned()
}

fn after<'a>(source: &'a str, mark: &'a str) -> impl Iterator<Item = &'a str> {
    source.split(mark).skip(1)
}

fn first_string(source: &str) -> &str {
    source.split('"').nth(1).unwrap()
}
