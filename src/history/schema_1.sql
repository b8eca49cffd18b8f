-- docs/outputs.md describes these tables for people who query them. A released migration is never edited.

-- Ids are never used twice, so one that a scan read at its start means the same at its end, or is gone.
CREATE TABLE runs (
    id      INTEGER PRIMARY KEY AUTOINCREMENT,
    label   TEXT NOT NULL UNIQUE,
    started TEXT NOT NULL,
    header  TEXT NOT NULL,
    summary TEXT NOT NULL
) STRICT;

CREATE TABLE results (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    digest   INTEGER NOT NULL,
    analysis TEXT NOT NULL
) STRICT;
CREATE INDEX results_by_digest ON results (digest);

CREATE TABLE files (
    id        INTEGER PRIMARY KEY AUTOINCREMENT,
    path      TEXT NOT NULL,
    bytes     INTEGER NOT NULL,
    error     TEXT,
    result_id INTEGER REFERENCES results
) STRICT;
CREATE INDEX files_by_path ON files (path);
CREATE INDEX files_by_result ON files (result_id);

CREATE TABLE run_files (
    run_id  INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    file_id INTEGER NOT NULL,
    PRIMARY KEY (run_id, file_id)
) STRICT, WITHOUT ROWID;

CREATE TABLE cache (
    options   INTEGER NOT NULL,
    path      TEXT NOT NULL,
    stamp     INTEGER NOT NULL,
    result_id INTEGER NOT NULL,
    PRIMARY KEY (options, path)
) STRICT, WITHOUT ROWID;

CREATE VIEW models AS
SELECT runs.id AS run_id, label, path, bytes, error, result_id, analysis
FROM runs
JOIN run_files ON run_id = runs.id
JOIN files ON files.id = file_id
LEFT JOIN results ON results.id = result_id;
