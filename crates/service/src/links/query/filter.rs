//! Decides which index rows a listing wants, without decoding those that it does not.

use std::sync::Arc;

use jiff::{civil::Date, tz::TimeZone};
use model::{JobId, LinkQuery, LinkState, Problem, Timestamp, limits, utm};
use percent_encoding::percent_decode_str;
use store::{Change, Row};

use crate::{
    Result,
    links::indexes::{FOLDED, index_row, search_form, without_accents, without_case},
    policy::Policy,
    stored_link::{Code, Record},
    text::fold,
};

const SEARCHED: [&str; 5] = ["code", "title", "long_url", "tags", FOLDED];

/// A word of a search that reads as `https://s.example/menu`, `s.example/menu` or `/menu`.
#[derive(Clone)]
struct ShortUrl {
    /// `None` for any, and `Some(None)` for the default one.
    domain: Option<Option<String>>,
    /// The start of a code, since the rest may be yet to be typed.
    code: String,
}

impl ShortUrl {
    fn read(word: &str, domain_of: impl Fn(&str) -> Option<String>) -> Option<Self> {
        let bare = word.strip_prefix("https://").or(word.strip_prefix("http://")).unwrap_or(word);
        let (host, path) = bare.split_once('/')?;
        let path = path.split(['?', '#']).next()?.trim_end_matches('/');
        let code = search_form(&percent_decode_str(path).decode_utf8_lossy());
        let domain = (!host.is_empty()).then(|| domain_of(host));
        (!code.is_empty()).then_some(Self { domain, code })
    }

    fn names(&self, code: &Code) -> bool {
        self.domain.as_ref().is_none_or(|domain| *domain == code.domain)
            && search_form(&code.text).starts_with(&self.code)
    }
}

#[derive(Clone, Default)]
pub struct Filter {
    /// Each must occur somewhere, or be one of the link's short URLs.
    words: Vec<(String, Option<ShortUrl>)>,
    tag: Option<String>,
    any_tag: Vec<String>,
    /// `None` for any, and `Some(None)` for the default one.
    on_domain: Option<Option<String>>,
    campaign: Option<String>,
    /// `None` takes every link, in the trash too.
    pub(super) state: Option<LinkState>,
    pub(super) unused_since: Option<Timestamp>,
    /// The index keys of the only links that may pass.
    pub(super) only: Option<Vec<String>>,
    /// The id of a job whose links pass, whatever it has made of them.
    job: Option<String>,
    /// A user's id, as rows spell it.
    pub created_by: Option<String>,
    now: Timestamp,
    policy: Arc<Policy>,
    text: String,
}

impl Filter {
    /// `domain_of` gives a host as codes have it: `None` for the default one.
    pub fn new(
        query: &LinkQuery,
        now: Timestamp,
        policy: Arc<Policy>,
        domain_of: impl Fn(&str) -> Option<String>,
    ) -> Result<Self, Problem> {
        let given = [
            ("q", &query.q, limits::SEARCH_CHARS),
            ("tag", &query.tag, limits::TAG_CHARS),
            ("utm_campaign", &query.utm_campaign, limits::FILTER_CHARS),
        ];
        for (name, text, most) in given {
            if text.as_ref().is_some_and(|text| text.chars().count() > most) {
                return Err(Problem::invalid(
                    name,
                    format!("`{name}` has at most {most} characters."),
                ));
            }
        }
        if query.any_tag.len() > limits::TAGS_ON_A_LINK {
            let detail = format!("A list takes at most {} tags.", limits::TAGS_ON_A_LINK);
            return Err(Problem::invalid("tags", detail));
        }
        let words = without_case(query.q.as_deref().unwrap_or_default());
        let word = |word: &str| (without_accents(word), ShortUrl::read(word, &domain_of));
        Ok(Self {
            words: words.split_whitespace().map(word).collect(),
            tag: query.tag.as_deref().map(|tag| fold(tag.trim())).filter(|tag| !tag.is_empty()),
            campaign: query
                .utm_campaign
                .as_deref()
                .map(|name| fold(name.trim()))
                .filter(|it| !it.is_empty()),
            state: query.state.or(Some(LinkState::Unarchived)),
            unused_since: query
                .unused_since
                .as_deref()
                .filter(|it| !it.is_empty())
                .map(day_or_time)
                .transpose()?,
            any_tag: query.any_tag.iter().map(|tag| fold(tag.trim())).collect(),
            on_domain: query.on_domain.as_deref().map(&domain_of),
            only: None,
            job: None,
            created_by: None,
            now,
            policy,
            text: String::new(),
        })
    }

    /// In whatever state, the trash included.
    pub fn anywhere(self) -> Self {
        Self { state: None, ..self }
    }

    /// Lets a job that is resumed find the links that it has changed.
    pub fn or_changed_by(self, job: Option<JobId>) -> Self {
        Self { job: job.map(|job| job.to_string()), ..self }
    }

