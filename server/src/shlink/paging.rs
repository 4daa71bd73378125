//! Shlink's numbered pages.

use std::ops::Range;

use model::{Problem, number};
use serde_json::{Value, json};

use super::fields::Fields;

/// As `itemsPerPage`, it asks for everything on one page.
pub const ALL: i64 = -1;

pub struct Paging {
    page: usize,
    size: usize,
    /// More was asked for than a page can hold.
    is_cut: bool,
}

impl Paging {
    pub fn take(query: &mut Fields, default: i64, most: usize) -> Result<Self, Problem> {
        let page: usize = query.take("page")?.unwrap_or(1);
        if page == 0 {
            return Err(Problem::invalid("page", "The first page is 1."));
        }
        let asked = match query.take("itemsPerPage")?.unwrap_or(default) {
            ALL => usize::MAX,
            asked @ 1.. => usize::try_from(asked).unwrap_or(usize::MAX),
            _ => {
                let detail = "`itemsPerPage` is at least 1, or -1 for all.";
                return Err(Problem::invalid("itemsPerPage", detail));
            }
        };
        Ok(Self { page, size: asked.min(most), is_cut: asked > most })
    }

    /// The places of its items in the whole list.
    pub fn places(&self) -> Range<usize> {
        let start = (self.page - 1).saturating_mul(self.size);
        start..start.saturating_add(self.size)
    }

    /// A page that is smaller than was asked for would pass for the whole, so it is refused.
    pub fn answer(&self, data: Vec<Value>, total: usize) -> Result<Value, Problem> {
        if self.is_cut && total > self.size {
            let detail = format!(
                "There are {} items, and a page holds at most {}. Ask for them with `itemsPerPage` \
                 and `page`.",
                number(total as u64),
                number(self.size as u64)
            );
            return Err(Problem::invalid("itemsPerPage", detail));
        }
        let pagination = json!({
            "currentPage": self.page,
            "pagesCount": total.div_ceil(self.size).max(1),
            "itemsPerPage": self.size,
            "itemsInCurrentPage": data.len(),
            "totalItems": total,
        });
        Ok(Value::from_iter([("data", Value::Array(data)), ("pagination", pagination)]))
    }
}
