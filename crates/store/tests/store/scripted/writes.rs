//! Results for each entry, status codes, and where requests are routed.

use googleapis_tonic_google_rpc::google::rpc;
use http::HeaderMap;
use store::{Cell, Engine, KeyRange, Source, Table, Write};
use tonic::{Code, Status};

use super::{
    proto::{MutateRowsResponse, mutate_rows_response::Entry},
    server::Scripted,
};
use crate::rows::{ABSENT, TABLE, assert_refused, assert_unavailable, owned, put};

const INSTANCE_IN_A_HEADER: &str = "projects%2Fdemo-yourl%2Finstances%2Ftest";

#[tokio::test]
async fn each_entry_of_a_bulk_write_gets_its_own_result() {
    let server = Scripted::start().await;
    server.script().mutate_rows.replies.push_back(vec![
        Ok(entries(&[(3, Code::Ok), (1, Code::InvalidArgument)])),
        Ok(entries(&[(0, Code::Aborted), (99, Code::Ok), (-1, Code::Ok)])),
    ]);
    let writes = ["a", "b", "unanswered", "d"].map(|key| put(key, 1, "x"));
    let results = server.engine.write_many(writes.into()).await;
    assert_unavailable(results[0].clone());
    assert_refused(results[1].clone(), "entry 1");
    assert_unavailable(results[2].clone());
    assert_eq!(results[3], Ok(()));
}

#[tokio::test]
async fn bulk_write_broken_midway_leaves_the_rest_unknown() {
    let server = Scripted::start().await;
    let reply = vec![Ok(entries(&[(1, Code::Ok)])), Err(Status::permission_denied("revoked"))];
    server.script().mutate_rows.replies.push_back(reply);
    let results = server.engine.write_many(vec![put("a", 1, "x"), put("b", 1, "x")]).await;
    assert_unavailable(results[0].clone());
    assert_eq!(results[1], Ok(()));
}

#[tokio::test]
async fn bulk_write_is_split_to_fit_the_mutation_limit() {
    let server = Scripted::start().await;
    let wide = |key: u32| Write::put(TABLE, key.to_string(), vec![Cell::new("c", 1, ""); 500]);
    server.engine.write_many((0..101).map(wide).collect()).await;
    let script = server.script();
    let requests = script.mutate_rows.requests.iter();
    let mut sizes: Vec<usize> = requests
        .map(|request| request.entries.iter().map(|entry| entry.mutations.len()).sum())
        .collect();
    sizes.sort_unstable();
    assert_eq!(sizes, [1000, 100_000]);
}

#[tokio::test]
async fn conditional_write_is_sent_once_and_refused_only_if_surely_unwritten() {
    let server = Scripted::start().await;
    let unknown = [
        Code::Unavailable,
        Code::DeadlineExceeded,
        Code::Cancelled,
        Code::Unknown,
        Code::Internal,
        Code::Aborted,
        Code::ResourceExhausted,
        Code::Unauthenticated,
    ];
    let refused =
        [Code::NotFound, Code::PermissionDenied, Code::FailedPrecondition, Code::InvalidArgument];
    for code in unknown.into_iter().chain(refused) {
        server.script().check_and_mutate.replies.push_back(vec![Err(Status::new(code, "why"))]);
        let error = server.engine.write_if(put("k", 1, "x"), ABSENT).await.unwrap_err();
        assert_eq!(error.is_transient(), unknown.contains(&code), "{code:?}");
        assert!(error.to_string().contains("why"), "{error}");
    }
    assert_eq!(server.script().check_and_mutate.requests.len(), unknown.len() + refused.len());
}

#[tokio::test]
async fn only_nearest_reads_use_the_nearest_profile() {
    let server = Scripted::start().await;
    let engine = &server.engine;
    assert!(engine.has_replicas());
    for from in [Source::Primary, Source::Nearest] {
        engine.get(TABLE, owned(&["k"]), from).await.unwrap();
        engine.scan(TABLE, KeyRange::all(), 1, from).await.unwrap();
    }
    engine.write(put("k", 1, "x")).await.unwrap();
    engine.write_if(put("k", 1, "x"), ABSENT).await.unwrap();
    engine.write_many(vec![put("k", 1, "x")]).await;

    let script = server.script();
    let (reads, one, many) = (&script.read_rows, &script.mutate_row, &script.mutate_rows);
    for (index, profile) in ["home", "home", "near", "near"].into_iter().enumerate() {
        assert_routed(&reads.requests[index].app_profile_id, &reads.headers[index], profile);
    }
    assert_routed(&one.requests[0].app_profile_id, &one.headers[0], "home");
    assert_routed(&many.requests[0].app_profile_id, &many.headers[0], "home");
    let conditional = &script.check_and_mutate;
    assert_routed(&conditional.requests[0].app_profile_id, &conditional.headers[0], "home");
}

#[tokio::test]
async fn admin_requests_are_routed_by_what_they_name() {
    let server = Scripted::start().await;
    let missing = vec![vec![Err(Status::not_found("no table"))]; Table::ALL.len()];
    server.script().get_table.replies = missing.into();
    server.engine.create_tables().await.unwrap();

    let script = server.script();
    let urls = format!("name={INSTANCE_IN_A_HEADER}%2Ftables%2Furls");
    assert!(script.get_table.headers.iter().any(|headers| routing(headers) == urls));
    assert_eq!(routing(&script.create_table.headers[0]), format!("parent={INSTANCE_IN_A_HEADER}"));
}

#[tokio::test]
async fn only_the_shards_tables_are_split_and_within_the_limit() {
    let server = Scripted::start().await;
    let missing = vec![vec![Err(Status::not_found("no table"))]; Table::ALL.len()];
    server.script().get_table.replies = missing.into();
    server.engine.create_tables().await.unwrap();

    let script = server.script();
    let mut split = Vec::new();
    for request in script.create_table.requests.iter().filter(|it| !it.initial_splits.is_empty()) {
        let splits = &request.initial_splits;
        assert!(splits.len() <= 100 && splits.is_sorted_by(|a, b| a.key < b.key));
        let tablet_of =
            |key: String| splits.partition_point(|it| it.key.as_slice() <= key.as_bytes());
        for shard in 0..256_usize {
            let expected = if shard < 48 { shard } else { 48 + (shard - 48) / 4 };
            assert_eq!(tablet_of(format!("{shard:03}")), expected);
            assert_eq!(tablet_of(format!("{shard:03}#0020000#batch")), expected);
        }
        split.push(request.table_id.as_str());
    }
    split.sort_unstable();
    assert_eq!(split, ["count_heads", "counted_batches"]);
}

#[track_caller]
fn assert_routed(app_profile_id: &str, headers: &HeaderMap, profile: &str) {
    assert_eq!(app_profile_id, profile);
    let table = format!("{INSTANCE_IN_A_HEADER}%2Ftables%2Furls");
    assert_eq!(routing(headers), format!("table_name={table}&app_profile_id={profile}"));
    assert!(headers.contains_key("grpc-timeout"));
    assert!(!headers.contains_key("authorization"));
}

fn routing(headers: &HeaderMap) -> &str {
    headers["x-goog-request-params"].to_str().unwrap()
}

fn entries(statuses: &[(i64, Code)]) -> MutateRowsResponse {
    let entry = |&(index, code): &(i64, Code)| {
        let message = format!("entry {index}");
        Entry { index, status: Some(rpc::Status { code: code as i32, message, details: vec![] }) }
    };
    MutateRowsResponse { entries: statuses.iter().map(entry).collect(), rate_limit_info: None }
}
