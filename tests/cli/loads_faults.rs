//! Releases' own faults. `tests/external/support/load_cases.py` has the same kinds of model, for the real wheels.

use crate::loads::obstacles;

const NONE: [&str; 0] = [];
const TOO_NEW: &str = "no opset 1.17-1.17";
const PAIR: &str = "q = QuantizeLinear(x, s, z); d = DequantizeLinear(q, s, z)";

fn quantized(opset: u32, zero: &str, nodes: &str) -> String {
    format!("opset {opset}; input x: float[1,2,4,4]; const s: float[] = {{0.5}}; const z: {zero}[]; {nodes}; output y")
}

/// Normalises `input` along its last axis into `n`.
fn norm(elem: &str, input: &str) -> String {
    format!(
        "const two: {elem}[] = {{2}}; const eps: {elem}[] = {{1}}; const g: {elem}[16]; p = Pow({input}, two); m = ReduceMean(p, last)
        e = Add(m, eps); r = Sqrt(e); d = Div({input}, r); n = Mul(d, g); const last: int64[1] = {{-1}}"
    )
}

#[test]
fn x86_cannot_make_a_named_int8_unsigned() {
    let named = quantized(21, "int8", "q = QuantizeLinear<output_dtype=3>(x, s, z); y = DequantizeLinear(q, s, z)");
    assert_eq!(obstacles(&named, ""), [TOO_NEW, "no quantize_output_dtype 1.18-1.32"]);
    for flags in ["--target-platform arm", "--level basic"] {
        assert_eq!(obstacles(&named, flags), [TOO_NEW]);
    }
}

#[test]
fn later_releases_name_the_type_when_they_carry_quantisation_on() {
    let moved = |opset, zero, tail: &str| {
        obstacles(
            &quantized(opset, zero, &format!("{PAIR}; const to: int64[2] = {{2,16}}; r = Reshape(d, to); {tail}")),
            "",
        )
    };
    assert_eq!(moved(21, "int8", "y = Sin(r)"), [TOO_NEW, "no quantize_output_dtype 1.27-1.32"]);
    assert_eq!(moved(21, "int8", "y = QuantizeLinear(r, s, z)"), [TOO_NEW]);
    assert_eq!(moved(21, "int8", "a = Sin(r); y = Add(a, r)"), [TOO_NEW]);
    assert_eq!(moved(21, "uint8", "y = Sin(r)"), [TOO_NEW]);
    assert_eq!(moved(20, "int8", "y = Sin(r)"), NONE);
}

#[test]
fn two_releases_fuse_a_quantised_matmul_that_they_cannot_run() {
    let nodes = format!(
        "{PAIR}; const w: uint8[4,4]; e = DequantizeLinear(w, s, z); m = MatMul(d, e); y = QuantizeLinear(m, s, z)"
    );
    assert_eq!(obstacles(&quantized(21, "uint8", &nodes), ""), [TOO_NEW, "no fusion_quantized_matmul 1.18-1.19"]);
    assert_eq!(obstacles(&quantized(20, "uint8", &nodes), ""), NONE);
}

#[test]
fn a_bias_cannot_be_quantised_at_opset_10() {
    let nodes = format!(
        "{PAIR}; const w: uint8[2,2,1,1]; const b: float[2]; e = DequantizeLinear(w, s); m = Conv(d, e, b)
        y = QuantizeLinear(m, s, z)"
    );
    assert_eq!(obstacles(&quantized(10, "uint8", &nodes), ""), ["no quantize_bias 1.21-1.32"]);
    assert_eq!(obstacles(&quantized(11, "uint8", &nodes), ""), NONE);
}

#[test]
fn some_optimizers_count_on_a_zero_point() {
    let chosen = "input c: bool[4]; q = QuantizeLinear(x, s, z); d = DequantizeLinear(q, s, z); y = Where(c, d, s)";
    let transposed = "const w: int8[2]; const each: float[2]; const zeros: int8[2]
        d = DequantizeLinear<axis=0>(w, each, zeros); t = Transpose<perm=[0,2,3,1]>(x); a = Add(t, d)
        y = Transpose<perm=[0,3,1,2]>(a)";
    let cases = [
        (chosen, ", z)", "quantize_where 1.24-1.29"),
        (transposed, ", zeros)", "transpose_without_zero_point 1.17-1.19"),
    ];
    for (nodes, zero_point, fault) in cases {
        assert_eq!(obstacles(&quantized(13, "uint8", nodes), ""), NONE);
        assert_eq!(obstacles(&quantized(13, "uint8", &nodes.replace(zero_point, ")")), ""), [format!("no {fault}")]);
    }
}

#[test]
fn a_folded_branch_loses_its_large_weights() {
    let branching = |count: usize, condition: &str| {
        let then = format!("const w: float[{count}]; t = Add(x, w); output t");
        let node = format!("y = If<then_branch={{ {then} }}, else_branch={{ e = Neg(x); output e }}>(c)");
        obstacles(&format!("input x: float[{count}]; {condition}; {node}; output y"), "")
    };
    assert_eq!(branching(32, "const c: bool[] = {1}"), ["no folding_branch_weight 1.24-1.27"]);
    assert_eq!(branching(31, "const c: bool[] = {1}"), NONE);
    assert_eq!(branching(32, "const c: bool[] = {0}"), NONE);
    assert_eq!(branching(32, "input c: bool[]"), NONE);
}

#[test]
fn a_float16_initializer_that_is_an_input_crashes_the_folding_of_its_cast() {
    let model = |nodes: &str| format!("input w: float16[4]; const w: float16[4]; {nodes}; output y");
    assert_eq!(obstacles(&model("y = Sin(w)"), ""), ["no float16_default 1.23-1.29"]);
    assert_eq!(obstacles(&model("y = Sin(w)"), "--level extended"), NONE);
    assert_eq!(obstacles(&model("a = Sin(w); b = Cos(w); y = Concat<axis=0>(a, b)"), ""), NONE);
}

#[test]
fn a_float16_norm_fails_if_any_node_shares_its_exponent() {
    let model = |last: &str| format!("opset 18; input x: float16[4,16]; {}; {last}; output y", norm("float16", "x"));
    assert_eq!(obstacles(&model("y = Pow(n, two)"), "--target-platform amd64"), ["no fusion_float16_norms 1.23-1.27"]);
    assert_eq!(obstacles(&model("y = Sin(n)"), "--target-platform amd64"), NONE);
}

#[test]
fn a_cast_is_fused_into_a_layer_norm_as_far_as_the_release_knows_its_version() {
    let model = |opset: u32, more: &str| {
        let centred = "input x: double[4,16]; k = Cast<to=1>(x); u = ReduceMean(k, last); c = Sub(k, u)";
        obstacles(
            &format!(
                "opset {opset}; {centred}; {}; const b: float[16]; y = Add(n, b); output y{more}",
                norm("float", "c")
            ),
            "",
        )
    };
    assert_eq!(model(18, ""), ["no fusion_cast_layer_norm 1.17-1.32"]);
    assert_eq!(model(21, ""), [TOO_NEW, "no fusion_cast_layer_norm 1.25-1.32"]);
    assert_eq!(model(18, "; output c"), NONE);
    let only_measured = format!(
        "opset 18; input x: double[4,16]; k = Cast<to=1>(x); u = ReduceMean(k, last); c = Sub(k, u); {}
        const b: float[16]; a = Add(n, b); y = Shape(a); output y",
        norm("float", "c")
    );
    assert_eq!(obstacles(&only_measured, ""), NONE);
}
