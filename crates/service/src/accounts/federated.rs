//! Accounts whose sign-in is Firebase's.
//!
//! Anyone can make a Firebase account, with any address. So a token proves only who its subject
//! is: whether they get in is decided here, and only on an address that they have verified.

use model::{Problem, ProblemCode, Timestamp, limits};

use super::{
    Caller, Client, NewUser, SessionToken, account::Account, caller::Via, email::Email, passwords,
    sessions::signed_out,
};
use crate::{
    Error, Result, Service,
    firebase::{Firebase, Identity, Standing},
};

pub(super) const AFTER_MAIL: &str = "/app/login";
const GOOGLE_CALLBACK: &str = "/app/auth/google/callback";

/// The key of a Firebase subject in `identities`.
pub(super) fn identity(subject: &str) -> String {
    format!("firebase#{subject}")
}

impl Service {
    /// Makes a Firebase account and has its verification link mailed. The user's own row comes
    /// with their first sign-in.
    pub async fn sign_up(&self, email: &str, password: &str, client: &Client) -> Result<()> {
        let (firebase, email) = (self.firebase()?, Email::parse(email)?);
        passwords::check(password)?;
        self.count_attempt(&email, client.address)?;
        if !self.settings.open_sign_up && self.account_of(&email.identity()).await?.is_none() {
            return Err(closed().into());
        }
        let token = firebase.sign_up(email.as_str(), password).await?;
        Ok(firebase.send_verification(&token, &self.url(AFTER_MAIL)).await?)
    }

    /// Takes the code from a verification mail.
    pub async fn confirm_address(&self, code: &str) -> Result<()> {
        Ok(self.firebase()?.confirm_address(code).await?)
    }

    /// Succeeds whether or not the address has an account.
    pub async fn request_reset(&self, email: &str, client: &Client) -> Result<()> {
        let (firebase, email) = (self.firebase()?, Email::parse(email)?);
        self.count_attempt(&email, client.address)?;
        Ok(firebase.send_reset(email.as_str(), &self.url(AFTER_MAIL)).await?)
    }

    /// Takes the code from a reset mail, and ends all of that user's sessions.
    pub async fn reset_password(&self, code: &str, password: &str) -> Result<()> {
        passwords::check(password)?;
        let email = Email::parse(&self.firebase()?.reset_password(code, password).await?)?;
        if let Some(account) = self.account_of(&email.identity()).await? {
            self.change_account(account.user.id, |account| account.session_epoch += 1).await?;
        }
        Ok(())
    }

    /// Where to send the browser, and the state that it must bring back.
    pub fn begin_google_sign_in(&self) -> Result<(String, String)> {
        let state = self.random.base62(32);
        Ok((self.firebase()?.google_url(&self.url(GOOGLE_CALLBACK), &state)?, state))
    }

    pub async fn finish_google_sign_in(&self, code: &str, client: &Client) -> Result<SessionToken> {
        let token = self.firebase()?.google_sign_in(code, &self.url(GOOGLE_CALLBACK)).await?;
        self.start_session(&self.admit_fresh(&token).await?, client).await
    }

    pub(super) async fn sign_in_with_firebase(
        &self,
        email: &Email,
        password: &str,
        client: &Client,
    ) -> Result<Account> {
        let firebase = self.firebase()?;
        let signed_in = async {
            let token = firebase.sign_in(email.as_str(), password).await?;
            match self.admit_fresh(&token).await {
                Err(Error::Refused(Problem { code: ProblemCode::EmailUnverified, .. })) => {
                    firebase.send_verification(&token, &self.url(AFTER_MAIL)).await?;
                    let detail = "Verify your address first. We have sent you the link again.";
                    Err(Error::new(ProblemCode::EmailUnverified, detail))
                }
                admitted => admitted,
            }
        };
        self.guess(email, client.address, signed_in).await
    }

