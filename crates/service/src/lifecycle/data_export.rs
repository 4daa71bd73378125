//! Everything about a user, as one JSON document that is read as it is sent.

use std::sync::Arc;

use bytes::Bytes;
use futures::{
    StreamExt, TryStreamExt, future,
    stream::{self, BoxStream},
};
use jiff::{Timestamp, tz::TimeZone};
use model::{
    ActivityEntry, Interval, Link, LinkQuery, LinkState, Problem, ProblemCode, SharedReport,
    StatsQuery, limits,
};
use serde_json::{Value, json};
use use_case::use_case;

use super::personal_data::{Section, exported_sections};
use crate::{
    Error, Result,
    activity::Activity,
    auth::{ApiKeys, Sessions},
    campaigns::UtmPresets,
    checks::BrokenLinkMails,
    context::Context,
    links::{LinkFinder, Quotas, Tags},
    roles::{AccountHolder, Member},
    shared_reports::SharedReports,
    stats::{Export, Statistics},
    webhooks::Webhooks,
    weekly_summaries::WeeklySummaries,
    workspaces::Workspaces,
};

const LINKS_AT_ONCE: usize = 4;

type Items<T> = BoxStream<'static, Result<T>>;

#[derive(Clone)]
pub struct DataExport {
    pub(crate) context: Context,
    pub(crate) activity: Arc<Activity>,
    pub(crate) workspaces: Arc<Workspaces>,
    pub(crate) sessions: Arc<Sessions>,
    pub(crate) api_keys: Arc<ApiKeys>,
    pub(crate) quotas: Arc<Quotas>,
    pub(crate) link_finder: Arc<LinkFinder>,
    pub(crate) tags: Arc<Tags>,
    pub(crate) stats: Arc<Statistics>,
    pub(crate) utm_presets: Arc<UtmPresets>,
    pub(crate) shared_reports: Arc<SharedReports>,
    pub(crate) weekly_summaries: Arc<WeeklySummaries>,
    pub(crate) broken_link_mails: Arc<BrokenLinkMails>,
    pub(crate) webhooks: Arc<Webhooks>,
}

impl DataExport {
    /// All of the workspaces that they own, and their own links and changes in the others.
    /// It holds no secret, and no password's hash. A key's or a session's id is its digest.
    #[use_case]
    pub async fn export(&self, caller: &AccountHolder) -> Result<Export> {
        let actor = caller.actor();
        let memberships = self.workspaces.memberships(actor).await?;
        let mut members = Vec::new();
        for membership in &memberships {
            match self.workspaces.enter(actor.clone(), membership.id).await {
                Err(Error::Refused(_)) => {}
                member => members.push(member?),
            }
        }
        let (mut summaries, mut alerts) = (Vec::new(), Vec::new());
        for member in &members {
            alerts
                .extend(self.broken_link_mails.is_on(member).await?.then(|| member.workspace().id));
            summaries
                .extend(self.weekly_summaries.is_on(member).await?.then(|| member.workspace().id));
        }
        let (mut tags, mut presets, mut shared, mut quota) =
            (Vec::new(), Vec::new(), Vec::new(), None);
        let mut webhooks = Vec::new();
        for owned in members.iter().filter(|member| member.owner().is_ok()) {
            webhooks.extend(self.webhooks.list(&owned.webhook_owner()?).await?);
            tags.extend(self.tags.list(owned).await?);
            presets.extend(self.utm_presets.list(owned).await?);
            for report in self.shared_reports.list(&owned.editor()?).await? {
                let SharedReport { link, tag, created_at, expires_at, .. } = report;
                shared.push(json!({ "link": link, "tag": tag, "created_at": created_at, "expires_at": expires_at }));
            }
            if quota.is_none() {
                quota = Some(self.quotas.get(owned).await?);
            }
        }
        let of_each = |items: fn(Self, Member) -> Items<Value>| {
            let this = self.clone();
            array(stream::iter(members.clone()).flat_map(move |it| items(this.clone(), it)).boxed())
        };
        let mut parts = vec![text(format!("{{\"exported_at\":{}", json!(self.context.stamp())))];
        for section in exported_sections() {
            let (name, content) = match section {
                Section::Profile => ("profile", text(json!(actor.user()))),
                Section::Quota => ("quota", text(json!(quota))),
                Section::Keys => ("keys", text(json!(self.api_keys.list(caller).await?))),
                Section::Sessions => ("sessions", text(json!(self.sessions.list(caller).await?))),
                Section::Tags => ("tags", text(json!(tags))),
                Section::Workspaces => ("workspaces", text(json!(memberships))),
                Section::UtmPresets => ("utm_presets", text(json!(presets))),
                Section::SharedReports => ("shared_reports", text(json!(shared))),
                Section::WeeklySummaries => ("weekly_summaries", text(json!(summaries))),
                Section::BrokenLinkMails => ("broken_link_mails", text(json!(alerts))),
                Section::Webhooks => ("webhooks", text(json!(webhooks))),
                Section::Activity => ("activity", of_each(activity)),
                Section::Links => ("links", of_each(links)),
            };
            parts.extend([text(format!(",\n\"{name}\":")), content]);
        }
        parts.push(text("}\n"));
        let content = stream::iter(parts).flatten().map_ok(Bytes::from).boxed();
        Ok(Export { notice: None, content })
    }
}

