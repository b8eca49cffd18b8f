use crate::optimize::tests::optimised;
use crate::testing::{ops, type_of};

/// Every case turns `t`, which is `x` with its channels moved to the front, into `y`.
const PRELUDE: &str = "opset com.microsoft 1; input x: float[2,3,4,6]; t = Transpose<perm=[0,3,1,2]>(x)
    const zero: int64[1] = {0}; const one: int64[1] = {1}; const s: float[] = {0.5}; const z: uint8[]";
/// Ends a case by moving the channels of `u` to the back again.
const BACK: &str = "y = Transpose<perm=[0,2,3,1]>(u)";

/// Nodes from `t` to `u` that let both Transposes cancel, and the type that is left.
const PASSAGES: &[(&str, &str, &str)] = &[
    ("u = Elu(t)", "Elu", "float[2,3,4,6]"),
    ("u = com.microsoft.FastGelu(t)", "FastGelu", "float[2,3,4,6]"),
    ("const c: float[6,1,1]; u = Add(c, t)", "Add", "float[2,3,4,6]"),
    ("const c: float[6,1,1]; a = Add(t, c); u = Mul(a, c)", "Add Mul", "float[2,3,4,6]"),
    ("input v: float[4]; u = Sub(t, v)", "Unsqueeze Transpose Sub", "float[2,3,4,6]"),
    ("const c: float[2,1,3,4]; u = Concat<axis=1>(t, c)", "Concat", "float[2,3,4,7]"),
    ("u = Softmax<axis=1>(t)", "Softmax", "float[2,3,4,6]"),
    ("opset 11; u = Softmax<axis=1>(t)", "Softmax", "float[2,3,4,6]"),
    ("u = ReduceMax<axes=[-1]>(t)", "ReduceMax", "float[2,3,1,6]"),
    ("u = ReduceSum(t, one)", "ReduceSum", "float[2,3,4,1]"),
    ("u = ArgMax<axis=2>(t)", "ArgMax", "int64[2,1,4,6]"),
    ("u = Slice(t, zero, one, one)", "Slice", "float[2,3,4,1]"),
    ("opset 9; u = Slice<starts=[0,0], ends=[1,2]>(t)", "Slice", "float[1,3,4,2]"),
    ("const p: int64[8] = {0,1,0,0,0,0,0,3}; u = Pad(t, p)", "Pad", "float[2,3,7,7]"),
    ("opset 10; u = Pad<pads=[0,1,0,0,0,0,0,3]>(t)", "Pad", "float[2,3,7,7]"),
    ("const r: int64[4] = {1,2,1,1}; u = Tile(t, r)", "Tile", "float[2,3,4,12]"),
    ("input r: int64[4]; u = Tile(t, r)", "Gather Tile", "float[?,?,?,?]"),
    ("u = QuantizeLinear(t, s, z)", "QuantizeLinear", "uint8[2,3,4,6]"),
];

