//! Everything about a user, as one JSON document that is read as it is sent.

use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt, future, stream};
use jiff::{Timestamp, tz::TimeZone};
use model::{Interval, Link, LinkQuery, Problem, ProblemCode, StatsQuery, limits};
use serde_json::{Value, json};

use super::Caller;
use crate::{Error, Export, Result, Service};

const LINKS_AT_ONCE: usize = 4;

impl Service {
    /// It holds no secret, and no password's hash. A key's or a session's id is its digest.
    pub async fn export_account(&self, caller: &Caller) -> Result<Export> {
        caller.may_manage_account()?;
        let head = format!(
            "{{\"exported_at\":{},\n\"profile\":{},\n\"quota\":{},\n\"keys\":{},\n\
             \"sessions\":{},\n\"tags\":{},\n\"links\":[",
            json!(self.stamp()),
            json!(caller.user),
            json!(self.quota(caller).await?),
            json!(self.keys(caller).await?),
            json!(self.sessions(caller).await?),
            json!(self.tags(caller).await?),
        );
        let (this, owner) = (self.clone(), caller.clone());
        let links = every_link(self.clone(), caller.clone())
            .map_ok(move |link| describe(this.clone(), owner.clone(), link))
            .try_buffered(LINKS_AT_ONCE)
            .try_filter_map(future::ok::<Option<Value>, Error>)
            .enumerate()
            .map(|(place, link)| {
                link.map(|link| format!("{}\n{link}", if place == 0 { "" } else { "," }))
            });
        let text = stream::iter([Ok(head)]).chain(links).chain(stream::iter([Ok("\n]}\n".into())]));
        Ok(Export { notice: None, content: text.map_ok(Bytes::from).boxed() })
    }
}

fn every_link(service: Service, caller: Caller) -> impl Stream<Item = Result<Link>> + Send {
    let first = LinkQuery { limit: Some(limits::LARGEST_PAGE), ..LinkQuery::default() };
    let pages = stream::try_unfold(Some(first), move |query| {
        let (service, caller) = (service.clone(), caller.clone());
        async move {
            let Some(query) = query else { return Ok::<_, Error>(None) };
            let page = service.list_links(&caller, &query).await?;
            let next = page.next_cursor.map(|cursor| LinkQuery { cursor: Some(cursor), ..query });
            Ok(Some((stream::iter(page.links).map(Ok::<Link, Error>), next)))
        }
    });
    pages.try_flatten()
}

/// `None` if the link has been deleted meanwhile.
async fn describe(service: Service, caller: Caller, link: Link) -> Result<Option<Value>> {
    let (name, query) = (link.name(), whole_life(&link, service.now()));
    let parts = tokio::try_join!(
        service.link_history(&caller, &name),
        service.stats(&caller, Some(&name), &query)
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
