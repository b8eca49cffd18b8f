//! Stored runs, incremental scans and `zooscan history`.

use std::process::Stdio;

use rusqlite::Connection;

use crate::harness::Scratch;
use crate::scan::outputs::{between, plain};

const SCAN: &str = "scan zoo --out out --history h.db";

fn zoo() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("zoo/a.onnx", plain()).write("zoo/b.onnx", between("b = Erf(a)"));
    scratch
}

fn labels(scratch: &Scratch) -> Vec<String> {
    let runs = scratch.run("history list --history h.db --json").exits(0).json();
    runs.as_array().unwrap().iter().map(|run| run["label"].as_str().unwrap().to_owned()).collect()
}

fn count(scratch: &Scratch, table: &str) -> i64 {
    let connection = Connection::open(scratch.path("h.db")).unwrap();
    connection.query_row(&format!("SELECT count(*) FROM {table}"), [], |row| row.get(0)).unwrap()
}

#[track_caller]
fn reused(scratch: &Scratch, flags: &str) -> usize {
    let summary = scratch.run(&format!("{SCAN} {flags}")).exits(0).stdout;
    summary.split_once(" reused").map_or(0, |(before, _)| before.rsplit(' ').next().unwrap().parse().unwrap())
}

#[cfg(unix)]
#[test]
fn a_rescan_reuses_what_is_unchanged_and_equals_a_full_scan() {
    let scratch = zoo();
    assert_eq!([reused(&scratch, ""), reused(&scratch, ""), reused(&scratch, "--no-cache")], [0, 2, 0]);
    assert_eq!((count(&scratch, "runs"), count(&scratch, "files"), count(&scratch, "results")), (3, 2, 2));

    // Another model of the same size, with its modification time set back.
    let file = scratch.path("zoo/b.onnx");
    let modified = file.metadata().unwrap().modified().unwrap();
    scratch.write("zoo/b.onnx", between("b = Abs(a)"));
    std::fs::File::options().write(true).open(file).unwrap().set_modified(modified).unwrap();
    assert_eq!(reused(&scratch, ""), 1);
    scratch.run("scan zoo --out full").exits(0);
    scratch.assert_same_outputs("out", "full", &["index.html"]);
}

#[test]
fn other_options_profiles_or_side_files_are_no_match() {
    let scratch = zoo();
    scratch.write("zoo/c.onnx", between("const w: float[4,4] = external \"w.bin\"; b = MatMul(a, w)"));
    scratch.write("ops.md", "|Operator|Note|\n|---|---|\n|ai.onnx:Tanh||\n");
    for flags in
        ["", "--level basic", "--rules checker", "--ort-version 1.20", "--input-shape x=1,4", "--provider ops.md"]
    {
        assert_eq!([reused(&scratch, flags), reused(&scratch, flags)], [0, 3], "{flags}");
    }
    scratch.write("ops.md", "|Operator|Note|\n|---|---|\n|ai.onnx:Relu||\n");
    assert_eq!(reused(&scratch, "--provider ops.md"), 0);

    scratch.write("zoo/w.bin", [0; 64]);
    assert_eq!(reused(&scratch, ""), 2);
    assert_eq!(scratch.columns("out/models.csv", "warnings").concat(), "");
}

#[test]
fn a_label_is_replaced_only_on_request_and_keeps_its_place() {
    let scratch = zoo();
    for label in ["v1", "v2'); DROP TABLE runs;--"] {
        scratch.run_args(&["scan", "zoo", "--out", "out", "--history", "h.db", "--label", label]).exits(0);
    }
    scratch.write("zoo/c.onnx", between("b = Abs(a)"));
    scratch.run(&format!("{SCAN} --label v1")).exits(2).complains("--replace");
    assert_eq!(scratch.rows("out/models.csv").len(), 2);
    scratch.run(&format!("{SCAN} --label v1 --replace")).exits(0);
    assert_eq!(labels(&scratch), ["v1", "v2'); DROP TABLE runs;--"]);
    assert_eq!(count(&scratch, "models WHERE label = 'v1'"), 3);
}

#[test]
fn pruning_removes_what_only_the_pruned_runs_used() {
    let scratch = zoo();
    for (label, op) in [("v1", "Abs"), ("v2", "Softplus"), ("v3", "Atan")] {
        scratch.write("zoo/b.onnx", between(&format!("b = {op}(a)"))).run(&format!("{SCAN} --label {label}")).exits(0);
    }
    scratch.run("history prune --history h.db --label v2 --label v9").exits(2).complains("no run is labelled \"v9\"");
    assert_eq!((labels(&scratch).len(), count(&scratch, "results")), (3, 4));
    scratch.run("history prune --history h.db --keep 1").exits(0).prints("Removed 2 runs");
    assert_eq!((labels(&scratch), count(&scratch, "results")), (vec!["v3".to_owned()], 2));
    scratch.run("history --history h.db").exits(0).prints("v3");
    assert_eq!(reused(&scratch, ""), 2);
}

