//! On seeded random graphs, optimising leaves the graph valid and keeps the outputs' types and shapes.

use std::collections::BTreeSet;

use proptest::collection::vec;
use proptest::prelude::any;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use super::{basic, prepare, with_fixed_inputs};
use crate::infer::{self, InferenceMode};
use crate::ir::{GraphId, Model, Role, Type};
use crate::testing;

const GRAPHS: u32 = 300;
const MOST_STEPS: usize = 12;
const PRELUDE: &str =
    "opset 20; input flag: bool[]; const yes: bool[] = {1}; const z: uint8[]; const s: float[] = {0.5}
    const one: float[] = {1}; const two: float[] = {2}; const root: float[] = {1.4142135}; const last: int64[1] = {-1}";

/// Nodes that turn `$x`, of four axes, into `$y` of the same shape. `$e` is an earlier value of that shape, `$c` and
/// `$w` are the sizes of the second and last axes, and every other `$` starts a fresh name.
const PATTERNS: &[&str] = &[
    "$y = Identity($x)",
    "$y = Mul($x, one)",
    "$y = Add($x, $e)",
    "$y = Softmax<axis=1>($x)",
    "const $k: float[$c,1,1]; $a = Add($x, $k); $y = Sub($k, $a)",
    "input $k: float[$w]; $y = Max($x, $k)",
    "$a = Relu($x); $y = Clip($a, _, two)",
    "$a = Div(one, $x); $y = Mul($a, $e)",
    "$a = Sin($x); $b = Sin($x); $y = Add($a, $b)",
    "$a = Cast<to=11>($x); $y = Cast<to=1>($a)",
    "$a = Shape($e); $y = Reshape($x, $a)",
    "$a = ReduceMax($x, last); $y = Sub($x, $a)",
    "$a = Concat<axis=3>($x, $e); $y, $b = Split<axis=3, num_outputs=2>($a)",
    "$a = Unsqueeze($x, last); $y = Squeeze($a, last)",
    "$a = QuantizeLinear($x, s, z); $y = DequantizeLinear($a, s, z)",
    "$a = QuantizeLinear($x, two, z); $b = DequantizeLinear($a, two, z); $y = Where(flag, $b, s)",
    "const $k: float[$c,$c,1,1]; const $b: float[$c]; $y = Conv($x, $k, $b)",
    "const $k: float[$c]; $y = BatchNormalization($x, $k, $k, $k, $k)",
    "const $p: int64[8] = {0,0,1,1,0,0,1,1}; $a = Pad($x, $p); $y = AveragePool<kernel_shape=[3,3]>($a)",
    "const $k: float[$w,$w]; const $b: float[$w]; $a = MatMul($x, $k); $y = Add($a, $b)",
    "$a = Div($x, root); $b = Erf($a); $d = Add($b, one); $f = Mul($x, $d); $y = Mul($f, s)",
    "const $k: float[$w]; $a = ReduceMean($x, last); $b = Sub($x, $a); $p = Pow($b, two); $d = ReduceMean($p, last)
    $f = Add($d, s); $g = Sqrt($f); $h = Div($b, $g); $i = Mul($h, $k); $y = Add($i, $k)",
    "$y = If<then_branch={ $a = Neg($x); output $a }, else_branch={ $b = Identity($e); output $b }>(flag)",
    "$y = If<then_branch={ $a = Neg($x); output $a }, else_branch={ $b = Abs($e); output $b }>(yes)",
];
const PERMS: [[usize; 4]; 3] = [[0, 2, 3, 1], [0, 3, 1, 2], [0, 1, 3, 2]];

/// Three random numbers: what to add, what it reads, and whether its result is a graph output.
type Step = [u8; 3];

