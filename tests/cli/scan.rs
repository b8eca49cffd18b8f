//! `zooscan scan` and `zooscan merge`.

mod bad_files;
mod cases;
mod digests;
pub mod outputs;
mod shards;
mod tables;

use self::outputs::{between, dynamic, plain};
use crate::harness::{Scratch, sample_zoo};
use crate::onnx_text::encode;

const FIGURES: &str = "nodes supported_nodes partitions verdict";
const FIXED_FIGURES: &str = "fixed_nodes fixed_supported_nodes fixed_partitions fixed_verdict";

#[test]
fn a_scan_writes_every_output() {
    let scratch = Scratch::new();
    scratch.write("zoo/a/plain.ONNX", plain()).write("zoo/split.onnx", between("b = Erf(a)"));
    scratch.run("scan zoo --out out --provider nnapi --level none").exits(0).prints("Scanned 2 models");

    let names: Vec<_> = scratch.outputs("out").into_keys().collect();
    let expected = "blockers.csv index.html models.csv operators.csv providers.csv releases.csv required_operators.config scan.json";
    assert_eq!(names.join(" "), expected);
    assert_eq!(scratch.config_lines("out/required_operators.config"), ["ai.onnx;17;Erf,Relu,Sigmoid,Tanh"]);
    assert_eq!(
        scratch.columns("out/models.csv", "path status error format nodes kernels own_kernels"),
        ["a/plain.ONNX|ok||onnx|3|3|Relu 14+", "split.onnx|ok||onnx|3|3|Erf 13+"]
    );
    assert_eq!(scratch.columns("out/models.csv", "bytes")[0], plain().len().to_string());
    assert_eq!(
        scratch.columns("out/providers.csv", &format!("path provider ort_version {FIGURES} partition_sizes")),
        ["a/plain.ONNX|nnapi|1.32|3|3|1|YES|3", "split.onnx|nnapi|1.32|3|2|2|NO|1 1"]
    );
    assert_eq!(
        scratch.columns("out/operators.csv", "domain operator opset models nodes"),
        ["ai.onnx|Erf|17|1|1", "ai.onnx|Relu|17|1|1", "ai.onnx|Sigmoid|17|2|2", "ai.onnx|Tanh|17|2|2"]
    );
}

#[test]
fn the_summary_of_the_sample_zoo_fits_one_screen() {
    let scratch = Scratch::new();
    let zoo = sample_zoo();
    let outcome = scratch.run_args(&["scan", zoo.to_str().unwrap(), "--out", "out", "--ort-version", "all"]).exits(0);
    let screen = outcome.stderr + &outcome.stdout;
    assert!(screen.lines().count() <= 24, "{screen}");
    for provider in ["nnapi", "coreml-neuralnetwork", "coreml-mlprogram", "qnn", "webgpu", "xnnpack"] {
        assert!(screen.lines().any(|line| line.starts_with(provider)), "{screen}");
    }
}

#[test]
fn one_thread_and_eight_give_the_same_files() {
    let (scratch, zoo) = (Scratch::new(), sample_zoo());
    for jobs in ["1", "8"] {
        scratch.run_args(&["scan", zoo.to_str().unwrap(), "--out", jobs, "--jobs", jobs]).exits(0);
    }
    scratch.assert_same_outputs("1", "8", &[]);
}

#[test]
fn blockers_are_ranked_by_what_removing_them_gains() {
    let scratch = Scratch::new();
    scratch.write("zoo/a.onnx", between("b = Erf(a)")).write("zoo/b.onnx", between("c = Erf(a); b = Erf(c)"));
    scratch.write("zoo/c.onnx", between("b = Atan(a)"));
    scratch.run("scan zoo --out out --provider nnapi").exits(0);
    let figures = scratch.columns("out/blockers.csv", "view models nodes partitions partitions_without become_yes");
    assert_eq!(figures, ["as is|2|3|4|2|2", "if fixed|2|3|4|2|2", "as is|1|1|2|1|1", "if fixed|1|1|2|1|1"]);
    let causes = scratch.columns("out/blockers.csv", "cause");
    assert!(causes[0].contains("Erf") && causes[2].contains("Atan"), "{causes:?}");
}

#[test]
fn each_release_gets_a_row_and_one_without_facts_is_unknown() {
    let scratch = Scratch::new();
    scratch.write("m.onnx", plain());
    scratch.run("scan m.onnx --out out --provider coreml-mlprogram --ort-version 1.32,1.18").exits(0);
    let rows = scratch.columns("out/providers.csv", &format!("ort_version {FIGURES} {FIXED_FIGURES}"));
    assert_eq!(rows, ["1.18||||UNKNOWN||||UNKNOWN", "1.32|3|3|1|YES|3|3|1|YES"]);
    assert!(scratch.read("out/required_operators.config").contains("ONNX Runtime 1.32"));
    scratch.run("scan m.onnx --out out --ort-version 1.15").exits(0).complains("kernel facts start at release 1.17");
}

