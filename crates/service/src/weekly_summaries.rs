//! A mail on Monday morning about the week before, for members who ask for it.

use std::{fmt::Write as _, sync::Arc, time::Duration};

use jiff::{ToSpan, civil::Date, tz::TimeZone};
use model::{Group, GroupBy, StatsQuery, Timestamp, change, number};
use store::{Decision, Fields, KeyRange, Row, Store, Table, Write, boxed};
use use_case::use_case;

use crate::{
    Result,
    context::Context,
    outbox::{Letter, Outbox},
    roles::Member,
    settings::Settings,
    stats::{Overview, Statistics},
    workspaces::{Workspaces, subscription_key},
};

const LOOK_EVERY: Duration = Duration::from_secs(600);
/// On Monday, by the member's clock.
const HOUR: i64 = 8;
const ROWS_SHOWN: usize = 5;

pub struct WeeklySummaries {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) settings: Arc<Settings>,
    pub(crate) outbox: Arc<Outbox>,

    pub(crate) workspaces: Arc<Workspaces>,
    pub(crate) stats: Arc<Statistics>,
}

impl WeeklySummaries {
    #[use_case]
    pub async fn is_on(&self, caller: &Member) -> Result<bool> {
        Ok(self.store.get(Table::WeeklySummaries, &subscription_key(caller)).await?.is_some())
    }

    /// With the zone that their weeks are in, or with `None` to stop. The first comes next Monday.
    #[use_case]
    pub async fn set(&self, caller: &Member, zone: Option<&TimeZone>) -> Result<()> {
        caller.actor().account_holder()?;
        let Some(zone) = zone else {
            return Ok(self
                .store
                .write(Write::delete(Table::WeeklySummaries, subscription_key(caller)))
                .await?);
        };
        self.settings.require_mail()?;
        let fields = Fields::new()
            .text("zone", zone.iana_name().unwrap_or("UTC"))
            .text("sent_on", latest_monday(self.context.now(), zone));
        let write = |_: Option<&Row>| Ok(Decision::Write(fields.clone(), ()));
        Ok(self
            .store
            .update(Table::WeeklySummaries, &subscription_key(caller), self.context.nonce(), write)
            .await?)
    }

    /// Runs for as long as there is an SMTP server, and may be dropped at any point.
    #[boxed]
    pub(crate) async fn keep_posting(&self) {
        while self.settings.smtp.is_some() {
            if let Err(error) = self.post_due().await {
                tracing::warn!(%error, "weekly summaries are left for the next round");
            }
            tokio::time::sleep(LOOK_EVERY).await;
        }
    }

    /// One that fails does not hold up the others.
    #[use_case]
    pub async fn post_due(&self) -> Result<()> {
        let mut outcome = Ok(());
        let mut pages = self.store.patient().pages(Table::WeeklySummaries, KeyRange::all(), 500);
        while let Some(rows) = pages.next().await? {
            for row in rows {
                outcome = outcome.and(self.post_if_due(row).await);
            }
        }
        outcome
    }

    async fn post_if_due(&self, row: Row) -> Result<()> {
        let zone = TimeZone::get(&row.required::<String>("zone")?).unwrap_or(TimeZone::UTC);
        let (monday, last) =
            (latest_monday(self.context.now(), &zone), row.required::<Date>("sent_on")?);
        if monday <= last {
            return Ok(());
        }
        let Some(member) = self.workspaces.subscriber(Table::WeeklySummaries, &row).await? else {
            return Ok(());
        };
        let letter = self.compose(&member, monday, &zone).await?;
        // Whoever moves the date posts the letter. A crash in between loses it, and never doubles it.
        if self.move_date(&row.key, last, monday).await?
            && let Err(error) = self.outbox.post(vec![letter]).await
        {
            self.move_date(&row.key, monday, last).await?;
            return Err(error);
        }
        Ok(())
    }

    async fn move_date(&self, key: &str, from: Date, to: Date) -> Result<bool> {
        let decide = |row: Option<&Row>| {
            Ok(match row.map(|row| row.required("sent_on")).transpose()? == Some(from) {
                true => Decision::Write(Fields::new().text("sent_on", to), true),
                false => Decision::Leave(false),
            })
        };
        Ok(self.store.update(Table::WeeklySummaries, key, self.context.nonce(), decide).await?)
    }

    async fn compose(&self, member: &Member, monday: Date, zone: &TimeZone) -> Result<Letter> {
        let (from, to) = (monday.saturating_sub(7.days()), monday.saturating_sub(1.day()));
        let tz = zone.iana_name().map(String::from);
        let query = StatsQuery { from: Some(from), to: Some(to), tz, ..StatsQuery::default() };
        let access = self.stats.access(member, None).await?;
        let Overview { stats, previous, groups, is_partial, .. } =
            self.stats.overview(&access, &query).await?;

        let figure = |name: &str, now, before: Option<u64>| {
            let change = before.map(|before| format!(" ({})", change(now, before)));
            format!("{name}: {}{}\n", number(now), change.unwrap_or_default())
        };
        let (workspace, before) = (member.workspace(), previous.map(|report| report.totals));
        let [first, last] = [from, to].map(|date| date.strftime("%-d %B"));
        let mut text =
            format!("“{}”, from {first} to {last}, against the week before.\n\n", workspace.name);
        text += &figure("Clicks", stats.clicks, before.map(|totals| totals.clicks));
        text += &figure("Visitors", stats.visitors, before.map(|totals| totals.visitors));
        let headings = [
            (GroupBy::Link, "links"),
            (GroupBy::UtmCampaign, "campaigns"),
            (GroupBy::UtmSource, "UTM sources"),
        ];
        for (by, heading) in headings {
            let rows = groups.get(&by).into_iter().flatten().take(ROWS_SHOWN);
            let row =
                |it: &Group| figure(&format!("- {}", it.value), it.clicks, it.previous_clicks);
            let rows: String = rows.map(row).collect();
            if !rows.is_empty() {
                let _ = write!(text, "\nTop {heading}\n{rows}");
            }
        }
        if is_partial {
            text += "\nThese lists leave out the clicks of rarely clicked links.\n";
        }
        let page = format!("/stats?{}", query.to_query_string());
        let page = self.settings.page_in(workspace.slug.as_deref(), &page);
        let _ = write!(
            text,
            "\nThe whole report is here. At its end you can stop these mails:\n{page}\n"
        );
        Ok(Letter::WeeklySummary { email: member.user().email.clone(), text })
    }
}

/// The last one whose [`HOUR`] has come.
fn latest_monday(now: Timestamp, zone: &TimeZone) -> Date {
    let day = zone.to_datetime(now).saturating_sub(HOUR.hours()).date();
    day.saturating_sub(i64::from(day.weekday().to_monday_zero_offset()).days())
}
