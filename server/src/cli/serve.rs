//! `yourl serve`.

use std::{
    io::{Write, stdout},
    net::SocketAddr,
    sync::Arc,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use axum::Extension;
use clap::{Args, ValueEnum, builder::BoolishValueParser};
use clicks::{Cleanup, Journal, Recorder, VisitorKeys, Worker, keep_draining};
use http::HeaderName;
use ipnet::IpNet;
use service::{Service, Settings, WriteRate, WriteRates};
use store::Store;
use tokio::{task::JoinSet, time::timeout};
use tokio_util::sync::CancellationToken;
use url::Url;

use super::{
    brand::Branding,
    https::Https,
    operator,
    options::{Backends, Counting, LinkRules, Listen, SignIn},
    shutdown_signal,
    sso_and_mail::{Mail, SingleSignOn},
    values,
};
use crate::{
    backups::Schedule,
    connections::{self, Endpoint, Timeouts},
    machine::Machine,
    proxies::Proxies,
    redirect::RedirectHandler,
    router,
    wiring::{clock, random},
};

// With the three seconds that connections get, a shutdown ends well inside Cloud Run's ten.
const TIME_FOR_WRITES: Duration = Duration::from_secs(1);
const TIME_FOR_CLICKS: Duration = Duration::from_millis(3500);

#[derive(Args)]
pub struct Serve {
    #[command(flatten)]
    listen: Listen,

    /// How long a link is cached, and so how soon other instances see an edit; at most 60s
    #[arg(long, env = "YOURL_CACHE_TTL", value_name = "DURATION", default_value = "30s")]
    #[arg(value_parser = values::duration("0s", "60s"))]
    cache_ttl: Duration,

    /// The memory for cached links
    #[arg(long, env = "YOURL_CACHE_SIZE", value_name = "SIZE", default_value = "64MiB")]
    #[arg(value_parser = values::size(64 << 10))]
    cache_size: u64,

    /// The disk for clicks that are not yet counted; past it they are dropped
    #[arg(long, env = "YOURL_JOURNAL_SIZE", value_name = "SIZE", default_value = "1GiB")]
    #[arg(value_parser = values::size(Journal::SMALLEST))]
    journal_size: u64,

    /// The proxies whose X-Forwarded-For is believed [default: none]
    #[arg(long, env = "YOURL_TRUSTED_PROXIES", value_name = "CIDR,...", value_delimiter = ',')]
    #[arg(value_parser = values::network)]
    trusted_proxies: Vec<IpNet>,

    /// A header in which a trusted proxy names the visitor's country, such as CF-IPCountry
    #[arg(long, env = "YOURL_COUNTRY_HEADER", value_name = "NAME", requires = "trusted_proxies")]
    country_header: Option<HeaderName>,

    /// How long a client may take over a request's headers, and again over its body
    #[arg(long, env = "YOURL_HEADER_TIMEOUT", value_name = "DURATION", default_value = "10s")]
    #[arg(value_parser = values::duration("100ms", "5m"))]
    header_timeout: Duration,

    /// How long a connection may do nothing
    #[arg(long, env = "YOURL_IDLE_TIMEOUT", value_name = "DURATION", default_value = "30s")]
    #[arg(value_parser = values::duration("100ms", "1h"))]
    idle_timeout: Duration,

    /// Writing requests a minute, and in a burst, for a user on the free tier
    #[arg(long, env = "YOURL_FREE_WRITES", value_name = "RATE/BURST", default_value = "60/100")]
    #[arg(value_parser = values::write_rate)]
    free_writes: WriteRate,

    /// The same for the pro tier
    #[arg(long, env = "YOURL_PRO_WRITES", value_name = "RATE/BURST", default_value = "1200/2000")]
    #[arg(value_parser = values::write_rate)]
    pro_writes: WriteRate,

    /// Let anyone shorten without an account, 10 links an hour from an address
    #[arg(long, env = "YOURL_ALLOW_ANONYMOUS", value_parser = BoolishValueParser::new())]
    allow_anonymous: bool,

    /// Fetch new links' titles and check destinations, whatever an admin chooses in the dashboard
    #[arg(long, env = "YOURL_CHECK_DESTINATIONS", value_parser = BoolishValueParser::new())]
    check_destinations: bool,

    /// The private networks that webhooks may reach [default: none]
    #[arg(long, env = "YOURL_WEBHOOK_NETWORKS", value_name = "CIDR,...", value_delimiter = ',')]
    #[arg(value_parser = values::network)]
    webhook_networks: Vec<IpNet>,

    /// Who can get an account [default: invite, but with no invitations on a store from before
    /// format 4]
    #[arg(long, env = "YOURL_SIGN_UP", value_name = "MODE")]
    sign_up: Option<SignUp>,
    /// With --sign-up invite, let any owner invite people who have no account, and not only admins
    #[arg(long, env = "YOURL_OWNERS_INVITE_NEW_USERS", value_parser = BoolishValueParser::new())]
    owners_invite_new_users: bool,

    /// How often to make a backup in --backup-dir [default: 1d]
    #[arg(long, env = "YOURL_BACKUP_EVERY", value_name = "DURATION")]
    #[arg(value_parser = values::duration("1s", "365d"))]
    backup_every: Option<Duration>,

    /// How many of those to keep [default: 7]
    #[arg(long, env = "YOURL_BACKUP_KEEP", value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    backup_keep: Option<u16>,

    #[command(flatten)]
    metrics: crate::metrics::Exporter,

    #[command(flatten)]
    https: Https,

    #[command(flatten)]
    brand: Branding,

    #[command(flatten)]
    rules: LinkRules,

    #[command(flatten)]
    counting: Counting,

    #[command(flatten)]
    sign_in: SignIn,
    #[command(flatten)]
    sso: SingleSignOn,
    #[command(flatten)]
    mail: Mail,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum SignUp {
    /// Only those whom the operator adds
    Closed,
    /// Those, anyone whom an admin invites, and whoever comes by single sign-on
    Invite,
    /// Anyone with a verified address; needs Firebase
    Open,
}

impl Serve {
    pub async fn run(self, backends: &Backends) -> Result<()> {
        // Port 80 is where a CA asks, and where links that were printed with `http://` lead.
        let usual = self
            .https
            .https_listen
            .map_or(([127, 0, 0, 1], 3000).into(), |it| SocketAddr::new(it.ip(), 80));
        let address = self.listen.address()?.unwrap_or(usual);
        if backends.base_url.is_none() && !address.ip().is_loopback() {
            bail!(
                "--base-url is required when listening on {address}: short links are built from it"
            );
        }
        ensure!(
            self.sign_up != Some(SignUp::Open) || backends.auth.capabilities().verifies_addresses,
            "--sign-up open needs --auth firebase://PROJECT, which verifies addresses"
        );
        let firebase = backends.firebase(&self.sign_in)?;
        let queue = backends.open_queue()?;
        let clickhouse = backends.open_clickhouse()?;
        let geoip = self.counting.open_geoip()?;
        let (https, logo) = (self.https.prepare(backends.base_url.as_ref())?, self.brand.adopt()?);
        let listener = connections::listen("--listen", address)?;
        let schedule = self.schedule(backends)?;

        let journal = Arc::new(backends.open_journal(self.journal_size)?);
        let mut settings = self.settings(backends, listener.local_addr()?)?;
        let (store, format) = backends.open_store_holding(Some(&journal)).await?;
        if self.sign_up.is_none() {
            settings.invitations = invites_by_default(&store).await.context("--store")?;
        }
        ensure!(
            settings.invitations || !settings.owners_invite_new_users,
            "--owners-invite-new-users needs --sign-up invite"
        );
        let keys = Arc::new(VisitorKeys::new(store.clone(), clock(), random()));
        if let Err(error) = keys.refresh().await {
            tracing::warn!(%error, "visitors will not be told apart until today's key is fetched");
        }
        let service = Arc::new(Service::new(store.clone(), settings, firebase, clock(), random()));
        load_policy(&service).await.context("--store")?;
        service.redis.connect().await;
        // Not for an outage of the store, through which an instance must be able to start.
        if let Err(service::Error::Refused(problem)) = service.sso.check_settings().await {
            bail!("--oidc-workspace: {problem} Make it with `yourl workspace add`.");
        }
        let (data_dir, database) = (backends.data_dir.clone(), backends.embedded_database());
        let machine = Arc::new(Machine {
            journal: journal.clone(),
            data_dir,
            database,
            schedule: schedule.clone(),
        });
        self.metrics.start_for_server(&store, &service, &machine)?;
        service.machine.set_probe(Box::new(move || machine.state()));
        schedule.map(|schedule| schedule.start(backends.clone())).transpose()?;

        let stop_clicks = CancellationToken::new();
        let mut chores = JoinSet::new();
        let mut clicks = match queue {
            Some(queue) => {
                let publisher = queue.publisher().await.context("--queue")?;
                tokio::spawn(keep_draining(journal.clone(), publisher, stop_clicks.clone()))
            }
            None => {
                let cleanup = Cleanup::new(&store, format, clock(), self.counting.retention);
                chores.spawn(async move { cleanup.run().await });
                chores.spawn(super::clickhouse::copier(clickhouse, &store, &service).await);
                tokio::spawn(keep_draining(
                    journal.clone(),
                    Worker::new(&store, format, geoip.clone())
                        .with_listener(service.click_events.clone()),
                    stop_clicks.clone(),
                ))
            }
        };
        let (this, refresher) = (service.clone(), keys.clone());
        chores.spawn(async move { refresher.keep_fresh().await });
        chores.spawn(async move { this.keep_working().await });

        let proxies = Arc::new(Proxies {
            trusted: self.trusted_proxies,
            country_header: self.country_header,
        });
        let timeouts = Timeouts { header: self.header_timeout, idle: self.idle_timeout };
        let router = router::new(service.clone(), proxies.clone(), timeouts.header, logo)
            .layer(Extension(journal.clone()));
        let (recorder, router) = (Recorder { journal, keys }, Arc::new(router));
        let handler = RedirectHandler {
            service: service.clone(),
            recorder,
            proxies,
            geoip,
            router,
            sends_to_https: false,
        };
        let (address, mut endpoints) = (listener.local_addr()?, Vec::new());
        if let Some(https) = https {
            let (listener, tls) = https.start(&service, &mut chores).await?;
            endpoints.push(Endpoint {
                listener,
                tls: Some(tls),
                handler: Arc::new(handler.clone()),
            });
        }
        endpoints.push(Endpoint::plain(
            listener,
            RedirectHandler { sends_to_https: !endpoints.is_empty(), ..handler },
        ));
        let signal = shutdown_signal()?;
        announce(&service, backends, address).await?;
        tokio::select! {
            () = connections::serve(endpoints, timeouts, signal) => {}
            // Better to be restarted, and replay the journal, than to look healthy and count nothing.
            ended = &mut clicks => bail!("the click pipeline stopped: {ended:?}"),
        }

        chores.abort_all();
        let _ = timeout(TIME_FOR_WRITES, service.finish_writes()).await;
        stop_clicks.cancel();
        if timeout(TIME_FOR_CLICKS, clicks).await.is_err() {
            tracing::warn!("some clicks stay in the journal until the next start");
        }
        Ok(())
    }

    fn schedule(&self, backends: &Backends) -> Result<Option<Arc<Schedule>>> {
        let Some(folder) = backends.backup_dir() else {
            ensure!(
                self.backup_every.is_none() && self.backup_keep.is_none(),
                "--backup-every and --backup-keep need --backup-dir"
            );
            return Ok(None);
        };
        let every = self.backup_every.unwrap_or(Duration::from_secs(24 * 3600));
        Schedule::new(folder, every, self.backup_keep.unwrap_or(7).into()).map(Some)
    }

    fn settings(&self, backends: &Backends, address: SocketAddr) -> Result<Settings> {
        let mut settings = Settings {
            base_url: backends
                .base_url
                .clone()
                .map_or_else(|| Url::parse(&format!("http://{address}")), Ok)?,
            plain_port: self.https.https_listen.map(|_| address.port()),
            cache_ttl: self.cache_ttl,
            cache_bytes: self.cache_size,
            open_sign_up: self.sign_up == Some(SignUp::Open),
            invitations: self.sign_up.is_some_and(|mode| mode != SignUp::Closed),
            owners_invite_new_users: self.owners_invite_new_users,
            oidc: self.sso.settings(self.sign_up != Some(SignUp::Closed))?,
            allow_anonymous: self.allow_anonymous,
            write_rates: WriteRates { free: self.free_writes, pro: self.pro_writes },
            check_destinations: self.check_destinations,
            webhook_networks: self.webhook_networks.clone(),
            ..backends.default_settings()?
        };
        self.rules.apply(&mut settings);
        settings.smtp = self.mail.settings(&settings.base_url)?;
        ensure!(
            settings.oidc.is_none() || backends.auth.capabilities().stores_passwords,
            "--oidc-issuer works beside local accounts, and not with --auth firebase://PROJECT"
        );
        Ok(settings)
    }
}

/// An upgrade must not open a server that its operator has known as closed.
async fn invites_by_default(store: &Store) -> store::Result<bool> {
    // The nearest copy will do, unless it lags behind `yourl init`.
    let nearest = store.nearest();
    let copy = if nearest.format().await.is_ok() { &nearest } else { store };
    Ok(copy.first_version().await?.is_some())
}

/// Without it, a request for a custom domain would get the default domain's link.
async fn load_policy(service: &Service) -> service::Result<()> {
    match service.policies.load().await {
        // The nearest copy may lag behind `yourl init`.
        Err(_) => service.policies.refresh().await,
        loaded => loaded,
    }
}

async fn announce(service: &Service, backends: &Backends, address: SocketAddr) -> Result<()> {
    // Each instance ends the link of the one before it.
    let setup = if backends.store.capabilities().sets_itself_up {
        match service.setup.offer(&operator()).await {
            Err(error) if backends.store_replica.is_some() => {
                tracing::warn!(%error, "cannot tell whether this server needs setting up");
                None
            }
            offered => offered?,
        }
    } else {
        None
    };
    tracing::info!(%address, "listening");
    let mut text = format!("YouRL is running at {}\n", service.settings.url(""));
    if let Some(link) = setup {
        text += &format!(
            "\nCreate the admin account with this link. It works once, for an hour:\n\n  {link}\n\n"
        );
    }
    // A server whose output nobody reads should still serve.
    let _ = stdout().write_all(text.as_bytes());
    Ok(())
}

#[cfg(test)]
mod tests {
    use clap::{Args, Command, FromArgMatches};

    use super::{Backends, Serve};

    /// The options state them again, as a user would type them, for `--help`.
    #[test]
    fn the_options_have_the_defaults_of_the_settings() {
        let command = Backends::augment_args(Serve::augment_args(Command::new("serve")));
        let command = command.mut_args(|arg| arg.env(None::<&'static str>));
        let matches = command.try_get_matches_from(["serve"]).unwrap();
        let serve = Serve::from_arg_matches(&matches).unwrap();
        let backends = Backends::from_arg_matches(&matches).unwrap();

        let settings = serve.settings(&backends, ([127, 0, 0, 1], 3000).into()).unwrap();
        assert_eq!(format!("{settings:?}"), format!("{:?}", backends.default_settings().unwrap()));
    }
}
