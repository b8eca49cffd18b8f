//! Inference across nodes: flowing values, declarations, nested graphs, edits and fixed sizes.

use crate::infer::InferenceMode::{self, FixedInputs, Full, Runtime};
use crate::infer::{fixed_size, run};
use crate::ir::{Dim, GraphId, Model, Type};
use crate::testing::{self, type_of};

fn inferred(text: &str, mode: InferenceMode) -> Model<'static> {
    let mut model = testing::model(text);
    if mode == FixedInputs {
        for input in model[GraphId::MAIN].inputs.clone() {
            let fix = |(axis, &size): (u64, &Dim)| if size.is_static() { size } else { fixed_size(axis) };
            let shape: Vec<_> = (0..).zip(model.shape(input).unwrap()).map(fix).collect();
            model.set_type(input, Type::Tensor(model.elem(input), Some(shape.leak())));
        }
    }
    run(&mut model, mode);
    model
}

/// The type of `y`, in a model that gives no warning.
fn y(text: &str, mode: InferenceMode) -> String {
    let model = inferred(text, mode);
    assert_eq!(model.warnings(), [""; 0]);
    type_of(&model, "y")
}

fn computed_reshape(shape: &str) -> String {
    format!(
        "input x: float[{shape}]; const first: int64[1] = {{0}}; const rest: int64[1] = {{-1}}
         sizes = Shape(x); lead = Gather(sizes, first); target = Concat<axis=0>(lead, rest); y = Reshape(x, target)"
    )
}

#[test]
fn sizes_flow_through_shape_arithmetic_in_full_inference_only() {
    assert_eq!(y(&computed_reshape("2,3,4"), Full), "float[2,12]");
    assert_eq!(y(&computed_reshape("N,3,4"), Full), "float[N,12]");
    assert_eq!(y(&computed_reshape("2,3,4"), Runtime), "float[?,?]");
}

