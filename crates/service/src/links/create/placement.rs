//! Finds a row for each draft of a group, writing nothing.

use std::collections::HashMap;

use model::{Problem, ProblemCode};
use store::{Row, Table, boxed};

use super::group::GroupWriter;
use crate::{
    Result,
    links::{
        codes::{Availability, FreeCode, code_in_trash, code_taken},
        seed::KEY_FIELD,
        validate::Draft,
    },
    roles::Workspace,
    stored_link::{CODE_CHARS, Code, Record},
};

pub enum Placement {
    Free(FreeCode),
    /// An earlier attempt, or an earlier import, made it.
    Present(Record),
    Refused(Problem),
    /// The code that was drawn cannot be had.
    DrawAgain,
    /// An earlier draft of the group wants the same code, and goes first.
    Wait,
}

impl GroupWriter {
    /// Each draft comes with the number of codes that it has drawn in vain.
    #[boxed]
    pub(crate) async fn find_rows(
        &self,
        workspace: &Workspace,
        drafts: &[(&Draft, u32)],
    ) -> Result<Vec<Placement>> {
        let chosen: Vec<_> = drafts.iter().filter_map(|(draft, _)| draft.chosen_code()).collect();
        let to_draw = drafts.iter().filter(|(draft, _)| draft.chosen_code().is_none());
        let drawn: Vec<_> =
            to_draw.map(|&(draft, draws)| (draft, self.draw(draft, draws))).collect();
        // A random code's own row is not read: claiming it will tell.
        let seeded = drawn.iter().filter(|(draft, _)| draft.seed.is_some());
        let seeded = seeded
            .flat_map(|(_, code)| [Some(code.key()), without_final_z(code).map(|it| it.key())]);
        let seeded = seeded.flatten().collect();
        let (availabilities, prefixes, rows) = tokio::join!(
            self.codes.availability(workspace, &chosen, None),
            self.store.get_many(
                Table::AliasPrefixes,
                drawn.iter().map(|(_, code)| code.prefix_key()).collect()
            ),
            self.store.get_many(Table::Urls, seeded),
        );
        let (mut availabilities, prefixes, rows) = (availabilities?.into_iter(), prefixes?, rows?);
        let mut drawn = drawn.into_iter();

        let mut wanted: HashMap<String, Vec<Code>> = HashMap::new();
        let mut placements = Vec::with_capacity(drafts.len());
        for (draft, _) in drafts {
            let placement = match draft.chosen_code() {
                Some(code) => availabilities
                    .next()
                    .map(|availability| place_chosen(draft, code, availability)),
                None => drawn
                    .next()
                    .map(|(_, code)| place_drawn(draft, code, &prefixes, &rows))
                    .transpose()?,
            };
            let mut placement = placement.unwrap_or(Placement::Wait);
            if let Placement::Free(FreeCode { code, .. }) = &placement {
                let rivals = wanted.entry(code.folded()).or_default();
                if rivals
                    .iter()
                    .any(|it| it.is_caseless || code.is_caseless || it.text == code.text)
                {
                    placement = Placement::Wait;
                } else {
                    rivals.push(code.clone());
                }
            }
            placements.push(placement);
        }
        Ok(placements)
    }

    fn draw(&self, draft: &Draft, draws: u32) -> Code {
        let text = match &draft.seed {
            Some(seed) => seed.code(draws),
            None => self.context.random.base62(CODE_CHARS),
        };
        Code { text, domain: draft.domain.clone(), is_caseless: false }
    }
}

fn place_chosen(draft: &Draft, code: &Code, availability: Availability) -> Placement {
    let has_its_destination = |link: &Record| {
        link.details.as_ref().is_some_and(|held| held.long_url == draft.details.long_url)
    };
    match availability {
        Availability::Held(link) if made(draft, &link) => Placement::Present(link),
        Availability::Held(link) if draft.is_imported && has_its_destination(&link) => {
            Placement::Present(link)
        }
        Availability::Held(_) => Placement::Refused(code_taken(code)),
        Availability::Free(FreeCode { former: Some((_, link)), .. }) if made(draft, &link) => {
            deleted_since()
        }
        Availability::Free(free) => Placement::Free(free),
        Availability::Refused(problem) => Placement::Refused(problem),
    }
}

fn place_drawn(
    draft: &Draft,
    code: Code,
    prefixes: &HashMap<String, Row>,
    rows: &HashMap<String, Row>,
) -> store::Result<Placement> {
    let code = match (without_final_z(&code), rows.get(&code.key())) {
        // An earlier version made this very link, and a repeat must find it.
        (Some(_), Some(row)) if made(draft, &Record::read(row)?) => code,
        (other, _) => other.unwrap_or(code),
    };
    let Some(row) = rows.get(&code.key()) else {
        // It must be no spelling of anyone's alias prefix, or it would shadow their alias.
        return Ok(match prefixes.contains_key(&code.prefix_key()) {
            true => Placement::DrawAgain,
            false => Placement::Free(FreeCode { code, former: None, prefix: None }),
        });
    };
    let link = Record::read(row)?;
    Ok(match link.details {
        _ if !made(draft, &link) => Placement::DrawAgain,
        Some(_) if link.is_trashed() => Placement::Refused(code_in_trash(&code)),
        Some(_) => Placement::Present(link),
        None if link.blocked.is_some() => {
            let detail = "The link that this made earlier has been blocked.";
            Placement::Refused(Problem::new(ProblemCode::BlockedUrl, detail))
        }
        None if draft.is_imported => {
            Placement::Free(FreeCode { code, former: Some((row.clone(), link)), prefix: None })
        }
        None => deleted_since(),
    })
}

/// Cloud Run keeps some paths that end in `z`, and does not say which. The alias prefix stays the
/// same.
fn without_final_z(code: &Code) -> Option<Code> {
    Some(Code { text: format!("{}Z", code.text.strip_suffix('z')?), ..code.clone() })
}

fn made(draft: &Draft, Record { link, .. }: &Record) -> bool {
    draft.seed.as_ref().is_some_and(|seed| seed.link_id(&link.key(), link.generation) == link.id)
}

fn deleted_since() -> Placement {
    let detail = "This Idempotency-Key made a link, which has been deleted since.";
    Placement::Refused(Problem::new(ProblemCode::KeyReused, detail).at(KEY_FIELD))
}
