//! Each use case of YouRL, once. The dashboard, REST and the command line all call these, so
//! validation and authorisation live here. Nothing here knows how a request arrived.
//!
//! The features are in layers, which `docs/internals/architecture.md` lists and a test enforces.

mod activity;
mod app_links;
mod audit;
pub mod auth;
mod campaigns;
pub mod checks;
mod context;
pub mod demo;
mod domains;
mod error;
mod hosts;
mod images;
mod job_store;
mod jobs;
mod lifecycle;
pub mod limits;
mod links;
mod machine;
mod moderation;
mod oidc;
mod operator;
pub mod outbound;
mod outbox;
mod paging;
mod passwords;
mod pictures;
mod policy;
mod qr_code;
mod redirects;
mod redis;
#[cfg_attr(not(feature = "redis"), path = "redis_client/absent.rs")]
mod redis_client;
mod roles;
mod screening;
mod service;
mod settings;
mod shared_reports;
mod smtp;
mod stats;
mod stored_link;
mod stored_webhook;
mod text;
pub mod transfer;
mod users;
mod webhooks;
mod weekly_summaries;
mod workspaces;

pub use self::{
    auth::{Joined, SESSION_LIFETIME, SessionToken},
    campaigns::QrFormat,
    domains::{
        CertificateState, Certificates, DnsRecord, DnsState, Issued, OrderFailure, OrderPermit,
        TlsFiles,
    },
    error::{Error, Result},
    hosts::same_site,
    images::Image,
    job_store::{PAGE_WAIT, StartedJob},
    links::{Created, Disagreement, PASSWORDS_IN_A_BULK, Rank, WAITING_TITLES},
    machine::{BackupState, MachineState},
    moderation::HostsLoaded,
    oidc::Oidc,
    operator::UserChange,
    paging::page_size,
    policy::{CustomDomain, Destination, check_scheme},
    redirects::{
        CardPage, Entry, Gone, MemberProof, Preview, QR_MARK, Redirect, SmartLink, Target,
        Unforwardable, Verdict, VisitOutcome, VisitRequest, forward, path_on, split_pass,
    },
    redis_client::RedisAddress,
    roles::{
        AccountHolder, Actor, Admin, Client, Editor, Member, Operator, Owner, UserAdmin,
        WebhookOwner, Workspace,
    },
    service::Service,
    settings::{DailyLinks, SafeBrowsing, Settings, WriteRate, WriteRates},
    shared_reports::OpenedReport,
    smtp::Smtp,
    stats::{
        Export, ExportFormat, GroupQuery, Overview, ReportAccess, VisitPage, VisitQuery,
        VisitTotals,
    },
    stored_link::Alias,
    users::NewUser,
    workspaces::WorkspacePatch,
};