#[test]
fn a_newer_or_foreign_file_is_refused_untouched() {
    let scratch = zoo();
    scratch.run(SCAN).exits(0);
    Connection::open(scratch.path("h.db")).unwrap().pragma_update(None, "user_version", 99).unwrap();
    for (file, version) in [("other.db", 0), ("app.db", 7)] {
        let schema = format!("CREATE TABLE notes (text); PRAGMA user_version = {version}");
        Connection::open(scratch.path(file)).unwrap().execute_batch(&schema).unwrap();
    }
    scratch.write("notes.txt", "not a database, but somebody's work");
    let foreign = ["other.db", "app.db", "notes.txt"].map(|file| (file, "not a zooscan"));
    for (file, complaint) in foreign.into_iter().chain([("h.db", "newer zooscan")]) {
        let before = std::fs::read(scratch.path(file)).unwrap();
        scratch.run(&format!("scan zoo --out out --history {file}")).exits(2).complains(complaint);
        assert_eq!(std::fs::read(scratch.path(file)).unwrap(), before);
    }
    scratch.run("history --history absent.db").exits(2).complains("no such file");
}

#[test]
fn runs_at_once_on_a_new_file_all_finish() {
    let scratch = zoo();
    let start = |n| {
        let arguments = ["scan", "zoo", "--history", "h.db", "--out", &format!("out{n}")];
        scratch.command().args(arguments).stdout(Stdio::null()).spawn().unwrap()
    };
    let mut running: Vec<_> = (0..4).map(start).collect();
    assert!(running.iter_mut().all(|scan| scan.wait().unwrap().success()));
    assert_eq!((labels(&scratch).len(), count(&scratch, "results")), (4, 2));
}

/// A limit on file size kills the scan at a write. Each of a series of limits falls elsewhere in storing the run.
#[cfg(unix)]
#[test]
fn wherever_a_run_is_killed_the_history_file_alone_is_whole() {
    let scratch = zoo();
    scratch.run(&format!("{SCAN} --label v1")).exits(0);
    let padding = "CREATE TABLE padding AS SELECT zeroblob(1000000)";
    Connection::open(scratch.path("h.db")).unwrap().execute_batch(padding).unwrap();
    let (history, outputs) = (std::fs::read(scratch.path("h.db")).unwrap(), scratch.read("out/models.csv"));
    scratch.write("zoo/c.onnx", between("b = Abs(a)"));

    for blocks in [history.len() / 1024, history.len() / 512, history.len() / 512 + 8] {
        let killed = scratch.shell(&format!("ulimit -c 0; ulimit -f {blocks}; exec \"$0\" {SCAN} --ort-version all"));
        assert_eq!(killed.status.code(), None, "{killed:?}");
        assert!(std::fs::read(scratch.path("h.db")).unwrap() == history);
        assert_eq!(scratch.read("out/models.csv"), outputs);
    }
    assert_eq!(reused(&scratch, ""), 2);
    assert_eq!([scratch.names(""), scratch.names("out")].concat().iter().find(|name| name.starts_with('.')), None);
}

#[test]
fn a_damaged_history_comes_with_advice() {
    let scratch = zoo();
    scratch.run(SCAN).exits(0);
    let mut bytes = std::fs::read(scratch.path("h.db")).unwrap();
    bytes[4096..].fill(0xff);
    scratch.write("h.db", bytes).run(SCAN).exits(2).complains("h.db: the file is damaged").complains("move it away");
}

#[cfg(unix)]
#[test]
fn a_linked_history_stays_linked() {
    let scratch = zoo();
    std::os::unix::fs::symlink("store/real.db", scratch.path("h.db")).unwrap();
    assert_eq!([reused(&scratch, ""), reused(&scratch, "")], [0, 2]);
    assert!(scratch.path("h.db").is_symlink() && scratch.path("store/real.db").is_file());
}

/// A limit on file size stands in for a full disk: the outputs fit under it, and the padded history cannot grow.
#[cfg(unix)]
#[test]
fn a_run_that_cannot_be_stored_leaves_the_history_and_the_outputs_whole() {
    let scratch = zoo();
    scratch.run(&format!("{SCAN} --label v1")).exits(0);
    let padding = "CREATE TABLE padding AS SELECT zeroblob(2000000)";
    Connection::open(scratch.path("h.db")).unwrap().execute_batch(padding).unwrap();
    let before = scratch.outputs("out");

    let output = scratch.shell(&format!("trap '' XFSZ; ulimit -f 1000; exec \"$0\" {SCAN} --ort-version all"));
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    assert!(output.stderr.starts_with(b"error: history h.db: "), "{output:?}");

    assert_eq!((labels(&scratch), scratch.outputs("out")), (vec!["v1".to_owned()], before));
    assert_eq!(count(&scratch, "pragma_integrity_check WHERE integrity_check = 'ok'"), 1);
    assert_eq!(reused(&scratch, ""), 2);
}

#[test]
fn the_query_in_the_manual_gives_a_models_verdicts() {
    let scratch = Scratch::new();
    for (label, model) in [("v1", plain()), ("v2", between("b = Erf(a)"))] {
        scratch.write("zoo/vision/mobilenet_v2.onnx", model);
        scratch.run(&format!("{SCAN} --provider nnapi --label {label}")).exits(0);
    }
    let manual = include_str!("../../docs/outputs.md");
    let query = manual.split("```sql").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let connection = Connection::open(scratch.path("h.db")).unwrap();
    let mut query = connection.prepare(query).unwrap();
    let rows = query.query_map([], |row| Ok(format!("{} {}", row.get::<_, String>(0)?, row.get::<_, String>(3)?)));
    assert_eq!(rows.unwrap().map(Result::unwrap).collect::<Vec<_>>(), ["v1 YES", "v2 NO"]);
}
