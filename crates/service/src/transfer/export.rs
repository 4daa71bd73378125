//! The caller's links as a file that an import reads.

use std::sync::Arc;

use bytes::Bytes;
use futures::{
    StreamExt,
    stream::{self, BoxStream},
};
use link_files::{csv_header, csv_line};
use model::{Card, Link, LinkPage, LinkQuery, limits, transfer::LinkFileFormat, utm};
use use_case::use_case;

use crate::{Error, Result, links::LinkFinder, roles::Member};

pub type LinkFile = BoxStream<'static, Result<Bytes>>;

type Column = (&'static str, fn(&Link) -> String);

const COLUMNS: &[Column] = &[
    ("short_code", |link| link.short_code.clone()),
    ("domain", |link| optional(&link.domain)),
    ("short_url", |link| link.short_url.clone()),
    ("long_url", |link| link.long_url.clone()),
    ("title", |link| optional(&link.title)),
    ("note", |link| optional(&link.note)),
    ("tags", tags),
    ("created_at", |link| link.created_at.to_string()),
    ("expires_at", |link| optional(&link.expires_at)),
    ("is_active", |link| link.is_active.to_string()),
    ("click_count", |link| link.click_count.to_string()),
    ("is_case_sensitive", |link| optional(&link.codes.first().map(|code| code.is_case_sensitive))),
    ("other_codes", other_codes),
    ("starts_at", |link| optional(&link.options.starts_at)),
    ("max_clicks", |link| optional(&link.options.max_clicks)),
    ("used_clicks", |link| optional(&link.used_clicks)),
    ("confirm", |link| link.options.confirm.to_string()),
    ("fallback_url", |link| optional(&link.options.fallback_url)),
    ("forward_query", |link| link.options.forward_query.to_string()),
    ("forward_path", |link| link.options.forward_path.to_string()),
    ("redirect_status", |link| link.options.redirect_status.to_string()),
    ("has_rules", has_rules),
    ("has_password", |link| link.has_password.to_string()),
    ("blocked", |link| optional(&link.blocked)),
    ("members_only", |link| link.options.members_only.to_string()),
    ("created_by", |link| link.created_by.clone()),
    ("utm_source", |link| utm::value(&link.long_url, "utm_source")),
    ("utm_medium", |link| utm::value(&link.long_url, "utm_medium")),
    ("utm_campaign", |link| utm::value(&link.long_url, "utm_campaign")),
    ("card_title", |link| of_card(link, |card| &card.title)),
    ("card_description", |link| of_card(link, |card| &card.description)),
    ("card_image_url", |link| of_card(link, |card| &card.image_url)),
    ("is_archived", |link| link.is_archived.to_string()),
    ("last_clicked_at", |link| optional(&link.last_clicked_at)),
];

#[derive(Clone)]
pub struct Exporter {
    pub(crate) link_finder: Arc<LinkFinder>,
}

impl Exporter {
    /// Newest first, read as the file is sent. A failure at the start is the outer error.
    #[use_case]
    pub async fn export(
        &self,
        caller: &Member,
        format: LinkFileFormat,
        filter: LinkQuery,
    ) -> Result<LinkFile> {
        let query = LinkQuery {
            limit: Some(limits::LARGEST_PAGE),
            cursor: None,
            order: None,
            ..filter.or_all_states()
        };
        let first = self.link_finder.list(caller, &query).await?;
        let (opening, closing) = match format {
            LinkFileFormat::Csv => (csv_header(COLUMNS.iter().map(|(name, _)| name)), ""),
            LinkFileFormat::Json => ("[".to_owned(), "\n]\n"),
        };
        let mut writer = Writer { format, has_written: false };
        let start = [Ok(opening.into()), writer.write(&first.links)];
        let rest = stream::try_unfold(
            (
                self.clone(),
                caller.clone(),
                writer,
                LinkQuery { cursor: first.next_cursor, ..query },
            ),
            |(this, caller, mut writer, query)| async move {
                if query.cursor.is_none() {
                    return Ok(None);
                }
                let LinkPage { links, next_cursor: cursor, .. } =
                    this.link_finder.list(&caller, &query).await?;
                Ok(Some((
                    writer.write(&links)?,
                    (this, caller, writer, LinkQuery { cursor, ..query }),
                )))
            },
        );
        let chunks = stream::iter(start).chain(rest).chain(stream::iter([Ok(closing.into())]));
        // Nothing follows a failure, so JSON that was cut short does not look whole.
        let chunks = chunks.scan(false, |has_failed, chunk: Result<Bytes>| {
            let is_past_a_failure = std::mem::replace(has_failed, chunk.is_err());
            std::future::ready((!is_past_a_failure).then_some(chunk))
        });
        Ok(chunks.boxed())
    }
}

struct Writer {
    format: LinkFileFormat,
    has_written: bool,
}

impl Writer {
    fn write(&mut self, links: &[Link]) -> Result<Bytes> {
        let mut bytes = Vec::new();
        for link in links {
            match self.format {
                LinkFileFormat::Csv => {
                    bytes.extend(csv_line(COLUMNS.iter().map(|(_, cell)| cell(link))).bytes());
                }
                LinkFileFormat::Json => {
                    bytes.extend(if self.has_written { ",\n" } else { "\n" }.bytes());
                    serde_json::to_writer(&mut bytes, link).map_err(Error::internal)?;
                }
            }
            self.has_written = true;
        }
        Ok(bytes.into())
    }
}

fn optional(value: &Option<impl ToString>) -> String {
    value.as_ref().map(ToString::to_string).unwrap_or_default()
}

fn of_card(link: &Link, part: fn(&Card) -> &Option<String>) -> String {
    link.options.card.as_ref().map(|card| optional(part(card))).unwrap_or_default()
}

/// An import reads a cell that starts with a bracket as a JSON list, so such tags go into one.
fn tags(link: &Link) -> String {
    let joined = link.tags.join(", ");
    if joined.starts_with('[') { serde_json::json!(link.tags).to_string() } else { joined }
}

fn other_codes(link: &Link) -> String {
    let urls = link.codes.iter().skip(1).map(|code| code.short_url.as_str());
    urls.collect::<Vec<_>>().join(" ")
}

fn has_rules(link: &Link) -> String {
    (!link.options.rules.is_empty() || !link.options.variants.is_empty()).to_string()
}
