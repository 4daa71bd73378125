//! A link's several codes: renaming, adding and removing.

use model::{Change, LinkPatch, Problem, ProblemCode, limits, split_link_name};
use store::{Table, boxed};

use super::{Codes, FreeCode, code_taken};
use crate::{
    Result,
    policy::Policy,
    roles::{Member, Workspace},
    stored_link::{Alias, Code, Details, Identity, Pointer, Record, keys_for},
};

impl Codes {
    /// The code that a patch wants the link to be shown under, if that is another.
    pub(crate) fn renamed(
        &self,
        caller: &Member,
        policy: &Policy,
        link: &Record,
        patch: &LinkPatch,
    ) -> Result<Option<Code>, Problem> {
        let shown = link.shown_code();
        let mut code = match &patch.alias {
            Change::To(None) => return Err(Problem::invalid("alias", "`alias` cannot be null.")),
            Change::To(Some(text)) if *text != shown.text => {
                Code::chosen(&Alias::parse(text)?, shown.domain.clone())
            }
            _ => shown.clone(),
        };
        if let Change::To(domain) = &patch.domain {
            code.domain = domain.as_deref().and_then(|domain| self.policies.other_domain(domain));
        }
        if let Some(held) = link.codes().iter().find(|held| held.name() == code.name()) {
            return Ok((held != shown).then(|| held.clone()));
        }
        code.domain = self.policies.domain_for(caller, policy, code.domain.as_deref())?;
        Ok(Some(code))
    }

    /// Whether a code that a link does not list was once its own.
    #[boxed]
    pub(crate) async fn has_dropped(&self, link: &Record, code: &Code) -> Result<bool> {
        // Its pointer looks the same if adding it was cut short, and the link has changed since.
        let gained = link.details.as_ref().map_or(0, |details| details.extras.codes_gained);
        if link.codes().len() > gained {
            return Ok(false);
        }
        let row = self.store.get(Table::Urls, &code.key()).await?;
        Ok(row.as_ref().map(Record::read).transpose()?.is_some_and(|held| {
            held.link.id == link.link.id
                && held.pointer.is_none_or(|pointer| link.version >= pointer.listed_from)
        }))
    }

    /// Makes a code's row point to the link, ready for its next version to list it. Returns the
    /// code as it was claimed, or `None` if a rival wrote its row first.
    #[boxed]
    pub(crate) async fn attach(
        &self,
        workspace: &Workspace,
        link: &Record,
        code: Code,
    ) -> Result<Option<Code>> {
        if let Some(held) = link.codes().iter().find(|held| held.name() == code.name()) {
            return Ok(Some(held.clone()));
        }
        let FreeCode { code, former, prefix } =
            self.require_free(workspace, &code, Some(link.link.id)).await?;
        let first = &link.link.code;
        if code.key() == first.key() {
            return match first.is_caseless {
                true => Ok(Some(Code { is_caseless: true, ..code })),
                false if code.text == first.text => Ok(Some(first.clone())),
                false => Err(code_taken(&code).into()),
            };
        }
        self.claim_prefix(workspace, &code, prefix).await?;

        let was = former.as_ref().map(|(_, was)| was);
        // An attempt that read an older version must not make a newer one's claim look spent.
        let pending = was.and_then(|was| was.pointer.as_ref()).filter(|to| to.key == first.key());
        let listed_from = pending.map_or(0, |to| to.listed_from).max(link.version + 1);
        let now = self.context.stamp();
        let pointer = Record {
            link: Identity {
                id: link.link.id,
                owner: was.unwrap_or(link).link.owner,
                code: code.clone(),
                created_at: now,
                generation: was.map_or(0, |was| was.link.generation + 1),
            },
            version: was.map_or(0, |was| was.version) + 1,
            updated_at: now,
            updated_by: String::new(),
            created_by: link.created_by,
            details: None,
            blocked: None,
            job_mark: None,
            pointer: Some(Pointer { key: first.key(), listed_from }),
        };
        Ok(self.stored_links.write(&pointer, former, self.context.nonce()).await?.then_some(code))
    }
}

/// Another spelling of a code that the link has takes that one's place.
pub fn insert_code(details: &mut Details, code: Code, is_shown: bool) -> Result<(), Problem> {
    let Details { codes, extras, .. } = details;
    let held = codes.iter().position(|held| held.key() == code.key() || held.name() == code.name());
    held.map(|at| codes.remove(at));
    if codes.len() >= limits::CODES_OF_A_LINK {
        return Err(too_many_codes());
    }
    extras.codes_gained += usize::from(held.is_none());
    if extras.codes_gained > limits::CODES_EVER_GAINED {
        let detail = format!(
            "A link can be given {} new codes in all, and this one has been.",
            limits::CODES_EVER_GAINED
        );
        return Err(Problem::invalid("alias", detail));
    }
    codes.insert(if is_shown { 0 } else { held.unwrap_or(codes.len()) }, code);
    Ok(())
}

pub fn remove_code(codes: &mut Vec<Code>, name: &str) -> Result<(), Problem> {
    let (text, domain) = split_link_name(name);
    let [exact, folded] = keys_for(text, domain);
    let found = (codes.iter().position(|code| code.key() == exact))
        .or_else(|| codes.iter().position(|code| code.is_caseless && code.key() == folded));
    let at =
        found.ok_or_else(|| Problem::new(ProblemCode::NotFound, "This link has no such code."))?;
    if codes.len() == 1 {
        let detail = "A link needs one code. Add another first, or delete the link.";
        return Err(Problem::invalid("alias", detail));
    }
    codes.remove(at);
    Ok(())
}

pub fn too_many_codes() -> Problem {
    let detail =
        format!("A link can have at most {} codes. Remove one first.", limits::CODES_OF_A_LINK);
    Problem::invalid("alias", detail)
}
