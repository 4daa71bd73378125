//! The position at which a page of links ended.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use model::{Order, Problem, ProblemCode, WorkspaceId};

use crate::Result;

const LONGEST: usize = 1536;

/// It holds no owner, so whatever it says, it can only move within the caller's own links.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cursor {
    /// The last link's clicks, in the order by clicks.
    pub clicks: Option<u64>,
    /// The last link's index key, after its owner.
    position: String,
}

impl Cursor {
    pub fn after(index_key: &str, clicks: Option<u64>) -> Self {
        Self { clicks, position: Self::position_of(index_key).to_owned() }
    }

    /// What orders index rows of any owner.
    pub fn position_of(index_key: &str) -> &str {
        index_key.split_once('#').unwrap_or_default().1
    }

    pub fn position(&self) -> &str {
        &self.position
    }

    pub fn index_key(&self, owner: WorkspaceId) -> String {
        format!("{owner}#{}", self.position)
    }

    pub fn encode(&self) -> String {
        let clicks = self.clicks.map(|clicks| clicks.to_string()).unwrap_or_default();
        URL_SAFE_NO_PAD.encode(format!("{clicks}#{}", self.position))
    }

    pub fn decode(text: &str, order: Order) -> Result<Self, Problem> {
        let read = || {
            let bytes =
                URL_SAFE_NO_PAD.decode(Some(text).filter(|text| text.len() <= LONGEST)?).ok()?;
            let (clicks, position) = str::from_utf8(&bytes).ok()?.split_once('#')?;
            let clicks = match order {
                Order::Newest => clicks.is_empty().then_some(None)?,
                Order::Clicks => Some(clicks.parse().ok()?),
            };
            let (time, code) = position.split_once('#')?;
            let is_position =
                time.len() == 19 && time.bytes().all(|c| c.is_ascii_digit()) && !code.is_empty();
            is_position.then(|| Self { clicks, position: position.to_owned() })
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
            millis in 0..4_000_000_000_000_i64, code in "\\PC{1,128}", clicks: Option<u64>,
        ) {
            let key = index_key(millis, &code);
            let text = Cursor::after(&key, clicks).encode();
            let [own, other] =
                if clicks.is_some() { [Order::Clicks, Order::Newest] } else { [Order::Newest, Order::Clicks] };
            let cursor = Cursor::decode(&text, own).unwrap();
            prop_assert_eq!((cursor.index_key(OWNER), cursor.clicks), (key, clicks));
            prop_assert!(Cursor::decode(&text, other).is_err());
        }

        #[test]
        fn no_text_makes_a_cursor_that_leaves_the_owner(inner in "[0-9]{0,2}#?[0-9]{18,20}#?\\PC{0,9}") {
            match Cursor::decode(&URL_SAFE_NO_PAD.encode(&inner), Order::Newest) {
                Ok(cursor) => prop_assert_eq!(cursor.index_key(OWNER), format!("{}{}", OWNER, inner)),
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
