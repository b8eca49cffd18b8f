//! The scanning part of the `load_*` and `shape_*` cases of the parity zoo. `bad_files` has the LFS pointer and the
//! empty file.

use super::outputs::{between, dynamic, plain};
use super::{FIGURES, FIXED_FIGURES};
use crate::harness::Scratch;
use crate::onnx_text::encode;

const SCAN: &str = "scan zoo --out out --provider nnapi --rules checker --level written";
const SIDE_FILE: &str = "const w: float[4,4] = external \"weights.bin\"; b = MatMul(a, w)";

fn scanned(model: Vec<u8>, flags: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("zoo/model.onnx", model).run(&format!("{SCAN} {flags}")).exits(0);
    scratch
}

fn figures(scratch: &Scratch) -> String {
    scratch.columns("out/providers.csv", &format!("{FIGURES} {FIXED_FIGURES}")).concat()
}

fn warnings(scratch: &Scratch) -> String {
    scratch.columns("out/models.csv", "warnings").concat()
}

#[test]
fn load_weights_absent() {
    let scratch = scanned(between(SIDE_FILE), "");
    assert_eq!(scratch.config_lines("out/required_operators.config"), ["ai.onnx;17;MatMul,Sigmoid,Tanh"]);
    assert!(warnings(&scratch).contains("\"weights.bin\" is absent"));
    scratch.run(SCAN).complains("weights.bin");
}

#[cfg(unix)]
#[test]
fn load_hub_cache() {
    let scratch = Scratch::new();
    scratch.write("zoo/blobs/aa11", between(SIDE_FILE)).write("zoo/blobs/bb22", [0; 64]);
    std::fs::create_dir_all(scratch.path("zoo/snapshots/r1")).unwrap();
    for (name, blob) in [("model.onnx", "aa11"), ("weights.bin", "bb22")] {
        std::os::unix::fs::symlink(format!("../../blobs/{blob}"), scratch.path(&format!("zoo/snapshots/r1/{name}")))
            .unwrap();
    }
    scratch.run(SCAN).exits(0);
    assert_eq!(scratch.columns("out/models.csv", "path status warnings"), ["snapshots/r1/model.onnx|ok|"]);
}

#[test]
fn load_mac_sidecar() {
    let scratch = Scratch::new();
    scratch.write("zoo/._model.onnx", [0, 5, 0x16, 7, 0, 2, 0, 0]).write("zoo/model.onnx", plain()).run(SCAN).exits(0);
    assert_eq!(scratch.columns("out/models.csv", "path"), ["model.onnx"]);
}

#[test]
fn load_tarball() {
    let scratch = Scratch::new();
    scratch.write("zoo/pack.tar.gz", [0x1f, 0x8b, 8, 0]);
    scratch.run("scan zoo --out out").exits(2).complains("no model found").complains("1 archive (use --archives)");
    scratch.write("zoo/model.onnx", plain()).run(SCAN).exits(0).complains("passed over 1 archive");
}

#[test]
fn load_latin1_name() {
    let mut model = encode("input cafX: float[1,4]; y = Relu(cafX) as cafX_node; output y");
    for at in 0..model.len() {
        if model[..=at].ends_with(b"cafX") {
            model[at] = 0xe9;
        }
    }
    let scratch = scanned(model, "");
    assert_eq!(figures(&scratch), "1|1|1|YES|1|1|1|YES");
    assert_eq!(scratch.columns("out/models.csv", "inputs"), [r"caf\xe9: float[1,4]"]);
}

#[test]
fn load_minus_one_dim() {
    let model = "input x: float[-1,4]; a = Tanh(x); b = Concat<axis=0>(a, a); y = Sigmoid(b); output y: float[-1,4]";
    let scratch = scanned(encode(model), "");
    assert_eq!(figures(&scratch), "3|0|0|NO|3|3|1|YES");
    assert_eq!(scratch.columns("out/models.csv", "inputs"), ["x: float[?,4]"]);
}

#[test]
fn load_unsorted() {
    let scratch = scanned(encode("input x: float[1,4]; y = Sigmoid(b); b = Relu(a); a = Tanh(x); output y"), "");
    assert_eq!(figures(&scratch), "3|3|1|YES|3|3|1|YES");
    assert!(warnings(&scratch).contains("order"), "{}", warnings(&scratch));
}

#[test]
fn load_spelt_domain() {
    let model = "opset ai.onnx 17; input x: float[1,4]
                 a = ai.onnx.Tanh(x); b = ai.onnx.Relu(a); y = ai.onnx.Sigmoid(b); output y";
    let (spelt, empty) = (scanned(encode(model), ""), scanned(plain(), ""));
    for file in ["out/required_operators.config", "out/providers.csv", "out/operators.csv"] {
        assert_eq!(spelt.read(file), empty.read(file));
    }
}

/// Under the checker's rules, the last node is supported only if the shape of `b` is known.
#[test]
fn shape_computed_reshape() {
    let model = "input x: float[2,3,4]; const first: int64[1] = {0}; const rest: int64[1] = {-1}
                 a = Tanh(x); dims = Shape(a); lead = Gather(dims, first); target = Concat<axis=0>(lead, rest)
                 b = Reshape(a, target); y = Sigmoid(b); output y: float[rows,cols]";
    assert_eq!(figures(&scanned(encode(model), "")), "3|3|1|YES|3|3|1|YES");
    assert!(figures(&scanned(encode(model), "--skip-optimize")).starts_with("6|5|2|MAYBE"));
}

#[test]
fn shape_placeholder_name() {
    let mut model = dynamic("Q,Q");
    model.iter_mut().filter(|byte| **byte == b'Q').for_each(|byte| *byte = b'?');
    assert_eq!(figures(&scanned(model.clone(), "")), "3|0|0|NO|3|3|1|YES");
    assert_eq!(figures(&scanned(model, "--input-shape x=2,5")), "3|3|1|YES|3|3|1|YES");
}

#[test]
fn shape_contrib_op() {
    let scratch = scanned(between("opset com.microsoft 1; b = com.microsoft.Gelu(a)"), "");
    assert_eq!(figures(&scratch), "3|2|2|NO|3|2|2|NO");
}
