//! The files that are built into the binary.

use std::{
    io::Read,
    sync::{Arc, OnceLock},
};

use axum::{
    Router,
    http::{HeaderMap, HeaderValue, header},
    response::{IntoResponse, Response},
    routing::get,
};
use bytes::Bytes;
use flate2::read::GzDecoder;

use super::Web;
use crate::{
    http_core::{ASSETS_PATH, Rejection},
    redirect::Page,
};

/// The operator's own.
pub struct Logo {
    pub media_type: &'static str,
    pub content: Bytes,
}

impl Logo {
    pub const PATH: &str = "/app/assets/logo";
}

struct Asset {
    name: &'static str,
    media_type: &'static str,
    brotli: &'static [u8],
    gzip: &'static [u8],
}

macro_rules! asset {
    ($name:literal, $media_type:literal) => {
        Asset {
            name: $name,
            media_type: $media_type,
            brotli: include_bytes!(concat!(env!("OUT_DIR"), "/assets/", $name, ".br")),
            gzip: include_bytes!(concat!(env!("OUT_DIR"), "/assets/", $name, ".gz")),
        }
    };
}

/// The build script writes this list.
static ASSETS: &[Asset] = include!(concat!(env!("OUT_DIR"), "/assets.rs"));

pub fn routes(logo: Option<Logo>) -> Router<Web> {
    let unhashed = |media_type, content: Bytes| {
        get((
            [(header::CONTENT_TYPE, media_type), (header::CACHE_CONTROL, "public, max-age=86400")],
            content,
        ))
    };
    let ours = Bytes::from_static(include_bytes!("../../../public/favicon.svg"));
    let Logo { media_type, content: icon } =
        logo.unwrap_or(Logo { media_type: "image/svg+xml", content: ours.clone() });
    let router = Router::new()
        .route(Logo::PATH, unhashed(media_type, icon.clone()))
        .route("/favicon.ico", unhashed(media_type, icon))
        .route("/app/favicon.svg", unhashed("image/svg+xml", ours))
        .route(
            "/robots.txt",
            unhashed("text/plain", include_str!("../../../public/robots.txt").into()),
        )
        // Another release's assets. The answer is not cached, since a fleet may be mid-upgrade.
        .route("/app/assets/{*other}", get(async || Page::Unknown.response()));
    ASSETS.iter().fold(router, |router, asset| {
        let plain = Arc::new(OnceLock::new());
        let serve = move |headers: HeaderMap| async move { asset.response(&headers, &plain) };
        router.route(&format!("{ASSETS_PATH}/{}", asset.name), get(serve))
    })
}

impl Asset {
    /// Few clients take no compression, so their copy is made when the first asks, and not embedded.
    fn response(&self, request: &HeaderMap, plain: &OnceLock<Option<Bytes>>) -> Response {
        let headers = [
            (header::CONTENT_TYPE, self.media_type),
            (header::CACHE_CONTROL, "public, max-age=31536000, immutable"),
            (header::VARY, "accept-encoding"),
        ];
        let compressed = [("br", self.brotli), ("gzip", self.gzip)];
        match compressed.into_iter().find(|(coding, _)| accepts(request, coding)) {
            Some((coding, content)) => {
                (headers, [(header::CONTENT_ENCODING, HeaderValue::from_static(coding))], content)
                    .into_response()
            }
            None => match plain.get_or_init(|| self.decompressed()) {
                Some(content) => (headers, content.clone()).into_response(),
                None => Rejection::internal().into_response(),
            },
        }
    }

    fn decompressed(&self) -> Option<Bytes> {
        let mut content = Vec::new();
        GzDecoder::new(self.gzip).read_to_end(&mut content).ok()?;
        Some(content.into())
    }
}

fn accepts(request: &HeaderMap, coding: &str) -> bool {
    let lines =
        request.get_all(header::ACCEPT_ENCODING).iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).any(|offer| {
        let (name, weight) = offer.split_once(';').unwrap_or((offer, ""));
        let is_refused = weight.trim().strip_prefix("q=").is_some_and(|q| q.parse() == Ok(0.0_f32));
        name.trim().eq_ignore_ascii_case(coding) && !is_refused
    })
}