#[test]
fn skipping_optimisation_changes_the_verdicts_and_not_the_config() {
    let scratch = Scratch::new();
    scratch.write("m.onnx", between("b = HardSwish(a); unused = Constant<value=int64[1]{1}>()"));
    scratch.run("scan m.onnx --out optimised --provider nnapi").exits(0);
    scratch.run("scan m.onnx --out written --provider nnapi --skip_optimize").exits(0);
    assert_eq!(scratch.columns("written/providers.csv", "nodes supported_nodes"), ["4|2"]);
    assert_ne!(scratch.columns("optimised/providers.csv", "nodes supported_nodes"), ["4|2"]);
    let [optimised, written] =
        ["optimised", "written"].map(|out| scratch.read(&format!("{out}/required_operators.config")));
    assert!(optimised == written && written.contains("HardSigmoid"), "{written}");
}

#[test]
fn a_size_must_name_something_in_some_model() {
    let scratch = Scratch::new();
    scratch.write("zoo/dynamic.onnx", dynamic("batch,4")).write("zoo/fixed.onnx", plain());
    scratch.run("scan zoo --out out --provider nnapi").exits(0);
    assert_eq!(scratch.columns("out/providers.csv", "verdict fixed_verdict"), ["NO|YES", "YES|YES"]);
    scratch.run("scan zoo --out out --provider nnapi --dim batch=2").exits(0);
    assert_eq!(scratch.columns("out/providers.csv", "verdict fixed_verdict"), ["YES|YES", "YES|YES"]);

    scratch.run("scan zoo --out none --dim bacth=2").exits(2).complains("no model has a size named \"bacth\"");
    assert!(!scratch.path("none/models.csv").exists());
    scratch.run("scan zoo --out out --input-shape x=1,5").exits(1).complains("cannot have the shape [1, 5]");
}

#[test]
fn given_sizes_do_not_shrink_the_config() {
    let scratch = Scratch::new();
    let model =
        "input x: float[N,2,4]; const w: float[4,4]; const k: float[4]; m = MatMul(x, w); y = Add(m, k); output y";
    scratch.write("m.onnx", encode(model));
    scratch.run("scan m.onnx --out free --level basic").exits(0);
    scratch.run("scan m.onnx --out bound --level basic --dim N=1").exits(0);
    assert_eq!(scratch.read("free/required_operators.config"), scratch.read("bound/required_operators.config"));
}

#[test]
fn type_reduction_takes_ort_models_or_the_runtime() {
    let scratch = Scratch::new();
    scratch.write("zoo/branches.ort", include_bytes!("../fixtures/ort/branches.ort"));
    scratch.run("scan zoo --out out -t").exits(0);
    assert!(scratch.read("out/required_operators.config").contains("{\"inputs\""));

    scratch.write("zoo/plain.onnx", plain());
    scratch.run("scan zoo --out out -t").exits(2).complains("--runtime");
    scratch.run("scan zoo --out out").exits(0);
    assert_eq!(scratch.columns("out/models.csv", "path format"), ["branches.ort|ort", "plain.onnx|onnx"]);
}

#[test]
fn globs_and_several_folders_decide_the_names() {
    let scratch = Scratch::new();
    for path in ["v1/a.onnx", "v1/old/b.onnx", "deep/v2/a.onnx", "deep/v2/c.onnx"] {
        scratch.write(path, plain());
    }
    scratch.run("scan v1 deep/v2 --out out --exclude old --include a.onnx --include b.*").exits(0);
    assert_eq!(scratch.columns("out/models.csv", "path"), ["v1/a.onnx", "v2/a.onnx"]);
}

#[cfg(unix)]
#[test]
fn names_stay_text_in_every_output() {
    let scratch = Scratch::new();
    scratch.write("zoo/=1+1.onnx", between("b = zoo.Mystery(a)"));
    scratch.write("zoo/x\nai.onnx;1;Evil\u{1b}[2J.onnx", "junk");
    let outcome = scratch.run("scan zoo --out out --level none").exits(1);
    assert!(!(outcome.stdout + &outcome.stderr).contains('\u{1b}'));
    assert_eq!(scratch.columns("out/models.csv", "path")[0], "'=1+1.onnx");
    assert!(scratch.config_lines("out/required_operators.config").iter().all(|line| !line.contains("Evil")));
}

#[test]
fn an_unwritable_output_folder_is_reported_before_the_scan() {
    let scratch = Scratch::new();
    scratch.write("zoo/bad.onnx", "junk").write("out", "a file");
    let outcome = scratch.run("scan zoo --out out/report").exits(2).complains("cannot write to out/report");
    assert!(!outcome.stderr.contains("bad.onnx"));
}

/// A limit on file size makes writes fail as a full disk does.
#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_earlier_outputs_whole() {
    let scratch = Scratch::new();
    scratch.write("zoo/a.onnx", plain()).run("scan zoo --out out").exits(0);
    let before = scratch.outputs("out");
    scratch.write("zoo/b.onnx", between("b = Erf(a)"));
    let script = "trap '' XFSZ; ulimit -f 2; exec \"$0\" scan zoo --out out";
    let mut shell = std::process::Command::new("sh");
    let output =
        shell.args(["-c", script, env!("CARGO_BIN_EXE_zooscan")]).current_dir(scratch.path("")).output().unwrap();
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot write to out"));
    assert_eq!(scratch.outputs("out"), before);
}
