//! `--ort-version`, and the rules of old IR versions.

use super::{changes, fixed, operators, with_model, written};

#[test]
fn versions_are_lowered_to_those_that_the_release_loads() {
    let scratch = with_model("opset 24; ir 12; input x: float[N,4]; s = Swish(x); y = Sin(s); output y");
    assert!(changes(&fixed(&scratch, "")).is_empty());
    let report = fixed(&scratch, "--ort-version 1.17 --provider nnapi --dim N=1");
    assert!(report["providers"][0]["before"]["failure"].is_string());
    assert_eq!(report["providers"][0]["after"]["verdict"], "YES");
    let model = written(&scratch);
    assert_eq!((model.ir_version, model.opset_import[0].version), (Some(9), Some(20)));
    assert_eq!(operators(&scratch), ["Sigmoid", "Mul", "Sin"]);
}

#[test]
fn nodes_without_an_equivalent_are_named() {
    let scratch = with_model(
        "opset 24; input x: float[1,4,2]; const s: float[]; const z: int16[]
         q = QuantizeLinear(x, s, z) as wide; t = TensorScatter(x, x) as cache; output q; output t",
    );
    let refused = scratch.run("fix m.onnx out.onnx --ort-version 1.17").exits(2);
    refused
        .complains("QuantizeLinear node \"wide\": older versions do not take its types")
        .complains("TensorScatter node \"cache\": older opsets do not have it");
    assert_eq!(scratch.names(""), ["m.onnx"]);
}

#[test]
fn below_ir_version_4_a_new_constant_is_an_input_too() {
    let scratch = with_model("ir 3; opset 9; input x: float[1,2,3]; f = Flatten(x); y = Tanh(f); output y");
    fixed(&scratch, "--provider coreml-mlprogram");
    let graph = written(&scratch).graph.unwrap();
    assert_eq!(graph.input[1].name, graph.initializer[0].name);
}
