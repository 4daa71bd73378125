//! The secrets behind sessions and API keys: a user's id, then 40 random Base62 characters.
//! Only their hashes are stored, under the user's id, so one range holds all of a user's.

use model::{ProblemCode, Random, UserId};
use store::{Row, Store, Table, Write};

use crate::{
    Error, Result,
    text::digest,
    users::{Account, Users},
};

const RANDOM_CHARS: usize = 40;

pub struct Secret {
    pub user: UserId,
    /// Names the credential. It cannot be turned back into the secret, so it may be shown.
    pub id: String,
}

impl Secret {
    /// A new secret, and its text.
    pub fn draw(user: UserId, random: &Random) -> (Self, String) {
        let text = format!("{user}{}", random.base62(RANDOM_CHARS));
        (Self { user, id: digest(&text) }, text)
    }

    pub fn parse(text: &str) -> Option<Self> {
        let (user, _) = text.split_at_checked(text.len().checked_sub(RANDOM_CHARS)?)?;
        Some(Self { user: user.parse().ok()?, id: digest(text) })
    }

    pub fn key(&self) -> String {
        format!("{}#{}", self.user, self.id)
    }

    /// Its row with its user's account, both from the primary.
    pub async fn look_up(
        &self,
        store: &Store,
        users: &Users,
        table: Table,
    ) -> Result<Option<(Row, Account)>> {
        let key = self.key();
        let (row, account) = tokio::join!(store.get(table, &key), users.account(self.user));
        Ok(row?.zip(account?))
    }

    pub async fn revoke(&self, store: &Store, table: Table) -> Result<()> {
        if store.get(table, &self.key()).await?.is_none() {
            return Err(Error::new(ProblemCode::NotFound, "That has been revoked already."));
        }
        Ok(store.write(Write::delete(table, self.key())).await?)
    }

    /// The id in a row key that [`Self::key`] made.
    pub fn id_in(key: &str) -> String {
        key.split_once('#').map_or(key, |(_, id)| id).to_owned()
    }
}