    pub(super) fn is_changed_by_its_job(&self, row: &Row) -> bool {
        self.job.as_ref().is_some_and(|job| {
            row.bytes("job").split(|c| *c == b' ').any(|id| id == job.as_bytes())
        })
    }

    /// Whether a row can pass only by its text.
    pub(super) fn has_words(&self) -> bool {
        !self.words.is_empty() && self.job.is_none()
    }

    /// Whether a row might pass, given a test of what its text might contain.
    pub(super) fn may_match(&self, may_contain: impl Fn(&str) -> bool) -> bool {
        (self.words.iter()).all(|(word, url)| {
            may_contain(word) || url.as_ref().is_some_and(|url| may_contain(&url.code))
        })
    }

    /// For a link that has changed since it passed.
    pub fn still_passes(&mut self, record: &Record) -> bool {
        let write = index_row(record);
        let Change::Put(cells) = write.change else { return false };
        self.passes(&Row { key: write.key, cells }) == Ok(true)
    }

    pub fn passes(&mut self, row: &Row) -> store::Result<bool> {
        let text_of = |column| str::from_utf8(row.bytes(column)).unwrap_or_default();
        if row.bytes("long_url").is_empty() {
            return Ok(false);
        }
        if self.is_changed_by_its_job(row) {
            return Ok(true);
        }
        if let Some(user) = &self.created_by {
            let maker = Some(text_of("created_by")).filter(|id| !id.is_empty());
            if maker.unwrap_or(text_of("owner_user_id")) != user {
                return Ok(false);
            }
        }
        if let Some(tag) = &self.tag
            && !text_of("tags").split(',').any(|held| fold(held) == *tag)
        {
            return Ok(false);
        }
        if !self.any_tag.is_empty()
            && !text_of("tags").split(',').any(|held| self.any_tag.contains(&fold(held)))
        {
            return Ok(false);
        }
        if let Some(domain) = &self.on_domain
            && Record::read(row)?.shown_code().domain != *domain
        {
            return Ok(false);
        }
        if let Some(campaign) = &self.campaign
            && fold(utm::value(text_of("long_url"), "utm_campaign").trim()) != *campaign
        {
            return Ok(false);
        }
        if let Some(state) = self.state
            && !self.may_be_in(state, row)?
        {
            return Ok(false);
        }
        if !self.words.is_empty() {
            searched_text(row, &mut self.text);
        }
        for (_, url) in self.words.iter().filter(|(word, _)| !self.text.contains(word)) {
            // The text has every code, so few rows need decoding.
            let Some(url) = url.as_ref().filter(|url| self.text.contains(&url.code)) else {
                return Ok(false);
            };
            if !Record::read(row)?.codes().iter().any(|code| url.names(code)) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Its row does not say whether a link is broken, or whether it has reached its limit.
    fn may_be_in(&self, wanted: LinkState, row: &Row) -> store::Result<bool> {
        let (is_trashed, is_archived) =
            ["trashed_at", "is_archived"].map(|it| !row.bytes(it).is_empty()).into();
        match wanted {
            _ if is_trashed => return Ok(wanted == LinkState::Trashed),
            LinkState::Archived => return Ok(is_archived),
            LinkState::Unarchived => return Ok(!is_archived),
            LinkState::All | LinkState::Broken => return Ok(true),
            _ => {}
        }
        if ["options", "blocked"].iter().all(|column| row.bytes(column).is_empty())
            && self.policy.blocked_hosts() == 0
        {
            return Ok(wanted
                == LinkState::of(
                    row.required("is_active")?,
                    row.optional("expires_at")?,
                    self.now,
                ));
        }
        let record = Record::read(row)?;
        Ok(match record.details.as_ref().map(|details| details.state(self.now)) {
            _ if self.policy.why_blocked(&record).is_some() => wanted == LinkState::Blocked,
            Some(LinkState::Active) if wanted == LinkState::UsedUp => record.max_clicks().is_some(),
            state => state == Some(wanted),
        })
    }
}

/// Replaces `text` with what a search looks through in an index row.
pub(super) fn searched_text(row: &Row, text: &mut String) {
    text.clear();
    let text_of = |column| str::from_utf8(row.bytes(column)).unwrap_or_default();
    text.extend(SEARCHED.into_iter().flat_map(|column| [text_of(column), "\n"]));
    text.make_ascii_lowercase();
    if !text.is_ascii() {
        *text = without_accents(text);
    }
}

fn day_or_time(text: &str) -> Result<Timestamp, Problem> {
    // A date's own parser would also take a time with no offset, and drop it.
    let day = || text.parse::<Date>().ok().filter(|_| !text.contains(':'));
    let time = text.parse().ok().or_else(|| TimeZone::UTC.to_timestamp(day()?.into()).ok());
    time.ok_or_else(|| {
        let detail = "`unused_since` is a day such as 2026-03-14, or a time with its offset.";
        Problem::invalid("unused_since", detail)
    })
}
