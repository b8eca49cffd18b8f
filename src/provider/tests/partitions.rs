//! Partitions, and what removing a cause would do to them.

use std::collections::VecDeque;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// For each node, its operator's number (0 is supported; each other one is a cause) and the nodes that it reads.
type Sketch = Vec<(usize, Vec<usize>)>;

fn text_of(sketch: &Sketch) -> String {
    let node = |(index, (op, reads)): (usize, &(usize, Vec<usize>))| {
        let reads: String = reads.iter().map(|read| format!(", v{read}")).collect();
        format!("v{index} = zoo.Op{op}(x{reads}); output v{index}\n")
    };
    "opset zoo 1; input x: float[1]\n".to_owned() + &sketch.iter().enumerate().map(node).collect::<String>()
}

/// Partition sizes the slow way: run whatever is ready, and put off an unsupported node that reads from the
/// partition being grown.
fn simulate(sketch: &Sketch, supported: impl Fn(usize) -> bool) -> Vec<u32> {
    let mut waiting: VecDeque<usize> = (0..sketch.len()).collect();
    let (mut done, mut sizes) = (vec![false; sketch.len()], Vec::new());
    while !waiting.is_empty() {
        let mut group = Vec::new();
        waiting.retain(|&node| {
            let (op, reads) = &sketch[node];
            let ready = reads.iter().all(|&read| done[read]);
            done[node] = ready && (supported(*op) || !reads.iter().any(|read| group.contains(read)));
            group.extend((done[node] && supported(*op)).then_some(node));
            !done[node]
        });
        sizes.extend((!group.is_empty()).then_some(group.len() as u32));
    }
    sizes
}

fn sketches() -> impl Strategy<Value = Sketch> {
    let node = (prop_oneof![Just(0_usize), 1..40_usize], prop::collection::vec(1..5_usize, 0..3));
    prop::collection::vec(node, 1..50).prop_map(|nodes| {
        let absolute = |(index, (op, back)): (usize, (usize, Vec<usize>))| {
            (op, back.into_iter().filter_map(|back| index.checked_sub(back)).collect())
        };
        nodes.into_iter().enumerate().map(absolute).collect()
    })
}

const ONLY_OP0: &str = "[[rule]]\noperators = ['zoo:Op0']";

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(5), failure_persistence: None, cases: 128, ..Config::default() })]

    #[test]
    fn lanes_agree_with_partitioning_each_case_by_itself(sketch in sketches()) {
        let found = placement(&custom_set(ONLY_OP0), &text_of(&sketch));
        prop_assert_eq!(found.partition_sizes(), simulate(&sketch, |op| op == 0));
        for blocker in &found.blockers {
            let removed: usize = blocker.cause().split(':').nth(1).unwrap()["Op".len()..].parse().unwrap();
            let sizes = simulate(&sketch, |op| op == 0 || op == removed);
            let without = blocker.without.unwrap();
            prop_assert_eq!((without.partitions, without.supported_nodes), (sizes.len() as u32, sizes.iter().sum()));
        }
    }

    #[test]
    fn lanes_give_up_the_partitions_that_the_provider_would(mut sketch in sketches()) {
        // Half of the supported nodes become a trivial operator or one that is never alone.
        sketch.iter_mut().enumerate().filter(|node| node.1.0 == 0).for_each(|(index, node)| node.0 = index % 4 % 3);
        let under = |also: &str| {
            let profile = format!(
                "never_alone = ['zoo:Op2']\n[[rule]]\noperators = ['zoo:Op0', 'zoo:Op2', '{also}']\n\
                 [[rule]]\noperators = ['zoo:Op1']\ntrivial = true"
            );
            placement(&custom_set(&profile), &text_of(&sketch))
        };
        for blocker in under("zoo:Op0").blockers.iter().filter(|blocker| blocker.kind == CauseKind::Operator) {
            let (then, without) = (under(blocker.id().operator()), blocker.without.unwrap());
            prop_assert_eq!((without.partitions, without.supported_nodes), (then.partitions(), then.supported_nodes));
        }
    }
}

#[test]
fn the_effect_is_worked_out_for_255_causes_at_most() {
    let chain = (0..300_usize).map(|node| (node + 1, node.checked_sub(1).into_iter().collect())).collect();
    let blockers = placement(&custom_set(ONLY_OP0), &text_of(&chain)).blockers;
    assert_eq!((blockers.len(), blockers.iter().filter(|blocker| blocker.without.is_some()).count()), (300, 255));
}

