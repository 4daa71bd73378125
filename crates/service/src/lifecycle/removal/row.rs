//! A removal that is under way, as its row in the table `departures` holds it.

use model::{JobId, ProblemCode, Timestamp, UserId};
use store::{Fields, Row};

use crate::{Error, Result, auth::subject_identity, job_store::job_id, users::Email};

/// What becomes of a removed user's links.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkDisposition {
    /// They go on redirecting, and are nobody's.
    Keep,
    Erase,
    HandTo(UserId),
}

#[derive(Clone, Debug)]
pub struct Removal {
    pub user: UserId,
    pub email: String,
    pub subject: Option<String>,
    pub disposition: LinkDisposition,
    pub began_at: Timestamp,
    /// When the steps were first all done.
    pub applied_at: Option<Timestamp>,
}

impl Removal {
    pub fn read(row: &Row) -> store::Result<Self> {
        Ok(Self {
            user: row.key.parse().map_err(|_| row.damaged("key"))?,
            email: row.required("email")?,
            subject: row.optional("firebase_subject")?,
            disposition: match (row.optional("heir")?, row.required("erases_links")?) {
                (Some(new_owner), _) => LinkDisposition::HandTo(new_owner),
                (None, true) => LinkDisposition::Erase,
                (None, false) => LinkDisposition::Keep,
            },
            began_at: row.required("began_at")?,
            applied_at: row.optional("applied_at")?,
        })
    }

    pub fn fields(&self) -> Fields {
        Fields::new()
            .text("email", &self.email)
            .optional("firebase_subject", self.subject.as_ref())
            .optional("heir", self.new_owner())
            .text("erases_links", self.disposition == LinkDisposition::Erase)
            .text("began_at", self.began_at)
    }

    pub fn new_owner(&self) -> Option<UserId> {
        if let LinkDisposition::HandTo(new_owner) = self.disposition {
            Some(new_owner)
        } else {
            None
        }
    }

    pub fn job_id(&self) -> JobId {
        job_id(self.began_at, self.user.0)
    }

    pub fn identities(&self) -> Result<Vec<String>> {
        let firebase = self.subject.as_deref().map(subject_identity);
        Ok(firebase.into_iter().chain([Email::parse(&self.email)?.identity()]).collect())
    }

    /// The first decision stands, since some of it may have been carried out.
    pub fn agrees_with(&self, disposition: LinkDisposition) -> Result<()> {
        let links = match self.disposition {
            decided if decided == disposition => return Ok(()),
            LinkDisposition::Keep => "kept",
            LinkDisposition::Erase => "erased",
            LinkDisposition::HandTo(_) => "handed to the new owner who was named first",
        };
        let detail = format!("That user is being removed already, and their links {links}.");
        Err(Error::new(ProblemCode::EditConflict, detail))
    }
}
