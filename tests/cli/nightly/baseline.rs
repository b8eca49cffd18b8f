//! Which run `no_worse_than` compares with, and that it never passes without comparing.

use std::process::Stdio;

use serde_json::{Value, json};

use super::{PIPELINE, pick};
use crate::harness::Scratch;
use crate::scan::outputs::{between, plain};

const RUN: &str = "run ci/night.toml";

/// A pipeline with the gate, and `history` added to that table.
fn gated(history: &str) -> String {
    PIPELINE.replace("[outputs]", &format!("{history}\n[outputs]")) + "[gates]\nno_worse_than = 'previous'\n"
}

fn night(history: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("ci/night.toml", gated(history)).write("zoo/m.onnx", plain());
    scratch
}

fn regressed() -> Vec<u8> {
    between("b = Erf(a)")
}

fn stored(scratch: &Scratch, fields: &str) -> Value {
    pick(&scratch.run("history list --history ci/history.db --json").exits(0).json(), fields)
}

#[test]
fn a_regression_fails_every_night_until_it_is_accepted() {
    let scratch = night("keep = 1");
    scratch.run(&format!("{RUN} --label good")).exits(0);
    scratch.write("zoo/m.onnx", regressed());
    for label in ["n1", "n2"] {
        scratch.run(&format!("{RUN} --label {label}")).exits(1).prints("that passed (good)").prints("YES -> NO");
    }
    scratch.run("history prune --history ci/history.db --keep 1").exits(0).prints("Removed 0 runs");
    assert_eq!(stored(&scratch, "label gates"), json!([["good", "passed"], ["n2", "failed"]]));

    scratch.run(&format!("{RUN} --label n3 --accept")).exits(0).prints("accepted: no verdict").prints("YES -> NO");
    assert_eq!(stored(&scratch, "label gates"), json!([["n3", "accepted"]]));
    scratch.run(RUN).exits(0).prints("that passed (n3)");
}

#[test]
fn neither_an_unreadable_night_nor_a_scan_moves_the_baseline() {
    let scratch = night("");
    scratch.run(RUN).exits(0);
    scratch.write("zoo/m.onnx", "").run(RUN).exits(1);
    scratch.write("zoo/m.onnx", regressed()).run(RUN).exits(1).prints("YES -> NO");
    scratch.run("scan zoo --out look --provider nnapi --history ci/history.db").exits(0);
    scratch.run(RUN).exits(1).prints("YES -> NO");
}

#[test]
fn until_a_run_passes_the_baseline_stays_before_the_first_failure() {
    let scratch = night("");
    scratch.run("scan zoo --out look --provider nnapi --history ci/history.db --label seed").exits(0);
    scratch.write("zoo/m.onnx", regressed());
    (0..2).for_each(|_| drop(scratch.run(RUN).exits(1).prints("(seed)")));

    // The first run fails another gate.
    let scratch = night("");
    scratch.write("zoo/empty.onnx", "").run(RUN).exits(1);
    scratch.write("zoo/empty.onnx", plain()).write("zoo/m.onnx", regressed()).run(RUN).exits(1).prints("YES -> NO");
}

#[test]
fn a_run_that_replaces_the_only_one_is_held_against_it() {
    for baseline in ["previous", "nightly"] {
        let scratch = night("");
        scratch.write("ci/night.toml", gated("label = 'nightly'\nreplace = true").replace("previous", baseline));
        scratch.run(RUN).exits(0).prints("skipped");
        scratch.run(RUN).exits(0).prints("passed: no verdict worse");
        scratch.write("zoo/m.onnx", regressed());
        (0..2).for_each(|_| drop(scratch.run(RUN).exits(1).prints("YES -> NO")));
        scratch.run(&format!("{RUN} --accept")).exits(0);
        scratch.run(RUN).exits(0).prints("passed: no verdict worse");
    }
}

#[test]
fn a_named_baseline_is_moved_by_its_label_only() {
    let scratch = night("");
    scratch.write("ci/night.toml", gated("").replace("previous", "good")).run(&format!("{RUN} --label good")).exits(0);
    scratch.write("zoo/m.onnx", regressed());
    scratch.run(&format!("{RUN} --accept")).exits(2).complains("give --label=good --replace");
    scratch.run(&format!("{RUN} --label good --replace")).exits(0);
    scratch.run(RUN).exits(0);
}

#[test]
fn a_zoo_of_which_over_a_fifth_is_gone_fails() {
    let scratch = night("keep = 1");
    (0..9).for_each(|n| _ = scratch.write(&format!("zoo/mounted/{n}.onnx"), plain()));
    let remove = |n| std::fs::remove_file(scratch.path(&format!("zoo/mounted/{n}.onnx"))).unwrap();
    scratch.run(RUN).exits(0);
    (0..2).for_each(remove);
    scratch.run(RUN).exits(0);
    (2..4).for_each(remove);
    (0..2).for_each(|_| drop(scratch.run(RUN).exits(1).prints("2 of its 8 models went missing, such as mounted/2")));
    scratch.write("ci/night.toml", gated("") + "most_gone_percent = 25").run(RUN).exits(0);
    scratch.write("ci/night.toml", gated("") + "most_gone_percent = 101").run(RUN).exits(2).complains("0 to 100");
}

#[test]
fn a_comparison_of_nothing_is_an_error_and_stores_nothing() {
    let scratch = night("");
    scratch.write("more/n.onnx", plain()).write("zoo/other.onnx", plain()).run(RUN).exits(0);
    for sources in ["['../zoo', '../more']", "'../more'", "'../more/n.onnx'"] {
        scratch.write("ci/other.toml", gated("").replace("[\"../zoo\"]", sources));
        scratch.run("run ci/other.toml").exits(2).complains("no model has the same path in both").complains("--accept");
    }
    scratch.write("ci/other.toml", gated("").replace("nnapi", "qnn"));
    scratch.run("run ci/other.toml").exits(2).complains("no provider has verdicts in both");
    assert_eq!(stored(&scratch, "gates"), json!([["passed"]]));
    scratch.run("run ci/other.toml --accept").exits(0);
    scratch.run("run ci/other.toml").exits(0);
}

#[test]
fn runs_that_prune_at_once_all_finish() {
    let scratch = night("keep = 1");
    for _ in 0..5 {
        let start = |_| scratch.command().args(RUN.split(' ')).stdout(Stdio::null()).spawn().unwrap();
        let mut running: Vec<_> = (0..4).map(start).collect();
        assert!(running.iter_mut().all(|run| run.wait().unwrap().success()));
    }
    assert_eq!(stored(&scratch, "gates"), json!([["passed"]]));
    assert_eq!(scratch.names("ci"), ["history.db", "night.toml", "out"]);
}