#[test]
fn sizes_of_a_placeholder_name_are_not_taken_to_be_equal() {
    let text = |name| {
        format!(
            r#"input x: float[{name},4]; input z: float[{name}]; const rest: int64[1] = {{-1}}
        lead = Shape(z); target = Concat<axis=0>(lead, rest); y = Reshape(x, target)"#
        )
    };
    assert_eq!(y(&text("N"), Full), "float[N,4]");
    assert_eq!(y(&text(r#""?""#), Full), "float[?,?]");
}

#[test]
fn the_runtime_follows_a_shape_of_numbers() {
    let text = |range| format!("input x: float[N,3,4]; sizes = Shape<{range}>(x); y = ConstantOfShape(sizes)");
    assert_eq!(y(&text("start=1"), Runtime), "float[3,4]");
    assert_eq!(y(&text("end=2"), Runtime), "float[?,?]");
}

#[test]
fn declarations_fill_gaps_and_an_unknown_operator_stops_nothing() {
    assert_eq!(y("input x: float[?,3]; value y: float[2,?]; y = Relu(x)", Full), "float[2,3]");
    assert_eq!(y("input x: float[2]; value a: int8[5]; a = my.Op(x); y = Abs(a)", Full), "int8[5]");
    assert_eq!(y("input x: float[2]; a = my.Op(x); y = Shape(a)", Full), "int64[?]");
}

#[test]
fn a_size_declared_before_the_input_was_made_dynamic_fools_only_the_runtime() {
    let text = "input x: float[N,3]; y = Relu(x); output y: float[1,3]";
    assert_eq!([y(text, Full), y(text, Runtime)], ["float[N,3]", "float[1,3]"]);
}

#[test]
fn a_contradiction_is_a_warning_that_names_the_node() {
    let model = inferred("input x: float[2,3]; value y: float[2,4]; y = Relu(x) as act", Full);
    assert_eq!(model.warnings(), [r#"Relu node "act": "y" is float[2,3], but the model declares float[2,4]"#]);
    assert_eq!(type_of(&model, "y"), "float[2,3]");

    let model = inferred("input x: float[2]; input z: float[3]; a = Add(x, z) as sum; y = Relu(a)", Runtime);
    assert_eq!(model.warnings(), [r#"Add node "sum": its inputs' shapes cannot be broadcast together"#]);
    assert_eq!(type_of(&model, "y"), "float");

    let model = inferred("input x: float[2]; input z: int64[2]; y = Add(x, z) as sum", Full);
    assert_eq!(model.warnings(), [r#"Add node "sum": inputs that must have one element type have different ones"#]);
}

#[test]
fn an_edit_reaches_every_node_that_depends_on_it() {
    let mut model = inferred(&computed_reshape("N,3,4"), Full);
    let x = testing::value(&model, "x");
    model.set_type(x, Type::Tensor(model.elem(x), Some(&[Dim::Known(5), Dim::Known(3), Dim::Known(4)])));
    run(&mut model, Full);
    assert_eq!(type_of(&model, "y"), "float[5,12]");
    assert!(model.all_nodes().all(|node| !model[node].stale));
}

#[test]
fn an_if_gives_what_both_branches_give_unless_its_condition_is_known() {
    let text = |condition| {
        format!(
            "input x: float[2,3]; {condition}
        y = If<then_branch={{ t = Relu(x); output t }}, else_branch={{ e = Concat<axis=1>(x, x); output e }}>(c)"
        )
    };
    assert_eq!(y(&text("input c: bool[]"), Full), "float[2,?]");
    assert_eq!(y(&text("const c: bool[] = {0}"), Full), "float[2,6]");
    assert_eq!(y(&text("const c: bool[] = {0}"), Runtime), "float[2,?]");
}

#[test]
fn a_branch_that_may_not_run_gives_no_warning() {
    let text = |condition| {
        format!(
            "opset 11; input x: float[2,3]; {condition}
        y = If<then_branch={{ t = Squeeze<axes=[0]>(x); output t }}, else_branch={{ e = Relu(x); output e }}>(c)"
        )
    };
    assert_eq!(y(&text("input c: bool[]"), Full), "float");
    assert_eq!(inferred(&text("const c: bool[] = {1}"), Full).warnings().len(), 1);
}

fn looping(step: &str) -> String {
    format!(
        "input x: float[2,3]; const count: int64[] = {{4}}
         y, all = Loop<body={{ input i; input go; input v; on = Identity(go); next = {step}; row = Relu(x)
                               output on; output next; output row }}>(count, _, x)"
    )
}

#[test]
fn a_loop_keeps_only_the_sizes_that_no_round_changes() {
    assert_eq!(y(&looping("Add(v, x)"), Full), "float[2,3]");
    assert_eq!(y(&looping("Concat<axis=0>(v, x)"), Full), "float[?,3]");
    assert_eq!(type_of(&inferred(&looping("Concat<axis=0>(v, x)"), Full), "next"), "float[?,3]");
    assert_eq!(y(&looping("Add(v, x)"), Runtime), "float");
    assert_eq!(type_of(&inferred(&looping("Neg(v)"), Full), "all"), "float[4,2,3]");
    assert_eq!(type_of(&inferred(&looping("Neg(v)"), Runtime), "all"), "float[?,2,3]");
}

#[test]
fn a_scan_slices_its_inputs_and_stacks_its_outputs() {
    let body = "body={ input s; input e; t = Add(s, e); u = Neg(t); output t; output u }, num_scan_inputs=1";
    let model = inferred(
        &format!("input a: float[3]; input x: float[3,T]; z, y = Scan<{body}, scan_input_axes=[1]>(a, x)"),
        Runtime,
    );
    assert_eq!([type_of(&model, "z"), type_of(&model, "y")], ["float[3]", "float[T,3]"]);
    assert_eq!(
        y(&format!("opset 8; input a: float[N,3]; input x: float[N,5,3]; z, y = Scan<{body}>(_, a, x)"), Full),
        "float[N,5,3]"
    );
}

#[test]
fn a_sequence_map_infers_its_body_for_one_item() {
    let text = "input x: seq<float[N,2]>; y = SequenceMap<body={ input item; t = Transpose(item); output t }>(x)";
    assert_eq!(y(text, Full), "sequence<float[2,N]>");
}

#[test]
fn types_and_values_pass_through_function_calls() {
    let text = "opset zoo 1; function zoo.Sizes(p) -> (q) { q = Shape(p) }
                input x: float[2,3]; sizes = zoo.Sizes(x); y = ConstantOfShape(sizes)";
    assert_eq!(y(text, Full), "float[2,3]");
}

#[test]
fn fixed_inputs_give_fixed_sizes_unless_data_decides() {
    let fixed =
        |nodes| y(&format!("input x: float[N,3,H]; input k: int64[1]; const w: float[8,3,3]; {nodes}"), FixedInputs);
    assert_eq!(fixed("y = Conv<strides=[2]>(x, w)"), "float[fixed,8,fixed]");
    assert_eq!(fixed("sizes = Shape(x); a = Flatten(x); y = Reshape(a, sizes)"), "float[fixed,3,fixed]");
    assert_eq!(fixed(r#"const s: float[3] = external "s"; y = Resize(x, _, s)"#), "float[fixed,fixed,fixed]");
    assert_eq!(fixed("y = NonZero(x)"), "int64[3,?]");
    assert_eq!(fixed("y, i = TopK(x, k)"), "float[?,?,?]");
    assert_eq!(fixed("y = ai.onnx.ml.Scaler(x)"), "float");
}

#[test]
fn a_huge_constant_is_not_evaluated() {
    let model = inferred("const sizes: int64[2] = {1000000,1000000}; y = ConstantOfShape(sizes)", Full);
    assert_eq!(type_of(&model, "y"), "float[1000000,1000000]");
    assert_eq!(model[testing::value(&model, "y")].data, None);
}
