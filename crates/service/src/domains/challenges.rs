//! Answers by which a domain proves that it leads to this server. They are stored, since any
//! instance may be the one that is asked.

use store::{Fields, Store, Table};
use use_case::use_case;

use crate::{Result, context::Context};

const TOKEN_BYTES: usize = 256;

pub struct Challenges {
    pub(crate) store: Store,
    pub(crate) context: Context,
}

impl Challenges {
    /// The clean-up removes it.
    #[use_case]
    pub async fn offer(&self, token: &str, answer: &str) -> Result<()> {
        let fields = Fields::new().text("answer", answer).text("created_at", self.context.stamp());
        Ok(self.store.write(fields.put(Table::Challenges, token, 1)).await?)
    }

    /// For anyone, so it keeps out of the way of the reads that people wait for.
    #[use_case]
    pub async fn answer(&self, token: &str) -> Result<Option<String>> {
        let is_token = token.len() <= TOKEN_BYTES
            && token.bytes().all(|c| c.is_ascii_alphanumeric() || b"-_".contains(&c));
        let row =
            if is_token { self.store.patient().get(Table::Challenges, token).await? } else { None };
        Ok(row.map(|row| row.required("answer")).transpose()?)
    }
}
