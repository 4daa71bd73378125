//! Turns what a request said into what reports show.

mod agent;
mod bot;
mod bot_name;
mod browser;
mod device;
mod disguised;
mod geoip;
mod marks;
mod memo;
mod referrer;
mod system;

use std::sync::Arc;

use foldhash::HashMap;
use model::Share;

use self::memo::Memo;
pub use self::{
    agent::Agent,
    bot::is_preview_fetcher,
    geoip::{GeoIp, Location},
    referrer::referrer_host,
};
use crate::{Click, Network, summary::Profile};

/// Classifies clicks, remembering its answers: most clicks repeat a user agent, a network or a
/// referrer.
pub(crate) struct Enricher {
    geoip: Arc<GeoIp>,
    /// These hold indexes into `names`, and so end with it.
    named: Named,
    pub names: Names,
}

#[derive(Default)]
struct Named {
    agents: Memo<Vec<u8>, (bool, [u16; 3])>,
    networks: Memo<Network, [u16; 2]>,
    referrers: Memo<Vec<u8>, u16>,
}

impl Enricher {
    pub fn new(geoip: Arc<GeoIp>) -> Self {
        Self { geoip, named: Named::default(), names: Names::default() }
    }

    pub fn profile(&mut self, click: &Click<'_>) -> Profile {
        let Self { geoip, named, names } = self;

        let (is_bot, [device, browser, os]) = named.agents.get(click.user_agent, || {
            let agent = Agent::parse(click.user_agent);
            let values = [Some(agent.device), agent.browser.as_deref(), agent.os.as_deref()];
            (agent.is_bot, values.map(|value| names.index_of(value)))
        });
        let [mut country, mut city] = named.networks.get(&click.network, || {
            let Some(address) = click.network.address() else { return [0; 2] };
            let Location { country, city } = geoip.locate(address);
            [country, city].map(|value| names.index_of(value.as_deref()))
        });
        if let Some(told) = &click.country {
            let told = names.index_of(str::from_utf8(told).ok());
            // The proxy is believed, and a city of another country would contradict it.
            city = if told == country { city } else { 0 };
            country = told;
        }
        let referrer = named
            .referrers
            .get(click.referrer, || names.index_of(referrer_host(click.referrer).as_deref()));
        let source = if click.is_qr { QR } else { LINK };

        Profile {
            is_bot: is_bot || click.is_head || click.is_prefetch,
            variant: click.variant,
            values: [country, city, referrer, device, browser, os, source],
        }
    }

    /// Hands over the names that profiles so far refer to, and starts a new list.
    pub fn take_names(&mut self) -> Vec<String> {
        self.named = Named::default();
        std::mem::take(&mut self.names).list
    }
}

const FIRST_NAMES: [&str; 4] = ["", Share::OTHER, "link", "qr"];
const OTHER: u16 = 1;
const LINK: u16 = 2;
const QR: u16 = 3;

/// Each distinct value once, so that a click holds small numbers instead of strings.
pub(crate) struct Names {
    list: Vec<String>,
    indexes: HashMap<String, u16>,
}

impl Default for Names {
    fn default() -> Self {
        let list = Vec::from(FIRST_NAMES.map(String::from));
        Self { indexes: list.iter().cloned().zip(0..).collect(), list }
    }
}

impl Names {
    /// Whether a further batch might not fit.
    pub fn is_crowded(&self) -> bool {
        self.list.len() > 20_000
    }

    fn index_of(&mut self, name: Option<&str>) -> u16 {
        let name = name.unwrap_or_default();
        if let Some(&index) = self.indexes.get(name) {
            return index;
        }
        let Ok(index) = u16::try_from(self.list.len()) else { return OTHER };
        self.list.push(name.to_owned());
        self.indexes.insert(name.to_owned(), index);
        index
    }
}
