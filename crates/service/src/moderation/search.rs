//! Searching everyone's links.

use std::collections::HashMap;

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use model::{Link, LinkQuery, Problem, ProblemCode, WorkspaceId, admin::ModeratedLink, limits};
use store::{KeyRange, Row};
use use_case::use_case;

use super::links::LinkModeration;
use crate::{
    Error, Result,
    links::{Filter, search_form},
    roles::Admin,
    stored_link::Record,
    users::name_of,
};

/// A page of a search ends here even if it has found little, and its cursor carries on.
const ROWS_SEARCHED: usize = 500_000;

/// Where a search looks, and for what.
struct Search {
    /// Parts of the index, in order.
    ranges: Vec<KeyRange>,
    filter: Filter,
    /// Each must occur in the link, or in what its owner is known by.
    words_or_owner: Vec<String>,
}

impl LinkModeration {
    /// A page of the links that match, each with its owner, and the cursor of the next.
    #[use_case]
    pub async fn search(
        &self,
        _: &Admin,
        q: &str,
        cursor: Option<&str>,
    ) -> Result<(Vec<(Link, WorkspaceId)>, Option<String>)> {
        let filter = self.filter_for(q).await?;
        let search = Search { ranges: vec![KeyRange::all()], filter, words_or_owner: Vec::new() };
        let (links, next) = self.page_of_search(q, search, cursor).await?;
        Ok((links.into_iter().map(|it| (it.link, it.owner)).collect(), next))
    }

    /// Also finds links by their workspace's slug, or its owner's address, name or id. A user's
    /// whole address keeps the search to their links, so that it reads nobody else's.
    #[use_case]
    pub async fn search_with_owners(
        &self,
        _: &Admin,
        q: &str,
        cursor: Option<&str>,
    ) -> Result<(Vec<ModeratedLink>, Option<String>)> {
        // Refuses a text that is too long.
        self.filter_for(q).await?;
        let mut ranges = vec![KeyRange::all()];
        if let Some(address) = q.split_whitespace().find(|word| word.contains('@')) {
            match self.users.account_named(address).await {
                Ok(account) => {
                    let owners = self.workspaces.owners_with(&account).await?;
                    ranges = owners.into_iter().map(KeyRange::under).collect();
                }
                Err(Error::Refused(_)) => {}
                Err(error) => return Err(error),
            }
        }
        ranges.sort_by(|a, b| a.start.cmp(&b.start));
        let words_or_owner = q.split_whitespace().map(String::from).collect();
        let search = Search { ranges, filter: Filter::default(), words_or_owner };
        self.page_of_search(q, search, cursor).await
    }

    async fn filter_for(&self, q: &str) -> Result<Filter> {
        let query = LinkQuery { q: Some(q.to_owned()), ..LinkQuery::default() };
        Ok(self.link_finder.filter(&query).await?.anywhere())
    }

    async fn page_of_search(
        &self,
        q: &str,
        mut search: Search,
        cursor: Option<&str>,
    ) -> Result<(Vec<ModeratedLink>, Option<String>)> {
        if q.contains('/')
            && let Some(record) = self.link_of_short_url(q).await?
        {
            return Ok((self.present_to_admin(vec![record]).await?, None));
        }
        if let Some(cursor) = cursor.filter(|cursor| !cursor.is_empty()) {
            let position = position_in(cursor)?;
            search.ranges = search.ranges.into_iter().map(|range| range.after(&position)).collect();
        }
        let (records, last) = self.matching_records(search).await?;
        Ok((self.present_to_admin(records).await?, last.map(|key| URL_SAFE_NO_PAD.encode(key))))
    }

    async fn matching_records(&self, search: Search) -> Result<(Vec<Record>, Option<String>)> {
        let (mut found, mut rows_read) = (Vec::new(), 0);
        for range in search.ranges {
            let mut scan =
                self.link_finder.scan(range, search.filter.clone(), limits::DEFAULT_PAGE);
            while let Some(rows) = scan.next().await? {
                for row in self.with_words_or_owner(rows, &search.words_or_owner).await? {
                    if found.len() == limits::DEFAULT_PAGE {
                        let last = found.last().map(|record: &Record| record.link.index_key());
                        return Ok((found, last));
                    }
                    found.push(Record::read(&row)?);
                }
                if rows_read + scan.rows_read >= ROWS_SEARCHED {
                    return Ok((found, Some(scan.last_key)));
                }
            }
            rows_read += scan.rows_read;
        }
        Ok((found, None))
    }

    async fn with_words_or_owner(&self, rows: Vec<Row>, words: &[String]) -> Result<Vec<Row>> {
        if words.is_empty() {
            return Ok(rows);
        }
        let owners = rows.iter().map(|row| row.required("owner_user_id"));
        let owners = owners.collect::<store::Result<Vec<WorkspaceId>>>()?;
        let mut filters = self.filters_by_owner(owners.clone(), words).await?;
        let mut passed = Vec::new();
        for (row, owner) in rows.into_iter().zip(owners) {
            if let Some(filter) = filters.get_mut(&owner)
                && filter.passes(&row)?
            {
                passed.push(row);
            }
        }
        Ok(passed)
    }

    /// For each owner, a filter of the words that do not describe whoever holds their links.
    async fn filters_by_owner(
        &self,
        mut owners: Vec<WorkspaceId>,
        words: &[String],
    ) -> Result<HashMap<WorkspaceId, Filter>> {
        // The index keeps an owner's links together.
        owners.dedup();
        let mut filters = HashMap::new();
        for (owner, (workspace, holder)) in self.workspaces.holding_all(&owners).await? {
            let id = holder.as_ref().map(|user| user.id.to_string());
            let known_by = search_form(&match holder {
                Some(user) => {
                    let (name, slugs) = (user.name.unwrap_or_default(), workspace.slugs.join(" "));
                    format!("{} {name} {slugs}", user.email)
                }
                None => name_of(owner.creator(), &HashMap::new()),
            });
            let rest: Vec<_> = words
                .iter()
                .filter(|word| Some(*word) != id.as_ref() && !known_by.contains(&search_form(word)))
                .map(String::as_str)
                .collect();
            filters.insert(owner, self.filter_for(&rest.join(" ")).await?);
        }
        Ok(filters)
    }
}

fn position_in(cursor: &str) -> Result<String, Problem> {
    let bytes =
        Some(cursor).filter(|it| it.len() <= 2048).and_then(|it| URL_SAFE_NO_PAD.decode(it).ok());
    bytes.and_then(|bytes| String::from_utf8(bytes).ok()).ok_or_else(|| {
        Problem::new(ProblemCode::InvalidCursor, "That cursor is not from this search.")
            .at("cursor")
    })
}