/// Nodes from `t` to `y`, the operators that are left, and the type of `y`.
const OTHERS: &[(&str, &str, &str)] = &[
    ("y = Transpose<perm=[1,0,2,3]>(t)", "Transpose", "float[6,2,3,4]"),
    ("y = Transpose<perm=[0,2,3,1]>(t)", "Identity", "float[2,3,4,6]"),
    ("y = Shape<start=1>(t)", "", "int64[3]"),
    ("input d: float[N,3]; e = Transpose<perm=[1,0]>(d); y = Shape(e); output t", "Transpose Shape Gather", "int64[2]"),
    ("const i: int64[] = {0}; y = Gather<axis=1>(t, i)", "Gather", "float[2,3,4]"),
    ("y = ReduceMean<axes=[2,3], keepdims=0>(t)", "ReduceMean", "float[2,6]"),
    ("a = Unsqueeze(t, zero); y = Transpose<perm=[0,1,3,4,2]>(a)", "Unsqueeze", "float[1,2,3,4,6]"),
    ("const r: int64[5] = {2,2,3,3,4}; y = Reshape(t, r)", "Reshape Transpose", "float[2,2,3,3,4]"),
    ("const r: int64[3] = {2,6,12}; y = Reshape(t, r)", "Transpose Reshape", "float[2,6,12]"),
    (
        "const r: int64[4] = {2,1,3,4}; m = ReduceMax<axes=[1]>(t); y = Reshape(m, r)",
        "ReduceMax Transpose",
        "float[2,1,3,4]",
    ),
    // No gain, no Transpose ahead, or an operator that bars the way.
    ("u = Relu(t); y = Transpose<perm=[0,2,3,1]>(u); output u", "Transpose Relu Transpose", "float[2,3,4,6]"),
    (
        "u = Relu(t); y = Transpose<perm=[1,0,2,3]>(u); e = Det(u); output e",
        "Transpose Relu Transpose Det",
        "float[6,2,3,4]",
    ),
    ("y = Relu(t)", "Transpose Relu", "float[2,6,3,4]"),
    ("u = Relu(t); y = Transpose<perm=[0,2,3,1]>(u); output t", "Transpose Relu Transpose", "float[2,3,4,6]"),
    (
        "u = MaxPool<kernel_shape=[1,1]>(t); y = Transpose<perm=[0,2,3,1]>(u)",
        "Transpose MaxPool Transpose",
        "float[2,3,4,6]",
    ),
    (
        "opset 11; u = Softmax<axis=2>(t); y = Transpose<perm=[0,2,3,1]>(u)",
        "Transpose Softmax Transpose",
        "float[2,3,4,6]",
    ),
];

fn outcome(text: &str) -> (String, String) {
    let model = optimised(text);
    (ops(&model), type_of(&model, "y"))
}

#[test]
fn transposes_cancel_across_each_family_of_operators() {
    for &(nodes, left, ty) in PASSAGES {
        assert_eq!(outcome(&format!("{PRELUDE}; {nodes}; {BACK}; output y")), (left.into(), ty.into()), "{nodes}");
    }
}

#[test]
fn transposes_merge_or_stay_as_in_the_runtime() {
    for &(nodes, left, ty) in OTHERS {
        assert_eq!(outcome(&format!("{PRELUDE}; {nodes}; output y")), (left.into(), ty.into()), "{nodes}");
    }
}

#[test]
fn a_shared_constant_keeps_its_layout_for_other_readers() {
    let model = optimised(&format!(
        "{PRELUDE}; input o: float[6,3,4]; const c: float[6,1,1]; u = Add(t, c); {BACK}; p = Pow(o, c); output y; output p"
    ));
    let constant_of = |node: usize| model.input(model.all_nodes().nth(node).unwrap(), 1).unwrap();
    let types = [0, 1].map(|node| model.type_text(model[constant_of(node)].ty));
    assert_eq!((ops(&model), types), ("Add Pow".into(), ["float[1,1,1,6]".into(), "float[6,1,1]".into()]));
}

#[test]
fn a_quantised_constant_is_transposed_behind_its_dequantize() {
    let model = optimised(&format!(
        "{PRELUDE}; const q: int8[6,1,1]; const each: float[6]; c = DequantizeLinear<axis=0>(q, each)
        u = Add(t, c); {BACK}; output y"
    ));
    assert_eq!((ops(&model), type_of(&model, "c")), ("DequantizeLinear Add".into(), "float[1,1,1,6]".into()));
    assert_eq!(model[model.all_nodes().next().unwrap()].int("axis"), Some(3));
}

#[test]
fn a_shape_that_absorbs_a_transpose_does_not_learn_the_rank() {
    let model = optimised("input x: float; t = Transpose<perm=[1,0]>(x); y = Shape(t); output y");
    let sizes = model.input(model.all_nodes().last().unwrap(), 0).unwrap();
    assert_eq!((ops(&model), model.type_text(model[sizes].ty)), ("Shape Gather".into(), "int64[?]".into()));
}
