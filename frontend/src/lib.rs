//! The WASM entry point. For any other target this crate is empty.

#![cfg(target_arch = "wasm32")]
#![recursion_limit = "512"]

#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    console_error_panic_hook::set_once();
    // The shell's script has loaded the page's chunk already, so there is nothing to wait for.
    leptos::mount::hydrate_body(app::App);
}
