//! Permanent random identifiers: 96 bits, written as 24 hexadecimal digits.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};

use crate::Random;

#[derive(Debug, thiserror::Error)]
#[error("an id is 24 lower-case hexadecimal digits")]
pub struct BadId;

macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub [u8; 12]);

        impl $name {
            pub fn draw(random: &Random) -> Self {
                Self(random.bytes())
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write_hex(&self.0, f)
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write_hex(&self.0, f)
            }
        }

        impl FromStr for $name {
            type Err = BadId;

            fn from_str(text: &str) -> Result<Self, BadId> {
                read_hex(text).map(Self)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                if to.is_human_readable() { to.collect_str(self) } else { self.0.serialize(to) }
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
                if from.is_human_readable() {
                    String::deserialize(from)?.parse().map_err(D::Error::custom)
                } else {
                    Deserialize::deserialize(from).map(Self)
                }
            }
        }
    };
}

id! {
    /// Names a link for good. Its counts are kept under this, not under its code.
    LinkId
}

id! {
    /// Names a person: who acts.
    UserId
}

id! {
    /// Names who owns links, with their tags, clicks and quota.
    WorkspaceId
}

id! {
    /// Names a job. The newest sorts first.
    JobId
}

impl UserId {
    /// The workspace that is made with the account. It has the user's own bytes.
    pub fn first_workspace(self) -> WorkspaceId {
        WorkspaceId(self.0)
    }
}

impl WorkspaceId {
    /// The user whose first workspace this is.
    pub fn creator(self) -> UserId {
        UserId(self.0)
    }
}

fn write_hex(bytes: &[u8; 12], f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let mut wide = [0; 16];
    wide[4..].copy_from_slice(bytes);
    write!(f, "{:024x}", u128::from_be_bytes(wide))
}

fn read_hex(text: &str) -> Result<[u8; 12], BadId> {
    if text.len() != 24 || !text.bytes().all(|c| matches!(c, b'0'..=b'9' | b'a'..=b'f')) {
        return Err(BadId);
    }
    let wide = u128::from_str_radix(text, 16).map_err(|_| BadId)?.to_be_bytes();
    wide[4..].try_into().map_err(|_| BadId)
}
