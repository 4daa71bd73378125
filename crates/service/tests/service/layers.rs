//! The layers that the architecture page shows, held against the source.

use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The modules in the page's first `text` block under its heading, in reading order.
fn layers() -> Vec<String> {
    let page = fs::read_to_string(root().join("../../docs/internals/architecture.md")).unwrap();
    let (_, section) = page.split_once("## The service's layers").unwrap();
    let block = section.split("```").nth(1).unwrap().strip_prefix("text").unwrap();
    // What stands in brackets describes the module before it.
    let outside = block.split(['(', ')']).step_by(2).flat_map(|part| part.split([',', '\n']));
    outside.map(str::trim).filter(|name| !name.is_empty()).map(String::from).collect()
}

fn files_under(path: PathBuf) -> Vec<PathBuf> {
    match fs::read_dir(&path) {
        Ok(entries) => entries.flat_map(|entry| files_under(entry.unwrap().path())).collect(),
        Err(_) => vec![path],
    }
}

/// The first segment of each path that starts at the crate's root.
fn used_from_root(source: &str) -> BTreeSet<String> {
    let first_segment = |path: &str| {
        path.trim().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect::<String>()
    };
    let mut used = BTreeSet::new();
    for path in source.split("crate::").skip(1) {
        let mut depth = 0;
        used.insert(first_segment(path));
        for (at, c) in path.char_indices() {
            depth += i32::from(c == '{') - i32::from(c == '}');
            match (depth, c) {
                (0, _) => break,
                (1, '{' | ',') => used.insert(first_segment(&path[at + 1..])),
                _ => continue,
            };
        }
    }
    used.remove("");
    used
}

#[test]
fn a_module_uses_only_those_that_come_before_it() {
    let (layers, source) = (layers(), root().join("src"));
    let mut modules = BTreeSet::new();
    for file in files_under(source.clone()).iter().filter(|file| !file.ends_with("src/lib.rs")) {
        let top = file.strip_prefix(&source).unwrap().iter().next().unwrap();
        let module = top.to_str().unwrap().trim_end_matches(".rs");
        modules.insert(module.to_owned());
        let own = layers.iter().position(|layer| layer == module);
        let allowed = &layers[..=own.unwrap_or_else(|| panic!("the page lacks {module}"))];
        for used in used_from_root(&fs::read_to_string(file).unwrap()) {
            // Other names at the root are for callers outside, and would hide their module.
            let is_allowed = allowed.contains(&used) || ["Error", "Result"].contains(&&*used);
            assert!(is_allowed, "{} must not use crate::{used}", file.display());
        }
    }
    assert_eq!(modules, layers.into_iter().collect());
}

#[test]
fn grouped_and_inline_paths_are_both_seen() {
    let source = "use crate::{Error, a::{B, c::D},\n e};\nfn f() { crate::g::h(i, j) }";
    assert_eq!(Vec::from_iter(used_from_root(source)), ["Error", "a", "e", "g"]);
}
