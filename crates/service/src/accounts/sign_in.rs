//! Signing in with an address and a password, wherever the password is kept.

use model::{Problem, ProblemCode, SignInMethods};

use super::{Client, SessionToken, account::Account, email::Email};
use crate::{Result, Service};

impl Service {
    pub fn sign_in_methods(&self) -> SignInMethods {
        let (firebase, settings) = (self.firebase.as_ref(), &self.settings);
        SignInMethods {
            firebase: firebase.is_some(),
            google: firebase.is_some_and(|firebase| firebase.offers_google()),
            open_sign_up: firebase.is_some() && settings.open_sign_up,
            invitations: settings.invitations || settings.open_sign_up,
            anonymous: settings.allow_anonymous,
        }
    }

    pub async fn sign_in(
        &self,
        email: &str,
        password: &str,
        client: &Client,
    ) -> Result<SessionToken> {
        let email = Email::parse(email)?;
        let account = match &self.firebase {
            Some(_) => self.sign_in_with_firebase(&email, password, client).await?,
            None => {
                self.guess(&email, client.address, self.check_password(&email, password)).await?
            }
        };
        self.start_session(&account, client).await
    }

    pub(super) async fn check_password(&self, email: &Email, password: &str) -> Result<Account> {
        let account = self.account_of(&email.identity()).await?;
        let hash = account.as_ref().and_then(|account| account.password_hash.clone());
        let is_right = self.passwords.verify(password, hash).await?;
        let wrong = || {
            Problem::new(ProblemCode::WrongCredentials, "The email address or password is wrong.")
        };
        Ok(account.filter(|_| is_right).ok_or_else(wrong)?)
    }
}
