use crate::catalog::Release;
use crate::optimize::{basic, prepare};
use crate::testing::{model, ops};

/// Every case starts from these values and ends in `y`, which a Neg reads so that it is no graph output.
const PRELUDE: &str =
    "input in: float[1,2,4,4]; x = Abs(in); input in2: float[3,4]; m = Abs(in2); input dyn: float[N,6]
    const zero: float[] = {0}; const one: float[] = {1}; const half: float[] = {0.5}; const two: float[] = {2}
    const w: float[2,2,1,1]; const c: float[2]; const k: float[4,4]; const v: float[4]; const first: int64[1] = {0}";

/// The rewrite, the nodes that it should fire on, and the operators left.
const CASES: &[(&str, &str, &str)] = &[
    ("EliminateIdentity", "y = Identity(x)", ""),
    ("EliminateSlice", "const end: int64[1] = {9223372036854775807}; y = Slice(x, first, end)", ""),
    ("UnsqueezeElimination", "opset 11; u = Unsqueeze<axes=[0]>(v); y = Add(m, u)", "Add"),
    ("EliminateDropout", "y = Dropout(x, half)", ""),
    ("ExpandElimination", "const s: int64[2] = {1,4}; y = Expand(x, s)", ""),
    ("CastElimination", "y = Cast<to=1>(x)", ""),
    ("PreShapeNodeElimination", "i = Cast<to=7>(dyn); y = Shape(i)", "Shape"),
    ("NoopElimination", "y = Mul(one, x)", ""),
    ("DivMulFusion", "r = Div(one, x); y = Mul(r, in)", "Div"),
    ("FuseReluClip", "r = Relu(x); y = Clip(r, _, two)", "Clip"),
    ("GemmSumFusion", "g = Gemm(m, k); y = Sum(g, v)", "Gemm"),
    ("GemmTransposeFusion", "t = Transpose(m); g = Gemm(t, in2); y = Transpose(g)", "Gemm"),
    ("NotWhereFusion", "input b: bool[1]; n = Not(b); y = Where(n, x, in)", "Where"),
    ("ConvAddFusion", "const b: float[2,1,1]; z = Conv(x, w); y = Add(z, b)", "Conv"),
    ("ConvMulFusion", "z = Conv(x, w); y = Mul(z, two)", "Conv"),
    ("ConvBNFusion", "z = Conv(x, w); y = BatchNormalization(z, c, c, c, c)", "Conv"),
    ("ConvBNFusion", "z = ConvTranspose(x, w); y = BatchNormalization(z, c, c, c, c)", "ConvTranspose"),
    ("Pad_Fusion", "const p: int64[8] = {0,0,1,1,0,0,1,1}; z = Pad(x, p); y = Conv(z, w)", "Conv"),
    ("MatMul_BatchNormalization_Fusion", "z = MatMul(m, k); y = BatchNormalization(z, v, v, v, v)", "Gemm"),
    (
        "MatMul_BatchNormalization_Fusion",
        "const s: int64[3] = {1,3,4}; z = MatMul(m, k); r = Reshape(z, s); t = Transpose<perm=[0,2,1]>(r)
        y = BatchNormalization(t, v, v, v, v)",
        "Gemm Reshape Transpose",
    ),
    (
        "LabelEncoderFusion",
        r#"opset ai.onnx.ml 4; input i: int64[2]; s = ai.onnx.ml.LabelEncoder<keys_int64s=[1], values_strings=["a"]>(i)
        y = ai.onnx.ml.LabelEncoder<keys_strings=["a"], values_int64s=[2]>(s)"#,
        "LabelEncoder",
    ),
    ("MatMulAddFusion", "z = MatMul(m, k); y = Add(v, z)", "Gemm"),
    ("MatMulAddFusion", "z = MatMul(x, k); y = Add(z, v)", "Reshape Gemm Reshape"),
    (
        "ReshapeFusion",
        "const i: int64[] = {0}; const rest: int64[2] = {2,3}; s = Shape(dyn); n = Gather(s, i); u = Unsqueeze(n, first)
        t = Concat<axis=0>(u, rest); y = Reshape(dyn, t)",
        "Reshape",
    ),
    ("ReshapeFusion", "const s: int64[1] = {-1}; r = Reshape(x, s); y = Unsqueeze(r, first)", "Reshape"),
    (
        "ReshapeFusion",
        "input like: float[N,M,5]; input data: float[N,M,6]; const i: int64[] = {0}; const j: int64[] = {1}
        const rest: int64[2] = {2,3}; s = Shape(like); a = Gather(s, i); b = Gather(s, j); p = Unsqueeze(a, first)
        q = Unsqueeze(b, first); t = Concat<axis=0>(p, q, rest); y = Reshape(data, t)",
        "Reshape",
    ),
    (
        "SliceConcatToSpaceToDepthFusion",
        "const nw: int64[2] = {0,0}; const sw: int64[2] = {1,0}; const ne: int64[2] = {0,1}; const se: int64[2] = {1,1}
        const end: int64[2] = {4,4}; const hw: int64[2] = {2,3}; const by: int64[2] = {2,2}
        a = Slice(x, nw, end, hw, by); b = Slice(x, sw, end, hw, by); d = Slice(x, ne, end, hw, by)
        e = Slice(x, se, end, hw, by); y = Concat<axis=1>(a, b, d, e)",
        "SpaceToDepth Gather",
    ),
    ("RemoveDuplicateCastTransformer", "d = Cast<to=11>(x); y = Cast<to=1>(d)", ""),
    ("RemoveDuplicateCastTransformer", "d = Cast<to=11>(x); y = Cast<to=7>(d)", "Cast"),
    (
        "GeluFusionL1",
        "opset 20; const root: float[] = {1.4142135}; d = Div(x, root); e = Erf(d); a = Add(e, one); p = Mul(x, a)
        y = Mul(p, half)",
        "Gelu",
    ),
    (
        "LayerNormFusionL1",
        "u = ReduceMean<axes=[-1]>(x); d = Sub(x, u); p = Pow(d, two); s = ReduceMean<axes=[3]>(p); e = Add(s, half)
        r = Sqrt(e); n = Div(d, r); t = Mul(n, v); y = Add(t, v)",
        "LayerNormalization",
    ),
    (
        "LayerNormFusionL1",
        "input i: int32[3,4]; f = Cast<to=1>(i); output f; u = ReduceMean<axes=[-1]>(f); d = Sub(f, u); p = Pow(d, two)
        s = ReduceMean<axes=[-1]>(p); e = Add(s, half); r = Sqrt(e); n = Div(d, r); t = Mul(n, v); y = Add(t, v)",
        "Cast LayerNormalization",
    ),
];

