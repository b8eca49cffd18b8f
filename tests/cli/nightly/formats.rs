//! Runs that earlier versions stored stay readable. The files under `tests/fixtures/runs` are never made again.

use serde_json::json;

use super::pick;
use crate::harness::Scratch;
use crate::scan::outputs::plain;

const SCAN_JSON_1: &str = include_str!("../../fixtures/runs/scan-1.json");
const HISTORY_1: &str = include_str!("../../fixtures/runs/history-1.sql");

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
    }
}

#[test]
fn a_newer_scan_json_is_refused() {
    let scratch = Scratch::new();
    scratch.write("new.json", SCAN_JSON_1.replace("\"format_version\":1", "\"format_version\":2"));
    scratch.run("diff new.json new.json").exits(2).complains("a newer zooscan wrote it");
}
