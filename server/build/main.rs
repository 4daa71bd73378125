//! Builds the browser's half, so that the binary can embed it: the WASM, its script and the CSS,
//! each also compressed with Brotli and gzip, under one hash of their content.

mod shrink;

use std::{
    env, fs,
    hash::{DefaultHasher, Hasher},
    io::Write,
    path::{Path, PathBuf},
    process::Command,
};

use anyhow::{Context, Result, ensure};
use wasm_bindgen_cli_support::Bindgen;

const TARGET: &str = "wasm32-unknown-unknown";
const INPUTS: [&str; 7] =
    ["app", "frontend", "crates/model", "style/app.css", "public", "Cargo.toml", "Cargo.lock"];
const ASSETS: [&str; 3] = ["app.js", "app_bg.wasm", "app.css"];

fn main() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let server = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let workspace = server.parent().context("server/ must be inside the workspace")?;
    for input in INPUTS {
        println!("cargo::rerun-if-changed={}", workspace.join(input).display());
    }
    let is_release = env::var("PROFILE")? == "release";

    let mut bindings = Bindgen::new()
        .input_path(compile(workspace, &out, is_release)?)
        .out_name("app")
        .web(true)?
        .typescript(false)
        .remove_name_section(is_release)
        .remove_producers_section(true)
        .generate_output()?;
    shrink::drop_async_hydration(&mut bindings);
    bindings.emit(&out)?;
    if is_release {
        let wasm = out.join("app_bg.wasm");
        fs::write(&wasm, shrink::sort_functions(&fs::read(&wasm)?)?)?;
    }
    // `npm run css` makes this, and it is committed so that a build needs no Node.
    fs::write(out.join("app.css"), fs::read(workspace.join("style/app.css"))?)?;

    let mut hasher = DefaultHasher::new();
    for name in ASSETS {
        let content = fs::read(out.join(name))?;
        hasher.write(&content);
        fs::write(out.join(format!("{name}.br")), brotli(&content, is_release)?)?;
        fs::write(out.join(format!("{name}.gz")), gzip(&content, is_release)?)?;
    }
    println!("cargo::rustc-env=ASSET_HASH={:016x}", hasher.finish());
    Ok(())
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

fn rustflags(is_release: bool) -> Vec<String> {
    let mut flags = Vec::new();
    // The host's flags do not suit WASM, but the halves must agree on this one to hydrate.
    if env::var_os("CARGO_CFG_ERASE_COMPONENTS").is_some() {
        flags.extend(["--cfg", "erase_components"].map(String::from));
    }
    // Panic messages name their source file, which would show visitors the builder's home folder.
    let cargo_home = env::var_os("CARGO_HOME").map(PathBuf::from);
    if is_release && let Some(home) = cargo_home.or_else(|| Some(env::home_dir()?.join(".cargo"))) {
        flags.push(format!("--remap-path-prefix={}=cargo", home.display()));
    }
    flags
}

fn brotli(content: &[u8], is_release: bool) -> Result<Vec<u8>> {
    let quality = if is_release { 11 } else { 1 };
    let mut writer = brotli::CompressorWriter::new(Vec::new(), 1 << 16, quality, 22);
    writer.write_all(content)?;
    Ok(writer.into_inner())
}

fn gzip(content: &[u8], is_release: bool) -> Result<Vec<u8>> {
    let level = flate2::Compression::new(if is_release { 9 } else { 1 });
    let mut writer = flate2::write::GzEncoder::new(Vec::new(), level);
    writer.write_all(content)?;
    Ok(writer.finish()?)
}
