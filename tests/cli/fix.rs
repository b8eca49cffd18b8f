//! `zooscan fix`. That each rewrite keeps the values is tested against the real runtime, in `tests/external`.

mod advice;
mod files;
mod versions;

use prost::Message;
use serde_json::{Value, json};

use crate::harness::Scratch;
use crate::onnx_text::onnx::ModelProto;

const FLATTEN: &str =
    "input x: float[N,2,3]; a = Relu(x) as first; f = Flatten(a) as flat; y = Tanh(f); output y: float[N,6]";
const GATED: &str = "input x: float[1,8]; a = Relu(x); h = HardSigmoid(a); e = Erf(h); y = Tanh(e); output y";

fn with_model(text: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.model("m.onnx", text);
    scratch
}

/// The report on `m.onnx`, which is written to `out.onnx`.
#[track_caller]
fn fixed(scratch: &Scratch, flags: &str) -> Value {
    scratch.run(&format!("fix m.onnx out.onnx --json {flags}")).exits(0).json()["models"][0].take()
}

fn changes(report: &Value) -> Vec<&str> {
    report["changes"].as_array().unwrap().iter().map(|change| change["id"].as_str().unwrap()).collect()
}

fn bytes(scratch: &Scratch, name: &str) -> Vec<u8> {
    std::fs::read(scratch.path(name)).unwrap()
}

fn written(scratch: &Scratch) -> ModelProto {
    ModelProto::decode(&*bytes(scratch, "out.onnx")).unwrap()
}

fn operators(scratch: &Scratch) -> Vec<String> {
    let nodes = written(scratch).graph.unwrap().node;
    nodes.into_iter().map(|node| String::from_utf8(node.op_type.unwrap()).unwrap()).collect()
}

#[test]
fn the_report_says_what_changed_and_what_is_left() {
    let scratch = with_model(GATED);
    let printed = scratch.run("fix m.onnx out.onnx --provider coreml-neuralnetwork").exits(0);
    printed
        .prints("m.onnx -> out.onnx\n      1  HardSigmoid as Mul, Add and Clip\n  CoreML NeuralNetwork\n")
        .prints("2 of 4 nodes in 2 partitions, estimated gain")
        .prints("5 of 6 nodes in 2 partitions, estimated gain")
        .prints("left    Erf: the operator is not supported (1 node): `erf-as-tanh` does not apply: it is not exact")
        .prints("A reduced build sheds: HardSigmoid 6-21");
    let printed = scratch.run("fix m.onnx out.onnx --provider coreml-neuralnetwork --approximate").exits(0);
    printed.prints("Erf approximated by Tanh, to within 0.0004 (NOT EXACT)").prints("after   YES");
}

#[test]
fn the_figures_after_are_those_of_the_file() {
    let scratch = with_model(FLATTEN);
    let report = fixed(&scratch, "--provider coreml-mlprogram --dim N=2");
    let after = json!({"verdict": "YES", "nodes": 3, "supported_nodes": 3, "partitions": 1, "failure": null});
    assert!(
        after.as_object().unwrap().iter().all(|(key, value)| report["providers"][0]["after"][key] == *value),
        "{report}"
    );
    let judged = scratch.run("usability out.onnx --json --provider coreml-mlprogram").exits(0).json();
    assert_eq!(judged["providers"][0]["as_is"]["partition_sizes"], json!([3]));
    assert_eq!(judged["providers"][0]["as_is"]["gain"].as_f64().unwrap(), report["providers"][0]["after"]["gain"]);
    assert_eq!(operators(&scratch), ["Relu", "Reshape", "Tanh"]);
    assert_eq!(written(&scratch).graph.unwrap().node[1].name.as_deref(), Some(&b"flat"[..]));
}

#[test]
fn fixing_a_fixed_model_changes_nothing() {
    let scratch = with_model(FLATTEN);
    fixed(&scratch, "--provider coreml-mlprogram --dim N=2");
    let second = scratch.run("fix out.onnx again.onnx --provider coreml-mlprogram --dim N=2").exits(0);
    second.prints("Nothing to change").complains("every size is fixed already, and none is named \"N\"");
    assert_eq!(bytes(&scratch, "again.onnx"), bytes(&scratch, "out.onnx"));
}

#[test]
fn only_what_a_provider_gains_by_is_rewritten() {
    let scratch = with_model(FLATTEN);
    assert_eq!(changes(&fixed(&scratch, "--provider nnapi --dim N=2")), ["sizes", "sizes"]);
    // Reshape would be refused too, for the dynamic size.
    let report = fixed(&scratch, "--provider coreml-mlprogram");
    assert_eq!(report["providers"][0]["blockers"][0]["why"], "`as-reshape` was tried, but no provider would gain");
    assert_eq!(operators(&scratch), ["Relu", "Flatten", "Tanh"]);
}

