//! A zoo over time: `zooscan run` with its gates, and `zooscan diff`.

mod baseline;
mod diff;
mod formats;

use std::path::Path;

use serde_json::{Value, json};

use crate::harness::{Scratch, sample_zoo};
use crate::scan::outputs::{between, dynamic, plain};

const PIPELINE: &str = r#"
sources = ["../zoo"]
[scan]
providers = ["nnapi"]
level = "none"
[history]
file = "history.db"
[outputs]
folder = "out"
"#;

/// The fields `names` of each object in a list.
fn pick(list: &Value, names: &str) -> Value {
    let fields = |item: &Value| names.split(' ').map(|name| item[name].clone()).collect::<Value>();
    list.as_array().unwrap().iter().map(fields).collect()
}

pub fn failed_gates(stdout: &str) -> Vec<&str> {
    stdout.lines().filter_map(|line| line.trim().strip_prefix("FAILED: ")).collect()
}

#[test]
fn three_releases_a_model_is_added_one_regresses_and_one_needs_a_new_kernel() {
    let scratch = Scratch::new();
    let gates = "trend = true\n[gates]\nno_worse_than = 'previous'\n[[gates.covered]]\nconfig = 'shipped.config'";
    scratch.write("ci/night.toml", format!("{PIPELINE}{gates}"));
    scratch.write("ci/shipped.config", "ai.onnx;17;Erf,Relu,Sigmoid,Tanh\n");
    let diff = |labels: &str| scratch.run(&format!("diff {labels} --history ci/history.db --json")).exits(0).json();

    scratch.write("zoo/camera.onnx", plain()).write("zoo/speech.onnx", between("b = Erf(a)"));
    scratch.run("run ci/night.toml --label v1").exits(0).prints("skipped: no verdict worse");

    scratch.write("zoo/text.onnx", between("c = Relu(a); b = Tanh(c)"));
    scratch.run("run ci/night.toml --label v2").exits(0).prints("Since v1: 1 model added\n").prints("3 gates passed\n");
    let changes = diff("v1 v2");
    let filled: Vec<_> = changes.as_object().unwrap().iter().filter(|(_, list)| list.get(0).is_some()).collect();
    assert_eq!(filled, [(&"added".to_owned(), &json!(["text.onnx"]))]);

    scratch
        .write("zoo/camera.onnx", between("b = Erf(a)"))
        .write("zoo/speech.onnx", between("c = Erf(a); b = Atan(c)"));
    let night = scratch.run("run ci/night.toml --label v3").exits(1).prints("1 reused");
    let failed = ["no verdict worse than in the previous run that passed (v2)", "covered by shipped.config"];
    assert_eq!(failed_gates(&night.stdout), failed);
    let faults: Vec<_> = night.stdout.lines().filter_map(|line| line.strip_prefix("    ")).collect();
    assert_eq!(faults.len(), 2);
    assert!(
        faults[0].starts_with("camera.onnx on nnapi 1.32: YES -> NO, because the model changed (partitions 1 -> 2")
    );
    assert_eq!(faults[1], "speech.onnx needs Atan 7-21 (written in the model)");
    assert!(scratch.read("ci/out/summary.md").contains("- Atan 7-21, needed by speech.onnx"));

    let changes = diff("v2 v3");
    let changed = json!([
        ["camera.onnx", "gains Erf; loses Relu; work on nnapi 100.0% -> 66.7%"],
        ["speech.onnx", "3 -> 4 nodes; gains Atan; work on nnapi 66.7% -> 50.0%"]
    ]);
    assert_eq!(pick(&changes["changed"], "path detail"), changed);
    let moved = pick(&changes["verdicts"], "path provider old_verdict new_verdict cause");
    assert_eq!(moved, json!([["camera.onnx", "nnapi", "YES", "NO", "model"]]));
    assert_eq!(pick(&changes["kernels_gained"], "operator models"), json!([["Atan", ["speech.onnx"]]]));
    assert!(["added", "removed", "broken", "kernels_lost", "options"].iter().all(|list| changes[list] == json!([])));
    assert_eq!(pick(&diff("v3 v1")["kernels_lost"], "operator models"), json!([["Atan", ["speech.onnx"]]]));

    scratch.run("trend --history ci/history.db --out trend").exits(0);
    assert_eq!(scratch.read("trend/trend.csv"), scratch.read("ci/out/trend.csv"));
    assert_eq!(
        scratch.columns("trend/trend.csv", "run models yes no kernels"),
        ["v1|2|1|1|4", "v2|3|2|1|4", "v3|3|1|2|5"]
    );
}

