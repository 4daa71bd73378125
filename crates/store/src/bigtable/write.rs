//! Writes: single, conditional and in bulk. Each is sent once.

use futures::future::join_all;
use tonic::Code;

use super::{
    connection::Cluster,
    proto::{
        CheckAndMutateRowRequest, MutateRowRequest, MutateRowsRequest, mutate_rows_request::Entry,
    },
    requests::{mutations, predicate},
    status::{from_code, from_status},
};
use crate::{Error, Expect, Result, Table, Write};

const MUTATIONS_IN_A_REQUEST: usize = 100_000;

pub async fn one(cluster: &Cluster, write: Write) -> Result<()> {
    let message = MutateRowRequest {
        table_name: cluster.table_name(write.table),
        app_profile_id: cluster.profile.clone(),
        row_key: write.key.into_bytes(),
        mutations: mutations(write.change)?,
        ..MutateRowRequest::default()
    };
    let request = cluster.data_request(write.table, message).await?;
    cluster.client().mutate_row(request).await.map_err(from_status)?;
    Ok(())
}

pub async fn conditional(cluster: &Cluster, write: Write, expect: Expect) -> Result<bool> {
    let must_match = expect.version.is_some();
    let steps = mutations(write.change)?;
    let (true_mutations, false_mutations) =
        if must_match { (steps, Vec::new()) } else { (Vec::new(), steps) };
    let message = CheckAndMutateRowRequest {
        table_name: cluster.table_name(write.table),
        app_profile_id: cluster.profile.clone(),
        row_key: write.key.into_bytes(),
        predicate_filter: Some(predicate(expect)?),
        true_mutations,
        false_mutations,
        ..CheckAndMutateRowRequest::default()
    };
    let request = cluster.data_request(write.table, message).await?;
    let response = cluster.client().check_and_mutate_row(request).await.map_err(from_status)?;
    Ok(response.into_inner().predicate_matched == must_match)
}

pub async fn many(cluster: &Cluster, writes: Vec<Write>) -> Vec<Result<()>> {
    let mut results = Vec::with_capacity(writes.len());
    let mut batches = Vec::new();
    for (index, Write { table, key, change }) in writes.into_iter().enumerate() {
        match mutations(change) {
            Ok(mutations) => {
                let entry = Entry { row_key: key.into_bytes(), mutations, idempotency: None };
                add(&mut batches, table, index, entry);
            }
            Err(error) => results.push((index, Err(error))),
        }
    }
    let calls: Vec<_> = batches.into_iter().map(|batch| send(cluster, batch)).collect();
    results.extend(join_all(calls).await.into_iter().flatten());
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

/// One `MutateRows` request.
struct Batch {
    table: Table,
    entries: Vec<Entry>,
    /// Where each entry stood among the caller's writes.
    indexes: Vec<usize>,
    mutations: usize,
}

fn add(batches: &mut Vec<Batch>, table: Table, index: usize, entry: Entry) {
    let mutations = entry.mutations.len();
    match batches.iter_mut().rfind(|batch| batch.table == table) {
        Some(batch) if batch.mutations + mutations <= MUTATIONS_IN_A_REQUEST => {
            batch.entries.push(entry);
            batch.indexes.push(index);
            batch.mutations += mutations;
        }
        _ => batches.push(Batch { table, entries: vec![entry], indexes: vec![index], mutations }),
    }
}

async fn send(cluster: &Cluster, batch: Batch) -> Vec<(usize, Result<()>)> {
    let mut replies = vec![None; batch.entries.len()];
    let unanswered = match stream(cluster, batch.table, batch.entries, &mut replies).await {
        // Once some entries have been answered, a refusal no longer proves the rest unwritten.
        Err(error) if error.is_transient() || replies.iter().all(Option::is_none) => error,
        _ => Error::Unavailable("Bigtable gave no answer for this row".into()),
    };
    let results = replies.into_iter().map(|reply| reply.unwrap_or_else(|| Err(unanswered.clone())));
    batch.indexes.into_iter().zip(results).collect()
}

async fn stream(
    cluster: &Cluster,
    table: Table,
    entries: Vec<Entry>,
    replies: &mut [Option<Result<()>>],
) -> Result<()> {
    let message = MutateRowsRequest {
        table_name: cluster.table_name(table),
        app_profile_id: cluster.profile.clone(),
        entries,
        ..MutateRowsRequest::default()
    };
    let request = cluster.data_request(table, message).await?;
    let mut responses =
        cluster.client().mutate_rows(request).await.map_err(from_status)?.into_inner();
    while let Some(response) = responses.message().await.map_err(from_status)? {
        for entry in response.entries {
            let status = entry.status.unwrap_or_default();
            let result = match Code::from(status.code) {
                Code::Ok => Ok(()),
                code => Err(from_code(code, &status.message)),
            };
            if let Ok(index) = usize::try_from(entry.index)
                && let Some(reply) = replies.get_mut(index)
            {
                *reply = Some(result);
            }
        }
    }
    Ok(())
}