#[test]
fn a_rewrite_that_costs_another_provider_is_not_kept() {
    let scratch = with_model("input x: float[2,2,3]; f = Flatten(x); h = HardSigmoid(f); y = Tanh(h); output y");
    let takes = |operators: &str| format!("[[rule]]\noperators = {:?}", Vec::from_iter(operators.split(' ')));
    scratch.write("one.toml", takes("Reshape Mul Add Clip Tanh")).write("two.toml", takes("Flatten Mul Add Clip Tanh"));
    let report = fixed(&scratch, "--provider one.toml,two.toml");
    assert_eq!(changes(&report), ["hard-sigmoid"]);
    assert!(report["providers"][0]["blockers"][0]["why"].as_str().unwrap().contains("but two would"), "{report}");
}

#[test]
fn one_model_can_suit_providers_that_lack_different_operators() {
    let scratch = with_model("input x: float[1,2,4]; h = HardSwish(x); f = Flatten(h); y = Tanh(f); output y");
    let report = fixed(&scratch, "--provider nnapi,coreml-mlprogram,coreml-neuralnetwork");
    assert!(report["providers"].as_array().unwrap().iter().all(|it| it["blockers"] == json!([])), "{report}");
}

#[test]
fn a_config_allows_only_the_kernels_of_its_build() {
    let scratch = with_model(FLATTEN);
    let flags = "--provider coreml-mlprogram --dim N=1 --config c.config --level basic";
    scratch.write("c.config", "ai.onnx;17;Flatten,Relu,Tanh\n");
    let report = fixed(&scratch, flags);
    assert_eq!(
        report["providers"][0]["blockers"][0]["why"],
        "`as-reshape` was tried, but the build lacks Reshape 14-18"
    );
    scratch.write("c.config", "ai.onnx;17;Flatten,Relu,Reshape,Tanh\n");
    assert!(changes(&fixed(&scratch, flags)).contains(&"as-reshape"));
    scratch.write("c.config", "ai.onnx;17;Flatten,Relu,Reshape\n");
    scratch.run(&format!("fix m.onnx out.onnx {flags}")).exits(1).prints("The config's build still lacks: Tanh");
}

#[test]
fn rounding_is_not_changed_ahead_of_a_ranking() {
    let normalised = "input x: float[512,512]; const w: float[512,512]; const s: float[512]; const k: int64[1] = {2}
                      m = MatMul(x, w); n = LayerNormalization(m, s)";
    let scratch = with_model(&format!("{normalised}; v, i = TopK(n, k); output v; output i"));
    assert!(changes(&fixed(&scratch, "--provider nnapi")).is_empty());
    assert_eq!(changes(&fixed(&scratch, "--provider nnapi --approximate")), ["normalization"]);
    scratch.model("m.onnx", &format!("{normalised}; output n"));
    assert_eq!(changes(&fixed(&scratch, "--provider nnapi")), ["normalization"]);
}

#[test]
fn a_stale_declaration_is_no_ground_for_a_rewrite() {
    let scratch = with_model(
        "opset custom 1; input x: float[4,2,3]; c = custom.Op(x); value c: float[1,2,3]; y = Flatten(c); output y",
    );
    assert!(changes(&fixed(&scratch, "--provider coreml-mlprogram")).is_empty());
}

#[test]
fn stale_shapes_are_mended_without_any_flag() {
    let scratch =
        with_model("input x: float[N,4]; a = Relu(x); value a: float[1,4]; y = Tanh(a); output y: float[1,4]");
    assert_eq!(changes(&fixed(&scratch, "")), ["stale-shapes"]);
    let graph = written(&scratch).graph.unwrap();
    assert_eq!([&graph.value_info[0].r#type, &graph.output[0].r#type], [&graph.input[0].r#type; 2]);
}

#[test]
fn only_the_defaults_that_are_in_the_way_become_constants() {
    let scratch = with_model(
        "input x: float[1,2,4,4]; const w: float[2,2,1,1]; input w: float[2,2,1,1]; const k: float[1]; input k: float[1]
         c = Conv(x, w); y = Mul(c, k); output y",
    );
    assert_eq!(changes(&fixed(&scratch, "--provider nnapi")), ["constant-inputs"]);
    let inputs = written(&scratch).graph.unwrap().input.into_iter().map(|input| input.name.unwrap());
    assert_eq!(inputs.collect::<Vec<_>>(), [b"x", b"k"]);
}

#[test]
fn the_library_fixes_a_model() {
    use zooscan::fix::{Options, fix};
    let scratch = with_model(FLATTEN);
    let options = Options::default().provider("coreml-mlprogram").input_shape("x", &[1, 2, 3]);
    let report = fix(scratch.path("m.onnx"), scratch.path("out.onnx"), &options).unwrap();
    assert!(report.changes().iter().any(|change| (change.id(), change.count()) == ("as-reshape", 1)));
    assert_eq!(report.verdicts("coreml-mlprogram").unwrap().1, zooscan::scan::Verdict::Yes);
    let error = fix(scratch.path("m.onnx"), scratch.path("out.onnx"), &options.dim("typo", 1)).unwrap_err();
    assert_eq!(error.kind(), zooscan::ErrorKind::Sizes);
}
