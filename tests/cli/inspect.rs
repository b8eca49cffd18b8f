//! `zooscan inspect`.

use serde_json::json;

use crate::harness::Scratch;

const NET: &str = r#"input x: float[batch,3,"?","?"]; const w: float[8,3,1,1]; const c: float[8]
    a = Conv(x, w) as stem; b = BatchNormalization(a, c, c, c, c); y = Relu(b); output y"#;

fn with_net() -> Scratch {
    let scratch = Scratch::new();
    scratch.model("net.onnx", NET);
    scratch
}

#[test]
fn json_shows_the_graph_as_written() {
    let mut shown = with_net().run("inspect net.onnx --json --skip-optimize").exits(0).json();
    shown["nodes"][0].as_object_mut().unwrap().remove("cost");
    let stem = json!({"name": "stem", "domain": "ai.onnx", "op_type": "Conv", "inputs": ["x", "w"], "outputs": ["a"], "fallback": null});
    assert_eq!((&shown["nodes"][0], shown["nodes"].as_array().unwrap().len()), (&stem, 3));
    assert_eq!(shown["values"]["y"], json!({"dtype": "float", "shape": ["batch", 8, "?", "?"]}));
    assert_eq!(shown["values"]["w"], json!({"dtype": "float", "shape": [8, 3, 1, 1]}));
}

#[test]
fn the_optimised_graph_is_the_default_and_can_be_explained() {
    let listing = with_net().run("inspect net.onnx --explain --dim batch=2").exits(0);
    listing.prints("b: float[2,8,?,?] = Conv(x, const float[8,3,1,1], const float[8])").prints("1  ConvBNFusion");
}

#[test]
fn an_input_shape_binds_by_position() {
    let shown = with_net().run("inspect net.onnx --json --input-shape x=1,3,5,7").exits(0).json();
    assert_eq!(shown["values"]["y"]["shape"], json!([1, 8, 5, 7]));
}

#[test]
fn sizes_that_fit_nothing_are_errors() {
    let scratch = with_net();
    scratch.run("inspect net.onnx --dim bacth=1").exits(2).complains(r#"a size named "bacth""#);
    scratch.run("inspect net.onnx --input-shape z=1").exits(2).complains(r#"an input named "z""#);
    scratch.run("inspect net.onnx --input-shape x=1,4,5,7").exits(2).complains("is float[batch,3,?,?], so it cannot");
}

#[test]
fn a_bad_file_is_named_with_its_cause() {
    Scratch::new().write("net.onnx", "").run("inspect net.onnx").exits(2).complains("net.onnx: empty file");
}

#[test]
fn names_cannot_steer_the_terminal() {
    let scratch = Scratch::new();
    scratch.model("net.onnx", "input \"\x1b[2J\": float[1]; y = Neg(\"\x1b[2J\"); output y");
    scratch.run("inspect net.onnx").exits(0).prints(r"Neg(\u{1b}[2J)");
}

#[test]
fn a_provider_gives_its_reason_node_by_node() {
    let scratch = Scratch::new();
    scratch.model("net.onnx", "input x: float[1,4]; a = Relu(x); y = Erf(a); output y");
    let shown = scratch.run("inspect net.onnx --provider nnapi --json").exits(0).json();
    assert!(shown["nodes"][0]["fallback"].is_null() && shown["nodes"][1]["fallback"].as_str().unwrap().contains("Erf"));
    scratch
        .run("inspect net.onnx --provider nnapi")
        .prints("on the CPU: Erf")
        .prints("takes 1 of 2 nodes, in 1 partition.");
}
