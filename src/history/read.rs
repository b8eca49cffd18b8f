//! Reading runs back.

use std::sync::Arc;

use rusqlite::{Connection, OptionalExtension, Params, TransactionBehavior};

use super::{Fault, History, HistoryError, locked};
use crate::scan::{Analysis, Header, ModelRecord, Run, Summary};

const RECORDS: &str = "SELECT path, bytes, error, result_id FROM run_files JOIN files ON files.id = file_id";

impl History {
    /// The summary of each stored run, oldest first.
    pub(crate) fn summaries(&self) -> Result<Vec<Summary>, HistoryError> {
        self.with(|connection| {
            let mut query = connection.prepare("SELECT label, summary FROM runs ORDER BY id")?;
            let rows = query.query_and_then([], |row| {
                Ok(Summary { label: row.get(0)?, ..serde_json::from_str(&row.get::<_, String>(1)?)? })
            })?;
            rows.collect()
        })
    }

    /// The run with this label.
    pub(crate) fn run(&self, label: &str) -> Result<Run, HistoryError> {
        self.with(|connection| {
            let snapshot = connection.transaction_with_behavior(TransactionBehavior::Deferred)?;
            let (id, header) = header(&snapshot, label)?;
            let models = self.records(&snapshot, "WHERE run_id = ? ORDER BY path", [id])?;
            Ok(Run { header, models })
        })
    }

    /// One model through the stored runs, oldest first: each run with that model alone, or with none.
    pub(crate) fn model(&self, path: &str) -> Result<Vec<Run>, HistoryError> {
        self.with(|connection| {
            let snapshot = connection.transaction_with_behavior(TransactionBehavior::Deferred)?;
            let mut labels = snapshot.prepare("SELECT label FROM runs ORDER BY id")?;
            let runs = labels.query_and_then([], |row| {
                let (id, header) = header(&snapshot, &row.get::<_, String>(0)?)?;
                let filter = "WHERE run_id = ? AND file_id IN (SELECT id FROM files WHERE path = ?)";
                Ok(Run { header, models: self.records(&snapshot, filter, (id, path))? })
            })?;
            runs.collect()
        })
    }

    fn records(&self, connection: &Connection, filter: &str, values: impl Params) -> Result<Vec<ModelRecord>, Fault> {
        let mut query = connection.prepare_cached(&format!("{RECORDS} {filter}"))?;
        let records = query.query_and_then(values, |row| {
            let result = |id| self.result(id, || result_text(connection, id));
            Ok(ModelRecord {
                path: row.get(0)?,
                bytes: row.get::<_, i64>(1)?.cast_unsigned(),
                error: row.get(2)?,
                analysis: row.get::<_, Option<i64>>(3)?.map(result).transpose()?,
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

pub(super) fn result_text(connection: &Connection, id: i64) -> Result<String, Fault> {
    Ok(connection.prepare_cached("SELECT analysis FROM results WHERE id = ?")?.query_row([id], |row| row.get(0))?)
}

fn header(connection: &Connection, label: &str) -> Result<(i64, Header), Fault> {
    let query = "SELECT id, header FROM runs WHERE label = ?";
    let row = connection.query_row(query, [label], |row| <(i64, String)>::try_from(row)).optional()?;
    let (id, header) = row.ok_or_else(|| Fault::NoSuchRun(label.to_owned()))?;
    Ok((id, Header { label: Some(label.to_owned()), ..serde_json::from_str(&header)? }))
}
