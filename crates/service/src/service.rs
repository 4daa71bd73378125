//! Builds each feature from those before it.

use std::sync::Arc;

use clicks::Reports;
use model::{Clock, Random, Timestamp};
use store::{Store, boxed};
use tokio::sync::Notify;
use tokio_util::task::TaskTracker;

use crate::{
    Result,
    activity::Activity,
    app_links::AppLinkFiles,
    audit::AuditLog,
    auth::{
        ApiKeys, Firebase, FirebaseAccounts, FirebaseSignIn, Invitations, Joining, Mailer,
        MemberInvitations, ResetLinks, Sessions, Setup, SignIn, SingleSignOn, TwoStepSignIn,
    },
    campaigns::{CampaignBuilder, QrCodes, UtmPresets},
    checks::{BrokenLinkMails, DestinationChecks},
    context::Context,
    domains::{Certificates, Challenges, DnsChecks, Domains},
    images::Images,
    job_store::JobStore,
    jobs::JobRunner,
    lifecycle::{AccountRemoval, CleanUp, DataExport, UserUpdater},
    limits::{Buckets, MemoryBudgets, RateLimits},
    links::{
        BulkJobs, Codes, GroupWriter, Indexes, LinkCreator, LinkEvents, LinkFinder, LinkImporter,
        LinkUpdater, LinkValidator, Outlines, Quotas, ReuseLocks, Seeds, Tags, TitleQueue,
    },
    machine::Machine,
    moderation::{AbuseReports, AdminLog, Blocklist, LinkModeration},
    operator::OperatorCommands,
    outbox::Outbox,
    passwords::Passwords,
    policy::{HeldPolicy, Policies},
    redirects::{AccessChecks, MembersOnly, Redirects},
    redis::{News, Redis, RedisState},
    screening::Screening,
    settings::Settings,
    shared_reports::SharedReports,
    stats::Statistics,
    stored_link::{Changes, Counters, SharedCache, StoredLinks},
    transfer::{Exporter, ImportPermits, Importer, VisitImporter},
    users::Users,
    webhooks::{ClickEvents, Dispatcher, Sender, Webhooks},
    weekly_summaries::WeeklySummaries,
    workspaces::{Members, WorkspaceAdmin, Workspaces},
};

/// One instance of YouRL, as the dashboard, REST and the command line see it. No feature holds it.
pub struct Service {
    pub settings: Arc<Settings>,
    pub redis: Arc<Redis>,
    pub rate_limits: Arc<RateLimits>,
    pub memory: Arc<MemoryBudgets>,
    pub jobs: Arc<JobStore>,
    pub users: Arc<Users>,
    pub activity: Arc<Activity>,
    pub workspaces: Arc<Workspaces>,
    pub members: Arc<Members>,
    pub workspace_admin: Arc<WorkspaceAdmin>,
    pub sessions: Arc<Sessions>,
    pub api_keys: Arc<ApiKeys>,
    pub invitations: Arc<Invitations>,
    pub member_invitations: Arc<MemberInvitations>,
    pub joining: Arc<Joining>,
    pub firebase_sign_in: Arc<FirebaseSignIn>,
    pub two_step: Arc<TwoStepSignIn>,
    pub reset_links: Arc<ResetLinks>,
    pub setup: Arc<Setup>,
    pub sign_in: Arc<SignIn>,
    pub sso: Arc<SingleSignOn>,
    pub mailer: Arc<Mailer>,
    pub policies: Arc<Policies>,
    pub redirects: Arc<Redirects>,
    pub members_only: Arc<MembersOnly>,
    pub access_checks: Arc<AccessChecks>,
    pub quotas: Arc<Quotas>,
    pub indexes: Arc<Indexes>,
    pub codes: Arc<Codes>,
    pub link_finder: Arc<LinkFinder>,
    pub link_updater: Arc<LinkUpdater>,
    pub link_creator: Arc<LinkCreator>,
    pub tags: Arc<Tags>,
    pub bulk_jobs: Arc<BulkJobs>,
    pub images: Arc<Images>,
    pub utm_presets: Arc<UtmPresets>,
    pub campaign_builder: Arc<CampaignBuilder>,
    pub qr_codes: Arc<QrCodes>,
    pub stats: Arc<Statistics>,
    pub shared_reports: Arc<SharedReports>,
    pub weekly_summaries: Arc<WeeklySummaries>,
    pub exporter: Arc<Exporter>,
    pub importer: Arc<Importer>,
    pub visit_importer: Arc<VisitImporter>,
    pub broken_link_mails: Arc<BrokenLinkMails>,
    pub checks: Arc<DestinationChecks>,
    pub webhooks: Arc<Webhooks>,
    pub dispatcher: Arc<Dispatcher>,
    pub click_events: Arc<ClickEvents>,
    pub domains: Arc<Domains>,
    pub challenges: Arc<Challenges>,
    pub certificates: Arc<Certificates>,
    pub dns_checks: Arc<DnsChecks>,
    pub machine: Machine,
    pub app_links: Arc<AppLinkFiles>,
    pub blocklist: Arc<Blocklist>,
    pub link_moderation: Arc<LinkModeration>,
    pub abuse_reports: Arc<AbuseReports>,
    pub admin_log: Arc<AdminLog>,
    pub user_updater: Arc<UserUpdater>,
    pub account_removal: Arc<AccountRemoval>,
    pub data_export: Arc<DataExport>,
    pub clean_up: Arc<CleanUp>,
    pub operator: Arc<OperatorCommands>,
    pub job_runner: Arc<JobRunner>,
    pub(crate) stored_links: Arc<StoredLinks>,
    store: Store,
    context: Context,
}

