//! What is written, and what never is.

use prost::Message;

use super::{FLATTEN, bytes, changes, fixed, with_model, written};
use crate::harness::Scratch;
use crate::onnx_text;

const EXTERNAL: &str = r#"input x: float[1,2,2]; const w: float[4,2] = external "w.bin"; f = Flatten(x); y = MatMul(f, w)
                          output y"#;
const FOR_COREML: &str = "--provider coreml-mlprogram";

fn holds(bytes: &[u8], part: &[u8]) -> bool {
    bytes.windows(part.len()).any(|window| window == part)
}

#[test]
fn weights_and_unknown_fields_are_copied() {
    let mut model =
        onnx_text::parse("input x: float[N,100,100]; const w: float[10000]; f = Flatten(x); y = Mul(f, w); output y");
    let weights: Vec<u8> = (0..40_000_u32).map(|index| (index % 251) as u8).collect();
    model.graph.as_mut().unwrap().initializer[0].raw_data = Some(weights.clone());
    // `metadata_props`, with the key `k` and the value `v`.
    let metadata = b"\x72\x06\x0a\x01k\x12\x01v";
    let scratch = Scratch::new();
    scratch.write("m.onnx", [&model.encode_to_vec()[..], metadata].concat());
    fixed(&scratch, "--provider coreml-mlprogram --dim N=1");
    assert_eq!(written(&scratch).graph.unwrap().initializer[0].raw_data, Some(weights));
    assert!(holds(&bytes(&scratch, "out.onnx"), metadata));
}

#[test]
fn a_weight_in_a_function_is_written_once_for_all_its_calls() {
    let scratch = with_model(
        "opset zoo 1; input x: float[1,10000]; a = zoo.Gate(x); b = zoo.Gate(a); y = zoo.Gate(b); output y
         function zoo.Gate(p) -> (q) { k = Constant<value=float[10000]>(); m = Add(p, k); q = HardSigmoid(m) }",
    );
    assert_eq!(changes(&fixed(&scratch, "--provider coreml-neuralnetwork")), ["inline-functions", "hard-sigmoid"]);
    assert!((40_000..44_000).contains(&bytes(&scratch, "out.onnx").len()));
}

#[test]
fn a_folder_gives_a_folder_with_its_side_files() {
    let scratch = Scratch::new();
    scratch.model("zoo/a/m.onnx", EXTERNAL).write("zoo/a/w.bin", [7; 32]).model("zoo/b.onnx", FLATTEN);
    for _ in 0..2 {
        let report = scratch.run(&format!("fix zoo zoo/out {FOR_COREML} --dim N=1 --json")).exits(0).json();
        assert_eq!(report["models"].as_array().unwrap().len(), 2);
    }
    assert_eq!(scratch.names("zoo/out/a"), ["m.onnx", "m.onnx.data"]);
    assert_eq!(bytes(&scratch, "zoo/out/a/m.onnx.data"), [7; 32]);
    assert!(scratch.path("zoo/out/b.onnx").exists());
}

#[test]
fn one_bad_model_keeps_a_whole_folder_from_being_written() {
    let scratch = Scratch::new();
    scratch.model("zoo/a.onnx", FLATTEN).model("zoo/b.onnx", EXTERNAL);
    scratch.run(&format!("fix zoo out {FOR_COREML}")).exits(2).complains("b.onnx: cannot copy the weights in");
    assert_eq!(scratch.names(""), ["zoo"]);
}

#[test]
fn no_source_is_overwritten() {
    let scratch = with_model(EXTERNAL);
    scratch.write("w.bin", [7; 32]);
    let before = bytes(&scratch, "m.onnx");
    for paths in ["m.onnx m.onnx", "m.onnx w.bin", ". ."] {
        scratch.run(&format!("fix {paths} {FOR_COREML}")).exits(2);
    }
    assert_eq!((bytes(&scratch, "m.onnx"), bytes(&scratch, "w.bin")), (before, vec![7; 32]));
    assert_eq!(scratch.names(""), ["m.onnx", "w.bin"]);
}

#[test]
fn an_error_or_a_dry_run_writes_nothing() {
    let scratch = with_model("input x: float[N,4]; const w: float[3,4]; y = Add(x, w); output y");
    scratch.write("m.ort", include_bytes!("../../fixtures/ort/softmax.ort"));
    for (line, complaint) in [
        ("m.onnx out.onnx --dim M=3", "no model has a size named \"M\""),
        ("m.onnx out.onnx --dim N=2", "cannot run with the given sizes"),
        ("m.onnx out.onnx --provider nope", "nope"),
        ("m.onnx out.onnx --provider coreml-mlprogram --ort-version 1.17", "1.17"),
        ("m.onnx out.onnx --runtime absent", "cannot open the runtime"),
        ("m.ort out.onnx", "the ORT format cannot be fixed"),
    ] {
        scratch.run(&format!("fix {line}")).exits(2).complains(complaint);
    }
    scratch.run("fix m.onnx out.onnx --dim N=3 --dry-run").exits(0).prints("inputs given fixed sizes");
    assert_eq!(scratch.names(""), ["m.onnx", "m.ort"]);
}
