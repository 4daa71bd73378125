//! Domains, and where their root and their unknown codes lead.

use axum::Json;
use model::{Change, Domain, Problem};
use serde_json::{Value, json};

use super::{
    failure::{Answer, Failure},
    request::Call,
};
use crate::{api::body::excerpt, http_core::other_apis::edit_domain};

/// Any visitor can see where a domain redirects, so any member may read it.
pub async fn list(call: Call) -> Answer {
    call.finish()?;
    let policies = &call.service.policies;
    let hosts = policies.usable_domains(&call.caller).await?;
    let default = (call.service.settings.base_url.authority(), policies.default_domain());
    let others =
        hosts.iter().map(|host| (host.as_str(), policies.custom_domain(|| Some(host.as_str()))));
    let data = [default].into_iter().chain(others).enumerate().map(|(at, (host, site))| {
        let urls = site.map(|site| (site.root_url.clone(), site.not_found_url.clone()));
        let (root_url, not_found_url) = urls.unwrap_or_default();
        let redirects = redirects(root_url, not_found_url);
        json!({ "domain": host, "isDefault": at == 0, "redirects": redirects })
    });
    let data = Vec::from_iter(data);
    Ok(Json(json!({ "domains": { "data": data, "defaultRedirects": redirects(None, None) } })))
}

pub async fn set_redirects(mut call: Call) -> Answer {
    let admin = call.caller.actor().admin()?;
    let given: String = call.body.require("domain")?;
    let root_url = call.body.change::<String>("baseUrlRedirect")?;
    let unknown_code = call.body.change::<String>("invalidShortUrlRedirect")?;
    let not_found_url = match (unknown_code, call.body.change::<String>("regular404Redirect")?) {
        (Change::Keep, change) | (change, Change::Keep) => change,
        (one, other) if one == other => one,
        _ => {
            let detail = "One address serves every unknown path, so `regular404Redirect` and \
                          `invalidShortUrlRedirect` must be the same.";
            return Err(Problem::invalid("regular404Redirect", detail).into());
        }
    };
    call.finish()?;

    let change = |domain: &mut Domain| {
        for (change, url) in
            [(root_url, &mut domain.root_url), (not_found_url, &mut domain.not_found_url)]
        {
            if let Change::To(value) = change {
                *url = value;
            }
        }
    };
    let saved = edit_domain(&call.service, &admin, call.custom_domain(&given), change).await?;
    let saved = saved.ok_or_else(|| not_found(&given))?;
    Ok(Json(redirects(saved.root_url, saved.not_found_url)))
}

fn redirects(root_url: Option<String>, not_found_url: Option<String>) -> Value {
    json!({
        "baseUrlRedirect": root_url,
        "regular404Redirect": not_found_url,
        "invalidShortUrlRedirect": not_found_url,
    })
}

pub fn not_found(host: &str) -> Failure {
    Failure::not_found("domain-not-found", "This server has no such domain. An admin can add it.")
        .with("authority", excerpt(host))
}
