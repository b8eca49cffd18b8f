//! Each range in `history`, as the graph that it gives. The answers are those of the releases' wheels.

use crate::catalog::{Release, Releases};
use crate::optimize::{basic, prepare};
use crate::testing::{model, ops};

const PRELUDE: &str = "input in: float[1,2,4,4]; x = Abs(in); input m: float[4,4]; input q: uint8[1,2,4,4]
    const w: float[2,2,1,1]; const c: float[2]; const k: float[4,4]; const v: float[4]; const flat: int64[1] = {-1}
    const s: float[] = {0.5}; const z: uint8[] = {0}; const p: int64[8] = {0,0,1,1,0,0,1,1}";
const TO_LAST: &str = "Transpose<perm=[0,2,3,1]>";
const TO_FIRST: &str = "Transpose<perm=[0,3,1,2]>";

/// Nodes that end in `y`, an operator, how many of it are left, and the releases that leave so many.
#[rustfmt::skip]
const CASES: &[(&str, &str, usize, &str)] = &[
    ("opset 22; y = Dropout(x)", "Dropout", 0, "1.25-1.32"),
    ("opset 16; input b: bool[1]; n = Not(b); y = Where(n, x, in)", "Not", 0, "1.25-1.32"),
    ("opset 15; input b: bool[1]; n = Not(b); y = Where(n, x, in)", "Not", 0, "1.15-1.32"),
    ("a = ConvTranspose(x, w); y = BatchNormalization(a, c, c, c, c)", "BatchNormalization", 0, "1.31-1.32"),
    ("t = Transpose<perm=[0,1]>(m); y = Gemm(t, k)", "Transpose", 0, "1.15-1.29"),
    ("a = Pad(x, p); y = Conv(a, w)", "Pad", 0, "1.20-1.32"),
    ("a = Pad(x, p); y = MaxPool<kernel_shape=[3,3], pads=[0,0,0,0]>(a)", "Pad", 0, "1.15-1.31"),
    ("a = Pad(x, p); y = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1]>(a)", "Pad", 0, "1.19-1.20"),
    ("a = MatMul(m, k); t = Transpose(a); y = BatchNormalization(t, v, v, v, v)", "Gemm", 1, "1.15-1.31"),
    ("a = MatMul(x, k); y = Add(a, v)", "Gemm", 1, "1.21-1.32"),
    ("a = Reshape(x, flat); y = Unsqueeze(a, flat)", "Unsqueeze", 0, "1.21-1.32"),
    ("opset 19; a = Reshape(x, flat); y = Unsqueeze(a, flat)", "Unsqueeze", 0, "1.25-1.32"),
    ("i = Cast<to=6>(x); b = Cast<to=9>(i); y = Where(b, x, x)", "Cast", 1, "1.15-1.25"),
    ("n = NonZero(v); y = Cast<to=1>(n)", "NonZero", 0, "1.15-1.26"),
    ("a = Bernoulli(x); b = Bernoulli(x); y = Add(a, b)", "RandomUniformLike", 1, "1.15-1.32"),
    ("input d: float[N,2]; e = Sin(d); a = Shape(d); b = Shape(e); y = Add(a, b)", "Shape", 1, "1.18"),
    ("const two: int64[1] = {2}; f = Neg(two); g = Abs(f); a = Pow(x, two); b = Pow(x, g); y = Add(a, b)", "Pow", 1, "1.15-1.17"),
    ("r = Relu(x); a = QuantizeLinear(r, s, z); y = DequantizeLinear(a, s, z)", "Relu", 0, "1.15-1.18"),
    ("const top: float[] = {200}; r = Clip(x, _, top); y = QuantizeLinear(r, s, z)", "Clip", 0, "1.15-1.18"),
    ("r = Clip(x, _, s); y = QuantizeLinear(r, s, z)", "Clip", 0, ""),
    ("const i: uint8[2,2]; d = DequantizeLinear(i, s, z); y = Reshape(d, flat)", "QuantizeLinear", 1, "1.15-1.26"),
    ("d = DequantizeLinear(q, s, z); y = Conv(d, w)", "DequantizeLinear", 2, "1.21"),
    ("input b: bool[1]; d = DequantizeLinear(q, s, z); y = Where(b, d, s)", "DequantizeLinear", 2, "1.24-1.25"),
    ("opset 20; t = TO_LAST(x); a = Gelu(t); y = TO_FIRST(a)", "Transpose", 0, "1.23-1.32"),
    ("t = TO_LAST(x); a = Elu(t); y = TO_FIRST(a)", "Transpose", 0, "1.30-1.32"),
    ("const i: int64[1] = {7}; a = Gather(v, i); y = Add(x, a)", "Gather", 1, "1.15-1.32"),
    ("opset 12; h = Cast<to=10>(x); a = Add(h, h); y = Cast<to=1>(a)", "Cast", 0, "1.15-1.32"),
    ("opset 12; input g: float16[4]; h = Cast<to=10>(x); a = Add(h, g); y = Cast<to=1>(a)", "Cast", 2, "1.15-1.32"),
];

/// The operators that are left, and the releases that are said to leave the same.
fn outcome(nodes: &str, release: Release) -> (String, Releases) {
    let nodes = nodes.replace("TO_LAST", TO_LAST).replace("TO_FIRST", TO_FIRST);
    let mut model = model(&format!("{PRELUDE}; {nodes}; sum = Concat<axis=0>(y); output sum"));
    model.load_with(release);
    prepare(&mut model);
    basic(&mut model);
    (ops(&model), model.releases_alike())
}

#[test]
fn each_release_makes_its_own_rewrites() {
    for &(nodes, op, count, releases) in CASES {
        let leaves =
            |&release: &Release| outcome(nodes, release).0.split(' ').filter(|&own| own == op).count() == count;
        assert_eq!(Release::all().filter(leaves).collect::<Releases>().to_string(), releases, "{nodes}");
    }
}

#[test]
fn releases_that_are_said_to_be_alike_give_the_same_graph() {
    for &(nodes, ..) in CASES {
        let outcomes: Vec<_> = Release::all().map(|release| (release, outcome(nodes, release))).collect();
        for (_, (graph, alike)) in &outcomes {
            assert!(outcomes.iter().all(|(other, own)| !alike.contains(*other) || own.0 == *graph), "{nodes}");
        }
    }
}

#[test]
fn a_rewrite_that_does_not_match_parts_no_releases() {
    assert_eq!(outcome("a = Conv(x, w); b = Relu(a); y = MatMul(b, k)", Release::NEWEST).1, Releases::ALL);
}
