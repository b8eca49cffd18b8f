//! Type lists keep all that the runtime runs: the code that one kernel calls in another, and nodes that no file shows.

use serde_json::json;

use crate::harness::{Outcome, Scratch};

const TRANSPOSED: &[u8] = include_bytes!("../fixtures/ort/transposed.ort");
const SOFTMAX: &[u8] = include_bytes!("../fixtures/ort/softmax.ort");
const TRANSPOSED_SOFTMAX: &[u8] = include_bytes!("../fixtures/ort/transposed_softmax.ort");
const JOINED_SEQUENCE: &[u8] = include_bytes!("../fixtures/ort/joined_sequence.ort");

/// An operator with a list for its first input.
fn typed(operator: &str, types: &[&str]) -> String {
    format!(r#"{operator}{{"inputs": {{"0": {types:?}}}}}"#)
}

fn typed_config_of(models: &[&[u8]]) -> String {
    let scratch = Scratch::new();
    for (index, model) in models.iter().enumerate() {
        scratch.write(&format!("zoo/{index}.ort"), model);
    }
    scratch.run("config create -f ORT -t zoo c").exits(0);
    scratch.run("config check c zoo").exits(0);
    scratch.read("c")
}

/// Checks a model against its own config, in which one operator has been given a list.
fn check_with(listing: &str, model: &str, flags: &str) -> Outcome {
    let scratch = Scratch::new();
    scratch.model("m.onnx", model).run(&format!("config create m.onnx own {flags}")).exits(0);
    let operator = listing.split('{').next().unwrap();
    let with_list = |line: &String| {
        let (head, names) = line.rsplit_once(';').unwrap();
        let names: Vec<_> = names.split(',').map(|name| if name == operator { listing } else { name }).collect();
        format!("{head};{}\n", names.join(","))
    };
    let config: String = scratch.config_lines("own").iter().map(with_list).collect();
    scratch.write("c", format!("{config}ai.onnx;1;{listing}\n")).run(&format!("config check c m.onnx {flags}"))
}

#[test]
fn transpose_keeps_the_type_that_softmax_hands_it() {
    for zoo in [&[TRANSPOSED_SOFTMAX][..], &[TRANSPOSED, SOFTMAX], &[SOFTMAX, TRANSPOSED]] {
        let config = typed_config_of(zoo);
        assert!(config.contains(&typed("Transpose", &["float", "uint8_t"])), "{config}");
    }
    assert!(typed_config_of(&[TRANSPOSED]).contains(&typed("Transpose", &["uint8_t"])));
}

#[test]
fn concat_keeps_the_type_of_a_joined_sequence() {
    let config = typed_config_of(&[JOINED_SEQUENCE]);
    assert!(config.contains(&typed("Concat", &["bool", "int64_t"])), "{config}");
}

#[test]
fn a_call_alone_needs_no_kernel() {
    assert!(!typed_config_of(&[SOFTMAX]).contains("Transpose"));
}

#[test]
fn merging_keeps_the_code_that_one_side_calls() {
    let scratch = Scratch::new();
    scratch.write("a.ort", SOFTMAX).write("b.ort", TRANSPOSED).write("untyped", "ai.onnx;12;Einsum");
    for name in ["a", "b"] {
        scratch.run(&format!("config create -f ORT -t {name}.ort {name}")).exits(0);
    }
    for configs in ["a b", "b a"] {
        scratch.run(&format!("config merge {configs}")).exits(0).prints(&typed("Transpose", &["float", "uint8_t"]));
    }
    scratch.run("config merge untyped b").exits(0).prints(";Transpose\n");
}

#[test]
fn check_names_the_caller() {
    let scratch = Scratch::new();
    scratch.write("m.ort", SOFTMAX).write("c", format!("ai.onnx;13;Softmax,{}", typed("Transpose", &["uint8_t"])));
    scratch.run("config check c m.ort").exits(1).prints("float for input 0 of Transpose (Softmax calls its code)");
    assert_eq!(
        scratch.run("config check c m.ort --json").exits(1).json()["failing"][0]["lacks"],
        json!([{"kind": "type", "domain": "ai.onnx", "operator": "Transpose", "slot": "input 0", "types": ["float"],
                "called_by": "Softmax"}])
    );
    // Transposing looks only at the size of an element.
    scratch.write("c", format!("ai.onnx;13;Softmax,{}", typed("Transpose", &["int32_t"])));
    scratch.run("config check c m.ort").exits(0);
}

#[test]
fn each_caller_needs_the_code_that_it_calls() {
    let values = "opset com.microsoft 1; input x: float[2,3,4]; input q: uint8[2,3,4]; input s: float[]
        input i: int64[1]; input flags: seq<bool[2]>; input b: bool[4]";
    let scan = |axes| {
        format!("y = Scan<num_scan_inputs=1, {axes}, body={{ input r: float; n = Not(b); output n: bool[4] }}>(x)")
    };
    for (callee, nodes, needed) in [
        ("Transpose", "y = Softmax<axis=0>(x)", Some("float")),
        ("Transpose", "y = Softmax<axis=2>(x)", None),
        ("Transpose", "opset 12; y = Softmax<axis=0>(x)", None),
        ("Transpose", "y = LogSoftmax<axis=-3>(x)", Some("float")),
        ("Transpose", "y = Hardmax<axis=0>(x)", Some("float")),
        ("Transpose", "y = com.microsoft.QLinearSoftmax<axis=0, opset=13>(q, s, _, s, q)", Some("uint8_t")),
        ("Transpose", r#"y = Einsum<equation="abc->cba">(x)"#, Some("float")),
        ("Transpose", "y = MeanVarianceNormalization<axes=[0]>(x)", Some("float")),
        ("Transpose", &scan("scan_input_axes=[1]"), Some("float")),
        ("Transpose", &scan("scan_output_axes=[1]"), Some("bool")),
        ("Transpose", &scan("scan_input_axes=[0]"), None),
        ("Concat", "y = ConcatFromSequence<axis=0>(flags)", Some("bool")),
        ("Slice", "opset 9; y = DynamicSlice(q, i, i)", Some("uint8_t")),
        ("Pad", "y = com.microsoft.Pad(x, i)", Some("float")),
        ("Range", "y = com.microsoft.Range(s, s)", Some("float")),
    ] {
        let outcome = check_with(&typed(callee, &["int16_t"]), &format!("{values}; {nodes}; output y"), "");
        match needed {
            Some(name) => outcome.exits(1).prints(&format!("  {name} for input 0 of {callee} (")),
            None => outcome.exits(0),
        };
    }
    let sampling = "opset com.microsoft 1; input ids: int32[1,4]; input most: int32[1]
        y = com.microsoft.Sampling<eos_token_id=0, pad_token_id=0, decoder={ input i: int32[1,4]; o = Abs(i); output o: int32[1,4] }>(ids, most)
        output y";
    check_with(r#"Multinomial{"outputs": {"0": ["int64_t"]}}"#, sampling, "").exits(1).prints("int32_t for output 0");
}

#[test]
fn a_float_kernel_does_not_serve_a_double_model() {
    let sigmoid = |elem| format!("input x: {elem}[4]; y = Sigmoid(x); output y");
    let float_only = typed("Sigmoid", &["float"]);
    check_with(&float_only, &sigmoid("double"), "").exits(1).prints("double for input 0 of Sigmoid");
    check_with(&float_only, &sigmoid("float"), "").exits(0);
}

#[test]
fn a_float16_node_needs_its_casts_and_a_float_kernel() {
    let model = "input x: float16[4]; y = Sin(x); output y";
    let casts = |types| format!(r#"Cast{{"inputs": {{"0": {types}}}, "outputs": {{"0": {types}}}}}"#);
    let lacking = check_with(&casts(r#"["float"]"#), model, "").exits(1);
    lacking.prints("MLFloat16 for input 0 of Cast").prints("MLFloat16 for output 0 of Cast");
    check_with(&casts(r#"["MLFloat16", "float"]"#), model, "").exits(0);
    check_with(&typed("Sin", &["MLFloat16"]), model, "").exits(1).prints("float for input 0 of Sin");
}

#[test]
fn function_bodies_and_created_operators_need_their_types() {
    let quantised =
        "input q: uint8[1,8,4,4]; const s: float[] = {1}; const w: uint8[8,8,1,1]; d = DequantizeLinear(q, s)";
    let conv = format!("{quantised}; k = DequantizeLinear(w, s); c = Conv(d, k); y = QuantizeLinear(c, s); output y");
    let pool = format!("{quantised}; p = MaxPool<kernel_shape=[1,1]>(d); y = QuantizeLinear(p, s); output y");
    let parts = "input x: double[2,4]; const a: int64[] = {0}; const b: int64[] = {1}
        y = Gather(x, a); z = Gather(x, b); output y; output z";
    for (operator, model, needed) in [
        ("Mul", "input x: float[4]; y = HardSwish(x); output y", &["float"][..]),
        ("Split", parts, &["double"]),
        ("QLinearConv", &conv, &["uint8_t"]),
        ("MaxPool", &pool, &["float", "uint8_t"]),
    ] {
        let lack = format!("  {} for input 0 of {operator}\n", needed.join(", "));
        check_with(&typed(operator, &["int16_t"]), model, "--level extended").exits(1).prints(&lack);
        check_with(&typed(operator, needed), model, "--level extended").exits(0);
    }
}

#[test]
fn an_unknown_type_passes_only_where_the_config_allows_any() {
    let model = "opset acme 1; input x: float[4]; u = acme.Own(x); a = Abs(u); y = Neg(x); output a; output y";
    check_with(&typed("Abs", &["float"]), model, "").exits(1).prints("perhaps a type of Abs");
    check_with(&typed("Neg", &["float"]), model, "").exits(0);
}

#[test]
fn a_global_list_also_trims_operators_that_take_no_list() {
    let scratch = Scratch::new();
    scratch.write("c", "!globally_allowed_types;float\nai.onnx;17;Dropout,GreaterOrEqual,Reshape");
    let check = |nodes: &str| {
        scratch.model("m.onnx", &format!("input x: double[4]; input i: int64[1]; {nodes}; output y"));
        scratch.run("config check c m.onnx")
    };
    check("y = GreaterOrEqual(x, x)").exits(1).prints("double for input 0 of GreaterOrEqual");
    check("y = Dropout(x)").exits(1).prints("Dropout, which any list of globally allowed types removes");
    check("y = Reshape(x, i)").exits(0);
}

#[test]
fn an_operator_that_no_config_can_list_fails_the_check() {
    let scratch = Scratch::new();
    scratch.model("m.onnx", "input x: float[2]; a = ReLU(x); y = Neg(a); output y");
    scratch.run("config create m.onnx c").exits(0).complains("no build has the operator \"ReLU\"");
    scratch.run("config check c m.onnx").exits(1).prints("has no operator ReLU");
    scratch.run("config check c m.onnx --level written").exits(1).prints("\"ReLU\", which no build has");
}