/// A feature with a handle on each of the parts that it uses, and then with any state of its own.
macro_rules! feature {
    ($name:ident: $($part:ident)* $(, $field:ident: $state:expr)*) => {
        Arc::new($name { $($part: Clone::clone(&$part),)* $($field: $state,)* })
    };
}

impl Service {
    /// Without `firebase`, accounts are local.
    pub fn new(
        store: Store,
        settings: Settings,
        firebase: Option<Firebase>,
        clock: Clock,
        random: Random,
    ) -> Self {
        let (settings, uses_firebase) = (Arc::new(settings), firebase.is_some());
        let context = Context { clock, random, tasks: TaskTracker::new() };
        let reports = Arc::new(Reports::new(store.clone()));
        let changes = Arc::new(Changes::new(store.has_replicas() || settings.redis.is_some()));
        let redis = feature!(Redis: store context settings, state: RedisState::default());

        let audit = feature!(AuditLog: store context);
        let rate_limits = feature!(RateLimits: context settings redis, buckets: Buckets::default());
        let memory = Arc::new(MemoryBudgets::default());
        let passwords = Arc::new(Passwords::default());
        let outbox = feature!(Outbox: store context, posted: Notify::new());
        let jobs = feature!(JobStore: store context);
        let users = feature!(Users: store context passwords uses_firebase);
        let activity = feature!(Activity: store context users);
        let counters = feature!(Counters: store context, waiting: Arc::default());
        let shared_cache = feature!(SharedCache: context redis);
        let stored_links = feature!(StoredLinks: store context redis changes shared_cache counters);
        let policies = feature!(Policies:
            store context settings redis changes, held: HeldPolicy::default()
        );
        let workspaces = feature!(Workspaces: store context users policies);
        let members = feature!(Members: context settings rate_limits users activity workspaces);
        let workspace_admin = feature!(WorkspaceAdmin:
            audit users activity policies workspaces members
        );

        let firebase_accounts = feature!(FirebaseAccounts: settings users, firebase: firebase);
        let sessions = feature!(Sessions: store context users firebase_accounts);
        let api_keys = feature!(ApiKeys: store context users workspaces firebase_accounts);
        let invitations = feature!(Invitations: store context settings audit outbox users);
        let member_invitations = feature!(MemberInvitations:
            context settings rate_limits outbox users activity workspaces members
        );
        let joining = feature!(Joining:
            context settings rate_limits users workspaces firebase_accounts sessions invitations
            member_invitations
        );
        let firebase_sign_in = feature!(FirebaseSignIn:
            context settings rate_limits users firebase_accounts sessions joining
        );
        let two_step = feature!(TwoStepSignIn: context settings users uses_firebase);
        let reset_links = feature!(ResetLinks:
            store context settings audit rate_limits outbox passwords users sessions two_step
            uses_firebase
        );
        let setup = feature!(Setup: store context settings users sessions uses_firebase);
        let sign_in = feature!(SignIn:
            context settings rate_limits passwords users firebase_accounts sessions two_step
            firebase_sign_in
        );
        let sso = feature!(SingleSignOn:
            context settings audit rate_limits users workspaces members sessions
        );
        let mailer = feature!(Mailer: settings outbox invitations member_invitations reset_links);
        let screening = Arc::new(Screening::new(&settings, context.clock.clone()));
        let redirects = Arc::new(Redirects::new(
            store.clone(),
            changes.clone(),
            shared_cache.clone(),
            policies.clone(),
            context.clock.clone(),
            &settings,
        ));
        let members_only = feature!(MembersOnly:
            store context settings rate_limits users policies workspaces sessions redirects
        );
        let access_checks = feature!(AccessChecks:
            settings rate_limits passwords stored_links members_only
        );
        let quotas = feature!(Quotas: store context settings counters);
        let indexes =
            feature!(Indexes: store context stored_links quotas, completing: Arc::default());
        let codes = feature!(Codes: store context stored_links policies);
        let seeds = feature!(Seeds: store context passwords);
        let link_validator = feature!(LinkValidator:
            context settings passwords policies screening
        );
        let link_finder = feature!(LinkFinder:
            store context settings reports users stored_links policies,
            outlines: Outlines::new(store.clone(), context.clone())
        );
        let link_events = feature!(LinkEvents: store context stored_links policies link_finder, happened: Notify::new());
        let link_updater = feature!(LinkUpdater:
            store context settings users activity changes stored_links policies indexes codes link_validator
            link_finder link_events
        );
        let title_queue =
            feature!(TitleQueue: policies, waiting: Default::default(), arrival: Notify::new());
        let group_writer = feature!(GroupWriter:
            store context activity stored_links quotas indexes codes link_events, creation_times: Arc::default()
        );
        let link_creator = feature!(LinkCreator:
            store context settings rate_limits stored_links policies seeds link_validator
            link_finder title_queue group_writer, reuse_locks: ReuseLocks::default()
        );
        let link_importer = feature!(LinkImporter:
            store context activity reports stored_links policies codes seeds link_validator link_updater
            group_writer
        );
        let tags = feature!(Tags: store context jobs activity link_finder link_updater);
        let bulk_jobs = feature!(BulkJobs:
            store context jobs activity policies link_validator link_finder link_updater
        );
        let images = feature!(Images: store context settings memory policies workspaces indexes);
        let utm_presets = feature!(UtmPresets: store context activity indexes);
        let campaign_builder =
            feature!(CampaignBuilder: policies codes link_validator link_creator utm_presets);
        let qr_codes = feature!(QrCodes: settings stored_links link_finder images);
        let stats = feature!(Statistics: store context settings reports stored_links policies indexes, public_turn: Arc::default());
        let shared_reports = feature!(SharedReports:
            store context settings rate_limits passwords activity stored_links policies workspaces
            link_validator
        );
        let weekly_summaries =
            feature!(WeeklySummaries: store context settings outbox workspaces stats);
        let visit_importer = feature!(VisitImporter:
            store context settings stored_links policies workspaces link_updater
        );
        let exporter = feature!(Exporter: link_finder);
        let importer = feature!(Importer:
            context settings memory jobs policies workspaces quotas indexes link_importer,
            permits: ImportPermits::default()
        );
        let broken_link_mails =
            feature!(BrokenLinkMails: store context settings outbox workspaces link_finder);
        let checks = feature!(DestinationChecks:
            store context settings audit reports jobs stored_links policies link_finder link_updater
            link_events title_queue broken_link_mails,
            fetcher: Arc::default()
        );
        let webhooks = feature!(Webhooks: store context settings activity policies,
            sender: Arc::new(Sender::new(settings.webhook_networks.clone()))
        );
        let dispatcher = feature!(Dispatcher:
            store context settings outbox users policies workspaces link_events webhooks
        );
        let click_events = feature!(ClickEvents: context stored_links policies);
        let domains = feature!(Domains:
            store context settings audit workspaces policies screening
        );
        let challenges = feature!(Challenges: store context);
        let certificates = feature!(Certificates: store context settings policies, started_at: context.now(), files: Default::default());
        let dns_checks =
            feature!(DnsChecks: store context settings policies challenges certificates);
        let app_links = feature!(AppLinkFiles: store context audit policies);
        let blocklist = feature!(Blocklist: store context audit policies);
        let link_moderation = feature!(LinkModeration:
            context audit users workspaces stored_links policies redirects link_finder link_updater
        );
        let abuse_reports = feature!(AbuseReports:
            store context audit rate_limits workspaces stored_links link_moderation
        );
        let admin_log = feature!(AdminLog: store context users);
        let user_updater = feature!(UserUpdater:
            store context audit users invitations reset_links policies workspaces
        );
        let account_removal = feature!(AccountRemoval:
            store context audit jobs users workspaces invitations member_invitations sign_in
            policies indexes link_updater tags webhooks abuse_reports user_updater
        );
        let data_export = feature!(DataExport:
            context activity workspaces sessions api_keys quotas link_finder tags stats utm_presets
            shared_reports weekly_summaries broken_link_mails webhooks
        );
        let clean_up = feature!(CleanUp:
            store context jobs sessions invitations member_invitations reset_links link_updater images abuse_reports
            user_updater account_removal
        );
        let operator = feature!(OperatorCommands:
            store context audit users workspaces user_updater account_removal
        );
        let job_runner = feature!(JobRunner: store jobs tags bulk_jobs checks account_removal);

        Self {
            settings,
            redis,
            rate_limits,
            memory,
            jobs,
            users,
            activity,
            workspaces,
            members,
            workspace_admin,
            sessions,
            api_keys,
            invitations,
            member_invitations,
            joining,
            firebase_sign_in,
            two_step,
            reset_links,
            setup,
            sign_in,
            sso,
            mailer,
            policies,
            redirects,
            members_only,
            access_checks,
            quotas,
            indexes,
            codes,
            link_finder,
            link_updater,
            link_creator,
            tags,
            bulk_jobs,
            images,
            utm_presets,
            campaign_builder,
            qr_codes,
            stats,
            shared_reports,
            weekly_summaries,
            exporter,
            importer,
            visit_importer,
            broken_link_mails,
            checks,
            webhooks,
            dispatcher,
            click_events,
            domains,
            challenges,
            certificates,
            dns_checks,
            machine: Machine::default(),
            app_links,
            blocklist,
            link_moderation,
            abuse_reports,
            admin_log,
            user_updater,
            account_removal,
            data_export,
            clean_up,
            operator,
            job_runner,
            stored_links,
            store,
            context,
        }
    }

