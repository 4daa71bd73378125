//! The WASM entry point. For any other target this crate is empty.

#![cfg(target_arch = "wasm32")]
#![recursion_limit = "512"]

#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    console_error_panic_hook::set_once();
    // server/build/shrink.rs drops the code that `hydrate_lazy` would need.
    leptos::mount::hydrate_body(app::App);
}
