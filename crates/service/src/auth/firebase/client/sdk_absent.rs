//! Takes the place of `sdk.rs` without the `firebase` feature, so that sign-in is written once.
//! Such a build refuses `--auth firebase://` at its start. Here no signature is ever good.

use http::HeaderMap;

#[derive(Clone)]
pub enum PublicKey {}

impl PublicKey {
    pub fn from_rsa(_modulus: &str, _exponent: &str) -> Option<Self> {
        None
    }

    pub fn has_signed(&self, _message: &str, _signature: &str) -> bool {
        match *self {}
    }
}

#[derive(Default)]
pub struct AdminCredentials(());

impl AdminCredentials {
    pub async fn headers(&self) -> Result<HeaderMap, String> {
        Err("this build lacks the `firebase` feature".into())
    }
}
