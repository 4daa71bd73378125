//! Gets a folder's files ready for `src/web/assets.rs` to embed.

use std::{
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    io::{self, Write},
    path::Path,
};

use anyhow::{Result, bail};

/// Compresses each file with Brotli and gzip, writes their `list` in Rust, and hands the compiler
/// one hash of them all.
pub fn prepare(folder: &Path, list: &Path, is_release: bool) -> Result<()> {
    let mut names = fs::read_dir(folder)?
        .map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()))
        .collect::<io::Result<Vec<_>>>()?;
    names.sort();

    let mut hasher = DefaultHasher::new();
    let mut entries = Vec::new();
    for name in names {
        let content = fs::read(folder.join(&name))?;
        (&name, &content).hash(&mut hasher);
        fs::write(folder.join(format!("{name}.br")), brotli(&content, is_release)?)?;
        fs::write(folder.join(format!("{name}.gz")), gzip(&content, is_release)?)?;
        entries.push(format!("asset!({name:?}, {:?})", media_type(&name)?));
    }
    println!("cargo::rustc-env=ASSET_HASH={:016x}", hasher.finish());
    Ok(fs::write(list, format!("&[{}]", entries.join(",\n")))?)
}

fn media_type(name: &str) -> Result<&'static str> {
    Ok(match name.rsplit('.').next() {
        Some("css") => "text/css; charset=utf-8",
        Some("js") => "text/javascript; charset=utf-8",
        Some("json") => "application/json",
        Some("wasm") => "application/wasm",
        _ => bail!("{name} has no known media type"),
    })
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
