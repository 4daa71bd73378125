//! One suite for every engine.

mod model;
mod reads;
mod setup;
mod writes;

use std::sync::Arc;

use store::{Engine, Store};
use testkit::TempStore;

/// Makes a test of each case on each engine.
macro_rules! suite {
    ($($module:ident::$case:ident,)*) => {
        mod sqlite {
            $(#[tokio::test]
            async fn $case() {
                let temp = testkit::TempStore::sqlite().await;
                super::$module::$case(&super::Subject::of(&temp)).await;
            })*
        }

        mod postgres {
            $(#[tokio::test]
            async fn $case() {
                let Some(server) = testkit::TestServer::start("postgres", &[]) else { return };
                let temp = testkit::TempStore::postgres(&server.url).await;
                super::$module::$case(&super::Subject::of(&temp)).await;
            })*
        }

        /// One test, since the server is slow to start. With partitions this small, every case
        /// spans several.
        #[tokio::test]
        async fn cassandra() {
            let Some(server) = testkit::TestServer::start("cassandra", &[]) else { return };
            let limits = store::PartitionLimits { keys: 2, ..Default::default() };
            $(
                println!(stringify!($case));
                let temp = TempStore::cassandra(&server.url, limits).await;
                $module::$case(&Subject::of(&temp)).await;
            )*
        }

        mod bigtable {
            $(#[tokio::test]
            async fn $case() {
                let Some(emulator) = testkit::Emulator::bigtable() else { return };
                let temp = testkit::TempStore::bigtable(&emulator).await;
                super::$module::$case(&super::Subject::of(&temp)).await;
            })*
        }
    };
}

suite! {
    writes::highest_version_wins_in_each_column,
    writes::later_write_wins_between_equal_versions,
    writes::empty_value_is_a_cell_and_outranks_an_older_one,
    writes::binary_values_of_megabytes_come_back_whole,
    writes::deleted_row_starts_afresh,
    writes::put_without_cells_is_refused,
    writes::conditional_put_needs_the_winning_version,
    writes::condition_looks_only_at_its_own_column,
    writes::conditional_delete_needs_the_winning_version,
    writes::racing_conditional_writers_have_one_winner,
    writes::racing_updates_each_apply_once,
    writes::bulk_write_spans_tables_and_answers_in_order,
    reads::keys_sort_by_their_bytes,
    reads::range_includes_its_start_and_excludes_its_end,
    reads::limit_counts_only_rows_that_exist,
    reads::pages_visit_each_row_once,
    reads::empty_key_list_reads_nothing,
    reads::each_row_comes_once_however_often_it_is_asked_for,
    reads::thousands_of_rows_can_be_read_and_deleted,
    reads::longest_key_works_and_a_longer_one_is_refused,
    setup::setting_up_again_keeps_rows_and_format,
    setup::newer_format_is_refused_naming_both_versions,
    model::random_operations_agree_with_the_model,
}

struct Subject {
    /// Patient, so that a slow machine fails no case.
    store: Store,
    engine: Arc<dyn Engine>,
}

impl Subject {
    fn of(temp: &TempStore) -> Self {
        Self { store: temp.store.patient(), engine: temp.engine.clone() }
    }
}
