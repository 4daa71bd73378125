//! Who may have which code.

mod further;

use std::{collections::HashMap, sync::Arc};

use model::{LinkId, Problem, ProblemCode, WorkspaceId, limits, split_link_name};
use store::{Decision, Fields, Row, Store, Table, boxed};
use use_case::use_case;

pub(crate) use self::further::{insert_code, remove_code, too_many_codes};
use crate::{
    Result,
    context::Context,
    policy::Policies,
    roles::{Member, Workspace},
    stored_link::{
        Alias, CODE_CHARS, Code, Record, StoredLinks, alias_prefix, keys_for, looks_generated,
    },
};

/// The column of an alias prefix that names a case-sensitive code under it. An alias in another
/// letter case would not resolve in that spelling, and has no other way to find it.
const EXACT: &str = "exact_code";

/// What a caller finds at a code.
pub enum Availability {
    Free(FreeCode),
    /// One of their own links has it.
    Held(Record),
    Refused(Problem),
}

pub struct FreeCode {
    /// A case-sensitive code that its owner claims again stays in its row, and so keeps its case.
    pub code: Code,
    /// What the caller once had there.
    pub former: Option<(Row, Record)>,
    pub prefix: Option<Row>,
}

/// The rows that decide some codes' availability.
struct NearbyRows {
    prefixes: HashMap<String, Row>,
    urls: HashMap<String, Row>,
}

pub struct Codes {
    pub(crate) store: Store,
    pub(crate) context: Context,
    pub(crate) stored_links: Arc<StoredLinks>,
    pub(crate) policies: Arc<Policies>,
}

impl Codes {
    /// Succeeds if the caller could have this alias now. It reserves nothing.
    #[use_case]
    pub async fn check_alias(&self, caller: &Member, name: &str) -> Result<()> {
        let policy = self.policies.current().await?;
        let (text, domain) = match split_link_name(name) {
            (text, Some(domain)) if policy.site(domain).is_some() => (text, Some(domain)),
            _ => (name, None),
        };
        let code =
            Code::chosen(&Alias::parse(text)?, self.policies.domain_for(caller, &policy, domain)?);
        self.require_free(caller.workspace(), &code, None).await.map(drop)
    }

    async fn require_free(
        &self,
        workspace: &Workspace,
        code: &Code,
        for_link: Option<LinkId>,
    ) -> Result<FreeCode> {
        match self.availability(workspace, &[code], for_link).await?.pop() {
            Some(Availability::Free(free)) => Ok(free),
            Some(Availability::Refused(problem)) => Err(problem.into()),
            Some(Availability::Held(_)) | None => Err(code_taken(code).into()),
        }
    }

    /// The availability of each code. Rows of `for_link` are no obstacle.
    #[boxed]
    pub(crate) async fn availability(
        &self,
        workspace: &Workspace,
        codes: &[&Code],
        for_link: Option<LinkId>,
    ) -> Result<Vec<Availability>> {
        let (prefixes, urls) = tokio::join!(
            self.store.get_many(
                Table::AliasPrefixes,
                codes.iter().map(|code| code.prefix_key()).collect()
            ),
            self.store.get_many(Table::Urls, codes.iter().flat_map(|code| near(code)).collect()),
        );
        let mut around = NearbyRows { prefixes: prefixes?, urls: urls? };
        let aliases = codes.iter().filter(|code| code.is_caseless);
        let exact = aliases.filter_map(|code| around.exact_under(code)).collect();
        around.urls.extend(self.store.get_many(Table::Urls, exact).await?);
        let mut links = Vec::new();
        for row in around.urls.values().filter(|row| !row.bytes("points_to").is_empty()) {
            links.extend(Record::read(row)?.pointer.map(|pointer| pointer.key));
        }
        // After the pointers, which is what makes a link's version say whether one is spent.
        let links = self.store.get_many(Table::Urls, links).await?;
        let availability = |code: &&Code| around.availability(workspace, code, for_link, &links);
        Ok(codes.iter().map(availability).collect::<store::Result<_>>()?)
    }

    /// `seen` is the alias prefix's row, as that check found it.
    #[boxed]
    pub(crate) async fn claim_prefix(
        &self,
        workspace: &Workspace,
        code: &Code,
        seen: Option<Row>,
    ) -> Result<()> {
        let exact = Some(code.name()).filter(|name| !code.is_caseless && *name != code.folded());
        let decide = |row: Option<&Row>| {
            let holder = row.map(holder).transpose()?;
            if holder.is_some_and(|holder| !workspace.owns(holder)) {
                return Ok(Decision::Leave(false));
            }
            if row.is_some_and(|row| exact.is_none() || !row.bytes(EXACT).is_empty()) {
                return Ok(Decision::Leave(true));
            }
            let fields = Fields::new().text("owner_user_id", holder.unwrap_or(workspace.id));
            Ok(Decision::Write(fields.optional(EXACT, exact.as_ref()), true))
        };
        let (key, nonce) = (code.prefix_key(), self.context.nonce());
        match self.store.update_from(seen, Table::AliasPrefixes, &key, nonce, decide).await? {
            true => Ok(()),
            false => Err(too_near(code).into()),
        }
    }
}

