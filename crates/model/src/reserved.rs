//! The first segments of a path that no alias may have.

/// The server's own, with all that lies under them.
const FOLDERS: [&str; 2] = ["app", "api"];
/// The server's own only as a whole path.
const FILES: [&str; 3] = ["favicon.ico", "robots.txt", "yourls-api.php"];
/// Apple's, and then Android's. Every domain has its own.
pub const APP_LINK_FILES: [&str; 2] =
    [".well-known/apple-app-site-association", ".well-known/assetlinks.json"];
/// Where a CA, and then the server itself, asks whether a domain leads here. A token follows.
pub const CHALLENGE_FOLDERS: [&str; 2] =
    [".well-known/acme-challenge/", ".well-known/yourl-check/"];
/// The server has nothing else here, but a proxy in front may.
const LEFT_TO_A_PROXY: &str = ".well-known";

/// Whether aliases with this prefix are refused. `prefix` is already case-folded.
pub fn is_reserved(prefix: &str) -> bool {
    FOLDERS.contains(&prefix) || FILES.contains(&prefix) || prefix == LEFT_TO_A_PROXY
}

/// Whether a path, less its first slash, is the router's and not a link's. Each redirect on the
/// default domain asks, so it compares raw bytes and never scans the path.
#[inline]
pub fn is_routed(path: &str) -> bool {
    let is_under = |folder: &str| {
        path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    };
    path.is_empty()
        || FOLDERS.into_iter().any(is_under)
        || FILES.contains(&path)
        || is_well_known(path)
}

/// Whether every domain answers a path, less its first slash, for itself.
#[inline]
pub fn is_well_known(path: &str) -> bool {
    path.starts_with('.')
        && (APP_LINK_FILES.contains(&path)
            || CHALLENGE_FOLDERS.iter().any(|it| path.starts_with(it)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folders_are_routed_with_all_under_them_and_files_only_whole() {
        for path in ["", "app", "app/", "api/v1/links", "favicon.ico", "yourls-api.php"] {
            assert!(is_routed(path), "{path}");
        }
        for path in ["apple", "api-docs", "App", "/app", "x/app", "robots.txt/x", ".well-known/x"] {
            assert!(!is_routed(path), "{path}");
        }
    }
}