#[test]
fn a_graph_may_have_more_stages_than_sixteen_bits_hold() {
    let chain = (0..66_000_usize).map(|node| ([0, 1, 0, 2][node % 4], Vec::from_iter(node.checked_sub(1)))).collect();
    let found = placement(&custom_set(ONLY_OP0), &text_of(&chain));
    let effects = found.blockers.iter().map(|it| it.without.map(|then| (then.supported_nodes, then.partitions)));
    assert_eq!((found.supported_nodes, found.partitions()), (33_000, 33_000));
    assert_eq!(Vec::from_iter(effects), [Some((49_500, 16_500)), Some((49_500, 16_501))]);
}

#[test]
fn nodes_that_differ_only_in_an_attribute_are_judged_apart() {
    let set = custom_set("[[rule]]\noperators = ['LeakyRelu']\nrequire = ['@alpha <= 0.5']");
    let node = |(at, alpha)| format!("y{at} = LeakyRelu<alpha={alpha}>(x); output y{at}\n");
    let nodes: String = [0.25, 0.75, 0.25, 0.25, 0.75].into_iter().enumerate().map(node).collect();
    assert_eq!(placement(&set, &format!("input x: float[2]\n{nodes}")).supported_nodes, 3);
}

const BRANCHES: &str = "input x: float[4]; input flag: bool[]; a = Tanh(x)
    b = If<then_branch={ t = Relu(a); u = Neg(t); output u }, else_branch={ e = Abs(a); output e }>(flag)
    y = Sigmoid(b); output y";

#[test]
fn subgraphs_are_partitioned_by_themselves_and_their_reads_count() {
    let found = placement(&provider_set("nnapi", Rules::Checker), BRANCHES);
    assert_eq!((found.nodes, found.subgraph_nodes, found.partition_sizes.to_vec()), (6, 3, vec![1, 1, 2, 1]));
}

#[test]
fn a_provider_without_subgraphs_leaves_them() {
    let found = placement(&provider_set("nnapi", Rules::Provider), BRANCHES);
    assert_eq!(
        (found.partition_sizes.to_vec(), found.refused),
        (vec![1, 1], Refusals { operator: 1, other: 3, ..<_>::default() })
    );
}

#[test]
fn a_lone_reshape_is_dropped_unless_removing_a_cause_gives_it_company() {
    let text = "input x: float[2,2]; const s: int64[1] = {4}; a = Erf(x); b = Reshape(a, s); y = Erf(b); output y";
    let found = placement(&provider_set("nnapi", Rules::Provider), text);
    let effect = |blocker: &Blocker| (blocker.cause.to_string(), blocker.without.unwrap().supported_nodes);
    assert_eq!(found.supported_nodes, 0);
    assert_eq!(
        found.blockers.iter().map(effect).collect::<Vec<_>>(),
        [
            ("Erf: the operator is not supported".to_owned(), 3),
            ("a lone Reshape, Flatten or Identity is not worth a partition".to_owned(), 1)
        ]
    );
}

#[test]
fn ignoring_shapes_keeps_the_rank_limit() {
    let text = "input x: float[N,2]; input z: float[N,1,1,1,1,1]; a = Relu(x); b = Relu(z); output a; output b";
    let found = &provider_set("coreml-mlprogram", Rules::Checker).assess(
        &model(text),
        IfFixed::IgnoreShapes,
        crate::catalog::Releases::ALL,
    )[0];
    assert_eq!(View::BOTH.map(|view| found.placement(view).unwrap().supported_nodes), [0, 1]);
}

#[test]
fn blockers_are_ranked_over_a_zoo_by_the_verdicts_they_would_change() {
    let nnapi = provider_set("nnapi", Rules::Provider);
    let padded = "input x: float[1,1,4,4]; const p: int64[8]; a = Tanh(x); b = Pad<mode=\"reflect\">(a, p)
                  y = Sigmoid(b); output y";
    let doubly = "input x: float[N]; a = Erf(x); b = Erf(a); y = Erf(b); output y";
    let zoo = [doubly, padded, padded]
        .map(|text| nnapi.assess(&model(text), IfFixed::Optimised(None), crate::catalog::Releases::ALL).remove(0));
    let ranked = rank_blockers(&zoo);
    let lines: Vec<_> = ranked
        .iter()
        .filter(|row| row.view == View::AsIs)
        .map(|row| format!("{} -> {}", row.cause, row.effect()))
        .collect();
    assert_eq!(
        lines,
        [
            "Pad: mode is reflect; only constant is supported -> 4 partitions become 2; 2 models become YES",
            "Erf: the operator is not supported -> nothing changes, as its nodes have other causes too",
            "an input has a dynamic shape -> nothing changes, as its nodes have other causes too",
        ]
    );
    assert_eq!(rank_blockers(zoo.iter().rev()), ranked);
}