fn graph_text(is_dynamic: bool, steps: &[Step]) -> String {
    let mut text = format!("{PRELUDE}; input v0y: float[{},3,4,6]", if is_dynamic { "N" } else { "2" });
    let mut shapes = vec![[2, 3, 4, 6]];
    for (newest, step) in steps.iter().enumerate() {
        let [kind, source, exposure] = step.map(usize::from);
        let x = if source % 4 == 0 { source / 4 % shapes.len() } else { newest };
        let shape = shapes[x];
        let earlier = shapes.iter().position(|&other| other == shape).unwrap_or(x);
        let (pattern, perm) = match kind % 3 {
            0 => {
                (format!("$y = Transpose<perm={:?}>($x)", PERMS[kind / 3 % PERMS.len()]), PERMS[kind / 3 % PERMS.len()])
            }
            _ => (PATTERNS[kind / 3 % PATTERNS.len()].to_owned(), [0, 1, 2, 3]),
        };
        let output = if exposure % 8 == 1 || newest + 1 == steps.len() { "; output $y" } else { "" };
        text += &format!("; {pattern}{output}")
            .replace("$x", &format!("v{x}y"))
            .replace("$e", &format!("v{earlier}y"))
            .replace("$c", &shape[1].to_string())
            .replace("$w", &shape[3].to_string())
            .replace('$', &format!("v{}", shapes.len()));
        shapes.push(perm.map(|axis| shape[axis]));
    }
    text
}

/// Every value that a node or a graph's outputs need is given, or is computed by a live node that comes earlier.
fn assert_valid(model: &Model, graph: GraphId, outer: &BTreeSet<usize>) {
    let mut ready = outer.clone();
    ready.extend(model[graph].inputs.iter().chain(&model[graph].initializers).map(|value| value.index()));
    for &node in model[graph].nodes() {
        assert!(model[node].alive && model[node].graph == graph, "{} is misplaced", model.describe(node));
        assert!(
            model.operands(node).all(|input| ready.contains(&input.index())),
            "{} lacks an input",
            model.describe(node)
        );
        model[node].subgraphs().for_each(|subgraph| assert_valid(model, subgraph, &ready));
        for output in model[node].results() {
            assert!(ready.insert(output.index()), "{} is computed twice", model.value_name(output));
            assert_eq!((model[output].producer, model[output].role), (Some(node), Role::Computed));
        }
    }
    assert!(model[graph].outputs().iter().all(|output| ready.contains(&output.index())), "an output is not computed");
}

/// The graph's outputs as full inference finds them from scratch, so that no type that a rewrite wrote is trusted.
fn outputs(model: &Model) -> Vec<(String, String)> {
    let mut model = model.clone();
    for node in model.all_nodes().collect::<Vec<_>>() {
        model[node].results().for_each(|value| model[value].ty = Type::UNKNOWN);
        model.mark_stale(node);
    }
    infer::run(&mut model, InferenceMode::Full);
    assert_eq!(model.warnings(), [""; 0]);
    let describe = |&output| (model.value_name(output).into_owned(), model.type_text(model[output].ty));
    model[GraphId::MAIN].outputs().iter().map(describe).collect()
}

#[test]
fn optimising_keeps_a_graph_valid_and_its_outputs_as_they_were() {
    let config = Config { cases: GRAPHS, failure_persistence: None, ..Config::default() };
    let mut runner = TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    let graphs = (any::<bool>(), vec(any::<Step>(), 1..=MOST_STEPS));
    let outcome = runner.run(&graphs, |(is_dynamic, steps)| {
        let text = graph_text(is_dynamic, &steps);
        let mut model = testing::model(&text);
        prepare(&mut model);
        let before = outputs(&model);
        assert!(before.iter().all(|(_, ty)| ty.starts_with("float[")), "{before:?}");
        basic(&mut model);
        assert_valid(&model, GraphId::MAIN, &BTreeSet::new());
        assert_eq!(outputs(&model), before, "{text}");

        if let Some(fixed) = with_fixed_inputs(&model) {
            assert_valid(&fixed, GraphId::MAIN, &BTreeSet::new());
            let types = fixed[GraphId::MAIN].outputs().iter().map(|&output| fixed.type_text(fixed[output].ty));
            let expected = before.iter().map(|(_, ty)| ty.replace('N', "fixed"));
            assert_eq!(types.collect::<Vec<_>>(), expected.collect::<Vec<_>>(), "{text}");
        }
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
}
