//! A report, or its individual clicks, as a file. Neither holds an address or a visitor's hash.

use std::collections::HashSet;

use bytes::Bytes;
use clicks::{ClickRow, ClickRows, Window};
use futures::{
    StreamExt,
    stream::{self, BoxStream},
};
use model::{Dimension, StatsQuery, link_name};

use super::table::{ExportFormat, Table, Value};
use crate::{Caller, Error, Result, Service};

pub struct Export {
    /// Says what is missing, as in a report.
    pub notice: Option<String>,
    pub content: BoxStream<'static, Result<Bytes>>,
}

impl Service {
    /// One row for each total, each point of the series and each value of each breakdown.
    pub async fn export_report(
        &self,
        caller: &Caller,
        code: Option<&str>,
        query: &StatsQuery,
        format: ExportFormat,
    ) -> Result<Export> {
        let stats = self.stats(caller, code, query).await?;
        let row = |section, value, count| vec![Value::text(section), value, Value::Number(count)];
        let totals = [("clicks", stats.clicks), ("visitors", stats.visitors), ("bots", stats.bots)];
        let totals = totals.map(|(name, count)| row("total", Value::text(name), count));
        let series = stats.series.iter();
        let series =
            series.map(|point| row("series", Value::text(point.start.to_string()), point.clicks));
        let breakdowns = stats.breakdowns.iter().flat_map(|(dimension, shares)| {
            let shares =
                shares.iter().map(|share| (share.value.as_deref().map(Into::into), share.clicks));
            shares.map(move |(value, clicks)| row(dimension.name(), Value::Text(value), clicks))
        });
        let links = stats.top_links.iter().map(|link| {
            row(
                "link",
                Value::text(link_name(&link.short_code, link.domain.as_deref())),
                link.clicks,
            )
        });
        let variants = stats.variants.iter().map(|variant| {
            row("variant", Value::Text(variant.long_url.as_deref().map(Into::into)), variant.clicks)
        });

        let table = Table { format, columns: vec!["section", "value", "count"] };
        let rows = table.rows(
            totals.into_iter().chain(series).chain(breakdowns).chain(links).chain(variants),
        )?;
        Ok(Export {
            notice: stats.notice,
            content: stream::iter([Ok(table.header()), Ok(rows)]).boxed(),
        })
    }

    /// One row for each click, bots included and marked, read as the file is sent.
    pub async fn export_clicks(
        &self,
        caller: &Caller,
        code: Option<&str>,
        query: &StatsQuery,
        format: ExportFormat,
    ) -> Result<Export> {
        let window = Window::new(query, self.now())?;
        let (scopes, _) = self.scopes(caller, code).await?;
        let notice = self.reports.retention_notice(&window).await?;
        let clicks = self.reports.clicks(scopes, window).await?;

        let columns =
            ["time", "short_code", "is_bot"].into_iter().chain(Dimension::ALL.map(Dimension::name));
        let table = Table { format, columns: columns.collect() };
        let header = stream::iter([Ok(table.header())]);
        let rows = stream::try_unfold(
            (self.clone(), table, clicks),
            |(this, table, mut clicks)| async move {
                let rows = this.next_clicks(&table, &mut clicks).await?;
                Ok(rows.map(|rows| (rows, (this, table, clicks))))
            },
        );
        Ok(Export { notice, content: header.chain(rows).boxed() })
    }

    async fn next_clicks(&self, table: &Table, clicks: &mut ClickRows) -> Result<Option<Bytes>> {
        let Some(clicks) = clicks.next().await? else { return Ok(None) };
        let ids: HashSet<_> = clicks.iter().map(|click| click.link).collect();
        let (links, table) = (self.links_by_id(ids.into_iter().collect()).await?, table.clone());
        let write =
            move || {
                // A link that is missing has just been deleted, or is in an import's backlog.
                table.rows(clicks.iter().filter_map(|click| {
                    Some(row(click, links.get(&click.link)?.shown_code().name()))
                }))
            };
        clicks::spawn_scan(write).await.map_err(Error::internal)?.map(Some)
    }
}

fn row<'a>(click: &'a ClickRow, code: String) -> Vec<Value<'a>> {
    let values = click.values.iter().map(|value| Value::Text(value.as_deref().map(Into::into)));
    let first = [Value::text(click.at.to_string()), Value::text(code), Value::Flag(click.is_bot)];
    first.into_iter().chain(values).collect()
}
