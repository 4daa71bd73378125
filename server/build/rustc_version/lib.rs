//! Builds Leptos with `--cfg erase_components`, however cargo was started.
//!
//! That flag makes the dashboard much smaller and quicker to compile. It also changes the markers
//! in the HTML, so the server needs it as much as the WASM does. Leptos has no feature for it, and
//! `cargo install --git` reads no `.cargo/config.toml`. But Leptos's build scripts call
//! `rustc_version`, which the workspace patches with this crate, and a build script can set a cfg.
//!
//! It cannot lapse unnoticed: `app` turns on the macros' side of it, and what they then write does
//! not compile without this side.

pub use original::*;

/// The crates that read the flag.
const ERASED: [&str; 3] = ["leptos", "leptos_router", "tachys"];

pub fn version_meta() -> Result<VersionMeta> {
    if std::env::var("CARGO_PKG_NAME").is_ok_and(|name| ERASED.contains(&name.as_str())) {
        println!("cargo:rustc-cfg=erase_components");
    }
    original::version_meta()
}
