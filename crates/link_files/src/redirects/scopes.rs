//! What the blocks of a server's configuration say of all the redirects in them.
//!
//! A block may say it after those redirects, so a file is read twice: first only to learn this.

use std::{collections::HashMap, mem::discriminant};

use super::{CONDITION, Parsed, Redirect};
use crate::{Result, error::unreadable};

const DEEPEST: usize = 32;
const MOST_SETTINGS: usize = 10_000;
const SETTING_BYTES: usize = 1000;
/// Of one redirect.
const MOST_HOSTS: usize = 16;

pub enum Setting {
    Host(String),
    Condition,
    /// The path that Apache's rules in a folder start from.
    Base(String),
    /// A folder, whose path only a `Base` tells.
    Folder,
}

#[derive(Default)]
pub struct Scopes {
    /// Blocks are numbered as they open. The file itself is 0, and is not listed.
    open: Vec<usize>,
    opened: usize,
    settings: HashMap<usize, Vec<Setting>>,
    count: usize,
    is_known: bool,
    is_too_large: bool,
}

impl Scopes {
    pub fn open(&mut self) {
        self.opened += 1;
        self.open.push(self.opened);
        self.is_too_large |= self.open.len() > DEEPEST;
    }

    pub fn close(&mut self) {
        self.open.pop();
    }

    /// For the innermost block.
    pub fn set(&mut self, setting: Setting) {
        let text = if let Setting::Host(text) | Setting::Base(text) = &setting { text } else { "" };
        if self.has_room_for(text) {
            let block = self.open.last().copied().unwrap_or(0);
            let held = self.settings.entry(block).or_default();
            // Each redirect goes through them all.
            let kind = discriminant(&setting);
            if held.iter().filter(|held| discriminant(*held) == kind).count() < MOST_HOSTS {
                held.push(setting);
            }
        }
    }

    /// Names such as `_` and `localhost` stand for no domain.
    pub fn set_hosts(&mut self, names: &[&str]) {
        for name in names.iter().filter(|name| name.contains('.')) {
            let host = name.rsplit("://").next().unwrap_or(name).trim_start_matches('.');
            self.set(Setting::Host(host.to_owned()));
        }
    }

    /// Counts a thing to be learnt. There is room only in the first reading.
    pub fn has_room_for(&mut self, text: &str) -> bool {
        self.count += usize::from(!self.is_known);
        self.is_too_large |= self.count > MOST_SETTINGS || text.len() > SETTING_BYTES;
        !self.is_known && !self.is_too_large
    }

    pub fn check(&self) -> Result<()> {
        if !self.is_too_large {
            return Ok(());
        }
        Err(unreadable(format!(
            "The configuration is over a limit: {DEEPEST} nested blocks, or {MOST_SETTINGS} server \
             names, conditions and maps of {SETTING_BYTES} bytes each. Import its redirects alone."
        )))
    }

    pub fn rewind(&mut self) {
        (self.open, self.opened, self.is_known) = (Vec::new(), 0, true);
    }

    /// The blocks that are open, the innermost first.
    pub fn here(&self) -> Vec<usize> {
        self.open.iter().rev().copied().chain([0]).collect()
    }

    pub fn settings<'a>(&'a self, blocks: &'a [usize]) -> impl Iterator<Item = &'a Setting> {
        blocks.iter().filter_map(|block| self.settings.get(block)).flatten()
    }

    pub fn apply(&self, blocks: &[usize], mut redirect: Redirect) -> Parsed {
        // No code is that long, and each host gets a copy of it.
        let takes_a_host =
            redirect.source.starts_with('/') && redirect.source.len() <= SETTING_BYTES;
        let mut hosts = Vec::new();
        for setting in self.settings(blocks) {
            match setting {
                Setting::Condition => return Err(CONDITION),
                Setting::Host(host) if takes_a_host && hosts.len() < MOST_HOSTS => hosts.push(host),
                _ => {}
            }
        }
        let mut urls = hosts.iter().map(|host| format!("https://{host}{}", redirect.source));
        if let Some(first) = urls.next() {
            (redirect.other_sources, redirect.source) = (urls.collect(), first);
        }
        Ok(redirect)
    }
}
