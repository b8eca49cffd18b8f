//! The Rust API does what the commands do, with their results.

use zooscan::ErrorKind;
use zooscan::scan::{Destination, Options, Run, Verdict, View, check, scan};

use crate::harness::Scratch;
use crate::scan::outputs::{between, plain};

fn zoo() -> (Scratch, Options) {
    let scratch = Scratch::new();
    scratch.write("zoo/m.onnx", plain());
    let options = Options::new([scratch.path("zoo")]).provider("nnapi");
    (scratch, options)
}

#[test]
fn a_check_gives_what_the_command_prints() {
    let (scratch, options) = zoo();
    scratch.write("c.config", "ai.onnx;17;Tanh,Sigmoid,Abs").write("zoo/empty.onnx", "");
    let checked = check(scratch.path("c.config"), &options).unwrap();
    assert_eq!(checked.to_string(), scratch.run("config check c.config zoo").exits(1).stdout);
    assert_eq!(Vec::from_iter(checked.failing()), [("m.onnx", vec!["Relu 14+ (written in the model)".to_owned()])]);
    assert_eq!(Vec::from_iter(checked.unneeded().iter().map(|entry| entry.operator)), ["Abs"]);

    scratch.write("c.config", "ai.onnx;17;Tanh,Sigmoid,Relu");
    assert!(!check(scratch.path("c.config"), &options).unwrap().passed());
    assert!(check(scratch.path("c.config"), &options.exclude("empty.onnx")).unwrap().passed());
}

#[test]
fn partitions_and_blockers_are_read_with_the_ids_that_inspect_gives() {
    let (scratch, options) = zoo();
    scratch.write("zoo/m.onnx", between("b = Erf(a)"));
    let run = scan(&options).unwrap();
    let placement = run.models()[0].placement("nnapi", View::AsIs).unwrap();
    assert_eq!((placement.verdict(), placement.partition_sizes()), (Verdict::No, &[1, 1][..]));
    let [blocker] = placement.blockers() else { panic!("{placement:?}") };
    assert_eq!((blocker.id().as_str(), blocker.nodes()), ("Erf/unsupported", 1));
    let inspected = scratch.run("inspect zoo/m.onnx --provider nnapi --json").json();
    assert_eq!(inspected["nodes"][1]["fallback_ids"], serde_json::json!(["Erf/unsupported"]));
}

#[test]
fn runs_are_written_stored_and_compared() {
    let (scratch, options) = zoo();
    let destination = Destination::new(scratch.path("ours")).history(scratch.path("h.db"));
    let old = scan(&options.clone().label("v1")).unwrap();
    assert_eq!(destination.write(&old).unwrap().label(), Some("v1"));
    scratch.run("scan zoo --provider nnapi --label v1 --out theirs").exits(0);
    scratch.assert_same_outputs("ours", "theirs", &[]);
    assert_eq!(destination.write(&old).unwrap_err().kind(), ErrorKind::History);

    scratch.write("zoo/m.onnx", between("b = Erf(a)")).write("zoo/new.onnx", "");
    let changes = Run::read(scratch.path("ours")).unwrap().compare(&scan(&options).unwrap());
    assert_eq!(
        (Vec::from_iter(changes.changed()), Vec::from_iter(changes.broken())),
        (vec!["m.onnx"], vec!["new.onnx"])
    );
    let [fell] = changes.verdicts() else { panic!("{changes:?}") };
    assert_eq!((fell.path(), fell.provider(), fell.is_worse()), ("m.onnx", "nnapi", true));
}

#[test]
fn errors_and_warnings_are_told_apart_by_their_ids_here_and_in_json() {
    let (scratch, options) = zoo();
    let kind = |options: Options| scan(&options).unwrap_err().kind();
    assert_eq!(kind(Options::new([scratch.path("absent")])), ErrorKind::Unreachable);
    assert_eq!(kind(options.clone().exclude("*")), ErrorKind::NoModels);
    assert_eq!(kind(options.clone().provider("npu")), ErrorKind::Provider);
    assert_eq!(kind(options.clone().dim("batch", 1)), ErrorKind::Sizes);

    scratch.write("zoo/cut.onnx", &plain()[..40]);
    scratch.write("zoo/m.onnx", between("const w: float[4,4] = external \"w.bin\"; b = MatMul(a, w)"));
    let run = scan(&options.exclude("odl")).unwrap();
    assert_eq!(Vec::from_iter(run.warnings().iter().map(|warning| warning.id())), ["idle_glob"]);
    Destination::new(scratch.path("out")).history(scratch.path("h.db")).write(&run).unwrap();
    for run in [&run, &Run::read(scratch.path("out")).unwrap()] {
        assert_eq!(run.models()[0].error_kind(), Some(ErrorKind::Corrupt));
        assert_eq!(Vec::from_iter(run.models()[1].warnings().map(|warning| warning.id())), ["absent_weights"]);
    }

    let stored: serde_json::Value = serde_json::from_str(&scratch.read("out/scan.json")).unwrap();
    assert_eq!(stored["models"][0]["error_id"], "corrupt");
    let [usability, inspect] =
        ["usability", "inspect"].map(|command| scratch.run(&format!("{command} zoo/m.onnx --json")).json());
    for json in [&stored["models"][1]["analysis"], &usability, &inspect] {
        assert_eq!(json["warning_ids"], serde_json::json!(["absent_weights"]));
        assert!(json["warnings"][0].as_str().unwrap().contains("w.bin"));
    }
}
