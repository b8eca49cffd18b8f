//! What the rules need to know of a model, gathered in one pass over its nodes.
//!
//! Evidence adds up over the graphs before and after the basic rewrites, so a pattern counts if either shows it.

use std::sync::LazyLock;

use super::OpSet;
use super::optimizers::RULES;
use super::rule::{Condition, Mark, Rule};
use crate::catalog::Op;
use crate::ir::{ElemType, Model, NodeId, Role, ValueId};

/// How many removable nodes an edge is followed through.
const MAX_HOPS: usize = 6;
/// No pattern enters a node through a later input.
const DATA_INPUTS: usize = 3;
const IMAGE_RANK: usize = 4;

/// The operators of which some rule asks what feeds them.
static FED: LazyLock<OpSet> = LazyLock::new(|| {
    let mut fed = OpSet::default();
    for condition in RULES.iter().flat_map(|rule| rule.when) {
        if let Condition::Feeds(_, consumers) = condition {
            consumers.iter().for_each(|&op| fed.insert(op));
        }
    }
    fed
});

#[derive(Default)]
pub(in crate::needs) struct Evidence {
    opset: u32,
    present: OpSet,
    on_images: OpSet,
    /// By consumer: the operators that feed it.
    feeders: Vec<OpSet>,
    marks: u32,
}

impl Evidence {
    pub fn gather(&mut self, model: &Model) {
        self.opset = model.opset();
        self.feeders.resize(Op::COUNT, OpSet::default());
        let fed = *FED;
        let mut sliced = vec![false; model.value_limit()];
        for node in model.all_nodes() {
            let op = model[node].op;
            self.present.insert(op);
            for value in model.operands(node).take(if fed.contains(op) { DATA_INPUTS } else { 0 }) {
                add_feeders(model, value, &mut self.feeders[op as usize]);
            }
            if let Some(data) = model.input(node, 0) {
                if model[data].ty.rank().is_none_or(|rank| rank == IMAGE_RANK) {
                    self.on_images.insert(op);
                }
                if let Some(mark) = mark_of(model, node, data, &mut sliced) {
                    self.note(mark);
                }
            }
        }
    }

    pub fn saw_float16(&mut self) {
        self.note(Mark::Float16);
    }

    pub(super) fn present(&self) -> OpSet {
        self.present
    }

    /// `possible` holds the operators that are present or may have been created.
    pub(super) fn allows(&self, rule: &Rule, possible: &OpSet) -> bool {
        rule.when.iter().all(|condition| self.supports(condition, possible))
    }

    fn supports(&self, condition: &Condition, possible: &OpSet) -> bool {
        match *condition {
            Condition::Has(ops) => possible.contains_any(ops),
            Condition::Feeds(producers, consumers) => consumers
                .iter()
                .any(|&op| self.feeders.get(op as usize).is_some_and(|feeders| feeders.contains_any(producers))),
            Condition::OnImages(ops) => self.on_images.contains_any(ops),
            Condition::Shows(mark) => self.marks >> mark as u32 & 1 == 1,
            Condition::FromOpset(opset) => self.opset >= opset,
        }
    }

    fn note(&mut self, mark: Mark) {
        self.marks |= 1 << mark as u32;
    }
}

/// Adds the operators that compute a value, or would once an optimizer has removed the nodes after them.
pub(in crate::needs) fn add_feeders(model: &Model, mut value: ValueId, feeders: &mut OpSet) {
    for _ in 0..=MAX_HOPS {
        let Some(producer) = model[value].producer else { return };
        feeders.insert(model[producer].op);
        let Some(earlier) = passed_through(model, producer) else { return };
        value = earlier;
    }
}

/// The data input of a node that an optimizer may remove, fold into its neighbour, or move a pattern across.
fn passed_through(model: &Model, node: NodeId) -> Option<ValueId> {
    use Op::*;
    match model[node].op {
        Identity | Dropout | Cast | Expand | Slice | Reshape | Squeeze | Unsqueeze | Transpose | MaxPool | Pad
        | BatchNormalization => model.input(node, 0),
        Add | Sub | Mul | Div => match *model.inputs(node) {
            [Some(data), Some(other)] | [Some(other), Some(data)] if model[other].constant => Some(data),
            _ => None,
        },
        _ => None,
    }
}

/// `data` is the node's first input; `sliced` marks the values of which a part has been taken so far.
fn mark_of(model: &Model, node: NodeId, data: ValueId, sliced: &mut [bool]) -> Option<Mark> {
    use Op::*;
    let producer = |value: ValueId| model[value].producer.map(|producer| model[producer].op);
    let dequantized = |value| matches!(producer(value), Some(DequantizeLinear | MsDequantizeLinear));
    let mut parameters = model.operands(node).skip(1);
    let (mark, shown) = match model[node].op {
        MaxPool => (Mark::QuantizedMaxPool, dequantized(data) || !model.elem(data).is_some_and(ElemType::is_float)),
        Gather | Slice => {
            // Bounds that are still computed here may be ones that the runtime folds.
            let fixed_part = producer(data) != Some(Shape) && parameters.all(|value| model[value].role != Role::Input);
            (Mark::SlicedTwice, fixed_part && std::mem::replace(&mut sliced[data.index()], true))
        }
        Concat => (Mark::FourPhases, joins_four_strided_slices(model, node)),
        Pad | Tile | Resize | Upsample => (Mark::ComputedPerAxisInput, parameters.any(|value| !model[value].constant)),
        Transpose => (Mark::TransposedOutput, model[node].results().any(|value| model[value].is_graph_output())),
        Conv | ConvTranspose | Gemm => (Mark::FloatParameters, !parameters.all(dequantized)),
        Add | Sub | Mul | Div | Pow | Mod | Min | Max | Sum | Mean | PRelu | Where | And | Or | Xor | BitShift
        | Equal | Less | Greater | LessOrEqual | GreaterOrEqual | MsQLinearAdd | MsQLinearMul => {
            (Mark::RankGap, has_rank_gap(model, node))
        }
        _ => return None,
    };
    shown.then_some(mark)
}

fn joins_four_strided_slices(model: &Model, concat: NodeId) -> bool {
    const PHASES: usize = 4;
    const STEPS_INPUT: usize = 4;
    let is_strided = |slice: NodeId| {
        let steps = || model.input(slice, STEPS_INPUT);
        model[slice].op == Op::Slice
            && steps().is_some_and(|steps| model.ints(steps).is_none_or(|steps| steps.iter().any(|&step| step != 1)))
    };
    model.inputs(concat).len() == PHASES && (0..PHASES).all(|input| model.source(concat, input).is_some_and(is_strided))
}

fn has_rank_gap(model: &Model, node: NodeId) -> bool {
    let rank = |value: ValueId| model[value].ty.rank();
    // The runtime may know a rank that zooscan does not, and it may be any.
    let highest = model.operands(node).map(|value| rank(value).unwrap_or(usize::MAX)).max().unwrap_or(0);
    model.operands(node).any(|value| {
        let reshaped_in_place = model[value].constant && model[value].use_count() == 1;
        !reshaped_in_place && rank(value).is_none_or(|rank| (1..highest).contains(&rank))
    })
}
