//! Each kind of recipe gives the nodes that the runtime runs. `tests/external/inference.py` compares all of them.

use crate::catalog::{Op, Release};
use crate::infer::InferenceMode;
use crate::ir::{Model, Role, ValueId};
use crate::optimize::inline::{expand, prepare};
use crate::testing::{self, ops, type_of};

fn expanded_in(release: Release, text: &str) -> Model<'static> {
    let mut model = testing::model(text);
    model.load_with(release);
    prepare(&mut model);
    expand(&mut model, InferenceMode::Runtime, crate::catalog::Registry::x86(release));
    assert_eq!(model.warnings(), [""; 0], "{text}");
    let is_defined = |value: ValueId| model[value].producer.is_some() || model[value].role != Role::Computed;
    assert!(model.all_nodes().flat_map(|node| model.operands(node)).all(is_defined), "{text}");
    model
}

fn expanded(text: &str) -> Model<'static> {
    expanded_in(Release::NEWEST, text)
}

#[test]
fn operators_without_a_kernel_become_their_bodies() {
    let cases = [
        ("input x: float[2]; y = HardSwish(x)", "HardSigmoid Mul"),
        ("opset 18; input x: float[2]; y = Mish(x)", "Softplus Tanh Mul"),
        ("input x: float[2]; input like: int8[1]; y = CastLike(x, like)", "Cast"),
        ("input x: float16[2]; y = Softmax(x)", "ReduceMax Sub Exp ReduceSum Div"),
        ("input x: double[2]; y = com.microsoft.QuickGelu(x)", "Mul Sigmoid Mul"),
        // The body holds a CastLike, which has no kernel either.
        ("opset 24; input x: float[2]; y = Swish(x)", "Cast Mul Sigmoid Mul"),
    ];
    for (text, want) in cases {
        assert_eq!(ops(&expanded(&format!("{text}; output y"))), want, "{text}");
    }
}

#[test]
fn an_operator_stays_if_it_has_a_kernel_or_no_body_at_that_opset() {
    assert_eq!(ops(&expanded("input x: float[2]; y = Softmax(x); output y")), "Softmax");
    assert_eq!(ops(&expanded("opset 17; input x: float16[2]; y = Elu(x); output y")), "Elu");
    assert!(ops(&expanded("opset 18; input x: float16[2]; y = Elu(x); output y")).contains("Exp"));
}

#[test]
fn an_older_release_expands_what_it_has_no_kernel_for() {
    let text = "opset 20; input x: float[2]; y = Gelu(x); output y";
    assert_eq!(ops(&expanded(text)), "Gelu");
    assert!(ops(&expanded_in(Release::all().next().unwrap(), text)).contains("Erf"));
}

#[test]
fn attributes_choose_the_steps_and_fill_in_constants() {
    let gelu = ops(&expanded(r#"opset 20; input x: double[2]; y = Gelu<approximate="tanh">(x); output y"#));
    assert!(gelu.contains("Tanh") && !gelu.contains("Erf"), "{gelu}");

    let model = expanded(
        "opset 21; input x: float[2,6,4]; const s: float[6]; y = GroupNormalization<num_groups=3>(x, s, s); output y",
    );
    let division = model.all_nodes().find(|&node| model[node].op == Op::Div).unwrap();
    assert_eq!(model.scalar(model.input(division, 1).unwrap()), Some(3.0));
    assert_eq!(type_of(&model, "y"), "float[2,6,4]");
}

#[test]
fn a_sequence_map_becomes_a_loop_around_its_body() {
    let model = expanded(
        "input x: seq<float[2]>; input bias: float[2]
         y = SequenceMap<body={ input item; input b; sum = Add(item, b); output sum }>(x, bias); output y",
    );
    assert_eq!(ops(&model), "SequenceLength SequenceEmpty Loop Identity SequenceAt Identity Add SequenceInsert");
    assert_eq!(type_of(&model, "y"), "sequence<float[2]>");
}
