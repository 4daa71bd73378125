//! Dub's targeting and A/B tests, as rules and variants.
//!
//! `ios`, `android` and `geo` stand for the rules that have just that condition. Every other rule
//! is neither shown nor changed, and keeps its place.

use std::collections::BTreeMap;

use model::{Change, Problem, Rule, System, Variant};
use serde::{Deserialize, Serialize};

use super::extract::blank_clears;

#[derive(PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TestVariant {
    url: String,
    percentage: f64,
}

pub fn url_for(rules: &[Rule], system: System) -> Option<&str> {
    rules.iter().find(|rule| is_for(rule, system)).map(|rule| rule.long_url.as_str())
}

pub fn urls_by_country(rules: &[Rule]) -> BTreeMap<String, String> {
    let mut urls = BTreeMap::new();
    for rule in rules.iter().filter(|rule| is_by_country(rule)) {
        for country in &rule.country {
            urls.entry(country.clone()).or_insert_with(|| rule.long_url.clone());
        }
    }
    urls
}

pub fn rules(
    held: &[Rule],
    ios: &Change<String>,
    android: &Change<String>,
    geo: &Change<BTreeMap<String, String>>,
) -> Vec<Rule> {
    let mut rules = held.to_vec();
    for (system, change) in [(System::Ios, ios), (System::Android, android)] {
        if let Change::To(url) = blank_clears(change)
            && url.as_deref() != url_for(held, system)
        {
            // A new one goes before the countries, so that a phone gets its app wherever it is.
            let at = rules.iter().position(|rule| is_for(rule, system));
            let at = at.or_else(|| rules.iter().position(is_by_country));
            let new = url.map(|url| for_system(system, url));
            replace(&mut rules, at, |rule| is_for(rule, system), new);
        }
    }
    if let Change::To(urls) = geo
        && urls.clone().unwrap_or_default() != urls_by_country(held)
    {
        // A rule for each destination, since a link has room for few rules but many countries.
        let mut countries = BTreeMap::<&str, Vec<String>>::new();
        for (country, url) in urls.iter().flatten() {
            countries.entry(url.as_str()).or_default().push(country.clone());
        }
        let at = rules.iter().position(is_by_country);
        let new = countries.into_iter().map(|(url, list)| for_countries(list, url.to_owned()));
        replace(&mut rules, at, is_by_country, new);
    }
    rules
}

pub fn test_variants(variants: &[Variant]) -> Vec<TestVariant> {
    let total = f64::from(variants.iter().map(|variant| variant.weight).sum::<u32>().max(1));
    let share = |variant: &Variant| TestVariant {
        url: variant.long_url.clone(),
        percentage: (f64::from(variant.weight) * 10_000.0 / total).round() / 100.0,
    };
    variants.iter().map(share).collect()
}

pub fn variants(
    held: &[Variant],
    change: &Change<Vec<TestVariant>>,
) -> Result<Change<Vec<Variant>>, Problem> {
    let Change::To(given) = change else { return Ok(Change::Keep) };
    let given = given.as_deref().unwrap_or_default();
    if given == test_variants(held).as_slice() {
        return Ok(Change::Keep);
    }
    let total: f64 = given.iter().map(|test| test.percentage).sum();
    let adds_up = given.is_empty() || (total - 100.0).abs() < 0.1;
    if !adds_up || given.iter().any(|test| test.percentage < 0.0) {
        let detail = "The percentages must be from 0 to 100, and add up to 100.";
        return Err(Problem::invalid("variants", detail));
    }
    let scale = if given.iter().all(|test| test.percentage.fract() == 0.0) { 1.0 } else { 100.0 };
    let weighted = |test: &TestVariant| Variant {
        long_url: test.url.clone(),
        weight: (test.percentage * scale).round() as u32,
    };
    Ok(Change::set(given.iter().map(weighted).collect()))
}

/// No old rule may come before `at`. Without that place, the new ones come last.
fn replace(
    rules: &mut Vec<Rule>,
    at: Option<usize>,
    is_old: impl Fn(&Rule) -> bool,
    new: impl IntoIterator<Item = Rule>,
) {
    let later = rules.split_off(at.unwrap_or(rules.len()));
    rules.extend(new);
    rules.extend(later.into_iter().filter(|rule| !is_old(rule)));
}

fn for_system(system: System, long_url: String) -> Rule {
    Rule { long_url, os: vec![system], ..Rule::default() }
}

fn for_countries(country: Vec<String>, long_url: String) -> Rule {
    Rule { long_url, country, ..Rule::default() }
}

fn is_for(rule: &Rule, system: System) -> bool {
    *rule == for_system(system, rule.long_url.clone())
}

fn is_by_country(rule: &Rule) -> bool {
    *rule == for_countries(rule.country.clone(), rule.long_url.clone())
}
