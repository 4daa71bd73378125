//! Signed-in browsers.

use std::{cmp::Reverse, sync::Arc, time::Duration};

use clicks::Agent;
use model::{Session, Timestamp};
use store::{Fields, KeyRange, Row, Store, Table, Write, boxed};
use use_case::use_case;

use super::{firebase::FirebaseAccounts, secret::Secret};
use crate::{
    Result,
    context::Context,
    roles::{AccountHolder, Actor, Client, Credential},
    users::{Account, Users, signed_out},
};

pub const SESSION_LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);
/// Signing in once more than this ends the oldest session.
const SESSIONS_FOR_A_USER: usize = 100;

/// The value of the session cookie.
pub struct SessionToken(pub String);

pub struct Sessions {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) users: Arc<Users>,
    pub(crate) firebase_accounts: Arc<FirebaseAccounts>,
}

impl Sessions {
    #[use_case]
    pub async fn authenticate(&self, token: &str) -> Result<Actor> {
        let secret = Secret::parse(token).ok_or_else(signed_out)?;
        let (row, account) = secret
            .look_up(&self.store, &self.users, Table::Sessions)
            .await?
            .ok_or_else(signed_out)?;
        let began = self.began_if_live(&row, &account)?.ok_or_else(signed_out)?;
        self.firebase_accounts.check_status(&account, Some(began)).await?;
        account.into_actor(Credential::Session { id: secret.id })
    }

    /// Ends the session with this token, if there is one.
    #[use_case]
    pub async fn end(&self, token: &str) -> Result<()> {
        if let Some(secret) = Secret::parse(token) {
            self.store.write(Write::delete(Table::Sessions, secret.key())).await?;
        }
        Ok(())
    }

    /// Newest first.
    #[use_case]
    pub async fn list(&self, caller: &AccountHolder) -> Result<Vec<Session>> {
        let account = self.users.account(caller.actor().user().id).await?.ok_or_else(signed_out)?;
        let (mut live, _) = self.stored(&account).await?;
        for session in &mut live {
            session.is_current = caller.actor().session_id() == Some(&session.id);
        }
        Ok(live)
    }

    #[use_case]
    pub async fn revoke(&self, caller: &AccountHolder, id: &str) -> Result<()> {
        Secret { user: caller.actor().user().id, id: id.to_owned() }
            .revoke(&self.store, Table::Sessions)
            .await
    }

    pub(crate) async fn start(&self, account: &Account, client: &Client) -> Result<SessionToken> {
        account.refuse_if_suspended()?;
        let user = account.user.id;
        let (secret, token) = Secret::draw(user, &self.context.random);
        let fields = Fields::new()
            .text("created_at", self.context.stamp())
            .text("epoch", account.session_epoch)
            .text("device", device(client));
        self.store.write(fields.put(Table::Sessions, secret.key(), 1)).await?;

        // Counted after the write, so that the later of two sign-ins sees the other.
        let (live, mut over) = self.stored(account).await?;
        let others = live.into_iter().map(|session| session.id).filter(|id| *id != secret.id);
        over.extend(others.skip(SESSIONS_FOR_A_USER - 1));
        let ends =
            over.into_iter().map(|id| Write::delete(Table::Sessions, Secret { user, id }.key()));
        self.store.write_all(ends.collect()).await?;
        Ok(SessionToken(token))
    }

    /// The live sessions, newest first, and the ids of those that are over.
    async fn stored(&self, account: &Account) -> Result<(Vec<Session>, Vec<String>)> {
        let range = KeyRange::under(account.user.id);
        let (mut live, mut over) = (Vec::new(), Vec::new());
        for row in self.store.scan(Table::Sessions, range, 10 * SESSIONS_FOR_A_USER).await? {
            let id = Secret::id_in(&row.key);
            match self.began_if_live(&row, account)? {
                Some(created_at) => {
                    live.push(Session {
                        id,
                        device: row.required("device")?,
                        created_at,
                        is_current: false,
                    });
                }
                None => over.push(id),
            }
        }
        live.sort_by_key(|session| Reverse(session.created_at));
        Ok((live, over))
    }

    fn began_if_live(&self, row: &Row, account: &Account) -> store::Result<Option<Timestamp>> {
        let began: Timestamp = row.required("created_at")?;
        let age = self.context.now().duration_since(began).as_secs();
        let is_current = row.required::<u64>("epoch")? >= account.session_epoch;
        Ok((is_current && age < SESSION_LIFETIME.as_secs() as i64).then_some(began))
    }

    #[boxed]
    pub(crate) async fn delete_old(&self) -> Result<()> {
        let store = self.store.patient();
        let mut pages = store.pages(Table::Sessions, KeyRange::all(), 500);
        while let Some(rows) = pages.next().await? {
            let user = |row: &Row| {
                let id = row.key.split('#').next().and_then(|id| id.parse().ok());
                id.ok_or_else(|| row.damaged("key"))
            };
            let users = rows.iter().map(user).collect::<store::Result<Vec<_>>>()?;
            let accounts = self.users.accounts_by_id(&users).await?;
            let mut deletes = Vec::new();
            for (row, user) in rows.into_iter().zip(users) {
                let began = accounts.get(&user).map(|account| self.began_if_live(&row, account));
                if began.transpose()?.flatten().is_none() {
                    deletes.push(Write::delete(Table::Sessions, row.key));
                }
            }
            store.write_all(deletes).await?;
        }
        Ok(())
    }
}

fn device(client: &Client) -> String {
    let Agent { browser, os, .. } = Agent::parse(&client.user_agent);
    let browser = browser.unwrap_or_else(|| "Unknown browser".into());
    os.map_or_else(|| browser.clone(), |os| format!("{browser} on {os}"))
}
