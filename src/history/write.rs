//! Storing and pruning runs.

use std::sync::Arc;

use rusqlite::{Connection, OptionalExtension, ToSql};
use rustc_hash::FxHashMap;

use super::file::{Fault, History};
use super::{Revision, Standing, older_than_last};
use crate::digest::Digest;
use crate::error::Error;
use crate::model::Analysis;
use crate::run::{ModelRecord, Run, Summary};
use crate::threads::locked;

/// A run to store.
pub(crate) struct Entry<'r> {
    pub(crate) run: &'r Run,
    pub(crate) summary: &'r Summary,
    /// `None` names it by its time.
    pub(crate) label: Option<&'r str>,
    /// Whether it may take the place of a run with its label.
    pub(crate) replace: bool,
    pub(crate) gates: Option<Standing>,
    /// The digest of its options, under which later scans may reuse its results. A merged run has none.
    pub(crate) options: Option<Digest>,
}

impl Revision {
    /// Stores a run and returns its label. A shard is no run: only its results are kept, for reuse.
    pub(crate) fn store(&self, entry: &Entry) -> Result<Option<String>, Error> {
        let read: FxHashMap<_, _> =
            locked(&self.results).iter().map(|(&id, result)| (Arc::as_ptr(result), id)).collect();
        self.with(|connection| {
            let transaction = connection.transaction()?;
            let row = entry.run.header.shard.is_none().then(|| insert_run(&transaction, entry)).transpose()?;
            for model in &entry.run.models {
                let store = |analysis: &Arc<Analysis>| {
                    result_id(&transaction, analysis, read.get(&Arc::as_ptr(analysis)).copied())
                };
                let result = model.analysis.as_ref().map(store).transpose()?;
                if let Some(row) = &row {
                    let mut link = transaction.prepare_cached("INSERT INTO run_files VALUES (?, ?)")?;
                    link.execute((row.id, file_id(&transaction, model, result)?))?;
                }
                if let (Some(options), Some(stamp), Some(result)) = (entry.options, model.stamp, result) {
                    let mut remember = transaction.prepare_cached(
                        "INSERT INTO cache VALUES (?1, ?2, ?3, ?4)
                         ON CONFLICT DO UPDATE SET stamp = ?3, result_id = ?4 WHERE stamp != ?3 OR result_id != ?4",
                    )?;
                    remember.execute((options.0.cast_signed(), &model.path, stamp.0.cast_signed(), result))?;
                }
            }
            if row.as_ref().is_some_and(|row| row.replaced) {
                remove_unused(&transaction)?;
            }
            transaction.commit()?;
            Ok(row.map(|row| row.label))
        })
    }

    /// Removes runs, and the results that only they used. If a label is unknown, nothing is removed.
    pub(crate) fn remove(&self, labels: &[String]) -> Result<(), Error> {
        self.with(|connection| {
            let transaction = connection.transaction()?;
            let known = |label: &String| run_id(&transaction, label)?.ok_or_else(|| Fault::NoSuchRun(label.clone()));
            for id in labels.iter().map(known).collect::<Result<Vec<_>, _>>()? {
                transaction.execute("DELETE FROM runs WHERE id = ?", [id])?;
            }
            remove_unused(&transaction)?;
            Ok(transaction.commit()?)
        })
    }
}

impl History {
    /// Removes the runs with these labels, or with `keep` all but the newest so many. Returns their labels.
    pub(crate) fn prune(self, labels: Vec<String>, keep: Option<usize>) -> Result<Vec<String>, Error> {
        let revision = self.revise()?;
        let runs = revision.list()?;
        let labels = keep.map_or(labels, |keep| older_than_last(&runs, keep));
        revision.remove(&labels)?;
        // Without this, the file keeps the space for later runs.
        revision.with(|connection| Ok(connection.execute_batch("VACUUM")?))?;
        revision.commit().map(|()| labels)
    }
}

struct RunRow {
    id: i64,
    label: String,
    replaced: bool,
}

fn run_id(connection: &Connection, label: &str) -> Result<Option<i64>, Fault> {
    Ok(connection.query_row("SELECT id FROM runs WHERE label = ?", [label], |row| row.get(0)).optional()?)
}

/// A run that replaces another takes its place in the order.
fn insert_run(connection: &Connection, entry: &Entry) -> Result<RunRow, Fault> {
    let header = &entry.run.header;
    let label = entry.label.map_or_else(|| free_label(connection, &header.started), |label| Ok(label.to_owned()))?;
    let replaced = run_id(connection, &label)?;
    if replaced.is_some() && !entry.replace {
        return Err(Fault::LabelTaken(label));
    }
    connection.execute("DELETE FROM runs WHERE id = ?", [replaced])?;
    let (about, summary) = (serde_json::to_string(header)?, serde_json::to_string(entry.summary)?);
    let row = (replaced, &label, &header.started, about, summary, entry.gates.map(Standing::name));
    connection.execute("INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?)", row)?;
    Ok(RunRow { id: connection.last_insert_rowid(), label, replaced: replaced.is_some() })
}

/// A run without a label goes by its time, with a number if another run started in the same second.
fn free_label(connection: &Connection, time: &str) -> Result<String, Fault> {
    let (mut label, mut number) = (time.to_owned(), 1);
    while run_id(connection, &label)?.is_some() {
        number += 1;
        label = format!("{time}-{number}");
    }
    Ok(label)
}

/// The id of an equal result, stored now if there is none. `read_as` is its id if it came from this history.
fn result_id(connection: &Connection, analysis: &Analysis, read_as: Option<i64>) -> Result<i64, Fault> {
    if let Some(id) = read_as
        && connection.prepare_cached("SELECT 1 FROM results WHERE id = ?")?.exists([id])?
    {
        return Ok(id);
    }
    let text = serde_json::to_string(analysis)?;
    find_or_insert(
        connection,
        "SELECT id FROM results WHERE digest = ? AND analysis = ?",
        "INSERT INTO results (digest, analysis) VALUES (?, ?)",
        &[&Digest::of(text.as_bytes()).0.cast_signed(), &text],
    )
}

fn file_id(connection: &Connection, model: &ModelRecord, result: Option<i64>) -> Result<i64, Fault> {
    let error_id = serde_json::to_value(model.error_id)?;
    let needs = model.needs.as_ref().map(serde_json::to_string).transpose()?;
    find_or_insert(
        connection,
        "SELECT id FROM files INDEXED BY files_by_path
         WHERE path = ? AND bytes = ? AND error IS ? AND result_id IS ? AND needs IS ? AND error_id IS ?",
        "INSERT INTO files (path, bytes, error, result_id, needs, error_id) VALUES (?, ?, ?, ?, ?, ?)",
        &[&model.path, &model.bytes.cast_signed(), &model.error, &result, &needs, &error_id.as_str()],
    )
}

fn find_or_insert(connection: &Connection, find: &str, insert: &str, values: &[&dyn ToSql]) -> Result<i64, Fault> {
    match connection.prepare_cached(find)?.query_row(values, |row| row.get(0)).optional()? {
        Some(id) => Ok(id),
        None => Ok(connection.prepare_cached(insert)?.insert(values)?),
    }
}

fn remove_unused(connection: &Connection) -> Result<(), Fault> {
    Ok(connection.execute_batch(
        "DELETE FROM files WHERE id NOT IN (SELECT file_id FROM run_files);
         DELETE FROM results WHERE id NOT IN (SELECT result_id FROM files WHERE result_id IS NOT NULL);
         DELETE FROM cache WHERE result_id NOT IN (SELECT id FROM results);",
    )?)
}
