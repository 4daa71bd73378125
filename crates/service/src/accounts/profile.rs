//! What users change about themselves.

use model::{Problem, ProblemCode, User};

use super::{Caller, Client, SessionToken, email::Email, passwords, users::checked_name};
use crate::{Error, Result, Service};

impl Service {
    /// A blank name clears it.
    pub async fn set_name(&self, caller: &Caller, name: &str) -> Result<User> {
        caller.may_manage_account()?;
        let name = checked_name(name)?;
        let changed =
            self.change_account(caller.user.id, |account| account.user.name = name.clone());
        Ok(changed.await?.user)
    }

    /// Ends all of the user's sessions, and starts a new one for this browser.
    pub async fn change_password(
        &self,
        caller: &Caller,
        current: &str,
        password: &str,
        client: &Client,
    ) -> Result<SessionToken> {
        caller.may_manage_account()?;
        passwords::check(password)?;
        let email = Email::parse(&caller.user.email)?;
        let hash = match &self.firebase {
            Some(firebase) => {
                let signed_in = async { Ok(firebase.sign_in(email.as_str(), current).await?) };
                let token =
                    self.guess(&email, client.address, signed_in).await.map_err(blame_current)?;
                firebase.change_password(&token, password).await?;
                None
            }
            None => {
                let checked = self.check_password(&email, current);
                self.guess(&email, client.address, checked).await.map_err(blame_current)?;
                Some(self.passwords.hash(password.to_owned()).await?)
            }
        };
        let changed =
            self.change_account(caller.user.id, |account| account.set_password(hash.clone()));
        self.start_session(&changed.await?, client).await
    }
}

fn blame_current(error: Error) -> Error {
    match error {
        Error::Refused(Problem { code: ProblemCode::WrongCredentials, .. }) => {
            let wrong =
                Problem::new(ProblemCode::WrongCredentials, "That is not your current password.");
            wrong.at("current").into()
        }
        other => other,
    }
}
