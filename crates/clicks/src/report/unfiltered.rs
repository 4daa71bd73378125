//! A report from rollups, whose cost does not grow with the number of clicks.
//!
//! A UTC day inside the window is one row for each shard. Only the days that the window's ends
//! cut through are put together from quarter hours.

use std::{collections::BTreeMap, sync::Arc};

use futures::TryStreamExt;
use store::{Row, Store, Table};

use super::{
    Report, Scope, Window, by_owner,
    rollups::{LinkBlocks, Unmerged, read_days, scan},
    tally::Tally,
};
use crate::{
    Result,
    compute::compute,
    count::kept_since,
    keys::{self, Day},
    summary::{QuarterRollup, Rollup, Sketch, VALUE, read},
};

/// How a day's rows relate to the window.
#[derive(Default)]
struct Parts {
    /// The keys of rows with all their clicks inside it, each with its visitors.
    inside: Vec<(String, u64)>,
    /// Rows with clicks on both sides of one of its ends.
    cut: Vec<Row>,
}

pub async fn report(store: &Store, scopes: &[Scope], window: &Arc<Window>) -> Result<Report> {
    let (mut tally, mut notice) = (Tally::new(window), None);
    for scopes in by_owner(scopes).values() {
        tally = add_scopes(store, scopes, window, tally, &mut notice).await?;
    }
    Ok(tally.finish(notice.map(String::from)))
}

/// Someone who clicks in several of them on one day is one visitor.
async fn add_scopes(
    store: &Store,
    scopes: &[Scope],
    window: &Arc<Window>,
    tally: Tally,
    notice: &mut Option<&'static str>,
) -> Result<Tally> {
    let (mut pages, unmerged) = read_days(store, scopes, window.days()).await?;
    let days = unmerged.0.values().map(|blocks| (blocks.day, Parts::default())).collect();
    let mut state = (tally, days, unmerged);
    while let Some(rows) = pages.try_next().await? {
        let window = window.clone();
        state = compute(move || add_days(&mut state, rows, &window).map(|()| state)).await?;
    }

    let (mut tally, days, mut unmerged) = state;
    for (day, Parts { inside, mut cut }) in days {
        if !cut.is_empty() && day < kept_since(store).await? {
            *notice = Some(
                "An end of this range lies before the individual clicks that are kept. Its clicks \
                 are exact, but for that part of a day visitors are estimated and the \
                 breakdowns show them as unknown.",
            );
            for row in cut.drain(..) {
                add_counts_only(&mut tally, day, &row, window)?;
                unmerged.note_day_added(&row);
            }
        }
        let quarters = quarters_inside(store, &cut, window, day).await?;
        quarters.iter().for_each(|row| unmerged.note_quarter_added(row));
        let blocks: Vec<_> = unmerged.0.extract_if(|_, it| it.day == day).map(|it| it.1).collect();
        if quarters.is_empty() && blocks.is_empty() && inside.len() <= 1 {
            tally.totals.visitors += inside.first().map_or(0, |(_, visitors)| *visitors);
            continue;
        }

        let sketches = inside.into_iter().map(|(key, _)| key).collect();
        let (sketches, window) =
            (store.get_many(Table::DayVisitors, sketches).await?, window.clone());
        tally = compute(move || {
            let (mut rows, mut parts) = (Vec::new(), Vec::new());
            for row in sketches.values() {
                rows.push(row);
                parts.push(row.payload::<Sketch>(VALUE)?);
            }
            for row in &quarters {
                let payload = row.payload::<QuarterRollup<'_>>(VALUE)?;
                let (rollup, sketch) =
                    postcard::take_from_bytes(payload).map_err(|_| row.damaged(VALUE))?;
                tally.add(day, &rollup);
                rows.push(row);
                parts.push(sketch);
            }
            let more = add_unmerged(&mut tally, &blocks, &window)?;
            let visitors = more.estimate_with(parts);
            tally.totals.visitors += visitors.map_err(|at| rows[at].damaged(VALUE))?;
            Ok(tally)
        })
        .await?;
    }
    Ok(tally)
}

/// Returns the blocks' visitors. A merge writes the sketch apart from the counts, so those of
/// clicks that were counted already are among them.
fn add_unmerged(tally: &mut Tally, all: &[LinkBlocks], window: &Window) -> store::Result<Sketch> {
    let mut visitors = Sketch::default();
    for blocks in all {
        blocks.each(window, |block, lacking, held| {
            let mut rollup = Rollup::default();
            block.add_to(blocks.link, lacking.into_iter(), &mut rollup, &mut visitors);
            tally.add(blocks.day, &rollup);
            held.iter().filter(|it| !block.is_bot(it)).for_each(|it| visitors.insert(it.visitor));
        })?;
    }
    Ok(visitors)
}

/// The quarter hours of some day rollups that lie in the window.
async fn quarters_inside(
    store: &Store,
    cut: &[Row],
    window: &Window,
    day: Day,
) -> Result<Vec<Row>> {
    let shard = |row: &Row| keys::parse_rollup(&row.key).map(|(_, shard)| shard);
    let mut shards = BTreeMap::<_, Vec<_>>::new();
    for row in cut {
        shards.entry(keys::subject_of_rollup(&row.key)).or_default().push(shard(row));
    }
    let ranges = shards.keys().map(|subject| keys::rollups(subject, window.quarters_of(day)));
    let mut rows = scan(store, Table::QuarterRollups, ranges.collect()).try_concat().await?;
    rows.retain(|row| {
        shards.get(keys::subject_of_rollup(&row.key)).is_some_and(|cut| cut.contains(&shard(row)))
    });
    Ok(rows)
}

fn add_days(
    (tally, days, unmerged): &mut (Tally, BTreeMap<Day, Parts>, Unmerged),
    rows: Vec<Row>,
    window: &Window,
) -> store::Result<()> {
    for row in rows {
        let (day, _) = keys::parse_rollup(&row.key).ok_or_else(|| row.damaged("key"))?;
        let (day, rollup) = (Day(day), read::<Rollup<'_>>(&row)?);
        let quarters = rollup.quarters.iter().map(|quarter| day.quarter(quarter.index.into()));
        match quarters.filter(|quarter| window.quarters.contains(quarter)).count() {
            0 => {}
            inside if inside == rollup.quarters.len() => {
                tally.add(day, &rollup);
                unmerged.note_day_added(&row);
                days.entry(day).or_default().inside.push((row.key.clone(), rollup.visitors));
            }
            _ => days.entry(day).or_default().cut.push(row),
        }
    }
    Ok(())
}

/// Adds part of a day whose quarter-hour rows retention has removed.
fn add_counts_only(tally: &mut Tally, day: Day, row: &Row, window: &Window) -> store::Result<()> {
    let whole: Rollup<'_> = read(row)?;
    let mut inside = Rollup { quarters: whole.quarters, ..Rollup::default() };
    inside.quarters.retain(|quarter| window.quarters.contains(&day.quarter(quarter.index.into())));
    let mut part = Rollup::default();
    part.add(&inside);
    tally.add(day, &part);
    tally.totals.visitors += (whole.visitors * part.clicks).div_ceil(whole.clicks.max(1));
    Ok(())
}
