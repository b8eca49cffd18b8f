use crate::optimize::tests::optimised;
use crate::testing::ops;

const PRELUDE: &str = "input x: float[1,2,4,4]; input q: uint8[1,2,4,4]; const flat: int64[1] = {-1}
    const s: float[] = {0.5}; const z: uint8[] = {3}; const s2: float[] = {0.25}; const z2: uint8[] = {30}
    const w: float[2,2,1,1]; const b: float[2]; const stored: uint8[2,2]";

/// Nodes that end in `y`, and the operators that the runtime makes of them.
const CASES: &[(&str, &str)] = &[
    ("a = Q(x, s, z); c = DQ(a, s, z); d = Q(c, s2, z2); y = DQ(d, s2, z2)", "Q DQ"),
    ("a = Q(x, s, z); c = DQ(a, s2, z); d = Q(c, s, z2); y = DQ(d, s, z2)", "Q DQ Q DQ"),
    ("r = Reshape(x, flat); y = Q(r, s, z)", "Q DQ Reshape Q"),
    ("d = DQ(q, s, z); r = Reshape(d, flat); y = Sin(r)", "DQ Reshape Q DQ Sin"),
    ("d = DQ(stored, s, z); y = Reshape(d, flat)", "DQ Reshape"),
    ("d = DQ(stored, s, z); y = Transpose<perm=[1,0]>(d)", "DQ"),
    ("d = DQ(q, s, z); y = Add(d, d)", "DQ DQ Add"),
    ("d = DQ(q, s, z); y = Sin(d); output d", "DQ DQ Sin"),
    ("d = DQ(q, s, z); c = Conv(d, w, b); r = Relu(c); y = Q(r, s, z)", "DQ DQ DQ Conv Relu Q"),
    ("d = DQ(q, s, z); y = Conv(d, w, b)", "DQ Conv"),
    ("input c: bool[1]; d = DQ(q, s, z); e = Where(c, s2, d); y = Q(e, s, z)", "DQ DQ Where Q"),
    ("input c: bool[1]; d = DQ(q, s, z); y = Where(c, s2, d)", "DQ Where"),
    ("d = DQ(q, s, z); e = Q(d, s, z); y = Cast<to=1>(e)", "Cast"),
];

fn spelt_out(text: &str) -> String {
    text.replace("DQ", "DequantizeLinear").replace('Q', "QuantizeLinear")
}

#[test]
fn quantised_units_are_completed_as_in_the_runtime() {
    for &(nodes, left) in CASES {
        assert_eq!(ops(&optimised(&format!("{PRELUDE}; {}; output y", spelt_out(nodes)))), spelt_out(left), "{nodes}");
    }
}

#[test]
fn merged_pairs_keep_the_range_that_both_cover() {
    let model = optimised(&format!("{PRELUDE}; {}; output y", spelt_out(CASES[0].0)));
    for node in model.all_nodes() {
        let [scale, zero_point] = [1, 2].map(|input| model.scalar(model.input(node, input).unwrap()).unwrap());
        assert_eq!((scale as f32, zero_point), (0.226_470_59, 7.0));
    }
}
