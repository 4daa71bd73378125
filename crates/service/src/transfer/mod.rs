//! Moving links in and out as files.
//!
//! An import lasts as long as its request, unless it is started as a job. Its file is never
//! stored: one that was cut short is finished by sending the file again.

mod code_table;
mod disk;
mod domains;
mod dry_run;
mod export;
mod import;
mod job;
mod parsed;
mod permits;
mod rows;
mod spool;
mod visit_round;
mod visits;

pub(crate) use self::{
    export::Exporter, import::Importer, permits::ImportPermits, visit_round::VisitImporter,
};
pub use self::{
    export::LinkFile,
    import::ImportEvents,
    job::stopped_partway,
    visits::{OldLink, OldVisit, VisitImport, VisitedLink},
};
