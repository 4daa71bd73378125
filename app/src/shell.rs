//! The document around the app.

use http::{HeaderValue, header};
use leptos::{nonce::use_nonce, prelude::*};
use leptos_axum::ResponseOptions;
use leptos_meta::MetaTags;

use crate::{App, Brand};

/// Runs before the first paint: applies the chosen theme, so that there is no flash, and tells
/// the server the browser's time zone.
const FIRST_SCRIPT: &str = "\
    const root = document.documentElement;\
    root.classList.add('scripted');\
    try { root.dataset.theme = localStorage.theme ?? 'system' } catch {}\
    const zone = Intl.DateTimeFormat().resolvedOptions().timeZone;\
    document.cookie = `zone=${zone}; Path=/; Max-Age=31536000; SameSite=Lax`;";

/// Has a double click on a button, or a held Enter, count once: the second would act again, or on
/// whatever has come into the button's place. It is needed before the WASM has arrived.
const PRESS_ONCE_SCRIPT: &str = "\
    let wasButton, isSecond;\
    const on = (type, heard) => addEventListener(type, heard, true);\
    const ignore = (event) => { event.preventDefault(); event.stopPropagation() };\
    on('mousedown', ({ detail, target }) => {\
        const isButton = target.closest('button');\
        if (detail < 2) wasButton = isButton;\
        isSecond = detail > 1 && (wasButton || isButton);\
    });\
    on('click', (event) => isSecond && event.detail > 1 && ignore(event));\
    on('cancel', (event) => isSecond && ignore(event));\
    on('keydown', (event) => {\
        isSecond = false;\
        if (event.repeat && event.key == 'Enter' && !event.target.closest('textarea')) ignore(event);\
    });";

/// After a reload, Back can change the address without loading a page. Until the router is there to
/// follow it, the page would stay as it is, and then hydrate as the wrong one.
const EARLY_BACK_SCRIPT: &str = "\
    const address = () => location.pathname + location.search, served = address();\
    addEventListener('popstate', () => {\
        if (address() == served || document.body?.hasAttribute('data-hydrated')) return;\
        root.dataset.outdated = 'yes';\
        location.reload();\
    });";

/// Escape closes the bookmarklet's window. A space bar that is still down from the page that opened
/// it, which may be anyone's, does not press its button.
const SMALL_WINDOW_SCRIPT: &str = "\
    on('keydown', (event) => {\
        if (!document.querySelector('#small-window') || document.querySelector('dialog[open]')) return;\
        if (event.key == 'Escape') close();\
        if (event.key == ' ' && event.repeat) ignore(event);\
    });";

/// `assets` is the path of the folder that holds the WASM, its scripts and the CSS.
pub fn shell(assets: &'static str) -> impl IntoView {
    let nonce = use_nonce().map(|nonce| nonce.to_string()).unwrap_or_default();
    let policy = format!(
        "default-src 'none'; script-src 'self' 'nonce-{nonce}' 'wasm-unsafe-eval'; style-src 'self'; \
         img-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    );
    if let (Some(response), Ok(policy)) =
        (use_context::<ResponseOptions>(), HeaderValue::try_from(policy))
    {
        response.insert_header(header::CONTENT_SECURITY_POLICY, policy);
    }
    view! {
        <!DOCTYPE html>
        <html lang="en">
            <head>
                <Head assets />
                <script nonce=nonce.clone() inner_html=format!("{{{FIRST_SCRIPT}{PRESS_ONCE_SCRIPT}{EARLY_BACK_SCRIPT}{SMALL_WINDOW_SCRIPT}}}")></script>
                <script type="module" nonce=nonce inner_html=hydration_script(assets)></script>
                <MetaTags />
            </head>
            <body>
                <App />
            </body>
        </html>
    }
}

/// A lazy page's chunks come into the browser's cache alongside the main WASM. If any cannot be
/// loaded, the page stays as the server rendered it, with links and forms that work.
fn hydration_script(assets: &str) -> String {
    format!(
        "import start, * as app from '{assets}/app.js';\
         import '{assets}/loader.js';\
         const {{ module, page }} = document.querySelector('template[data-page]')?.dataset ?? {{}};\
         const get = (file) => fetch('{assets}/' + file);\
         const preload = async () => {{\
             const chunks = await (await get('chunks.json')).json();\
             await Promise.all(chunks[module].map(async (file) => (await get(file)).blob()));\
         }};\
         if (page) preload().catch(() => {{}});\
         const wasm = await fetch('{assets}/app_bg.wasm').catch(() => {{}});\
         if (wasm) await start({{ module_or_path: wasm }});\
         const isLoaded = wasm && (!page || await app[page]());\
         if (isLoaded && !document.documentElement.dataset.outdated) app.hydrate();"
    )
}

#[component]
pub(crate) fn Head(assets: &'static str) -> impl IntoView {
    let (icon, kind) = match Brand::get().and_then(|brand| brand.logo) {
        Some(logo) => (logo, None),
        None => ("/app/favicon.svg".into(), Some("image/svg+xml")),
    };
    view! {
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta name="color-scheme" content="light dark" />
        <link rel="icon" type=kind href=icon />
        <link rel="stylesheet" href=format!("{assets}/app.css") />
    }
}
