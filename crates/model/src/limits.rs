//! The limit on each input. `docs/reference/limits.md` lists them for users.

/// Bytes in a destination, both as given and as serialized.
pub const DESTINATION_BYTES: usize = 8192;
pub const ALIAS_CHARS: usize = 128;
pub const TITLE_CHARS: usize = 500;
pub const NOTE_CHARS: usize = 2000;
pub const TAG_CHARS: usize = 50;
pub const TAGS_ON_A_LINK: usize = 20;
pub const SEARCH_CHARS: usize = 200;

pub const CODES_OF_A_LINK: usize = 20;
/// Codes that a link can be given after its first. Each stays reserved, and costs no quota.
pub const CODES_EVER_GAINED: usize = 50;
pub const RULES_ON_A_LINK: usize = 20;
/// Values in one of a rule's lists.
pub const VALUES_IN_A_RULE: usize = 250;
/// Characters in the name, and in the value, of a rule's query parameter.
pub const PARAMETER_CHARS: usize = 200;
pub const VARIANTS_ON_A_LINK: usize = 10;
pub const VARIANT_WEIGHT: u32 = 10_000;
/// The highest `max_clicks`, and the most earlier clicks.
pub const CLICKS: u64 = 1_000_000_000_000;
/// Parts between slashes in a code of a link that forwards paths.
pub const FORWARDING_SEGMENTS: usize = 8;
/// Bytes of a visitor's path and query that are forwarded.
pub const FORWARDED_BYTES: usize = 4096;
/// Links in one bulk create.
pub const BULK_CREATES: usize = 1000;
pub const IDEMPOTENCY_KEY_BYTES: usize = 255;

pub const DOMAINS: usize = 1000;
pub const USERS_OF_A_DOMAIN: usize = 500;
pub const BLOCKED_HOSTS: usize = 500_000;
/// Characters in the reason for a block.
pub const REASON_CHARS: usize = 500;

pub const DEFAULT_PAGE: usize = 50;
pub const LARGEST_PAGE: usize = 200;
/// Links in a ranking of YOURLS's API.
pub const MOST_CLICKED: usize = 1000;
/// Links in one bulk action.
pub const BULK_LINKS: usize = 200;
/// What the report of a change to many links lists: changes, and refused links.
pub const SAMPLE_CHANGES: usize = 50;
pub const REFUSALS_LISTED: usize = 1000;
/// Links in one check that a member asks for, and such checks that a workspace has running.
pub const LINKS_IN_A_CHECK: u64 = 1000;
pub const CHECKS_AT_ONCE: usize = 3;
pub const TRASH_DAYS: i64 = 30;
/// Revisions that a link's history shows.
pub const REVISIONS: usize = 100;

pub const EMAIL_BYTES: usize = 254;
/// Characters in the name of a person, a workspace or an API key.
pub const NAME_CHARS: usize = 100;
pub const SHORTEST_PASSWORD: usize = 8;
pub const LONGEST_PASSWORD: usize = 256;
pub const KEYS_FOR_A_USER: usize = 100;
/// Jobs that a workspace can have running, and ended ones that are kept.
pub const JOBS_OF_A_WORKSPACE: usize = 100;

pub const MEMBERS_OF_A_WORKSPACE: usize = 1000;
pub const WORKSPACES_OF_A_USER: usize = 200;
pub const SLUG_CHARS: usize = 40;
/// A workspace keeps its earlier slugs, so that old addresses work.
pub const SLUGS_OF_A_WORKSPACE: usize = 10;
pub const INVITED_AT_ONCE: usize = 50;
pub const INVITATIONS_OF_A_WORKSPACE: usize = 200;
pub const ACTIVITY_DAYS: i64 = 180;

/// Points in a report's series.
pub const POINTS: usize = 2400;
/// Characters in the value of a report's filter.
pub const FILTER_CHARS: usize = 255;

pub const CARD_TITLE_CHARS: usize = 200;
pub const CARD_DESCRIPTION_CHARS: usize = 500;
/// Bytes in an uploaded image, and pixels on each of its sides.
pub const IMAGE_BYTES: usize = 2 << 20;
pub const IMAGE_PIXELS: u32 = 4096;
pub const IMAGES_OF_A_WORKSPACE: usize = 500;
pub const QR_PIXELS: std::ops::RangeInclusive<u32> = 64..=2048;
/// Modules in a QR code's border.
pub const QR_MARGIN: u32 = 16;
pub const QR_CODES_IN_A_ZIP: usize = 500;
pub const UTM_PRESETS: usize = 100;
pub const LINKS_IN_A_CAMPAIGN: usize = 200;
pub const SHARED_REPORTS: usize = 100;
/// Bytes in each of a domain's two files of app links. Apple reads no more.
pub const APP_LINKS_BYTES: usize = 128_000;

pub const WEBHOOKS: usize = 10;
pub const WEBHOOK_URL_BYTES: usize = 2048;
pub const CLICKS_IN_A_WEBHOOK: usize = 1000;
/// A webhook is switched off once it has failed for this long, or has this much waiting.
pub const WEBHOOK_RETRY_HOURS: i64 = 24;
pub const WEBHOOK_BACKLOG_BYTES: usize = 256 << 20;
/// Deliveries in a webhook's log, and the days for which those and its backlog are kept.
pub const DELIVERIES_KEPT: usize = 50;
pub const DELIVERY_DAYS: i64 = 7;
