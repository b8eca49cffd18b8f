//! Rewrites that match a pattern at one node and return an [`Edit`]. To add one, add a row here and a case to `tests`.

mod activation;
mod conv;
mod focus;
mod gemm;
mod noop;
mod normalization;
mod pairs;
mod reshape;
#[cfg(test)]
mod tests;

use super::edit::Edit;
use super::{Trace, history, names};
use crate::catalog::{Op, Releases};
use crate::infer::InferenceMode;
use crate::ir::{GraphId, Model, NodeId};

type Matcher = for<'a> fn(&Model<'a>, NodeId) -> Option<Edit<'a>>;

pub(super) struct Rule {
    /// As the runtime calls it.
    name: &'static str,
    /// The operators at which the pattern starts.
    ops: &'static [Op],
    find: Matcher,
    releases: Releases,
    /// See [`history::listing`].
    last_listed_opset: u32,
}

const fn rule(name: &'static str, ops: &'static [Op], find: Matcher) -> Rule {
    Rule { name, ops, find, releases: Releases::ALL, last_listed_opset: u32::MAX }
}

impl Rule {
    const fn only_in(self, releases: Releases) -> Self {
        Self { releases, ..self }
    }

    const fn once_listed_to(self, last_listed_opset: u32) -> Self {
        Self { last_listed_opset, ..self }
    }

    fn edit_at<'a>(&self, model: &Model<'a>, node: NodeId) -> Option<Edit<'a>> {
        Some((self.find)(model, node)?.only_in(self.releases & history::listing(model, self.last_listed_opset)))
    }
}

/// The runtime's rule-based transformer, in its order.
pub(super) const LOCAL: &[Rule] = &[
    rule("EliminateIdentity", &[Op::Identity], noop::identity),
    rule("EliminateSlice", &[Op::Slice], noop::slice),
    rule("UnsqueezeElimination", &[Op::Unsqueeze], noop::unsqueeze_of_constant),
    rule("EliminateDropout", &[Op::Dropout], noop::dropout).once_listed_to(21),
    rule("ExpandElimination", &[Op::Expand], noop::expand),
    rule("CastElimination", &[Op::Cast], noop::cast),
    rule("PreShapeNodeElimination", &[Op::Cast], noop::cast_before_shape).once_listed_to(20),
    rule("NoopElimination", &[Op::Add, Op::Sub, Op::Mul, Op::Div], noop::arithmetic),
    rule("DivMulFusion", &[Op::Div], pairs::div_mul),
    rule("FuseReluClip", &[Op::Relu], pairs::relu_clip),
    rule("GemmSumFusion", &[Op::Gemm], gemm::gemm_sum),
    rule("GemmTransposeFusion", &[Op::Gemm], gemm::gemm_transpose).once_listed_to(20),
    rule("NotWhereFusion", &[Op::Where], pairs::not_where).once_listed_to(15),
    rule("ConvAddFusion", &[Op::Conv], conv::conv_add).once_listed_to(21),
    rule("ConvMulFusion", &[Op::Conv], conv::conv_mul).once_listed_to(21),
    rule("ConvBNFusion", &[Op::Conv, Op::ConvTranspose], conv::conv_batch_norm).once_listed_to(21),
    rule("Pad_Fusion", &[Op::Pad], conv::pad).once_listed_to(20),
    rule(names::MATMUL_BATCH_NORM, &[Op::MatMul], gemm::matmul_batch_norm),
    rule("ClipQuantRewrite", &[Op::Clip], activation::clip).only_in(history::ACTIVATION_BEFORE_QUANTIZE),
    rule("ReluQuantRewrite", &[Op::Relu], activation::relu).only_in(history::ACTIVATION_BEFORE_QUANTIZE),
    rule("LabelEncoderFusion", &[Op::MlLabelEncoder], pairs::label_encoders).only_in(history::LABEL_ENCODERS),
];
pub(super) const MATMUL_ADD: Rule = rule(names::MATMUL_ADD, &[Op::MatMul], gemm::matmul_add);
pub(super) const RESHAPE: Rule = rule("ReshapeFusion", &[Op::Reshape], reshape::reshape).once_listed_to(18);
pub(super) const SPACE_TO_DEPTH: Rule =
    rule(names::SPACE_TO_DEPTH, &[Op::Concat], focus::space_to_depth).only_in(history::SPACE_TO_DEPTH);
pub(super) const GELU: Rule =
    rule(names::BASIC_GELU, &[Op::Div], normalization::gelu).only_in(history::GELU_AND_LAYER_NORM);
pub(super) const LAYER_NORM: Rule =
    rule(names::BASIC_LAYER_NORM, &[Op::ReduceMean], normalization::layer_norm).only_in(history::GELU_AND_LAYER_NORM);

/// Tries the rules on each node that the graph has at the start.
pub(super) fn run(rules: &[Rule], model: &mut Model, graph: GraphId, mode: InferenceMode, trace: &mut Trace) {
    if !rules.iter().any(|rule| model.may_have(rule.ops)) {
        return;
    }
    // For each operator, a bit for each rule that starts there.
    let mut starting_at = [0_u32; Op::COUNT];
    for (bit, rule) in rules.iter().enumerate() {
        rule.ops.iter().for_each(|&op| starting_at[op as usize] |= 1 << bit);
    }
    let (mut next, end) = (0, model[graph].nodes().len());
    while let Some(mut node) = model.next_node(graph, (&mut next, end), |node| starting_at[node.op as usize] != 0) {
        let (op, first_new) = (model[node].op, model.node_limit());
        let mut untried = starting_at[op as usize];
        while untried != 0 && model[node].alive {
            let rule = &rules[untried.trailing_zeros() as usize];
            untried &= untried - 1;
            let Some(result) = rule.edit_at(model, node).and_then(|edit| edit.apply(model, mode)) else { continue };
            trace.fire(rule.name);
            trace.credit_new_nodes(model);
            // A Conv that has absorbed an Add goes on to the rule for a Mul.
            // One that has absorbed a Pad is the same node to the runtime, and its turn is still to come.
            match model[result].producer.filter(|&new| new.index() >= first_new) {
                Some(new) if model[new].op == model[node].op => node = new,
                Some(new) if model[node].op == Op::Pad => (node, untried) = (new, starting_at[model[new].op as usize]),
                _ => {}
            }
        }
    }
}
