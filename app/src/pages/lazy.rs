//! Pages whose code is fetched when they are first opened.
//!
//! Leptos's lazy routes are made with the same splitter, but they panic if a fetch fails, and keep
//! the old page in use while they wait. Here the router goes to the new address at once.

use std::{
    pin::Pin,
    task::{Context, Poll, Waker},
};

use leptos::{prelude::*, task::spawn_local, wasm_bindgen::JsCast};
use leptos_meta::Title;
use wasm_bindgen_futures::JsFuture;
use wasm_split_helpers::SplitLoaderError;

use crate::components::{Notice, Skeleton, Tone};

pub type Loaded = Result<fn() -> AnyView, SplitLoaderError>;

/// A route's view, such as `lazy_page!(tags::TagsPage)`. The pages of a module share one chunk.
macro_rules! lazy_page {
    ($module:ident :: $page:ident) => {{
        #[wasm_split_helpers::wasm_split($module, fallible, preload(fetch_chunk))]
        fn load() -> $crate::pages::lazy::Loaded {
            let page: fn() -> AnyView = || $crate::pages::$module::$page().into_any();
            Ok(page)
        }

        // Hydration cannot wait, so the shell's script calls this first.
        #[cfg(target_arch = "wasm32")]
        #[wasm_bindgen::prelude::wasm_bindgen(js_name = $page)]
        pub async fn try_load() -> bool {
            fetch_chunk().await.is_ok()
        }

        || $crate::pages::lazy::show(stringify!($module), stringify!($page), Box::pin(load()))
    }};
}
pub(crate) use lazy_page;

pub fn show(
    module: &'static str,
    name: &'static str,
    mut loading: Pin<Box<dyn Future<Output = Loaded>>>,
) -> AnyView {
    match loading.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        // Always so on the server. The template tells the shell's script what to load.
        Poll::Ready(Ok(page)) => {
            view! { <template data-module=module data-page=name></template> {page()} }.into_any()
        }
        Poll::Ready(failed) => show_when_loaded(Box::pin(std::future::ready(failed))),
        Poll::Pending => show_when_loaded(loading),
    }
}

fn show_when_loaded(loading: Pin<Box<dyn Future<Output = Loaded>>>) -> AnyView {
    let loaded = RwSignal::new(None::<Option<fn() -> AnyView>>);
    spawn_local(async move {
        let page = loading.await.ok();
        // A server that answers may have another release's chunks by now. Without one, a reload
        // would end on the browser's error page.
        let is_wanted = || page.is_none() && !loaded.is_disposed();
        if is_wanted() && server_answers().await && is_wanted() {
            _ = window().location().reload();
        } else {
            loaded.try_set(Some(page));
        }
    });
    let content = move || match loaded.get() {
        Some(Some(page)) => untrack(page),
        Some(None) => view! {
            <Notice tone=Tone::Error>
                "This page could not be loaded. The server cannot be reached. "
                <a href="" rel="external" class="underline">"Try again"</a>
            </Notice>
        }
        .into_any(),
        None => view! { <div data-loading-page=""><Skeleton /></div> }.into_any(),
    };
    // Without a title, the last page's would be read again after its signals have gone.
    view! { <Title text="" /> {content} }.into_any()
}

async fn server_answers() -> bool {
    let answer = JsFuture::from(window().fetch_with_str("/api/health")).await;
    answer.is_ok_and(|answer| answer.unchecked_into::<web_sys::Response>().ok())
}
