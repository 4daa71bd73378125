//! Splits the WASM into a main module, and the chunks that pages load on demand.

use std::{collections::BTreeMap, fs, path::Path};

use anyhow::{Result, anyhow};
use wasm_bindgen_cli_support::Bindgen;
use wasm_split_cli_support::{Options, transform};

use crate::shrink::shrink;

/// Writes `app_bg.wasm` with its `app.js`, the chunks with their `loader.js`, and `chunks.json`,
/// which lists the files that each module of `app::pages` needs.
pub fn write_modules(wasm: &[u8], folder: &Path, is_release: bool) -> Result<()> {
    let main = folder.join("app_bg.wasm");
    let mut options = Options::new(wasm);
    options.output_dir = folder;
    options.main_out_path = &main;
    options.main_module = "./app.js";
    options.link_name = "./loader.js";
    let split = transform(options).map_err(|error| anyhow!("splitting the WASM: {error:#}"))?;

    Bindgen::new()
        .input_path(&main)
        .out_name("app")
        .web(true)?
        .typescript(false)
        // The chunks import the table and the globals by the names that the linker gave them.
        .keep_lld_exports(true)
        .demangle(false)
        .generate(folder)?;
    if is_release {
        for module in split.split_modules.iter().chain([&main]) {
            fs::write(module, shrink(&fs::read(module)?)?)?;
        }
    }

    let mut files = BTreeMap::<_, Vec<_>>::new();
    for (module, chunks) in split.prefetch_map {
        files.insert(module, chunks.iter().map(|chunk| format!("{chunk}.wasm")).collect());
    }
    Ok(fs::write(folder.join("chunks.json"), serde_json::to_vec(&files)?)?)
}
