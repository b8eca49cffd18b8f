//! Opening a history, and what can go wrong with one.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, MAIN_DB, OpenFlags};
use rusqlite_migration::{M, Migrations};
use rustc_hash::FxHashMap;

use crate::error::{Error, ErrorKind};
use crate::model::Analysis;
use crate::threads::locked;

/// Marks the file as ours: "zscn".
const APPLICATION_ID: i32 = i32::from_be_bytes(*b"zscn");
/// The schema's version is the number of these that have run.
const MIGRATIONS: [&str; 2] = [include_str!("schema_1.sql"), include_str!("schema_2.sql")];
/// How long to wait for another program to let go of the file.
pub(super) const PATIENCE: Duration = Duration::from_secs(600);

#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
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
    #[error("the file is damaged ({0}); put a copy in its place, or move it away to start a new history")]
    Damaged(rusqlite::Error),
    #[error("a stored run is damaged: {0}")]
    Json(#[from] serde_json::Error),
    #[error("{0}")]
    Io(std::io::Error),
    #[error("{0}")]
    Migration(#[from] rusqlite_migration::Error),
    #[error("{0}")]
    Sqlite(rusqlite::Error),
}

impl From<rusqlite::Error> for Fault {
    fn from(error: rusqlite::Error) -> Self {
        match error.sqlite_error_code() {
            Some(ErrorCode::NotADatabase) => Self::Foreign,
            Some(ErrorCode::DatabaseCorrupt) => Self::Damaged(error),
            Some(ErrorCode::DiskFull) => Self::DiskFull,
            _ => Self::Sqlite(error),
        }
    }
}

impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        if error.kind() == std::io::ErrorKind::StorageFull { Self::DiskFull } else { Self::Io(error) }
    }
}

impl Fault {
    pub(super) fn of(self, path: &Path) -> Error {
        ErrorKind::History.says(format_args!("history {}: {self}", path.display()))
    }
}

/// A history file, open for reading. [`Self::revise`] gives the means to change it.
pub(crate) struct History {
    pub(super) path: PathBuf,
    pub(super) connection: Mutex<Connection>,
    /// The results read so far, by id. Tonight's run and last night's share those that did not change.
    pub(super) results: Mutex<FxHashMap<i64, Arc<Analysis>>>,
}

impl History {
    /// Opens a history that exists.
    pub(crate) fn open(path: &Path) -> Result<Self, Error> {
        Self::connect(path, || if path.exists() { current(path) } else { Err(Fault::Absent) })
    }

    pub(super) fn connect(path: &Path, open: impl FnOnce() -> Result<Connection, Fault>) -> Result<Self, Error> {
        let connection = open().map_err(|fault| fault.of(path))?;
        Ok(Self { path: path.to_owned(), connection: Mutex::new(connection), results: Mutex::default() })
    }

    /// Runs `job` on the connection, and names the file in its error.
    pub(super) fn with<T>(&self, job: impl FnOnce(&mut Connection) -> Result<T, Fault>) -> Result<T, Error> {
        job(&mut locked(&self.connection)).map_err(|fault| fault.of(&self.path))
    }
}

/// The file in today's schema. An older one is migrated in memory, so reading a history never changes it.
pub(super) fn current(path: &Path) -> Result<Connection, Fault> {
    let (connection, version) = checked(path)?;
    if version == MIGRATIONS.len() as i64 { Ok(connection) } else { in_memory(Some(path)) }
}

pub(super) fn in_memory(contents: Option<&Path>) -> Result<Connection, Fault> {
    let mut connection = Connection::open_in_memory()?;
    if let Some(path) = contents {
        connection.restore(MAIN_DB, std::path::absolute(path)?, None::<fn(_)>)?;
    }
    migrate(&mut connection).map(|()| connection)
}

/// Opens a file that is a history of a known schema, or has nothing in it yet. Also returns the schema's version.
pub(super) fn checked(path: &Path) -> Result<(Connection, i64), Fault> {
    // SQLite gives relative names such as `:memory:` a meaning of its own.
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let connection = Connection::open_with_flags(std::path::absolute(path)?, flags)?;
    connection.busy_timeout(PATIENCE)?;
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                 FROM pragma_application_id, pragma_user_version";
    match connection.query_row(query, [], |row| <(i32, i64, i64)>::try_from(row))? {
        (APPLICATION_ID, version, _) if version > MIGRATIONS.len() as i64 => Err(Fault::Newer(version)),
        (APPLICATION_ID, version, _) | (0, version @ 0, 0) => Ok((connection, version)),
        _ => Err(Fault::Foreign),
    }
}

pub(super) fn migrate(connection: &mut Connection) -> Result<(), Fault> {
    connection.pragma_update(None, "foreign_keys", true)?;
    let mark =
        |transaction: &rusqlite::Transaction| Ok(transaction.pragma_update(None, "application_id", APPLICATION_ID)?);
    match Migrations::from_iter(MIGRATIONS.map(|sql| M::up_with_hook(sql, mark))).to_latest(connection) {
        Err(rusqlite_migration::Error::RusqliteError { err, .. }) => Err(err.into()),
        outcome => Ok(outcome?),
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