    pub fn now(&self) -> Timestamp {
        self.context.now()
    }

    /// Succeeds if the store that redirects read from can be reached.
    #[boxed]
    pub async fn check_store(&self) -> Result<()> {
        Ok(self.store.nearest().format().await.map(drop)?)
    }

    /// A server's work between requests. It never returns, and may be dropped at any point.
    #[boxed]
    pub async fn keep_working(&self) {
        let hear = |news| match news {
            News::Link { key, version, codes } => {
                self.stored_links.changes.note_edit(&key, version, &codes)
            }
            News::Policy => self.policies.held.changed.notify_one(),
        };
        tokio::join!(
            self.redis.keep_connected(),
            self.redis.keep_listening(&hear),
            self.indexes.keep_reconciling(),
            self.policies.keep_fresh(),
            self.redirects.keep_sweeping(),
            self.clean_up.keep_running(),
            self.job_runner.keep_resuming(),
            self.mailer.keep_sending(),
            self.dispatcher.keep_sending(),
            self.weekly_summaries.keep_posting(),
            self.checks.keep_checking()
        );
    }

    /// Waits for the writes that go on after their caller has gone or been answered.
    pub async fn finish_writes(&self) {
        let tasks = &self.context.tasks;
        tasks.close();
        tasks.wait().await;
        tasks.reopen();
    }
}
