//! Spooling, and the bound on imports under way.

use bytes::Bytes;
use futures::{StreamExt, TryStreamExt, stream};
use model::{
    ProblemCode,
    transfer::{IMPORTS_AT_ONCE, IMPORTS_OF_A_USER, ImportOptions, UPLOAD_BYTES},
};
use service::{Member, Settings};

use super::{Home, Report, numbered, on_disk};
use crate::world::{Roles, refusal, settings};

type Chunk = Result<Bytes, &'static str>;

#[tokio::test]
async fn an_upload_in_pieces_is_imported_from_a_file_with_no_name() {
    let folder = tempfile::tempdir().unwrap();
    let spool_dir = folder.path().join("spool");
    let Home { world, ann } =
        Home::with(Settings { spool_dir: spool_dir.clone(), ..settings() }).await;
    let text = numbered(3);
    let pieces = text.as_bytes().chunks(7).map(|piece| Chunk::Ok(Bytes::copy_from_slice(piece)));
    let file = world
        .service
        .importer
        .spool_upload(ann.as_editor(), None, stream::iter(pieces))
        .await
        .unwrap();
    assert_eq!(spool_dir.read_dir().unwrap().count(), 0);
    let events = world
        .service
        .importer
        .import_file(ann.as_editor(), file, ImportOptions::default())
        .await
        .unwrap();
    assert_eq!(Report::of(events.try_collect().await.unwrap()).counts(), [3, 0, 0, 0]);
}

#[tokio::test]
async fn an_upload_past_the_limit_is_refused_whether_or_not_it_says_so() {
    let Home { world, ann } = Home::new().await;
    let unread = stream::iter([Chunk::Err("it was read")]);
    let declared =
        world.service.importer.spool_upload(ann.as_editor(), Some(UPLOAD_BYTES + 1), unread).await;
    assert_eq!(refusal(declared).code, ProblemCode::TooLarge);

    let pieces = [vec![b'x'], vec![0; UPLOAD_BYTES as usize]].map(|piece| Chunk::Ok(piece.into()));
    let undeclared =
        world.service.importer.spool_upload(ann.as_editor(), Some(1), stream::iter(pieces)).await;
    assert_eq!(refusal(undeclared).code, ProblemCode::TooLarge);
}

#[tokio::test]
async fn an_upload_that_breaks_off_is_not_imported_in_part() {
    let Home { world, ann } = Home::new().await;
    let body = stream::iter([Chunk::Ok(numbered(3).into()), Err("the connection closed")]);
    let problem = refusal(world.service.importer.spool_upload(ann.as_editor(), None, body).await);
    assert!(problem.code == ProblemCode::BadRequest && problem.detail.contains("closed"));
}

#[tokio::test]
async fn imports_under_way_are_bounded_for_a_user_and_for_the_instance() {
    let Home { world, ann } = Home::new().await;
    let start = async |caller: &Member| {
        world
            .service
            .importer
            .import_file(caller.as_editor(), on_disk(numbered(1)), ImportOptions::default())
            .await
    };
    let mut running = Vec::new();
    for _ in 0..IMPORTS_OF_A_USER {
        running.push(start(&ann).await.unwrap());
    }
    assert_eq!(refusal(start(&ann).await).code, ProblemCode::RateLimited);
    for n in IMPORTS_OF_A_USER..IMPORTS_AT_ONCE {
        running.push(start(&world.user(&format!("{n}@example.com")).await).await.unwrap());
    }
    let late = world.user("late@example.com").await;
    assert_eq!(refusal(start(&late).await).code, ProblemCode::RateLimited);
    running.pop();
    assert!(start(&late).await.unwrap().next().await.unwrap().is_ok());
}
