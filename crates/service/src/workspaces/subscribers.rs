//! Members who have asked for a kind of mail. Each kind has a table, with a row for each of them.

use model::{Problem, ProblemCode, UserId, WorkspaceId};
use store::{Row, Table, Write, boxed};

use super::Workspaces;
use crate::{
    Error, Result,
    roles::{Credential, Member},
    users::no_such_user,
};

pub fn subscription_key(member: &Member) -> String {
    format!("{}#{}", member.user().id, member.workspace().id)
}

impl Workspaces {
    /// `None` during a suspension, and once they are no member, which also ends the subscription.
    #[boxed]
    pub(crate) async fn subscriber(&self, table: Table, row: &Row) -> Result<Option<Member>> {
        let ids =
            row.key.split_once('#').and_then(|(user, of)| user.parse().ok().zip(of.parse().ok()));
        let (user, workspace): (UserId, WorkspaceId) = ids.ok_or_else(|| row.damaged("key"))?;
        let enter = async {
            let account = self.users.account(user).await?.ok_or_else(no_such_user)?;
            self.enter(account.into_actor(Credential::IdToken)?, workspace).await
        };
        match enter.await {
            Err(Error::Refused(Problem { code: ProblemCode::Suspended, .. })) => Ok(None),
            Err(Error::Refused(_)) => {
                self.store.write(Write::delete(table, &row.key)).await?;
                Ok(None)
            }
            member => member.map(Some),
        }
    }
}
