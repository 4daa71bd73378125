//! Which of Shlink's redirect rules can move.

use model::{Rule, limits::RULES_ON_A_LINK};
use serde::Deserialize;

use crate::shlink::rules::{Condition, add_condition};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RedirectRule {
    long_url: String,
    priority: i64,
    conditions: Vec<Condition>,
}

/// With a sentence for each that is left out. One that lost a condition would take visitors that
/// it was not meant for, so a rule moves whole or not at all.
pub fn convert(mut theirs: Vec<RedirectRule>) -> (Vec<Rule>, Vec<String>) {
    theirs.sort_by_key(|rule| rule.priority);
    let (mut rules, mut left_out) = (Vec::new(), Vec::new());
    for RedirectRule { long_url, priority, conditions } in theirs {
        let mut rule = Rule { long_url, ..Rule::default() };
        let added = if conditions.is_empty() {
            Err("it has no condition.".to_owned())
        } else if rules.len() == RULES_ON_A_LINK {
            Err(format!("a link has at most {RULES_ON_A_LINK} rules."))
        } else {
            conditions.into_iter().try_for_each(|condition| add_condition(&mut rule, condition))
        };
        match added {
            Ok(()) => rules.push(rule),
            Err(cause) => {
                left_out
                    .push(format!("Rule {priority}, to {}, is left out: {cause}", rule.long_url));
            }
        }
    }
    (rules, left_out)
}
