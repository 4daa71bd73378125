//! Words the letters in the outbox, and sends them.

use std::{sync::Arc, time::Duration};

use model::{Timestamp, admin::RESET_LINK_HOURS};
use store::boxed;
use use_case::use_case;

use super::{invitations::Invitations, local::ResetLinks, member_invitations::MemberInvitations};
use crate::{
    Result,
    outbox::{Claimed, Letter, Outbox},
    settings::Settings,
    smtp::{Mail, SendError, Smtp},
};

const LOOK_EVERY: Duration = Duration::from_secs(5);

pub struct Mailer {
    pub(crate) settings: Arc<Settings>,
    pub(crate) outbox: Arc<Outbox>,
    pub(crate) invitations: Arc<Invitations>,
    pub(crate) member_invitations: Arc<MemberInvitations>,
    pub(crate) reset_links: Arc<ResetLinks>,
}

impl Mailer {
    /// Runs for as long as there is an SMTP server, and may be dropped at any point.
    #[boxed]
    pub(crate) async fn keep_sending(&self) {
        while self.settings.smtp.is_some() {
            if let Err(error) = self.send_due().await {
                tracing::warn!(%error, "mail is left for the next round");
            }
            let _ = tokio::time::timeout(LOOK_EVERY, self.outbox.posted.notified()).await;
        }
    }

    /// One that fails does not hold up the others.
    #[use_case]
    pub async fn send_due(&self) -> Result<()> {
        let Some(smtp) = &self.settings.smtp else { return Ok(()) };
        let mut outcome = Ok(());
        for id in self.outbox.due().await? {
            let sent = async {
                match self.outbox.claim(id).await? {
                    Some(claimed) => self.send(smtp, claimed).await,
                    None => Ok(()),
                }
            };
            outcome = outcome.and(sent.await);
        }
        outcome
    }

    async fn send(&self, smtp: &Smtp, claimed: Claimed) -> Result<()> {
        let Some(mail) = self.compose(&claimed.letter).await? else {
            return self.outbox.remove(claimed).await;
        };
        match smtp.send(mail, &claimed.message_id()).await {
            Ok(()) => self.outbox.remove(claimed).await,
            Err(SendError::Refused(cause)) => {
                tracing::error!(cause, "a mail was refused, and will not be sent again");
                self.outbox.remove(claimed).await
            }
            Err(SendError::Failed(cause)) => {
                match self.outbox.retry_later(claimed).await? {
                    true => tracing::warn!(cause, "cannot send a mail, and will try again"),
                    false => tracing::error!(cause, "cannot send a mail, and has given up"),
                }
                Ok(())
            }
        }
    }

    /// Makes the letter's link. `None` if there is nothing to send, or no longer.
    async fn compose(&self, letter: &Letter) -> Result<Option<Mail>> {
        let host = self.settings.host();
        let until = |end: Timestamp| end.strftime("%-d %B %Y, %H:%M UTC").to_string();
        let mail = |to, subject, opening: String, url: String, closing: String| Mail {
            to,
            subject,
            text: format!("{opening}\n\n{url}\n\n{closing}\n"),
        };
        let invitation_ends = |end| {
            format!(
                "The link works once, until {}. If you do not want to join, ignore this mail.",
                until(end)
            )
        };
        Ok(match letter {
            Letter::Invitation { id } => self.invitations.link_to_mail(id).await?.map(|(to, link)| {
                let opening = format!("You are invited to make short links on {host}. To make your account, open this link:");
                mail(to, format!("You are invited to {host}"), opening, link.url, invitation_ends(link.expires_at))
            }),
            Letter::MemberInvitation { workspace, email, expires_at } => {
                let link = self.member_invitations.link_to_mail(*workspace, email, *expires_at);
                link.await?.map(|it| {
                    let opening = format!(
                        "{} has invited you to the workspace “{}” on {host}, as {}. To join, open this link:",
                        it.invited_by, it.workspace, it.role.with_article()
                    );
                    let subject = format!("You are invited to a workspace on {host}");
                    mail(email.clone(), subject, opening, it.url, invitation_ends(*expires_at))
                })
            }
            Letter::WeeklySummary { email, text } => {
                Some(Mail { to: email.clone(), subject: format!("Your week on {host}"), text: text.clone() })
            }
            Letter::BrokenLinks { email, text } => {
                Some(Mail { to: email.clone(), subject: format!("Broken links on {host}"), text: text.clone() })
            }
            Letter::WebhookOff { email, text } => {
                Some(Mail { to: email.clone(), subject: format!("A webhook on {host} is switched off"), text: text.clone() })
            }
            Letter::PasswordReset { email } => self.reset_links.link_to_mail(email).await?.map(|link| {
                let opening = format!("To choose a new password for your account on {host}, open this link:");
                let closing = format!(
                    "The link works once, for {RESET_LINK_HOURS} hours. If you did not ask for it, \
                     ignore this mail: your password stays as it is."
                );
                mail(email.clone(), format!("Reset your password on {host}"), opening, link.url, closing)
            }),
        })
    }
}
