//! Where a link stands in a list, and where a page of links ended.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use clicks::LinkCounts;
use model::{Order, Problem, ProblemCode, WorkspaceId};

const LONGEST: usize = 1536;

/// The lowest comes first. It holds no owner, so whatever a cursor says, it can only move within
/// the caller's own links.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    rank: u64,
    /// The link's index key, after its owner.
    position: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cursor {
    pub place: Place,
    pub is_backward: bool,
}

impl Place {
    pub fn of(index_key: &str, order: Order, counts: Option<LinkCounts>) -> Self {
        let figure = counts.map_or(0, |counts| match order {
            Order::LastClicked => {
                counts.last_click.map_or(0, |at| at.as_millisecond().unsigned_abs())
            }
            _ => counts.clicks,
        });
        let position = index_key.split_once('#').unwrap_or_default().1.to_owned();
        Self { rank: turned(figure, order), position }
    }

    pub fn has_more_clicks_than(&self, clicks: u64) -> bool {
        self.rank < turned(clicks, Order::Clicks)
    }

    pub fn index_key(&self, owner: WorkspaceId) -> String {
        format!("{owner}#{}", self.position)
    }
}

/// The rank of a figure, and so too the figure of a rank.
fn turned(number: u64, order: Order) -> u64 {
    match order {
        Order::Newest | Order::LeastClicked => number,
        Order::Clicks | Order::LastClicked => u64::MAX - number,
    }
}

/// What stands before the figure, so that a cursor fits only its own order.
fn mark(order: Order) -> &'static str {
    match order {
        Order::Newest | Order::Clicks => "",
        Order::LeastClicked => "least ",
        Order::LastClicked => "last ",
    }
}

impl Cursor {
    pub fn leads_to(&self, place: &Place) -> bool {
        if self.is_backward { *place < self.place } else { *place > self.place }
    }

    pub fn encode(&self, order: Order) -> String {
        let Place { rank, position } = &self.place;
        let way = if self.is_backward { "<" } else { "" };
        let figure =
            if order == Order::Newest { String::new() } else { turned(*rank, order).to_string() };
        URL_SAFE_NO_PAD.encode(format!("{way}{}{figure}#{position}", mark(order)))
    }

    pub fn decode(text: &str, order: Order) -> Result<Self, Problem> {
        let read = || {
            let bytes =
                URL_SAFE_NO_PAD.decode(Some(text).filter(|text| text.len() <= LONGEST)?).ok()?;
            let text = str::from_utf8(&bytes).ok()?;
            let (is_backward, text) = text.strip_prefix('<').map_or((false, text), |it| (true, it));
            let (figure, position) = text.strip_prefix(mark(order))?.split_once('#')?;
            let figure = match order {
                Order::Newest => figure.is_empty().then_some(0)?,
                _ => figure.parse().ok()?,
            };
            let (time, code) = position.split_once('#')?;
            let is_position =
                time.len() == 19 && time.bytes().all(|c| c.is_ascii_digit()) && !code.is_empty();
            let place = Place { rank: turned(figure, order), position: position.to_owned() };
            is_position.then_some(Self { place, is_backward })
        };
        read().ok_or_else(|| {
            let detail =
                "That cursor is not from this listing. Pass `next_cursor` exactly as it came.";
            Problem::new(ProblemCode::InvalidCursor, detail).at("cursor")
        })
    }
}

#[cfg(test)]
mod tests {
    use model::{LinkId, Timestamp};
    use proptest::prelude::*;

    use super::*;
    use crate::stored_link::{Code, Identity};

    const OWNER: WorkspaceId = WorkspaceId([7; 12]);

    fn index_key(millis: i64, code: &str) -> String {
        let created_at = Timestamp::from_millisecond(millis).unwrap();
        Identity {
            id: LinkId([0; 12]),
            owner: OWNER,
            code: Code { text: code.into(), domain: None, is_caseless: true },
            created_at,
            generation: 0,
        }
        .index_key()
    }

    proptest! {
        #![proptest_config(testkit::seeded_cases(512))]

        #[test]
        fn a_cursor_leads_back_to_its_row_in_its_own_order_only(
            millis in 0..4_000_000_000_000_i64, code in "\\PC{1,128}", clicks: u64, is_backward: bool, own in 0..4_usize,
        ) {
            let orders = [Order::Newest, Order::Clicks, Order::LeastClicked, Order::LastClicked];
            let (key, own) = (index_key(millis, &code), orders[own]);
            let counts = LinkCounts {  clicks, last_click: Timestamp::from_millisecond(millis).ok(), recent: Vec::new() };
            let cursor = Cursor { place: Place::of(&key, own, (own != Order::Newest).then_some(counts)), is_backward };
            prop_assert_eq!(cursor.place.index_key(OWNER), key);
            for order in orders {
                let read = Cursor::decode(&cursor.encode(own), order).ok();
                prop_assert_eq!(read.as_ref(), (order == own).then_some(&cursor));
            }
        }

        #[test]
        fn no_text_makes_a_cursor_that_leaves_the_owner(inner in "[0-9]{0,2}#?[0-9]{18,20}#?\\PC{0,9}") {
            match Cursor::decode(&URL_SAFE_NO_PAD.encode(&inner), Order::Newest) {
                Ok(cursor) => prop_assert_eq!(cursor.place.index_key(OWNER), format!("{}{}", OWNER, inner)),
                Err(problem) => prop_assert_eq!(problem.code, ProblemCode::InvalidCursor),
            }
        }

        #[test]
        fn a_newer_link_has_a_lower_index_key(
            older in 0..4_000_000_000_000_i64, gap in 1..1_000_000_000_i64, a in "\\PC{1,9}", b in "\\PC{1,9}",
        ) {
            prop_assert!(index_key(older + gap, &a) < index_key(older, &b));
        }
    }
}
