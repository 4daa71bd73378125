//! Types shared by the browser, the server functions and REST. No I/O; builds for WASM.

mod account;
pub mod admin;
mod ambient;
mod campaign;
mod domain;
mod groups;
mod id;
mod job;
pub mod limits;
mod link;
mod problem;
mod qr_style;
mod reserved;
mod routing;
#[cfg(feature = "openapi")]
mod schemas;
mod shared_report;
mod stats;
mod tag;
pub mod transfer;
mod url_text;
pub mod utm;
mod webhook;
mod wording;
mod workspace;

pub use account::{
    Access, ApiKey, CreatedKey, NewKey, Quota, Session, SignInMethods, Tier, TwoStepState,
    UnknownTier, User,
};
pub use ambient::{Clock, Random};
pub use campaign::{Campaign, CampaignLink, CampaignLinkState};
pub use domain::{AppLinks, Domain, link_name, split_link_name};
pub use groups::{Group, GroupBy, GroupPage};
pub use id::{BadId, JobId, LinkId, UserId, WorkspaceId};
pub use jiff::Timestamp;
pub use job::{Job, JobKind, JobState};
pub use link::{
    BulkAction, BulkEdit, BulkFailure, BulkOutcome, Card, Change, ChangeReport, Link, LinkChange,
    LinkCount, LinkOptions, LinkPage, LinkPatch, LinkQuery, LinkState, NewLink, Order, Replace,
    ReplaceMode, Revision, ShortCode,
};
pub use problem::{Problem, ProblemCode};
pub use qr_style::{QrOptions, QrStyle};
pub use reserved::{APP_LINK_FILES, CHALLENGE_FOLDERS, is_reserved, is_routed, is_well_known};
pub use routing::{Device, Parameter, Route, Rule, System, Variant, Visitor, route};
pub use shared_report::{NewSharedReport, SharedReport};
pub use stats::{
    Dimension, Interval, Point, Share, Stats, StatsQuery, TopLink, Totals, VariantClicks,
};
pub use tag::{TAG_COLORS, Tag, TagFigures, default_tag_color};
pub use url_text::{
    decode_component, encode_code, encode_component, encode_query, query_pairs, with_parameter,
};
pub use webhook::{Delivery, NewWebhook, Webhook, WebhookEvent, WebhookFormat, WebhookPatch};
pub use wording::{change, count, number};
pub use workspace::{
    ActivityEntry, Colleague, InvitationOffer, Invited, ManagedWorkspace, Membership,
    PendingInvitation, Role, UnknownRole,
};
