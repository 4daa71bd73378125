//! The one query and the one answer behind every report.

use std::collections::BTreeMap;

use jiff::{Timestamp, civil::Date};
use serde::{Deserialize, Serialize};

use crate::{GroupBy, Problem, encode_query};

/// A property of a click that reports rank and filter by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Dimension {
    // Stored clicks hold their values in this order: add at the end only.
    Country,
    City,
    Referrer,
    Device,
    Browser,
    Os,
    /// `qr` for a scan of the link's QR code, `link` for any other click.
    Source,
}

impl Dimension {
    pub const ALL: [Self; 7] = [
        Self::Country,
        Self::City,
        Self::Referrer,
        Self::Device,
        Self::Browser,
        Self::Os,
        Self::Source,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Country => "country",
            Self::City => "city",
            Self::Referrer => "referrer",
            Self::Device => "device",
            Self::Browser => "browser",
            Self::Os => "os",
            Self::Source => "source",
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
pub enum Interval {
    Hour,
    #[default]
    Day,
    Month,
}

impl Interval {
    pub const ALL: [Self; 3] = [Self::Hour, Self::Day, Self::Month];

    pub fn name(self) -> &'static str {
        match self {
            Self::Hour => "hour",
            Self::Day => "day",
            Self::Month => "month",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct StatsQuery {
    /// The first day, in `tz`. By default 29 days before `to`.
    pub from: Option<Date>,
    /// The last day, in `tz`. By default today.
    pub to: Option<Date>,
    /// An IANA name. By default UTC.
    pub tz: Option<String>,
    pub interval: Option<Interval>,
    /// A click must have each of these values. An empty one stands for "unknown".
    pub filters: BTreeMap<Dimension, String>,
    /// Its link must have each of these. An empty one stands for "none".
    pub link_filters: BTreeMap<GroupBy, String>,
    /// Leaves out the quarter hours before this one's. No query string holds it, or the next.
    #[serde(skip)]
    pub since: Option<Timestamp>,
    /// Leaves out the quarter hours after this one's.
    #[serde(skip)]
    pub until: Option<Timestamp>,
}

impl StatsQuery {
    /// Takes one parameter of a query string. An unknown name is refused, since a misspelt
    /// filter would otherwise give the unfiltered figures without a word.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), Problem> {
        let date = || {
            // The parser would also take a time, and drop it.
            let date = value.parse().ok().filter(|_| value.len() == 10);
            date.ok_or_else(|| {
                Problem::invalid(name, format!("`{name}` must be a date, such as 2027-01-31."))
            })
        };
        match name {
            "from" => self.from = Some(date()?),
            "to" => self.to = Some(date()?),
            "tz" => self.tz = Some(value.to_owned()),
            "interval" => {
                let known = Interval::ALL.into_iter().find(|interval| interval.name() == value);
                let unknown = || Problem::invalid(name, "`interval` is hour, day or month.");
                self.interval = Some(known.ok_or_else(unknown)?);
            }
            // Clients of the first release may send a blank domain with every request.
            "domain" | "link" if value.is_empty() => {}
            _ => {
                if let Some(by) = GroupBy::named(name) {
                    self.link_filters.insert(by, value.to_owned());
                    return Ok(());
                }
                let known = Dimension::ALL.into_iter().find(|dimension| dimension.name() == name);
                let dimension = known.ok_or_else(|| {
                    let filters = Dimension::ALL.map(Dimension::name).into_iter();
                    let filters =
                        Vec::from_iter(filters.chain(GroupBy::ALL.map(GroupBy::name))).join(", ");
                    let detail = format!("A report takes only from, to, tz, interval, {filters}.");
                    Problem::invalid(name, detail)
                })?;
                self.filters.insert(dimension, value.to_owned());
            }
        }
        Ok(())
    }

    /// Those on links and those on clicks, each by its parameter's name.
    pub fn all_filters(&self) -> impl Iterator<Item = (&'static str, &str)> {
        let on_links = self.link_filters.iter().map(|(by, value)| (by.name(), value.as_str()));
        on_links.chain(self.filters.iter().map(|(of, value)| (of.name(), value.as_str())))
    }

    /// The query string that [`Self::set`] reads back, without a `?`.
    pub fn to_query_string(&self) -> String {
        let settings = [
            ("from", self.from.map(|date| date.to_string())),
            ("to", self.to.map(|date| date.to_string())),
            ("tz", self.tz.clone()),
            ("interval", self.interval.map(|interval| interval.name().to_owned())),
        ];
        let filters = self.all_filters().map(|(name, value)| (name, Some(value.to_owned())));
        let all = settings.into_iter().chain(filters);
        encode_query(all.filter_map(|(name, value)| Some((name, value?))))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Stats {
    pub from: Date,
    pub to: Date,
    #[cfg_attr(feature = "openapi", schema(examples("Europe/Berlin")))]
    pub tz: String,
    pub interval: Interval,
    /// By people: bots are left out.
    #[cfg_attr(feature = "openapi", schema(examples(12)))]
    pub clicks: u64,
    /// Each visitor is counted once on each UTC day.
    #[cfg_attr(feature = "openapi", schema(examples(9)))]
    pub visitors: u64,
    /// Crawlers, link previews, prefetches and `HEAD` requests.
    pub bots: u64,
    /// A point for each interval, oldest first.
    pub series: Vec<Point>,
    /// Largest first. Each adds up to `clicks`.
    pub breakdowns: BTreeMap<Dimension, Vec<Share>>,
    /// Empty in the report for one link.
    pub top_links: Vec<TopLink>,
    /// Empty in the report for an account, and for a link that has had no variants.
    pub variants: Vec<VariantClicks>,
    /// Clicks that an import brought along. They have no dates, so no other figure has them.
    pub earlier_clicks: u64,
    /// Says what is missing, when the range reaches past the clicks that are kept.
    pub notice: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    pub clicks: u64,
    pub visitors: u64,
    pub bots: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Point {
    pub start: Timestamp,
    pub clicks: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Share {
    /// Null where the value is unknown; `other` for the long tail.
    pub value: Option<String>,
    pub clicks: u64,
}

impl Share {
    pub const OTHER: &str = "other";
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct TopLink {
    #[cfg_attr(feature = "openapi", schema(examples("menu")))]
    pub short_code: String,
    pub domain: Option<String>,
    #[cfg_attr(feature = "openapi", schema(examples("https://s.example/menu")))]
    pub short_url: String,
    pub title: Option<String>,
    pub clicks: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct VariantClicks {
    /// Null for all those that the link no longer has.
    #[cfg_attr(feature = "openapi", schema(examples("https://example.com/lunch")))]
    pub long_url: Option<String>,
    pub weight: u32,
    pub clicks: u64,
}
