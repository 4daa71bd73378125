//! Imports and exports of links.

mod again;
mod backlog;
mod dates;
mod doubts;
mod encodings;
mod forms;
mod fuzz;
mod hyperlinks;
mod jobs;
mod json;
mod labels;
mod left_out;
mod outcomes;
mod peers;
mod redirect_lists;
mod round_trip;
mod sql_dumps;
mod updates;
mod uploads;
mod utm_columns;
mod visits;
mod workbooks;

use std::{fs::File, io::Write};

use futures::TryStreamExt;
use model::{
    Domain, Link, LinkId, Problem,
    transfer::{
        ImportEvent, ImportOptions, ImportPreview, ImportSummary, ImportWarning, LinkFileFormat,
        RefusedRow, UpdatedRow,
    },
};
use serde_json::{Value, json};
use service::{Member, NewUser, Result, Settings};

use crate::{
    people::ANN,
    world::{Roles, World, as_operator, new_user, refusal, settings},
};

/// An instance, and the user who imports into it.
struct Home {
    world: World,
    ann: Member,
}

/// An import's events, by kind.
#[derive(Debug)]
struct Report {
    preview: ImportPreview,
    refused: Vec<RefusedRow>,
    skipped: Vec<RefusedRow>,
    warnings: Vec<ImportWarning>,
    updated: Vec<UpdatedRow>,
    progress: Vec<u64>,
    summary: ImportSummary,
}

impl Home {
    async fn new() -> Self {
        Self::with(settings()).await
    }

    async fn with(settings: Settings) -> Self {
        let (world, ann) = World::with_ann_under(settings).await;
        Self { world, ann }
    }

    /// Its user has no quota.
    async fn unlimited() -> Self {
        let world = World::new(settings()).await;
        let ann = world.added(NewUser { is_admin: true, ..new_user(ANN) }).await;
        Self { world, ann }
    }

    /// A new instance that has taken every row of the file.
    async fn of(file: impl AsRef<[u8]>) -> (Self, Report) {
        let home = Self::new().await;
        let report = home.import(file).await;
        assert_eq!(report.refused, []);
        (home, report)
    }

    async fn serve(&self, host: &str) {
        let domain = Domain { host: host.into(), ..Domain::default() };
        self.world.service.domains.save(as_operator().as_admin(), domain).await.unwrap();
    }

    async fn import(&self, file: impl AsRef<[u8]>) -> Report {
        self.import_with(file, json!({})).await.unwrap()
    }

    async fn import_with(&self, file: impl AsRef<[u8]>, options: Value) -> Result<Report> {
        let options: ImportOptions = serde_json::from_value(options).unwrap();
        let events = self
            .world
            .service
            .importer
            .import_file(self.ann.as_editor(), on_disk(file), options)
            .await?;
        Ok(Report::of(events.try_collect().await?))
    }

    /// Why the whole file is refused.
    async fn rejects(&self, file: impl AsRef<[u8]>) -> Problem {
        let problem = refusal(self.import_with(file, json!({})).await);
        assert_eq!(self.links().await, []);
        problem
    }

    async fn export(&self, format: LinkFileFormat) -> String {
        let file = self
            .world
            .service
            .exporter
            .export(&self.ann, format, Default::default())
            .await
            .unwrap();
        String::from_utf8(file.map_ok(Vec::from).try_concat().await.unwrap()).unwrap()
    }

    /// Archived ones too, in the order of their names.
    async fn links(&self) -> Vec<Link> {
        self.world.service.finish_writes().await;
        let mut links = self.world.list(&self.ann, json!({ "limit": 200, "state": "all" })).await;
        links.sort_by_key(Link::name);
        links
    }

    /// For a comparison with another instance, which draws ids of its own.
    async fn links_without_ids(&self) -> Vec<Link> {
        self.links().await.into_iter().map(|link| Link { id: LinkId([0; 12]), ..link }).collect()
    }

    async fn names(&self) -> Vec<String> {
        self.links().await.iter().map(Link::name).collect()
    }

    async fn link(&self, name: &str) -> Link {
        let found = self.links().await.into_iter().find(|link| link.name() == name);
        found.unwrap_or_else(|| panic!("there is no link {name}"))
    }

    /// The link has these fields, as the API shows it.
    async fn has(&self, name: &str, expected: Value) {
        let link = json!(self.link(name).await);
        for (field, value) in expected.as_object().unwrap() {
            assert_eq!(&link[field], value, "{field} of {name}");
        }
    }
}

impl Report {
    fn of(events: Vec<ImportEvent>) -> Self {
        let [ImportEvent::Started(preview), steps @ .., ImportEvent::Finished(summary)] = &*events
        else {
            panic!("the events lack their start or their end: {events:?}");
        };
        let mut report = Self {
            preview: preview.clone(),
            refused: Vec::new(),
            skipped: Vec::new(),
            warnings: Vec::new(),
            updated: Vec::new(),
            progress: Vec::new(),
            summary: *summary,
        };
        for step in steps.iter().cloned() {
            match step {
                ImportEvent::Refused(row) => report.refused.push(row),
                ImportEvent::Skipped(row) => report.skipped.push(row),
                ImportEvent::Warning(warning) => report.warnings.push(warning),
                ImportEvent::Updated(row) => report.updated.push(row),
                ImportEvent::Progress(progress) => report.progress.push(progress.done),
                other => panic!("{other:?} came in the middle"),
            }
        }
        assert_eq!(report.counts().iter().sum::<u64>(), summary.rows);
        assert_eq!(report.refused.len() as u64, summary.refused);
        assert_eq!(report.warnings.len() as u64, summary.warnings);
        report
    }

    /// Created, present, skipped and refused.
    fn counts(&self) -> [u64; 4] {
        let ImportSummary { created, present, skipped, refused, .. } = self.summary;
        [created, present, skipped, refused]
    }

    /// Exactly these lines were refused, each with these words in its cause.
    #[track_caller]
    fn refuses(&self, expected: &[(u64, &str)]) {
        let lines: Vec<_> = self.refused.iter().map(|row| row.line).collect();
        let wanted: Vec<_> = expected.iter().map(|(line, _)| *line).collect();
        assert_eq!(
            lines,
            wanted,
            "{:?}",
            self.refused.iter().map(|row| &row.cause).collect::<Vec<_>>()
        );
        for (row, (_, words)) in self.refused.iter().zip(expected) {
            assert!(row.cause.detail.contains(words), "line {}: {}", row.line, row.cause);
        }
    }

    fn warns(&self, line: Option<u64>, words: &str) -> bool {
        self.warnings.iter().any(|warning| warning.line == line && warning.detail.contains(words))
    }

    fn file_to_fix(&self) -> String {
        let rows = self.refused.iter().map(|row| row.csv.as_str());
        self.preview.refused_header.clone() + &rows.collect::<String>()
    }
}

pub fn on_disk(bytes: impl AsRef<[u8]>) -> File {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    file
}

/// A table of so many links, with the codes `c0`, `c1` and so on.
fn numbered(rows: usize) -> String {
    let rows = (0..rows).map(|n| format!("c{n},https://example.com/{n}\n"));
    "code,url\n".to_owned() + &rows.collect::<String>()
}
