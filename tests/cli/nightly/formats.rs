//! Runs that earlier versions stored stay readable. The files under `tests/fixtures` are never made again.

use serde_json::{Value, json};
use zooscan::scan::{Destination, Run};

use super::pick;
use crate::harness::Scratch;
use crate::scan::outputs::{between, plain};

const SCAN_JSON_1: &str = include_str!("../../fixtures/runs/scan-1.json");
const SCAN_JSON_1_OF_0_2: &str = include_str!("../../fixtures/runs/scan-1-of-0.2.0.json");
const PROFILE_1_OF_0_2: &str = include_str!("../../providers/profile_v1_of_0.2.0.toml");
const HISTORY_1: &str = include_str!("../../fixtures/runs/history-1.sql");
const HISTORY_2: &str = include_str!("../../fixtures/runs/history-2.sql");
const PIPELINE_1: &str = include_str!("../../fixtures/pipelines/nightly-1.toml");

#[test]
fn version_1_of_scan_json_and_of_the_history_is_read() {
    let scratch = Scratch::new();
    scratch.write("old.json", SCAN_JSON_1);
    rusqlite::Connection::open(scratch.path("h.db")).unwrap().execute_batch(HISTORY_1).unwrap();
    scratch.write("zoo/split.onnx", plain());
    scratch.run("scan zoo --out out --provider nnapi --level none --history h.db --label v2").exits(0);
    for old in ["v1", "old.json"] {
        let changes = scratch.run(&format!("diff {old} v2 --history h.db --json")).exits(0).json();
        assert_eq!(changes["removed"], json!(["empty.onnx"]));
        assert_eq!(pick(&changes["verdicts"], "path old_verdict new_verdict"), json!([["split.onnx", "NO", "YES"]]));
        assert_eq!(pick(&changes["kernels_lost"], "operator"), json!([["Erf"]]));
        let former = json!([{"id": "Erf/unsupported", "cause": "Erf: the operator is not supported"}]);
        assert_eq!(changes["verdicts"][0]["former_blockers"], former);
        assert!(!changes["options"].to_string().contains("profile"), "{changes}");
    }
}

/// A pipeline for the zoo of the stored runs, whose history is made from `sql`.
fn stored_zoo(sql: &str) -> Scratch {
    let scratch = Scratch::new();
    rusqlite::Connection::open(scratch.path("h.db")).unwrap().execute_batch(sql).unwrap();
    // A doc string brings the model to the size that it had.
    scratch.write("zoo/split.onnx", [&between("b = Erf(a)")[..], b"\x32\x05notes"].concat()).write("zoo/empty.onnx", "").write(
        "p.toml",
        "sources = 'zoo'\nscan = { providers = 'nnapi', level = 'none' }\nhistory.file = 'h.db'\noutputs.folder = 'out'
         gates = { no_unreadable = false, no_worse_than = 'previous' }",
    );
    scratch
}

#[test]
fn a_run_of_version_1_counts_as_passed_and_an_unchanged_zoo_shows_no_change() {
    let scratch = stored_zoo(HISTORY_1);
    let before = std::fs::read(scratch.path("h.db")).unwrap();
    assert_eq!(
        pick(&scratch.run("history list --history h.db --json").json(), "label gates"),
        json!([["v1", "passed"]])
    );
    assert!(std::fs::read(scratch.path("h.db")).unwrap() == before, "reading a history changed it");
    scratch.run("run p.toml").exits(0).prints("Since v1: no changes").prints("passed: no verdict worse");
}

#[test]
fn a_verdict_that_falls_only_because_zooscan_changed_fails_no_gate() {
    let scratch = stored_zoo(&HISTORY_1.replace(r#""verdict":"NO""#, r#""verdict":"YES""#));
    scratch.run("run p.toml").exits(0).prints("1 verdict worse");
}

#[test]
fn version_2_of_the_history_is_read() {
    let scratch = stored_zoo(HISTORY_2);
    let runs = scratch.run("history list --history h.db --json").json();
    assert_eq!(pick(&runs, "label gates"), json!([["v1", "passed"], ["misfit", "failed"], ["look", null]]));
    // The model of the second run has an error, and its needs all the same.
    assert_eq!(scratch.run("diff v1 misfit --history h.db --json").exits(0).json()["kernels_lost"], json!([]));
    scratch.run("run p.toml").exits(0).prints("that passed (v1)");
}

/// Whether `new` has all that `old` has. It may have more fields.
fn has_all_of(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (_, Value::Object(old)) => old.iter().all(|(key, old)| has_all_of(&new[key], old)),
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| has_all_of(new, old))
        }
        _ => new == old,
    }
}

#[test]
fn a_run_with_apps_loading_and_work_loses_nothing_when_it_is_read() {
    let scratch = Scratch::new();
    let run = Run::read(scratch.write("old.json", SCAN_JSON_1_OF_0_2).path("old.json")).unwrap();
    Destination::new(scratch.path("out")).history(scratch.path("h.db")).write(&run).unwrap();
    let [new, old]: [Value; 2] =
        [&scratch.read("out/scan.json"), SCAN_JSON_1_OF_0_2].map(|text| serde_json::from_str(text).unwrap());
    assert!(has_all_of(&new["run"], &old["run"]), "{}", new["run"]);
    // The other fields are worked out anew, from these and from today's facts.
    let [new, old] = [new, old].map(|run| pick(&run["models"], "path bytes error_id analysis"));
    assert!(has_all_of(&new, &old), "{new}");
    assert!(scratch.read("out/releases.csv").contains("recent.onnx,1.18,no,"));
    scratch.run("diff old.json v2 --history h.db").exits(0).prints("no changes");
}

#[test]
fn a_profile_with_failures_cautions_sources_and_a_device_is_read() {
    let scratch = Scratch::new();
    scratch.write("npu.toml", PROFILE_1_OF_0_2).write("m.onnx", between("b = Erf(a)"));
    let answer = scratch.run("usability m.onnx --provider npu.toml --json").exits(0).json();
    let provider = &answer["providers"][0];
    assert_eq!([&provider["estimated"], &provider["device"]["advantage"]], [&json!(true), &json!(9.5)]);
    assert_eq!(provider["as_is"]["failure_id"], "Erf/failure/flat-erf");
    assert_eq!(provider["as_is"]["cautions"][0]["id"], "Tanh/caution/wide-tanh");
}

#[test]
fn the_first_example_pipeline_runs() {
    let scratch = Scratch::new();
    scratch.write("ci/p.toml", PIPELINE_1).write("tests/zoo/vision/mobilenet_v2.onnx", plain());
    (0..2).for_each(|_| drop(scratch.run("run ci/p.toml").exits(0)));
}

#[test]
fn a_newer_scan_json_is_refused() {
    let scratch = Scratch::new();
    scratch.write("new.json", SCAN_JSON_1.replace("\"format_version\":1", "\"format_version\":2"));
    scratch.run("diff new.json new.json").exits(2).complains("a newer zooscan wrote it");
}
