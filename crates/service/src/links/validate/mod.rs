//! Checks a new or changed link, as far as that needs no code.

mod options;
mod patch;

use std::{collections::HashMap, sync::Arc};

use model::{Change, LinkPatch, NewLink, Problem, Timestamp, limits};
use store::boxed;

pub(crate) use self::{
    options::check_together,
    patch::{PatchContext, checked_tag},
};
use super::seed::Seed;
use crate::{
    Result,
    context::Context,
    passwords::Passwords,
    policy::{Policies, Policy},
    roles::Member,
    screening::{Screening, listed_as},
    settings::Settings,
    stored_link::{Alias, Code, Details, Record},
    text::describe,
};

/// A link that has passed these checks, and is yet to be stored.
#[derive(Clone)]
pub struct Draft {
    /// With the chosen code, or with none if one is to be drawn.
    pub details: Details,
    pub domain: Option<String>,
    pub seed: Option<Seed>,
    pub is_imported: bool,
    pub created_at: Option<Timestamp>,
}

impl Draft {
    pub fn chosen_code(&self) -> Option<&Code> {
        self.details.codes.first()
    }
}

pub struct LinkValidator {
    pub(crate) context: Context,
    pub(crate) settings: Arc<Settings>,
    pub(crate) passwords: Arc<Passwords>,
    pub(crate) policies: Arc<Policies>,
    pub(crate) screening: Arc<Screening>,
}

impl LinkValidator {
    #[boxed]
    pub(crate) async fn draft(
        &self,
        caller: &Member,
        policy: &Policy,
        new: NewLink,
        is_imported: bool,
    ) -> Result<Draft> {
        let mut patch = LinkPatch::from(new);
        self.hash_password(&mut patch).await?;
        let against =
            PatchContext { allows_past_expiry: is_imported, ..self.patch_context(policy) };
        let mut details = Details::default().patched(&patch, &against)?;
        let domain =
            self.policies.domain_for(caller, policy, patch.domain.value().map(String::as_str))?;
        if let Some(alias) = patch.alias.value() {
            let parse = if is_imported { Alias::parse_imported } else { Alias::parse };
            details.codes.push(Code::chosen(&parse(alias)?, domain.clone()));
            check_together(&details)?;
        }
        Ok(Draft { details, domain, seed: None, is_imported, created_at: None })
    }

    pub(crate) fn patch_context<'a>(&'a self, policy: &'a Policy) -> PatchContext<'a> {
        PatchContext {
            settings: &self.settings,
            policy,
            now: self.context.now(),
            allows_past_expiry: false,
        }
    }

    /// Puts the hash in the place of a password that the patch sets.
    #[boxed]
    pub(crate) async fn hash_password(&self, patch: &mut LinkPatch) -> Result<()> {
        if let Change::To(Some(password)) = &mut patch.password {
            if !(1..=limits::LONGEST_PASSWORD).contains(&password.chars().count()) {
                let detail =
                    format!("A password has 1 to {} characters.", limits::LONGEST_PASSWORD);
                return Err(Problem::invalid("password", detail).into());
            }
            if let Some(c) = password.chars().find(|c| c.is_control()) {
                let detail = format!("A password field cannot take {}.", describe(c));
                return Err(Problem::invalid("password", detail).into());
            }
            *password = self.passwords.hash_any(std::mem::take(password)).await?;
        }
        Ok(())
    }

    /// Refuses those drafts that Safe Browsing warns of, with one lookup for them all.
    #[boxed]
    pub(crate) async fn screen_drafts(&self, drafts: &mut [Result<Draft>]) {
        let urls = drafts.iter().flatten().flat_map(|draft| draft.details.urls());
        let threats = self.screening.unsafe_urls(&urls.collect::<Vec<_>>()).await;
        for draft in drafts {
            if let Some(problem) =
                draft.as_ref().ok().and_then(|it| refuse_threats(&it.details, &threats).err())
            {
                *draft = Err(problem.into());
            }
        }
    }

    /// The same for edits, each a link with its new details. Only the URLs that it gains count.
    #[boxed]
    pub(crate) async fn screen_edits(
        &self,
        edits: &[(&Record, &Details)],
    ) -> Vec<Result<(), Problem>> {
        let mut gained = Vec::new();
        for (before, after) in edits {
            let is_new =
                |url: &&str| !before.details.iter().flat_map(Details::urls).any(|old| old == *url);
            gained.extend(after.urls().filter(is_new));
        }
        let threats = self.screening.unsafe_urls(&gained).await;
        edits.iter().map(|(_, after)| refuse_threats(after, &threats)).collect()
    }
}

/// `threats` has what Safe Browsing says of each URL that it lists.
fn refuse_threats(details: &Details, threats: &HashMap<String, String>) -> Result<(), Problem> {
    let Some((at, threat)) =
        details.urls().enumerate().find_map(|(at, url)| Some((at, threats.get(url)?)))
    else {
        return Ok(());
    };
    Err(listed_as(threat).at(&details.field_of_url(at)))
}
