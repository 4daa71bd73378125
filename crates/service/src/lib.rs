//! Each use case of YouRL, once. The dashboard, REST and the command line all call these, so
//! validation and authorisation live here. Nothing here knows how a request arrived.
//!
//! The features are in layers, which `docs/internals/architecture.md` lists and a test enforces.

mod audit;
pub mod auth;
pub mod checks;
mod context;
pub mod demo;
mod domains;
mod error;
mod hosts;
mod job_store;
mod jobs;
mod lifecycle;
pub mod limits;
mod links;
mod moderation;
mod operator;
mod outbound;
mod paging;
mod passwords;
mod policy;
mod redirects;
mod roles;
mod screening;
mod service;
mod settings;
mod stats;
mod stored_link;
mod text;
pub mod transfer;
mod users;
mod workspaces;

pub use self::{
    auth::{Joined, SESSION_LIFETIME, SessionToken},
    error::{Error, Result},
    hosts::same_site,
    job_store::{PAGE_WAIT, StartedJob},
    links::{Created, Disagreement, QrCode, WAITING_TITLES},
    moderation::HostsLoaded,
    operator::UserChange,
    paging::page_size,
    policy::{CustomDomain, Destination, check_scheme},
    redirects::{
        Entry, Gone, Preview, QR_MARK, Redirect, SmartLink, Target, Unforwardable, Verdict,
        VisitOutcome, VisitRequest, forward, path_on,
    },
    roles::{
        AccountHolder, Actor, Admin, Client, Editor, Member, Operator, Owner, UserAdmin, Workspace,
    },
    service::Service,
    settings::{DailyLinks, SafeBrowsing, Settings, WriteRate, WriteRates},
    stats::{Export, ExportFormat},
    stored_link::Alias,
    users::NewUser,
};
