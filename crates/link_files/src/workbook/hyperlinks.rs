//! Where a sheet's cells lead, which need not be what they show.

use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    io::BufReader,
    sync::Arc,
};

use calamine::{Xlsx, XlsxFormulaMetadata};

use crate::{
    Result,
    memory::HasHyperlinks,
    workbook::{damaged, too_large},
};

/// For the `HYPERLINK` formulas of one sheet.
pub const FORMULAS_MEMORY: u64 = 64 << 20;

/// By column and first row, each with its last row.
#[derive(Default)]
pub struct Hyperlinks(BTreeMap<(u32, u32), (u32, Target)>);

/// The parts of a URL. `None` for a formula that cannot be worked out here.
#[derive(Clone)]
pub struct Target(Option<Arc<[Part]>>);

enum Part {
    Text(String),
    /// Of the same row.
    Column(usize),
}

impl Hyperlinks {
    pub fn of(
        workbook: &mut Xlsx<BufReader<File>>,
        sheet: &str,
        has: HasHyperlinks,
    ) -> Result<Self> {
        let mut found = Self::default();
        let on_cells = has.on_cells.then(|| workbook.hyperlinks_by_sheet_name(sheet));
        for link in on_cells.transpose().map_err(damaged)?.unwrap_or_default() {
            let Some(mut url) = link.target.filter(|url| !url.is_empty()) else { continue };
            // Excel keeps a URL's fragment apart.
            if let Some(fragment) = link.location.filter(|text| !text.is_empty()) {
                url = format!("{url}#{fragment}");
            }
            let (row, column) = link.range.start;
            found
                .0
                .insert((column, row), (link.range.end.0, Target(Some([Part::Text(url)].into()))));
        }
        if has.in_formulas {
            found.add_formulas(workbook, sheet)?;
        }
        Ok(found)
    }

    pub fn at(&self, (row, column): (u32, u32)) -> Option<&Target> {
        let (_, (last_row, target)) = self.0.range((column, 0)..=(column, row)).next_back()?;
        (row <= *last_row).then_some(target)
    }

    fn add_formulas(&mut self, workbook: &mut Xlsx<BufReader<File>>, sheet: &str) -> Result<()> {
        let mut reader = workbook.worksheet_cells_reader(sheet).map_err(damaged)?;
        // A formula that was filled down is stored only in its first cell.
        let (mut filled, mut bytes) = (HashMap::<usize, (u32, Target)>::new(), 0);
        while let Some(cell) = reader.next_cell_with_formula_metadata().map_err(damaged)? {
            let (row, column) = cell.pos;
            let target = match &cell.formula {
                Some(XlsxFormulaMetadata::Normal { formula }) => Target::of_formula(formula, row),
                Some(XlsxFormulaMetadata::Shared { formula, shared_index, .. }) => {
                    let target = Target::of_formula(formula, row);
                    filled.extend(target.clone().map(|target| (*shared_index, (column, target))));
                    target
                }
                Some(XlsxFormulaMetadata::SharedDerived { shared_index }) => {
                    let first = filled.get(shared_index);
                    first.map(
                        |(of, target)| if *of == column { target.clone() } else { Target(None) },
                    )
                }
                _ => None,
            };
            let Some(target) = target else { continue };
            bytes += target.bytes();
            if bytes as u64 > FORMULAS_MEMORY {
                return Err(too_large("has too many HYPERLINK formulas".into()));
            }
            self.0.insert((column, row), (row, target));
        }
        Ok(())
    }
}

impl Target {
    /// `None` if it is no hyperlink. `row` counts from 0.
    pub fn of_formula(formula: &str, row: u32) -> Option<Self> {
        is_a_hyperlink_formula(formula).then(|| Self(first_argument(formula, row).map(Arc::from)))
    }

    pub fn url(&self, row: &[String]) -> Option<String> {
        let mut url = String::new();
        for part in self.0.as_deref()? {
            url += match part {
                Part::Text(text) => text.as_str(),
                Part::Column(column) => row.get(*column).map_or("", String::as_str),
            };
            if url.len() > model::transfer::CELL_BYTES {
                return None;
            }
        }
        Some(url)
    }

    fn bytes(&self) -> usize {
        let size = |part: &Part| if let Part::Text(text) = part { 32 + text.len() } else { 32 };
        96 + self.0.as_deref().unwrap_or_default().iter().map(size).sum::<usize>()
    }
}

pub fn is_a_hyperlink_formula(formula: &str) -> bool {
    formula.as_bytes().windows(10).any(|word| word.eq_ignore_ascii_case(b"HYPERLINK("))
}

/// Quoted text and cells of the same row, joined by `&`.
fn first_argument(formula: &str, row: u32) -> Option<Vec<Part>> {
    const MOST_PARTS: usize = 64;
    let (name, mut rest) = formula.trim_start_matches(['=', ' ']).split_once('(')?;
    let mut parts = Vec::new();
    while name.eq_ignore_ascii_case("HYPERLINK") && parts.len() < MOST_PARTS {
        let (part, after) = part(rest.trim_start(), row)?;
        parts.push(part);
        match after.trim_start().split_at_checked(1)? {
            ("&", next) => rest = next,
            ("," | ";" | ")", _) => return Some(parts),
            _ => break,
        }
    }
    None
}

fn part(text: &str, row: u32) -> Option<(Part, &str)> {
    if let Some(quoted) = text.strip_prefix('"') {
        return quoted.split_once('"').map(|(text, rest)| (Part::Text(text.to_owned()), rest));
    }
    let text = text.trim_start_matches('$');
    let (letters, rest) = text.split_at(text.find(|c: char| !c.is_ascii_uppercase())?);
    let (digits, rest) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit())?);
    if !(1..=3).contains(&letters.len()) || digits.parse::<u64>().ok()? != u64::from(row) + 1 {
        return None;
    }
    let number = letters.bytes().fold(0, |sum, letter| sum * 26 + usize::from(letter - b'A') + 1);
    Some((Part::Column(number - 1), rest))
}
