//! Reading runs back.

use std::path::Path;
use std::sync::Arc;

use rusqlite::{Connection, OptionalExtension, ToSql};

use super::file::{Fault, History};
use super::{Listed, Standing};
use crate::error::{Error, ErrorKind};
use crate::model::Analysis;
use crate::run::{Header, ModelRecord, Run, Summary};
use crate::scan::Listener;
use crate::threads::locked;

const RECORDS: &str =
    "SELECT path, bytes, error, result_id, needs, error_id FROM run_files JOIN files ON files.id = file_id";

impl History {
    /// Each stored run, oldest first.
    pub(crate) fn list(&self) -> Result<Vec<Listed>, Error> {
        self.with(|connection| {
            let mut query = connection.prepare("SELECT label, summary, gates FROM runs ORDER BY id")?;
            let rows = query.query_and_then([], |row| {
                let (label, summary, gates) = <(String, String, Option<String>)>::try_from(row)?;
                let gates = Standing::ALL.into_iter().find(|standing| gates.as_deref() == Some(standing.name()));
                Ok(Listed { summary: Summary { label, ..serde_json::from_str(&summary)? }, gates })
            })?;
            rows.collect()
        })
    }

    /// The run with this label.
    pub(crate) fn run(&self, label: &str) -> Result<Run, Error> {
        self.with(|connection| {
            let (id, header) = header(connection, label)?;
            Ok(Run::new(header, self.records(connection, "WHERE run_id = ? ORDER BY path", &[&id])?))
        })
    }

    pub(crate) fn has(&self, label: &str) -> Result<bool, Error> {
        self.with(|connection| Ok(connection.prepare("SELECT 1 FROM runs WHERE label = ?")?.exists([label])?))
    }

    /// Fails if storing a run under `label` would need `replace`.
    pub(crate) fn check_free(&self, label: &str) -> Result<(), Error> {
        if self.has(label)? { Err(Fault::LabelTaken(label.to_owned()).of(&self.path)) } else { Ok(()) }
    }

    /// One model through the stored runs, oldest first: each run with that model alone, or with none.
    pub(crate) fn model(&self, path: &str) -> Result<Vec<Run>, Error> {
        self.with(|connection| {
            let mut labels = connection.prepare("SELECT label FROM runs ORDER BY id")?;
            let runs = labels.query_and_then([], |row| {
                let (id, header) = header(connection, &row.get::<_, String>(0)?)?;
                let filter = "WHERE run_id = ? AND file_id IN (SELECT id FROM files WHERE path = ?)";
                Ok(Run::new(header, self.records(connection, filter, &[&id, &path])?))
            })?;
            runs.collect()
        })
    }

    fn records(&self, connection: &Connection, filter: &str, values: &[&dyn ToSql]) -> Result<Vec<ModelRecord>, Fault> {
        let mut query = connection.prepare_cached(&format!("{RECORDS} {filter}"))?;
        let records = query.query_and_then(values, |row| {
            let result = |id| self.result(id, || result_text(connection, id));
            Ok(ModelRecord {
                path: row.get(0)?,
                bytes: row.get::<_, i64>(1)?.cast_unsigned(),
                error: row.get(2)?,
                analysis: row.get::<_, Option<i64>>(3)?.map(result).transpose()?,
                needs: row.get::<_, Option<String>>(4)?.as_deref().map(serde_json::from_str).transpose()?,
                error_id: row.get::<_, Option<String>>(5)?.map(|id| serde_json::from_value(id.into())).transpose()?,
                ..ModelRecord::default()
            })
        })?;
        records.collect()
    }

    /// The result with this id, which is fetched and parsed the first time only. No lock is held while it is parsed.
    pub(super) fn result(
        &self,
        id: i64,
        fetch: impl FnOnce() -> Result<String, Fault>,
    ) -> Result<Arc<Analysis>, Fault> {
        if let Some(known) = locked(&self.results).get(&id) {
            return Ok(Arc::clone(known));
        }
        let analysis = Arc::new(serde_json::from_str(&fetch()?)?);
        Ok(Arc::clone(locked(&self.results).entry(id).or_insert(analysis)))
    }
}

/// The run that a user names by a label in `history`, or by its `scan.json` or its folder.
///
/// A label wins over a path, since zoo folders are often named as their releases.
pub(crate) fn find_run(name: &str, history: Option<&History>, listener: Listener) -> Result<Run, Error> {
    let exists = Path::new(name).exists();
    if let Some(history) = history
        && (!exists || history.has(name)?)
    {
        return history.run(name);
    } else if !exists {
        return Err(ErrorKind::Run.says(format_args!("there is no file {name}; if it is a label, give --history FILE")));
    }
    let mut run = Run::read(name)?;
    run.header.label.get_or_insert_with(|| name.to_owned());
    if let Some(part) = run.header.shard {
        listener.warn(format_args!("{name} is only shard {} of a scan; `zooscan merge` joins shards", part.shard));
    }
    Ok(run)
}

pub(super) fn result_text(connection: &Connection, id: i64) -> Result<String, Fault> {
    Ok(connection.prepare_cached("SELECT analysis FROM results WHERE id = ?")?.query_row([id], |row| row.get(0))?)
}

fn header(connection: &Connection, label: &str) -> Result<(i64, Header), Fault> {
    let query = "SELECT id, header FROM runs WHERE label = ?";
    let row = connection.query_row(query, [label], |row| <(i64, String)>::try_from(row)).optional()?;
    let (id, header) = row.ok_or_else(|| Fault::NoSuchRun(label.to_owned()))?;
    Ok((id, Header { label: Some(label.to_owned()), ..serde_json::from_str(&header)? }))
}