fn text(text: impl ToString) -> Items<String> {
    stream::iter([Ok(text.to_string())]).boxed()
}

fn array(items: Items<Value>) -> Items<String> {
    let line = |(index, item): (usize, Result<Value>)| {
        item.map(|item| format!("{}\n{item}", if index == 0 { "" } else { "," }))
    };
    text("[").chain(items.enumerate().map(line)).chain(text("\n]")).boxed()
}

/// The items of all pages. `page` takes a cursor, and gives the next one with its items.
fn every<T: Send + 'static, F>(page: impl Fn(Option<String>) -> F + Send + 'static) -> Items<T>
where
    F: Future<Output = Result<(Vec<T>, Option<String>)>> + Send + 'static,
{
    let pages = stream::try_unfold(Some(None), move |cursor| {
        let page = cursor.map(&page);
        async move {
            let Some(page) = page else { return Ok::<_, Error>(None) };
            let (items, next) = page.await?;
            Ok(Some((stream::iter(items).map(Ok), next.map(Some))))
        }
    });
    pages.try_flatten().boxed()
}

fn activity(this: DataExport, caller: Member) -> Items<Value> {
    let (workspace, email) = (caller.workspace().id, caller.user().email.clone());
    let is_owner = caller.owner().is_ok();
    let is_wanted = move |entry: &ActivityEntry| {
        future::ready(is_owner || entry.author.split(", ").next() == Some(&email))
    };
    let entries = every(move |cursor| {
        let (this, caller) = (this.clone(), caller.clone());
        async move { this.activity.page(&caller, cursor.as_deref()).await }
    });
    let describe = move |entry| json!({ "workspace": workspace, "entry": entry });
    entries.try_filter(is_wanted).map_ok(describe).boxed()
}

fn links(this: DataExport, caller: Member) -> Items<Value> {
    let created_by = caller.owner().is_err().then(|| caller.user().email.clone());
    let (finder, member) = (this.link_finder.clone(), caller.clone());
    let in_state = move |state| {
        let (finder, member, created_by) = (finder.clone(), member.clone(), created_by.clone());
        let query = LinkQuery {
            limit: Some(limits::LARGEST_PAGE),
            created_by,
            state: Some(state),
            ..LinkQuery::default()
        };
        every(move |cursor| {
            let (finder, member) = (finder.clone(), member.clone());
            let query = LinkQuery { cursor, ..query.clone() };
            async move { finder.list(&member, &query).await.map(|it| (it.links, it.next_cursor)) }
        })
    };
    let links = in_state(LinkState::All).chain(in_state(LinkState::Trashed));
    links
        .map_ok(move |link| describe(this.clone(), caller.clone(), link))
        .try_buffered(LINKS_AT_ONCE)
        .try_filter_map(future::ok)
        .boxed()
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
            Ok(Some(json!({
                "workspace": caller.workspace().id,
                "link": link,
                "history": history,
                "statistics": statistics,
            })))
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
