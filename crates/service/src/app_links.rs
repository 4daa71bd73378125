//! Each domain's `apple-app-site-association` and `assetlinks.json`, by which its links open an app.

use std::sync::Arc;

use model::{AppLinks, Problem, ProblemCode, limits};
use serde_json::Value;
use store::{Decision, Fields, Row, Store, Table};
use use_case::use_case;

use crate::{
    Error, Result,
    audit::AuditLog,
    context::Context,
    policy::{DEFAULT_DOMAIN, Policies},
    roles::Admin,
};

const APPLE: &str = "apple_app_site_association";
const ANDROID: &str = "assetlinks";

pub struct AppLinkFiles {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) audit: Arc<AuditLog>,
    pub(crate) policies: Arc<Policies>,
}

impl AppLinkFiles {
    /// For anyone. `domain` is `None` for the default one.
    #[use_case]
    pub async fn served(&self, domain: Option<&str>) -> Result<AppLinks> {
        read(self.store.nearest().get(Table::AppLinks, domain.unwrap_or(DEFAULT_DOMAIN)).await?)
    }

    #[use_case]
    pub async fn get(&self, _: &Admin, host: &str) -> Result<AppLinks> {
        read(self.store.get(Table::AppLinks, &self.key(host).await?).await?)
    }

    /// Replaces both files.
    #[use_case]
    pub async fn save(&self, caller: &Admin, host: &str, files: &AppLinks) -> Result<()> {
        let key = self.key(host).await?;
        check(
            APPLE,
            &files.apple_app_site_association,
            Value::is_object,
            "an object, such as {\"applinks\": …}",
        )?;
        check(ANDROID, &files.assetlinks, Value::is_array, "a list, such as [{\"relation\": …}]")?;
        let fields = Fields::new()
            .optional(APPLE, files.apple_app_site_association.as_ref())
            .optional(ANDROID, files.assetlinks.as_ref());
        let write = |_: Option<&Row>| Ok(Decision::Write(fields.clone(), ()));
        self.store.update(Table::AppLinks, &key, self.context.nonce(), write).await?;
        self.audit.record(caller, "saved the app links of", host).await
    }

    async fn key(&self, host: &str) -> Result<String> {
        let Some(host) = self.policies.other_domain(host) else { return Ok(DEFAULT_DOMAIN.into()) };
        self.policies.refresh().await?;
        let policy = self.policies.current().await?;
        let site = policy.site(&host).filter(|site| !site.is_removed).map(|site| site.host.clone());
        site.ok_or_else(|| Error::new(ProblemCode::NotFound, "This server has no such domain."))
    }
}

fn read(row: Option<Row>) -> Result<AppLinks> {
    let Some(row) = row else { return Ok(AppLinks::default()) };
    Ok(AppLinks {
        apple_app_site_association: row.optional(APPLE)?,
        assetlinks: row.optional(ANDROID)?,
    })
}

fn check(
    field: &str,
    file: &Option<String>,
    fits: fn(&Value) -> bool,
    shape: &str,
) -> Result<(), Problem> {
    let Some(file) = file else { return Ok(()) };
    let fault = match serde_json::from_str(file) {
        _ if file.len() > limits::APP_LINKS_BYTES => {
            format!("The file has {} bytes; the limit is {}.", file.len(), limits::APP_LINKS_BYTES)
        }
        Ok(json) if fits(&json) => return Ok(()),
        Ok(_) => format!("The file must be {shape}."),
        Err(cause) => format!("The file is not JSON: {cause}."),
    };
    Err(Problem::invalid(field, fault))
}