    pub(super) async fn authenticate_id_token(&self, token: &str) -> Result<Caller> {
        let identity = self.firebase()?.verify(token).await?;
        // First, so that an old token of a deleted account can neither bind nor sign up.
        self.check_subject(&identity.subject, Some(identity.signed_in_at)).await?;
        self.admit_subject(identity).await?.into_caller(Via::IdToken)
    }

    /// Refuses a user whom Firebase has disabled or deleted, and a sign-in that it has revoked.
    pub(super) async fn check_standing(
        &self,
        account: &Account,
        signed_in_at: Option<Timestamp>,
    ) -> Result<()> {
        match &account.firebase_subject {
            Some(subject) if self.firebase.is_some() => {
                self.check_subject(subject, signed_in_at).await
            }
            _ => Ok(()),
        }
    }

    async fn check_subject(&self, subject: &str, signed_in_at: Option<Timestamp>) -> Result<()> {
        match self.firebase()?.standing(subject).await? {
            Standing::Barred => Err(Error::new(
                ProblemCode::Unauthenticated,
                "This account has been disabled or deleted.",
            )),
            Standing::Active { valid_since: Some(since) }
                if signed_in_at.is_some_and(|at| at < since) =>
            {
                Err(signed_out().into())
            }
            Standing::Active { .. } => Ok(()),
        }
    }

    /// Admits the subject of a token that Firebase has only just issued to us.
    async fn admit_fresh(&self, token: &str) -> Result<Account> {
        let firebase = self.firebase()?;
        let identity = firebase.verify(token).await?;
        firebase.forget_standing(&identity.subject);
        self.admit_subject(identity).await
    }

    /// The user that a Firebase subject stands for, bound or created at their first sign-in.
    async fn admit_subject(&self, who: Identity) -> Result<Account> {
        let Some(email) = who.email.as_deref().filter(|_| who.email_verified) else {
            let detail = "Verify your email address before you sign in.";
            return Err(Error::new(ProblemCode::EmailUnverified, detail));
        };
        let key = identity(&who.subject);
        if let Some(account) = self.account_of(&key).await?
            && account.firebase_subject.as_ref() == Some(&who.subject)
        {
            return Ok(account);
        }

        let email = Email::parse(email)?;
        let user = match self.account_of(&email.identity()).await? {
            Some(account) => account.user.id,
            None if self.settings.open_sign_up => {
                self.create_at_first_sign_in(&email, &who).await?.user.id
            }
            None => return Err(closed().into()),
        };
        // Whoever it led to before is no longer bound to this subject, as was seen above.
        let former = self.claim_identity(&key, Some(user), None).await?;
        if former != Some(user) {
            self.claim_identity(&key, Some(user), former).await?;
        }
        let bound = self.change_account(user, |account| {
            let former = account.firebase_subject.replace(who.subject.clone());
            account.session_epoch += u64::from(former.is_some_and(|former| former != who.subject));
        });
        bound.await
    }

    async fn create_at_first_sign_in(&self, email: &Email, who: &Identity) -> Result<Account> {
        // The name is whatever the account's maker chose, and no reason to turn them away.
        let tidy = |name: &String| {
            name.chars().filter(|c| !c.is_control()).take(limits::NAME_CHARS).collect()
        };
        let new = NewUser {
            email: email.as_str().into(),
            name: who.name.as_ref().map(tidy),
            ..NewUser::default()
        };
        match self.insert_account(self.draft_account(new).await?).await {
            // Another request of the same first visit was quicker.
            Err(Error::Refused(Problem { code: ProblemCode::EmailTaken, .. })) => {
                Ok(self.account_of(&email.identity()).await?.ok_or_else(signed_out)?)
            }
            created => created,
        }
    }

    fn firebase(&self) -> Result<&Firebase> {
        let detail =
            "This server uses local accounts. Ask its operator for one, or for a new password.";
        self.firebase.as_ref().ok_or_else(|| Error::new(ProblemCode::SignUpClosed, detail))
    }
}

fn closed() -> Problem {
    let detail = "Sign-up is closed on this server. Ask its operator to add your address.";
    Problem::new(ProblemCode::SignUpClosed, detail)
}
