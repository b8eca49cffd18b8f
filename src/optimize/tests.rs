use super::*;
use crate::ir::{Data, Model};
use crate::testing::{self, ops, type_of, value};

/// Also checks that inference finds no contradiction in what the rewrites made.
pub(super) fn optimised(text: &str) -> Model<'static> {
    let mut model = testing::model(text);
    prepare(&mut model);
    basic(&mut model);
    assert_eq!(model.warnings(), [""; 0], "{text}");
    model
}

const FLATTEN: &str = "const i: int64[1] = {0}; const j: int64[1] = {1}; const rest: int64[1] = {-1}
    s = Shape(x); n = Gather(s, i); c = Gather(s, j); rows = Mul(n, c); t = Concat<axis=0>(rows, rest)
    r = Reshape(x, t); y = Relu(r); output y";

#[test]
fn shape_arithmetic_folds_away_only_where_the_shape_is_static() {
    let fixed = optimised(&format!("input x: float[2,3,4]; {FLATTEN}"));
    assert_eq!((ops(&fixed), type_of(&fixed, "y")), ("Reshape Relu".into(), "float[6,4]".into()));
    assert!(with_fixed_inputs(&fixed).is_none());
    assert!(ops(&optimised(&format!("input x: float[N,3,4]; {FLATTEN}"))).starts_with("Shape Gather"));
}

#[test]
fn fixing_the_inputs_needs_no_sizes() {
    let fixed = with_fixed_inputs(&optimised(&format!("input x: float[N,3,4]; {FLATTEN}"))).unwrap();
    assert_eq!((ops(&fixed), type_of(&fixed, "y")), ("Reshape Relu".into(), "float[fixed,4]".into()));
}

#[test]
fn padding_that_follows_from_a_fixed_size_joins_its_convolution() {
    let model = optimised(
        "input x: float[1,2,L]; const w: float[2,2,3]; const none: int64[5]; const two: int64[1] = {2}
        s = Shape<start=2>(x); odd = Mod(s, two); p = Concat<axis=0>(none, odd); z = Pad(x, p); y = Conv(z, w); output y",
    );
    let fixed = with_fixed_inputs(&model).unwrap();
    assert_eq!((ops(&fixed), type_of(&fixed, "y")), ("Conv".into(), "float[1,2,fixed]".into()));
}

#[test]
fn a_guarded_squeeze_is_taken_unless_the_size_is_known_not_to_be_1() {
    let fixed = |size| {
        let model = optimised(&format!(
            "input x: float[N,{size}]; const one: int64[1] = {{1}}; s = Shape<start=1>(x); c = Equal(s, one)
            y = If<then_branch={{ t = Squeeze(x, one); output t }}, else_branch={{ e = Identity(x); output e }}>(c); output y"
        ));
        type_of(&with_fixed_inputs(&model).unwrap(), "y")
    };
    assert_eq!([fixed("L"), fixed("3")], ["float[fixed]", "float[fixed,3]"]);
}

#[test]
fn a_shape_that_depends_on_data_stays_dynamic() {
    let fixed = with_fixed_inputs(&optimised("input x: float[N,3]; z = NonZero(x); y = Shape(z); output y")).unwrap();
    assert_eq!(ops(&fixed), "NonZero Shape");
}

#[test]
fn a_folded_weight_has_a_type_and_no_bytes() {
    let model = optimised(
        r#"input x: float[1,900]; const w: float16[700,900] = external "absent.bin"
        f = Cast<to=1>(w); t = Transpose(f); y = MatMul(x, t); output y"#,
    );
    assert_eq!((ops(&model), type_of(&model, "t")), ("MatMul".into(), "float[900,700]".into()));
    assert_eq!(model[value(&model, "t")].data, Some(Data::Derived));
}

#[test]
fn random_numbers_quantised_weights_and_huge_results_are_not_folded() {
    let model = optimised(
        "const q: int8[4]; const s: float[] = {0.5}; const huge: int64[2] = {100000,100000}
        a = RandomUniform<shape=[4]>(); b = DequantizeLinear(q, s); c = ConstantOfShape(huge); output a; output b; output c",
    );
    assert_eq!(ops(&model), "RandomUniform DequantizeLinear ConstantOfShape");
}

#[test]
fn the_runtimes_own_quantisation_operators_fold_like_the_standard_ones() {
    let left = |nodes| {
        ops(&optimised(&format!(
            "opset com.microsoft 1; const q: uint8[4]; const s: float[] = {{0.5}}; const z: uint8[]
            d = com.microsoft.DequantizeLinear(q, s, z); {nodes}; output y"
        )))
    };
    assert_eq!(left("input x: float[4]; y = Add(x, d)"), "DequantizeLinear Add");
    assert_eq!(left("n = Neg(d); y = com.microsoft.QuantizeLinear(n, s, z)"), "");
}

#[test]
fn a_node_that_is_not_folded_keeps_the_type_that_the_runtime_gives_it() {
    let reshaped = |rows| {
        let text =
            format!(r#"opset 4; const w: float[{rows},1000] = external "w"; y = Reshape<shape=[-1]>(w); output y"#);
        type_of(&optimised(&text), "y")
    };
    assert_eq!([reshaped(2), reshaped(1_000_000)], ["float[2000]", "float"]);
}

#[test]
fn fixed_sizes_are_equal_if_they_share_a_name_that_is_no_placeholder() {
    let are_equal = |name| {
        let fixed = with_fixed_inputs(&optimised(&format!(r#"input x: float["{name}","{name}"]; output x"#))).unwrap();
        matches!(fixed.shape(value(&fixed, "x")), Some([height, width]) if height == width)
    };
    assert_eq!(["side", "边", "?", "None"].map(are_equal), [true, true, false, false]);
}

#[test]
fn an_if_with_a_constant_condition_becomes_its_branch() {
    let model = optimised(
        "input x: float[2]; no = Constant<value=bool[]{0}>()
        y = If<then_branch={ t = Sin(x); output t }, else_branch={ e = Cos(x); f = Neg(e); output f }>(no); output y",
    );
    assert_eq!((ops(&model), type_of(&model, "y")), ("Cos Neg".into(), "float[2]".into()));
}

#[test]
fn equal_computations_on_equal_small_constants_are_shared() {
    let model = optimised(
        "input x: float[2]; const a: float[] = {3}; const b: float[] = listed {3}; const c: float[] = {4}
        p = Pow(x, a); q = Pow(x, b); r = Pow(x, c); u = Sin(p); v = Sin(q); y = Sum(u, v, r); output y",
    );
    assert_eq!(ops(&model), "Pow Pow Sin Sum");
}

#[test]
fn whole_chains_of_twins_are_shared_before_they_are_folded() {
    let model = optimised(
        "input x: float[2]; const k: float[2]; a = Sin(k); b = Sin(k); c = Cos(a); d = Cos(b)
        p = Add(x, c); q = Add(x, d); u = Softmax<axis=-1>(p); v = Softmax(q); y = Mul(u, v); output y",
    );
    assert_eq!(ops(&model), "Add Softmax Mul");
}

#[test]
fn nested_functions_are_inlined_with_their_attributes() {
    let model = optimised(
        "function z.Inner(p) -> (q) { q = Cast<to=@kind>(p) }
        function z.Outer(p) -> (q, same) { a = Sqrt(p); q = z.Inner<kind=@wanted>(a); same = Identity(p) }
        input x: float[2]; y, copy = z.Outer<wanted=7>(x); n = Neg(copy); output y; output n",
    );
    assert_eq!((ops(&model), type_of(&model, "y")), ("Neg Sqrt Cast".into(), "int64[2]".into()));
}
