//! The files by which each domain's links open an app.

use model::AppLinks;
use service::{Result, Service, UserAdmin};

use super::{Sent, page_of};
use crate::{
    Outcome,
    calls::boards::{Board, Form, Input, Row},
    paths,
};

const SAVE: &str = "apps-save";
const APPLE: &str = "apple_app_site_association";
const ANDROID: &str = "assetlinks";

pub async fn board(service: &Service, caller: &UserAdmin, cursor: Option<&str>) -> Result<Board> {
    let custom = service.domains.list(caller.admin()).await?.into_iter();
    let default = service.settings.base_url.host_str().map(String::from);
    let custom = custom.filter(|it| !it.is_removed && Some(&it.host) != default.as_ref());
    let (hosts, next_cursor) =
        page_of(default.clone().into_iter().chain(custom.map(|it| it.host)).collect(), cursor)?;
    let mut rows = Vec::new();
    for host in hosts {
        rows.push(row(service.app_links.get(caller.admin(), &host).await?, host));
    }
    Ok(Board {
        about: "With these files, a domain's short links open your app on phones that have it."
            .into(),
        see_also: Some((format!("{}/domains", paths::page(paths::ADMIN)), "Show domains".into())),
        rows,
        next_cursor,
        ..Board::default()
    })
}

pub async fn act(service: &Service, caller: &UserAdmin, sent: Sent<'_>) -> Result<Outcome> {
    let [apple_app_site_association, assetlinks] =
        [APPLE, ANDROID].map(|it| sent.optional(it).map(String::from));
    let files = AppLinks { apple_app_site_association, assetlinks };
    service.app_links.save(caller.admin(), sent.subject, &files).await?;
    Ok(format!("Saved the app links of {}", sent.subject).into())
}

fn row(files: AppLinks, host: String) -> Row {
    let files = [
        ("iOS", APPLE, "apple-app-site-association", files.apple_app_site_association),
        ("Android", ANDROID, "assetlinks.json", files.assetlinks),
    ];
    let badges: Vec<_> =
        files.iter().filter(|file| file.3.is_some()).map(|file| file.0.into()).collect();
    let form = Form::new(SAVE, &host, "Edit").asking(
        format!("App links of {host}"),
        "Paste each file's JSON. An empty one is not served.",
    );
    let form = files.into_iter().fold(form, |form, (_, name, label, file)| {
        form.with(Input::new("textarea", name, label).holding(file.unwrap_or_default()))
    });
    Row {
        id: host.clone(),
        title: host,
        note: if badges.is_empty() { "Its links open in a browser".into() } else { String::new() },
        badges,
        forms: vec![form],
        ..Row::default()
    }
}
