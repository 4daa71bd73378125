//! Everything about a user, as one JSON document that is read as it is sent.

use std::sync::Arc;

use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt, future, stream};
use jiff::{Timestamp, tz::TimeZone};
use model::{Interval, Link, LinkQuery, Problem, ProblemCode, StatsQuery, limits};
use serde_json::{Value, json};
use store::boxed;

use super::personal_data::{Section, exported_sections};
use crate::{
    Error, Result,
    auth::{ApiKeys, Sessions},
    context::Context,
    links::{LinkFinder, Quotas, Tags},
    roles::{Member, Owner},
    stats::{Export, Statistics},
};

const LINKS_AT_ONCE: usize = 4;

#[derive(Clone)]
pub struct DataExport {
    pub(crate) context: Context,
    pub(crate) sessions: Arc<Sessions>,
    pub(crate) api_keys: Arc<ApiKeys>,
    pub(crate) quotas: Arc<Quotas>,
    pub(crate) link_finder: Arc<LinkFinder>,
    pub(crate) tags: Arc<Tags>,
    pub(crate) stats: Arc<Statistics>,
}

impl DataExport {
    /// It holds no secret, and no password's hash. A key's or a session's id is its digest.
    #[boxed]
    pub async fn export(&self, caller: &Owner) -> Result<Export> {
        let (holder, caller) = (&caller.member().actor().account_holder()?, caller.member());
        let mut head = format!("{{\"exported_at\":{}", json!(self.context.stamp()));
        for section in exported_sections() {
            head += &match section {
                Section::Profile => format!(",\n\"profile\":{}", json!(caller.user())),
                Section::Quota => format!(",\n\"quota\":{}", json!(self.quotas.get(caller).await?)),
                Section::Keys => {
                    format!(",\n\"keys\":{}", json!(self.api_keys.list(holder).await?))
                }
                Section::Sessions => {
                    format!(",\n\"sessions\":{}", json!(self.sessions.list(holder).await?))
                }
                Section::Tags => format!(",\n\"tags\":{}", json!(self.tags.list(caller).await?)),
                Section::Links => ",\n\"links\":[".into(),
            };
        }
        let (this, owner) = (self.clone(), caller.clone());
        let links = every_link(self.clone(), caller.clone())
            .map_ok(move |link| describe(this.clone(), owner.clone(), link))
            .try_buffered(LINKS_AT_ONCE)
            .try_filter_map(future::ok::<Option<Value>, Error>)
            .enumerate()
            .map(|(index, link)| {
                link.map(|link| format!("{}\n{link}", if index == 0 { "" } else { "," }))
            });
        let text = stream::iter([Ok(head)]).chain(links).chain(stream::iter([Ok("\n]}\n".into())]));
        Ok(Export { notice: None, content: text.map_ok(Bytes::from).boxed() })
    }
}

fn every_link(this: DataExport, caller: Member) -> impl Stream<Item = Result<Link>> + Send {
    let first = LinkQuery { limit: Some(limits::LARGEST_PAGE), ..LinkQuery::default() };
    let pages = stream::try_unfold(Some(first), move |query| {
        let (this, caller) = (this.clone(), caller.clone());
        async move {
            let Some(query) = query else { return Ok::<_, Error>(None) };
            let page = this.link_finder.list(&caller, &query).await?;
            let next = page.next_cursor.map(|cursor| LinkQuery { cursor: Some(cursor), ..query });
            Ok(Some((stream::iter(page.links).map(Ok::<Link, Error>), next)))
        }
    });
    pages.try_flatten()
}

/// `None` if the link has been deleted meanwhile.
async fn describe(this: DataExport, caller: Member, link: Link) -> Result<Option<Value>> {
    let (name, query) = (link.name(), whole_life(&link, this.context.now()));
    let parts = tokio::try_join!(
        this.link_finder.history(&caller, &name),
        this.stats.report(&caller, Some(&name), &query)
    );
    match parts {
        Ok((history, mut statistics)) => {
            statistics.series.retain(|point| point.clicks > 0);
            Ok(Some(json!({ "link": link, "history": history, "statistics": statistics })))
        }
        Err(Error::Refused(Problem { code: ProblemCode::NotFound, .. })) => Ok(None),
        Err(error) => Err(error),
    }
}

fn whole_life(link: &Link, now: Timestamp) -> StatsQuery {
    let born = link.created_at.min(now).max(Timestamp::UNIX_EPOCH);
    let days = now.duration_since(born).as_hours() / 24 + 2;
    StatsQuery {
        from: Some(TimeZone::UTC.to_datetime(born).date()),
        interval: Some(if days > limits::POINTS as i64 { Interval::Month } else { Interval::Day }),
        ..StatsQuery::default()
    }
}