/// The rewrite, and nodes that come close to its pattern but that the runtime leaves.
const NEAR_MISSES: &[(&str, &str)] = &[
    ("NoopElimination", "y = Add(in, zero)"),
    ("NoopElimination", "y = Sub(zero, x)"),
    ("EliminateDropout", "y, mask = Dropout(x); output mask"),
    ("ConvAddFusion", "const b: float[2,1,1]; z = Conv(x, w); y = Add(b, z)"),
    ("ConvBNFusion", "z = Conv(x, w); y = BatchNormalization(z, c, c, c, c); output z"),
    ("ConvBNFusion", "input w: float[2,2,1,1]; z = Conv(x, w); y = BatchNormalization(z, c, c, c, c)"),
    (
        "ConvMulFusion",
        "input b: bool[]; z = Conv(x, w); y = Mul(z, two)
        o = If<then_branch={ t = Sin(z); output t }, else_branch={ e = Cos(x); output e }>(b); output o",
    ),
    ("Pad_Fusion", r#"const p: int64[8] = {0,0,1,1,0,0,1,1}; z = Pad<mode="reflect">(x, p); y = Conv(z, w)"#),
    ("Pad_Fusion", "const p: int64[8] = {0,0,1,1,0,0,1,1}; z = Pad(x, p); y = MaxPool<kernel_shape=[3,3]>(z)"),
    ("Pad_Fusion", "const p: int64[8] = {0,0,1,1,0,0,1,1}; z = Pad(x, p); y = AveragePool<kernel_shape=[1,1]>(z)"),
    ("ReshapeFusion", "const s: int64[1] = {32}; r = Reshape(x, s); y = Reshape<allowzero=1>(r, s)"),
    ("RemoveDuplicateCastTransformer", "i = Cast<to=6>(x); y = Cast<to=1>(i)"),
    ("RemoveDuplicateCastTransformer", "i = Cast<to=6>(x); b = Cast<to=9>(i); y = Where(b, x, x)"),
    (
        "MatMul_BatchNormalization_Fusion",
        "input a: float[4,4]; z = MatMul(a, k); t = Transpose(z); y = BatchNormalization(t, v, v, v, v)",
    ),
    (
        "MatMul_BatchNormalization_Fusion",
        "const s: int64[3] = {1,4,3}; z = MatMul(m, k); r = Reshape(z, s); y = BatchNormalization(r, v, v, v, v)",
    ),
    ("ConstantFolding", "y = NonZero(v)"),
    ("MatMulAddFusion", "input a: float[N,3,4]; z = MatMul(a, k); y = Add(z, v)"),
    (
        "GeluFusionL1",
        "opset 19; const root: float[] = {1.4142135}; d = Div(x, root); e = Erf(d); a = Add(e, one); p = Mul(x, a)
        y = Mul(p, half)",
    ),
];

/// Whether the rewrite fired, and the operators that are left of `nodes`.
fn outcome(rewrite: &str, nodes: &str) -> (bool, String) {
    let mut model = model(&format!("{PRELUDE}; {nodes}; out = Neg(y); output out"));
    prepare(&mut model);
    let fired = basic(&mut model).fired.iter().any(|(name, _)| *name == rewrite);
    assert_eq!(model.warnings(), [""; 0], "{nodes}");
    (fired, ops(&model).split(' ').filter(|op| !["Abs", "Neg"].contains(op)).collect::<Vec<_>>().join(" "))
}

#[test]
fn each_rule_rewrites_its_pattern() {
    for &(rewrite, nodes, left) in CASES {
        assert_eq!(outcome(rewrite, nodes), (true, left.to_owned()), "{rewrite}: {nodes}");
    }
    // `history` has the cases for the rules that only old releases have.
    for rule in super::LOCAL.iter().filter(|rule| rule.releases.contains(Release::NEWEST)) {
        assert!(CASES.iter().any(|case| case.0 == rule.name), "{} has no case", rule.name);
    }
}

#[test]
fn a_vector_is_normalised_only_in_the_one_spelling_that_the_runtime_knows() {
    let fires = |axis: i64, product: &str| {
        let nodes = format!(
            "input a: float[4]; u = ReduceMean<axes=[{axis}]>(a); d = Sub(a, u); p = Pow(d, two)
            s = ReduceMean<axes=[{axis}]>(p); e = Add(s, half); r = Sqrt(e); n = Div(d, r); t = {product}; y = Add(t, v)"
        );
        outcome("LayerNormFusionL1", &nodes).0
    };
    assert_eq!([fires(-1, "Mul(n, v)"), fires(0, "Mul(n, v)"), fires(-1, "Mul(v, n)")], [true, false, false]);
}

#[test]
fn rules_decline_where_the_runtime_does() {
    for &(rewrite, nodes) in NEAR_MISSES {
        assert!(!outcome(rewrite, nodes).0, "{rewrite}: {nodes}");
    }
}
