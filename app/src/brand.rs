//! The operator's own name and logo, which take the place of ours.

use serde::{Deserialize, Serialize};

/// One for the process, since the pages that visitors get are rendered once.
#[cfg(feature = "ssr")]
static BRAND: std::sync::OnceLock<Brand> = std::sync::OnceLock::new();

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Brand {
    pub name: String,
    /// Its path on every domain.
    pub logo: Option<String>,
}

impl Brand {
    /// Before any page is served.
    #[cfg(feature = "ssr")]
    pub fn adopt(self) {
        BRAND.get_or_init(|| self);
    }

    #[cfg(feature = "ssr")]
    pub(crate) fn get() -> Option<Self> {
        BRAND.get().cloned()
    }

    #[cfg(not(feature = "ssr"))]
    pub(crate) fn get() -> Option<Self> {
        crate::Boot::get().brand
    }
}
