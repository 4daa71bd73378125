//! What a column can mean, and the headers that say so.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::values::normalized;

/// Declares each field with its headers, so that none can lack them.
macro_rules! fields {
    ($($field:ident: $spellings:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Field {
            $($field,)*
        }

        const SPELLINGS: &[(Field, &str)] = &[$((Field::$field, $spellings),)*];
    };
}

// The first spelling is the field's name. Of two columns for one field, the earlier spelling wins
// in each row where it has text.
fields! {
    LongUrl: "long_url destination_url original_url target_url redirect_url full_url url_long \
        long_link original_link destination_link target_link url_original url_destination \
        url_target link_long link_original link_destination link_target destination target \
        redirect_to long original to url link urls links website",
    Code: "short_code alias custom_alias keyword slug custom_slug slashtag back_half custom_code \
        short_id code key path",
    ShortUrl: "short_url short_link bitlink shortened_url shortened_link url_short link_short \
        short_urls short_links tiny_url tiny_link branded_link vanity_url kurzlink kurz_url \
        lien_court url_courte enlace_corto url_corta link_curto shortened short",
    OtherCodes: "other_codes codes custom_link custom_links custom_bitlink custom_bitlinks \
        custom_url aliases custom_short_url custom_short_urls custom_short_link custom_short_links \
        custom_short_code custom_back_half custom_keyword",
    Domain: "domain short_domain custom_domain domain_full_name",
    IsCaseSensitive: "is_case_sensitive case_sensitive",
    Title: "title link_title page_title name link_name",
    Description: "description",
    Note: "note notes comment comments",
    Tags: "tags tag labels keywords",
    CreatedAt: "created_at date_created created creation_date created_date created_on \
        creation_time created_time timestamp date_added added date",
    ExpiresAt: "expires_at expire_at expire_in expires expires_on expiry expiry_date expiration \
        expiration_date expiration_at expiry_time expiration_time expire_time expire_date \
        expired_at valid_until meta_valid_until",
    StartsAt: "starts_at valid_since valid_from meta_valid_since",
    Clicks: "click_count clicks_for_all_time all_time_clicks lifetime_clicks total_clicks clicks \
        visits_summary_total visits_all_time visits_lifetime lifetime_visits visits visit_count \
        visits_count total_visits hits earlier_clicks",
    MaxClicks: "max_clicks click_limit clicks_limit max_visits meta_max_visits",
    UsedClicks: "used_clicks",
    Status: "status",
    IsActive: "is_active active enabled is_enabled",
    IsPaused: "is_paused paused is_disabled disabled disabled_at",
    IsArchived: "is_archived archived",
    IsDeleted: "is_deleted deleted deleted_at banned is_banned",
    Blocked: "blocked is_blocked",
    Password: "has_password password password_protected",
    SecretKey: "secret_key",
    Confirm: "confirm",
    MembersOnly: "members_only",
    FallbackUrl: "fallback_url expired_url",
    ForwardQuery: "forward_query redirect_with_query preserve_query_string",
    ForwardPath: "forward_path",
    Subpaths: "subpath_matching",
    PathSuffix: "preserve_path_suffix",
    RedirectStatus: "redirect_status redirect_type",
    Rules: "rules",
    Variants: "variants",
    HasRules: "has_rules has_redirect_rules",
    Ios: "ios device_long_urls_ios",
    Android: "android device_long_urls_android",
    Countries: "geo",
    CardTitle: "card_title og_title",
    CardDescription: "card_description og_description",
    CardImage: "card_image_url og_image",
    UtmSource: "utm_source",
    UtmMedium: "utm_medium",
    UtmCampaign: "utm_campaign",
    UtmTerm: "utm_term",
    UtmContent: "utm_content",
}

enum Kind {
    Descriptive,
    CreationTime,
    Destination,
    /// A time at which the link starts or stops working.
    Schedule,
    /// Anything else that bears on where a link leads, or whether it works.
    Setting,
}

/// The ranks from here on are of clicks that may be for only a part of a link's life.
pub const PERIOD_RANK: usize = 100;

static BY_NAME: LazyLock<HashMap<String, (Field, usize)>> = LazyLock::new(|| {
    let ranked = SPELLINGS.iter().flat_map(|&(field, spellings)| {
        spellings.split(' ').enumerate().map(move |(rank, name)| (plain_name(name), (field, rank)))
    });
    ranked.collect()
});

impl Field {
    pub const COUNT: usize = SPELLINGS.len();
    pub const UTM: [Self; 5] =
        [Self::UtmSource, Self::UtmMedium, Self::UtmCampaign, Self::UtmTerm, Self::UtmContent];

    pub fn times() -> impl Iterator<Item = Self> {
        SPELLINGS.iter().map(|&(field, _)| field).filter(|field| field.is_a_time())
    }

    pub fn name(self) -> &'static str {
        SPELLINGS[self as usize].1.split(' ').next().unwrap_or_default()
    }

    /// It has no bearing on where a link leads, or whether it works.
    pub fn only_describes(self) -> bool {
        matches!(self.kind(), Kind::Descriptive | Kind::CreationTime)
    }

    /// Its cell is a URL that visitors are sent to.
    pub fn is_a_destination(self) -> bool {
        matches!(self.kind(), Kind::Destination)
    }

    pub fn is_a_time(self) -> bool {
        matches!(self.kind(), Kind::CreationTime | Kind::Schedule)
    }

    fn kind(self) -> Kind {
        use Field::*;
        match self {
            Title | Description | Note | Tags | Clicks | IsArchived | CardTitle
            | CardDescription | CardImage => Kind::Descriptive,
            CreatedAt => Kind::CreationTime,
            LongUrl | FallbackUrl | Ios | Android => Kind::Destination,
            ExpiresAt | StartsAt => Kind::Schedule,
            Code | ShortUrl | OtherCodes | Domain | IsCaseSensitive | MaxClicks | UsedClicks
            | Status | IsActive | IsPaused | IsDeleted | Blocked | Password | SecretKey
            | Confirm | MembersOnly | ForwardQuery | ForwardPath | Subpaths | PathSuffix
            | RedirectStatus | Rules | Variants | HasRules | Countries | UtmSource | UtmMedium
            | UtmCampaign | UtmTerm | UtmContent => Kind::Setting,
        }
    }

    pub fn of(header: &str) -> Option<Self> {
        Self::ranked(header).map(|(field, _)| field)
    }

    /// With the spelling's rank: the lower, the surer.
    pub fn ranked(header: &str) -> Option<(Self, usize)> {
        if header.len() > 200 {
            return None;
        }
        let whole = plain_name(header);
        if let Some(&known) = BY_NAME.get(&whole) {
            return Some(known);
        }
        let (name, remark) = header.split_once(['(', '[', '（']).unwrap_or((header, ""));
        let remark = plain_name(remark);
        match BY_NAME.get(&plain_name(name)).copied() {
            Some((Self::Clicks, _)) => Some((Self::Clicks, period_rank(&remark))),
            Some((Self::LongUrl, rank)) if remark.starts_with("short") => {
                Some((Self::ShortUrl, rank))
            }
            Some(known) => Some(known),
            None => {
                let period =
                    whole.strip_prefix("engagements").or_else(|| whole.strip_prefix("clicks"))?;
                Some((Self::Clicks, period_rank(period)))
            }
        }
    }
}

/// A file may have a column of clicks for each of several periods, of which the longest counts.
fn period_rank(period: &str) -> usize {
    let says = |words: &[&str]| words.iter().any(|word| period.contains(word));
    if says(&["last", "past", "day", "week", "month", "year", "range", "unique"]) {
        PERIOD_RANK + 2
    } else if says(&["alltime", "lifetime"]) {
        1
    } else if says(&["max", "all", "total"]) {
        PERIOD_RANK
    } else {
        PERIOD_RANK + 1
    }
}

/// A header's letters and digits, in one case.
pub fn plain_name(header: &str) -> String {
    let mut name = normalized(header);
    name.retain(char::is_alphanumeric);
    name
}
