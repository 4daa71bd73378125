//! What the client takes from the crates that the `firebase` feature brings in.

use google_cloud_auth::credentials::{Builder, CacheableResource, Credentials};
use http::{Extensions, HeaderMap};
use jsonwebtoken::{Algorithm, DecodingKey, crypto};
use parking_lot::Mutex;

#[derive(Clone)]
pub struct PublicKey(DecodingKey);

impl PublicKey {
    pub fn from_rsa(modulus: &str, exponent: &str) -> Option<Self> {
        DecodingKey::from_rsa_components(modulus, exponent).ok().map(Self)
    }

    pub fn has_signed(&self, message: &str, signature: &str) -> bool {
        crypto::verify(signature, message.as_bytes(), &self.0, Algorithm::RS256).unwrap_or(false)
    }
}

/// Built on first use, since default credentials start to probe a metadata server at once.
#[derive(Default)]
pub struct AdminCredentials(Mutex<Option<Credentials>>);

impl AdminCredentials {
    pub async fn headers(&self) -> Result<HeaderMap, String> {
        let credentials = self.credentials()?;
        match credentials.headers(Extensions::new()).await {
            Ok(CacheableResource::New { data, .. }) => Ok(data),
            Ok(CacheableResource::NotModified) => Err("credentials gave no headers".to_owned()),
            Err(error) => {
                // Credentials stop refreshing after a lasting error, so recovery needs new ones.
                if !error.is_transient() {
                    *self.0.lock() = None;
                }
                Err(format!("default credentials gave no token: {error}"))
            }
        }
    }

    fn credentials(&self) -> Result<Credentials, String> {
        let mut slot = self.0.lock();
        if let Some(credentials) = slot.as_ref() {
            return Ok(credentials.clone());
        }
        let built = Builder::default()
            .with_scopes(["https://www.googleapis.com/auth/cloud-platform"])
            .build()
            .map_err(|error| format!("cannot load default credentials: {error}"))?;
        *slot = Some(built.clone());
        Ok(built)
    }
}
