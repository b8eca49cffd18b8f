//! Runs kept in one SQLite file, for comparisons, trends and incremental scans.
//!
//! A run is a list of references to files, and a file refers to its result, so a night in which nothing changed costs
//! a few bytes a model. Every change is one transaction under SQLite's rollback journal: a killed run leaves the file
//! as it was, a second writer waits its turn, and at rest the history is a single file that can be copied.

mod cache;
mod read;
mod write;

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};
use rusqlite_migration::{M, Migrations};
use rustc_hash::FxHashMap;

pub(crate) use self::write::Entry;
use crate::scan::Analysis;

/// Marks the file as ours: "zscn".
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"zscn");
/// The schema's version is the number of these that have run.
const MIGRATIONS: [&str; 1] = [include_str!("schema_1.sql")];
/// How long to wait for another run to finish writing.
const PATIENCE: Duration = Duration::from_secs(600);

/// A history that could not be read or changed.
#[derive(Debug, thiserror::Error)]
#[error("history {}: {fault}", path.display())]
pub(crate) struct HistoryError {
    path: PathBuf,
    fault: Fault,
}

#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("there is no such file; `zooscan scan --history FILE` makes one")]
    Absent,
    #[error("this is not a zooscan history, and is left untouched; name another file")]
    Foreign,
    #[error(
        "a newer zooscan wrote it (schema {0}; this one knows {known}), and it is left untouched; upgrade zooscan",
        known = MIGRATIONS.len()
    )]
    Newer(i64),
    #[error("a run labelled \"{0}\" exists; choose another --label, or give --replace")]
    LabelTaken(String),
    #[error("no run is labelled \"{0}\"; `zooscan history list` shows the labels")]
    NoSuchRun(String),
    #[error("the disk is full; free some space there, or name a file on another disk")]
    DiskFull,
    #[error("a stored run is damaged: {0}")]
    Json(#[from] serde_json::Error),
    #[error("{0}")]
    Io(#[from] std::io::Error),
    #[error("{0}")]
    Migration(#[from] rusqlite_migration::Error),
    #[error("{0}")]
    Sqlite(rusqlite::Error),
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase) => Self::Foreign,
            Some(ErrorCode::DiskFull) => Self::DiskFull,
            _ => Self::Sqlite(error),
        }
    }
}

/// An open history file.
pub(crate) struct History {
    path: PathBuf,
    connection: Mutex<Connection>,
    /// The results read so far, by id. Tonight's run and last night's share those that did not change.
    results: Mutex<FxHashMap<i64, Arc<Analysis>>>,
}

impl History {
    /// Opens a history to add to it, making it if need be. Fails now if a run could not be stored later.
    pub(crate) fn create(path: &Path) -> Result<Self, HistoryError> {
        Self::connect(path, || {
            path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
            let mut connection = migrated(path, OpenFlags::SQLITE_OPEN_CREATE)?;
            // A write that is rolled back.
            connection.transaction()?.pragma_update(None, "application_id", APPLICATION_ID)?;
            Ok(connection)
        })
    }

    /// Opens a history that exists.
    pub(crate) fn open(path: &Path) -> Result<Self, HistoryError> {
        Self::connect(path, || if path.exists() { migrated(path, OpenFlags::empty()) } else { Err(Fault::Absent) })
    }

    fn connect(path: &Path, open: impl FnOnce() -> Result<Connection, Fault>) -> Result<Self, HistoryError> {
        let connection = open().map_err(|fault| HistoryError { path: path.to_owned(), fault })?;
        Ok(Self { path: path.to_owned(), connection: Mutex::new(connection), results: Mutex::default() })
    }

    /// Runs `job` on the connection, and names the file in its error.
    fn with<T>(&self, job: impl FnOnce(&mut Connection) -> Result<T, Fault>) -> Result<T, HistoryError> {
        job(&mut locked(&self.connection)).map_err(|fault| HistoryError { path: self.path.clone(), fault })
    }
}

/// A panic elsewhere leaves nothing half done here: an open transaction rolls back when it is dropped.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn migrated(path: &Path, flags: OpenFlags) -> Result<Connection, Fault> {
    // SQLite gives relative names such as `:memory:` a meaning of its own.
    let flags = flags | OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(std::path::absolute(path)?, flags)?;
    connection.busy_timeout(PATIENCE)?;
    connection.set_transaction_behavior(TransactionBehavior::Immediate);
    check_ownership(&connection)?;
    connection.pragma_update(None, "foreign_keys", true)?;

    let mark =
        |transaction: &rusqlite::Transaction| Ok(transaction.pragma_update(None, "application_id", APPLICATION_ID)?);
    let migrations = Migrations::from_iter(MIGRATIONS.map(|sql| M::up_with_hook(sql, mark)));
    // When two runs start at once, the slower one fails to migrate and then finds it done.
    migrations.to_latest(&mut connection).or_else(|_| migrations.to_latest(&mut connection))?;
    Ok(connection)
}

fn check_ownership(connection: &Connection) -> Result<(), Fault> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                 FROM pragma_application_id, pragma_user_version";
    match connection.query_row(query, [], |row| <(i32, i64, i64)>::try_from(row))? {
        (APPLICATION_ID, version, _) if version > MIGRATIONS.len() as i64 => Err(Fault::Newer(version)),
        // Ours, or a file with nothing in it yet.
        (APPLICATION_ID, ..) | (0, 0, 0) => Ok(()),
        _ => Err(Fault::Foreign),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_disk_comes_with_advice() {
        let folder = tempfile::tempdir().unwrap();
        let history = History::create(&folder.path().join("h.db")).unwrap();
        // SQLite reports its own limit on pages as it does a full disk.
        let grow = "PRAGMA max_page_count = 1; CREATE TABLE more (text)";
        let error = history.with(|connection| Ok(connection.execute_batch(grow)?)).unwrap_err().to_string();
        assert!(error.contains("h.db: the disk is full; free some space"), "{error}");
    }
}
