//! Builds the browser's half, so that the binary can embed it: the WASM, its scripts and the CSS.

mod embed;
mod shrink;
mod split;

use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};

const TARGET: &str = "wasm32-unknown-unknown";
const INPUTS: [&str; 7] =
    ["app", "frontend", "crates/model", "style/app.css", "public", "Cargo.toml", "Cargo.lock"];

fn main() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let server = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let workspace = server.parent().context("server/ must be inside the workspace")?;
    for input in INPUTS {
        // Relative, or another checkout that reuses this target folder would get the old dashboard.
        println!("cargo::rerun-if-changed=../{input}");
    }
    // Cargo also says `release` for a profile that inherits from it.
    let is_release = env::var("PROFILE")? == "release";

    // The chunks' names differ from one build to the next.
    let assets = out.join("assets");
    if assets.exists() {
        fs::remove_dir_all(&assets)?;
    }
    let wasm = fs::read(compile(workspace, &out, is_release)?)?;
    split::write_modules(&wasm, &assets, is_release)?;
    // `npm run css` makes this, and it is committed so that a build needs no Node.
    fs::write(assets.join("app.css"), fs::read(workspace.join("style/app.css"))?)?;
    embed::prepare(&assets, &out.join("assets.rs"), is_release)
}

fn compile(workspace: &Path, out: &Path, is_release: bool) -> Result<PathBuf> {
    let mut rustc = Command::new(env::var("RUSTC")?);
    let library = rustc.args(["--print", "target-libdir", "--target", TARGET]).output()?.stdout;
    ensure!(
        Path::new(String::from_utf8_lossy(&library).trim()).exists(),
        "Rust's {TARGET} target is missing. Run `rustup target add {TARGET}`, or use scripts/start."
    );

    // The outer cargo has locked its own folder, and OUT_DIR differs between build and clippy.
    let folder = out.ancestors().nth(4).context("OUT_DIR is not in a target folder")?.join("wasm");
    let profile = if is_release { "wasm-release" } else { "wasm-dev" };
    let status = Command::new(env::var("CARGO")?)
        .current_dir(workspace)
        .args(["build", "--locked", "--package", "frontend", "--target", TARGET])
        .args(["--profile", profile, "--target-dir"])
        .arg(&folder)
        .env("CARGO_BUILD_BUILD_DIR", &folder)
        .env("CARGO_ENCODED_RUSTFLAGS", rustflags(is_release).join("\x1f"))
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .status()?;
    ensure!(status.success(), "the dashboard did not compile for {TARGET}");
    Ok(folder.join(TARGET).join(profile).join("frontend.wasm"))
}

/// These replace the host's flags, which do not suit WASM.
fn rustflags(is_release: bool) -> Vec<String> {
    // The splitter learns from the relocations which code and data each page needs.
    let mut flags = vec!["-Clink-arg=--emit-relocs".to_owned()];
    // Panic messages name their source file, which would show visitors the builder's home folder.
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from);
    if is_release && let Some(home) = cargo_home.or_else(|| Some(env::home_dir()?.join(".cargo"))) {
        flags.push(format!("--remap-path-prefix={}=cargo", home.display()));
    }
    flags
}