impl NearbyRows {
    fn exact_under(&self, code: &Code) -> Option<String> {
        self.prefixes.get(&code.prefix_key())?.optional(EXACT).ok()?
    }

    fn availability(
        &self,
        workspace: &Workspace,
        code: &Code,
        for_link: Option<LinkId>,
        links: &HashMap<String, Row>,
    ) -> store::Result<Availability> {
        let (name, folded) = (code.name(), code.folded());
        let keys =
            near(code).into_iter().chain(self.exact_under(code).filter(|_| code.is_caseless));
        for row in keys.filter_map(|key| self.urls.get(&key)) {
            let record = Record::read(row)?;
            let held = &record.link.code;
            let is_same = held.folded() == folded
                && (held.is_caseless || code.is_caseless || held.text == code.text);
            if !workspace.owns(record.link.owner) {
                return Ok(Availability::Refused(if is_same {
                    code_taken(code)
                } else {
                    too_near(code)
                }));
            }
            if Some(record.link.id) == for_link {
                continue;
            }
            let (link, listed_from) = match &record.pointer {
                Some(pointer) => {
                    let link = links.get(&pointer.key).map(Record::read).transpose()?;
                    (link.unwrap_or_else(|| record.clone()), Some(pointer.listed_from))
                }
                None => (record.clone(), None),
            };
            if is_same && link.answers_to(&row.key) {
                return Ok(match link.is_trashed() {
                    true => Availability::Refused(code_in_trash(code)),
                    false => Availability::Held(link),
                });
            }
            // A code that extends a blocked one would catch that one's visitors.
            if link.blocked.is_some() {
                let detail = format!("“{}” belongs to a link that has been blocked.", held.text);
                return Ok(Availability::Refused(Problem { detail, ..code_taken(code) }));
            }
            if !is_same {
                continue;
            }
            let is_spent = listed_from.map_or(link.details.is_none(), |from| link.version >= from);
            // A case-sensitive code wins the lookup of its own spelling, even once it is deleted.
            let would_shadow = code.is_caseless && row.key != name && row.key != folded;
            if !is_spent || would_shadow {
                return Ok(Availability::Refused(code_taken(code)));
            }
        }
        let prefix = self.prefixes.get(&code.prefix_key()).cloned();
        if prefix.as_ref().map(holder).transpose()?.is_some_and(|holder| !workspace.owns(holder)) {
            return Ok(Availability::Refused(too_near(code)));
        }
        let former = self.urls.get(&name).or_else(|| self.urls.get(&code.key()));
        let is_caseless = code.is_caseless && former.is_none_or(|row| row.key == folded);
        Ok(Availability::Free(FreeCode {
            code: Code { is_caseless, ..code.clone() },
            former: former
                .map(|row| Record::read(row).map(|was| (row.clone(), was)))
                .transpose()?,
            prefix,
        }))
    }
}

fn holder(prefix: &Row) -> store::Result<WorkspaceId> {
    prefix.required("owner_user_id")
}

/// The keys of the rows that a code must not collide with or extend. Generated codes claim no
/// alias prefix, so they have to be looked for.
fn near(code: &Code) -> Vec<String> {
    let first = code.text.split('/').next().unwrap_or_default().trim_end_matches(['.', '+']);
    let generated = match code.is_caseless {
        true => generated_spellings(&alias_prefix(&code.text)),
        false => vec![first.to_owned()],
    };
    let mut keys = vec![code.name(), code.folded()];
    let slashes = code.text.match_indices('/').take(limits::FORWARDING_SEGMENTS);
    let shorter =
        slashes.map(|(at, _)| &code.text[..at]).chain([code.text.trim_end_matches(['.', '+'])]);
    keys.extend(
        shorter
            .filter(|text| *text != code.text)
            .flat_map(|text| keys_for(text, code.domain.as_deref())),
    );
    keys.extend(generated.iter().map(|text| code.on_domain(text)));
    keys.dedup();
    keys
}

/// Each code that could have been generated and has this alias prefix: at most 128.
fn generated_spellings(prefix: &str) -> Vec<String> {
    if !looks_generated(prefix) {
        return Vec::new();
    }
    let spell = |upper: u32| {
        let case =
            |(at, c): (usize, char)| if upper >> at & 1 == 1 { c.to_ascii_uppercase() } else { c };
        prefix.char_indices().map(case).collect()
    };
    let mut spellings: Vec<String> = (0..1 << CODE_CHARS).map(spell).collect();
    spellings.sort_unstable();
    spellings.dedup();
    spellings
}

pub fn code_taken(code: &Code) -> Problem {
    let detail = format!("The alias “{}” is taken. Choose another.", code.text);
    Problem::new(ProblemCode::AliasTaken, detail).at("alias")
}

pub fn code_in_trash(code: &Code) -> Problem {
    let detail = format!(
        "“{}” belongs to a link in the trash. Restore that link, or delete it for good.",
        code.text
    );
    Problem { detail, ..code_taken(code) }
}

fn too_near(code: &Code) -> Problem {
    let detail = format!(
        "Someone else has a link that begins with “{}”. Choose another alias.",
        alias_prefix(&code.text)
    );
    Problem::new(ProblemCode::AliasTaken, detail).at("alias")
}
