//! Accepting an invitation.
//!
//! A conditional write binds it to one address, and an address has one account. So it admits one
//! person, who can try again if the first attempt dies halfway.

use model::{Problem, ProblemCode};
use store::{Decision, Fields, Row, Table};

use super::{
    Client, NewUser, SessionToken, account::Account, email::Email, federated::AFTER_MAIL,
    invitations::Ticket, passwords, users::email_taken,
};
use crate::{Result, Service, firebase::Firebase, text::digest};

/// What a new user does next.
pub enum Joined {
    SignedIn(SessionToken),
    /// Firebase has mailed them a link.
    MustVerify,
    /// They chose no password, or Firebase knew the address already.
    MaySignIn,
}

impl Service {
    /// The address that the invitation is for, if it is for one.
    pub async fn check_invitation(&self, token: &str) -> Result<Option<String>> {
        Ok(self.usable_ticket(token).await?.email)
    }

    /// Takes only the address, name and password from `new`. With Firebase the password may be
    /// left out, and as ever only a verified address gets in.
    pub async fn accept_invitation(
        &self,
        token: &str,
        new: NewUser,
        client: &Client,
    ) -> Result<Joined> {
        let ticket = self.usable_ticket(token).await?;
        let (email, password) = (Email::parse(&new.email)?, new.password.unwrap_or_default());
        // A slip in the form must not spend the link.
        if ticket.email.as_ref().is_some_and(|invited| invited != email.as_str()) {
            return Err(Problem::invalid("email", "This invitation is for another address.").into());
        }
        if self.firebase.is_none() || !password.is_empty() {
            passwords::check(&password)?;
        }
        self.count_attempt(&email, client.address)?;
        if self.account_of(&email.identity()).await?.is_some() {
            return Err(email_taken(email.as_str()).into());
        }
        let local = self.firebase.is_none().then(|| password.clone());
        let new = NewUser { password: local, is_admin: false, tier: Some(ticket.tier), ..new };
        let account = self.draft_account(new).await?;

        let (this, client) = (self.clone(), client.clone());
        self.to_the_end(async move { this.enrol(&ticket, account, &password, &client).await }).await
    }

    async fn enrol(
        &self,
        ticket: &Ticket,
        account: Account,
        password: &str,
        client: &Client,
    ) -> Result<Joined> {
        self.bind_ticket(ticket, &account.user.email).await?;
        let next = match &self.firebase {
            Some(firebase) => Some(self.register(firebase, &account.user.email, password).await?),
            None => None,
        };
        let account = self.insert_account(account).await?;
        self.close_ticket(&ticket.id).await?;
        match next {
            Some(next) => Ok(next),
            None => self.start_session(&account, client).await.map(Joined::SignedIn),
        }
    }

    async fn bind_ticket(&self, ticket: &Ticket, email: &str) -> Result<()> {
        let bind = |row: Option<&Row>| {
            Ok(match Ticket::read(row, self.now())? {
                Some(open) if open.email.as_deref().is_none_or(|bound| bound == email) => {
                    Decision::Write(Fields::new().text("email", email), true)
                }
                _ => Decision::Leave(false),
            })
        };
        match self.store.update(Table::Invitations, &ticket.id, self.random.u64(), bind).await? {
            true => Ok(()),
            false => Err(spent().into()),
        }
    }

    async fn register(&self, firebase: &Firebase, email: &str, password: &str) -> Result<Joined> {
        if password.is_empty() {
            return Ok(Joined::MaySignIn);
        }
        let token = match firebase.sign_up(email, password).await {
            Err(Problem { code: ProblemCode::EmailTaken, .. }) => return Ok(Joined::MaySignIn),
            signed_up => signed_up?,
        };
        firebase.send_verification(&token, &self.url(AFTER_MAIL)).await?;
        Ok(Joined::MustVerify)
    }

    async fn usable_ticket(&self, token: &str) -> Result<Ticket> {
        self.require_invitations()?;
        let row = self.store.get(Table::Invitations, &digest(token)).await?;
        let open = Ticket::read(row.as_ref(), self.now())?;
        Ok(self.backed(open.into_iter().collect()).await?.pop().ok_or_else(spent)?)
    }
}

fn spent() -> Problem {
    let detail = "This invitation has been used or revoked, or has expired. Ask for a new one.";
    Problem::new(ProblemCode::LinkExpired, detail)
}
