//! What a user agent says about a visitor.

use std::borrow::Cow;

use model::{Device, System};

use super::{
    bot::{self, has_any},
    bot_name::bot_name,
    browser::browser,
    device::device,
    system::system,
};
use crate::record::USER_AGENT_BYTES;

const NAME_CHARS: usize = 40;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Agent {
    pub is_bot: bool,
    /// `desktop`, `mobile`, `tablet` or `other`. A bot's is `other`, whatever it claims.
    pub device: &'static str,
    pub browser: Option<String>,
    pub os: Option<String>,
}

impl Agent {
    /// Takes any bytes.
    pub fn parse(user_agent: &[u8]) -> Self {
        let text = text_of(user_agent);
        let text = text.trim();
        let is_bot = bot::is_bot(text);
        let name = if is_bot { bot_name(text) } else { browser(text) };
        Self {
            is_bot,
            device: if is_bot { "other" } else { device(&text.to_ascii_lowercase()).name() },
            browser: name.and_then(label),
            os: system(text).map(String::from),
        }
    }

    pub fn is_bot(user_agent: &[u8]) -> bool {
        bot::is_bot(text_of(user_agent).trim())
    }

    /// What a user agent claims to be, from a few words in it: quick enough for a redirect.
    pub fn glance(user_agent: &[u8]) -> (Device, System) {
        let lower = text_of(user_agent).to_ascii_lowercase();
        // Each of these names those after it too, at times.
        let marks = [
            (System::Other, &["windows phone", "xbox"][..]),
            (System::Android, &["android"]),
            (System::Ios, &["iphone", "ipad", "ipod"]),
            (System::Windows, &["windows"]),
            (System::MacOs, &["macintosh"]),
            (System::ChromeOs, &[" cros "]),
            (System::Linux, &["linux"]),
        ];
        let system = marks.into_iter().find(|(_, words)| has_any(&lower, words));
        (device(&lower), system.map_or(System::Other, |(system, _)| system))
    }
}

fn text_of(user_agent: &[u8]) -> Cow<'_, str> {
    let start = &user_agent[..user_agent.len().min(USER_AGENT_BYTES)];
    str::from_utf8(start).map_or_else(|_| String::from_utf8_lossy(start), Cow::from)
}

/// A bot names itself, so this may be the visitor's text.
fn label(name: &str) -> Option<String> {
    let name: String = name.chars().filter(|c| !c.is_control()).take(NAME_CHARS).collect();
    let name = name.trim();
    (!name.is_empty() && name != "Other").then(|| name.to_owned())
}