#[test]
fn a_named_baseline_holds_until_it_is_met_and_survives_pruning() {
    let scratch = Scratch::new();
    let pipeline = PIPELINE.replace("[outputs]", "keep = 1\n[outputs]") + "[gates]\nno_worse_than = 'good'";
    scratch.write("ci/night.toml", pipeline).write("zoo/m.onnx", plain());
    scratch.run("run ci/night.toml").exits(2).complains("no run \"good\"");
    scratch.run("run ci/night.toml --label good").exits(0);
    scratch.write("zoo/m.onnx", between("b = Erf(a)"));
    for label in ["n1", "n2"] {
        scratch.run(&format!("run ci/night.toml --label {label}")).exits(1).prints("YES -> NO");
    }
    let runs = scratch.run("history list --history ci/history.db --json").json();
    assert_eq!(pick(&runs, "label"), json!([["good"], ["n2"]]));
}

#[test]
fn unreadable_models_fail_the_run_unless_that_gate_is_off() {
    let scratch = Scratch::new();
    scratch.write("ci/night.toml", PIPELINE).write("zoo/m.onnx", plain()).write("zoo/empty.onnx", "");
    assert_eq!(failed_gates(&scratch.run("run ci/night.toml").exits(1).stdout), ["no unreadable model"]);
    scratch.write("ci/night.toml", format!("{PIPELINE}[gates]\nno_unreadable = false\nno_worse_than = 'previous'"));
    scratch.run("run ci/night.toml").exits(0);
    scratch.write("zoo/m.onnx", "").run("run ci/night.toml").exits(1).prints("m.onnx is no longer readable");
}

#[test]
fn groups_get_configs_and_gates_of_their_own() {
    let scratch = Scratch::new();
    scratch.write("zoo/app/m.onnx", dynamic("N,4")).write("zoo/lab/m.onnx", between("b = Erf(a)"));
    scratch.write("ci/app.config", "ai.onnx;17;Relu,Sigmoid,Tanh");
    let run = |gate: &str| {
        let text = format!("{PIPELINE}[groups.app]\ninclude = 'app'\n{}", gate.replace("; ", "\n"));
        scratch.write("ci/night.toml", text).run("run ci/night.toml")
    };
    run("[[gates.covered]]; config = 'app.config'; group = 'app'").exits(0);
    assert_eq!(scratch.config_lines("ci/out/required_operators.app.config"), ["ai.onnx;17;Relu,Sigmoid,Tanh"]);
    run("[[gates.covered]]; config = 'app.config'").exits(1).prints("lab/m.onnx needs Erf");

    let least = "[[gates.least_verdict]]; verdict = 'MAYBE'";
    run(&format!("{least}; provider = 'nnapi'; group = 'app'; if_fixed = true")).exits(0);
    run(&format!("{least}; provider = 'nnapi'; group = 'app'"))
        .exits(1)
        .prints("app/m.onnx is NO under 1.32: 0/3 nodes");

    // A gate that would check nothing is a mistake in the file.
    run(&format!("{least}; provider = 'nnapi'; models = 'ap/*'")).exits(2).complains("no model is subject to the gate");
    run(&format!("{least}; provider = 'qnn'")).exits(2).complains("names none of nnapi");
    run("[groups.none]; include = 'absent'").exits(2).complains("no model is in the group `none`");
    run("[[gates.covered]]; config = 'absent.config'").exits(2).complains("absent.config");
}

#[test]
fn a_pipeline_saved_on_windows_runs_and_an_unknown_key_names_its_line() {
    let scratch = Scratch::new();
    let text = format!("\u{feff}{}", PIPELINE.replace("\"../zoo\"", r"'..\zoo'").replace('\n', "\r\n"));
    scratch.write("zoo/m.onnx", plain());
    scratch.write("ci/night.toml", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    scratch.run("run ci/night.toml").exits(0).prints("Scanned 1 model");
    scratch.write("ci/night.toml", text.replace("level", "levl"));
    scratch.run("run ci/night.toml").exits(2).complains("ci/night.toml:5: unknown key `levl`");
}

#[test]
fn the_example_pipelines_run() {
    let scratch = Scratch::new();
    let project = Path::new(env!("CARGO_MANIFEST_DIR"));
    for entry in
        walkdir::WalkDir::new(sample_zoo()).into_iter().map(Result::unwrap).filter(|entry| entry.path().is_file())
    {
        scratch
            .write(entry.path().strip_prefix(project).unwrap().to_str().unwrap(), std::fs::read(entry.path()).unwrap());
    }
    for (example, output) in [
        ("nightly", "nightly/summary.md"),
        ("fleet-config", "fleet/required_operators.camera.config"),
        ("release-trend", "releases/trend.html"),
    ] {
        let file = format!("pipelines/{example}.toml");
        scratch.write(&file, std::fs::read(project.join(&file)).unwrap()).run(&format!("run {file}")).exits(0);
        assert!(!scratch.read(&format!("pipelines/out/{output}")).is_empty());
    }
    scratch.run("run pipelines/nightly.toml").exits(0).prints("no changes").prints("5 gates passed\n");
}
