//! A Reshape's computed target becomes a constant, and a run of reshaping nodes becomes one.

use smallvec::SmallVec;

use crate::catalog::Op;
use crate::ir::{Dim, MAX_RANK, Model, NodeId, Tensor, ValueId};
use crate::optimize::edit::{Edit, NewNode, Operand};
use crate::optimize::history::{self, given};
use crate::optimize::pattern::{constant_input, data_reader, fed_by, require, sole_reader};

/// In a Reshape's target: keep the input's size on this axis.
const COPIED: Dim = Dim::Known(0);
/// In a Reshape's target: whatever size is left.
const REMAINDER: Dim = Dim::Known(-1);

pub(super) fn reshape<'a>(model: &Model<'a>, node: NodeId) -> Option<Edit<'a>> {
    require(model[node].since() >= 5 && !model[node].flag("allowzero"))?;
    constant_target(model, node).or_else(|| merged_run(model, node))
}

/// `Concat(Shape(x)[0], 12, computed)` as the target for `x` is `[0, 12, -1]`.
fn constant_target<'a>(model: &Model<'a>, reshape: NodeId) -> Option<Edit<'a>> {
    let concat = fed_by(model, reshape, 1, Op::Concat).filter(|&concat| sole_reader(model, concat).is_some())?;
    let data = model.input(reshape, 0)?;
    let mut target = SmallVec::<[Dim; 8]>::new();
    for (index, part) in model.operands(concat).enumerate() {
        // The runtime looks for these constants in the Reshape's own graph only.
        if model[part].constant && model[part].graph == model[concat].graph {
            target.extend_from_slice(model.int_elements(part)?);
        } else if copies_size(model, concat, index, data, target.len()).is_some() {
            target.push(COPIED);
        } else {
            require(is_one_element(model, part) || is_unsqueezed_size(model, concat, index).is_some())?;
            target.push(REMAINDER);
        }
        require(target.len() <= MAX_RANK)?;
    }
    require(target.iter().filter(|&&size| size == REMAINDER).count() <= 1)?;
    Some(Edit::constant(concat, Tensor::of_ints(model.arena, target.into_iter())))
}

fn is_one_element(model: &Model, value: ValueId) -> bool {
    model[value].ty.element_count() == Some(1)
}

/// The Unsqueeze on axis 0 that computes one of a Concat's inputs.
fn unsqueeze_into(model: &Model, concat: NodeId, index: usize) -> Option<NodeId> {
    let node = fed_by(model, concat, index, Op::Unsqueeze)?;
    let by_input = || Some(model.int_elements(constant_input(model, node, 1)?)? == [Dim::Known(0)]);
    model[node].ints("axes").map(|axes| axes == [0]).or_else(by_input)?.then_some(node)
}

/// The Gather, and the tensor, of `Gather(Shape(tensor))` as the input of `unsqueeze`.
fn gathered_size(model: &Model, unsqueeze: NodeId) -> Option<(NodeId, ValueId)> {
    let gather = fed_by(model, unsqueeze, 0, Op::Gather)?;
    let shape = fed_by(model, gather, 0, Op::Shape)?;
    require(!model[shape].flag("start") && model[shape].attr("end").is_none())?;
    Some((gather, model.input(shape, 0)?))
}

/// Whether the Concat's input is the size of `data` on `axis`.
fn copies_size(model: &Model, concat: NodeId, index: usize, data: ValueId, axis: usize) -> Option<()> {
    let (gather, measured) = gathered_size(model, unsqueeze_into(model, concat, index)?)?;
    let picked = constant_input(model, gather, 1).filter(|&picked| model[picked].graph == model[gather].graph)?;
    require(model.int_elements(picked)? == [Dim::Known(axis as i64)])?;
    require(match (model.shape(measured), model.shape(data)) {
        _ if measured == data => true,
        (Some(a), Some(b)) => {
            let are_equal = a == b && model[data].ty.is_static();
            a.get(axis)?.same_as(*b.get(axis)?) && (are_equal || model.is_loaded_by(history::RESHAPE_COMPARES_ONE_AXIS))
        }
        _ => is_square_projection(model, data, measured).is_some(),
    })?;
    require(model.opset() < 21 || model.is_loaded_by(history::RESHAPE_COPIES_SIZES_FROM_OPSET_21))
}

/// `data` is `Add(MatMul(source, square weights), bias)`, so it has the shape of `source`.
fn is_square_projection(model: &Model, data: ValueId, source: ValueId) -> Option<()> {
    let add = model[data].producer.filter(|&add| model[add].op == Op::Add)?;
    let matmul = fed_by(model, add, 0, Op::MatMul)?;
    let &[width] = model.shape(constant_input(model, add, 1)?)? else { return None };
    require(model.source(matmul, 0) == Some(model[source].producer?))?;
    require(model.shape(model.input(matmul, 1)?)? == [width, width])?;
    require(model.is_loaded_by(history::listing(model, 12)))
}

/// Ways to tell that an Unsqueeze gives one element, where inference has not.
fn is_unsqueezed_size(model: &Model, concat: NodeId, index: usize) -> Option<()> {
    let unsqueeze = unsqueeze_into(model, concat, index)?;
    let scaled = fed_by(model, unsqueeze, 0, Op::Div).or(fed_by(model, unsqueeze, 0, Op::Mul));
    let decisive = match gathered_size(model, unsqueeze) {
        Some((gather, _)) => model.input(gather, 1),
        None => model.input(scaled.unwrap_or(unsqueeze), 0),
    };
    require(is_one_element(model, decisive?))
}

/// A Reshape, and the Reshapes, Squeezes and Unsqueezes of static shape that follow it.
fn merged_run<'a>(model: &Model<'a>, first: NodeId) -> Option<Edit<'a>> {
    let static_shape =
        |node: NodeId| model[node].output(0).filter(|&y| model[y].ty.is_static()).and_then(|y| model.shape(y));
    let joins = |&node: &NodeId| {
        matches!(model[node].op, Op::Reshape | Op::Squeeze | Op::Unsqueeze)
            && model[node].outputs.len() == 1
            && static_shape(node).is_some()
            && (!model[node].flag("allowzero") || model.is_loaded_by(history::RESHAPE_RUNS_WITH_ZEROS))
    };
    let next = |&node: &NodeId| data_reader(model, node).filter(joins);
    let run: SmallVec<[NodeId; 4]> = std::iter::successors(Some(first), next).collect();
    let [_, .., last] = run[..] else { return None };
    let target = Tensor::of_ints(model.arena, static_shape(last)?.iter().copied());
    let merged = NewNode::new(Op::Reshape, [Operand::Value(model.input(first, 0)?), Operand::Constant(target)]);
    let is_empty = static_shape(last)?.contains(&Dim::Known(0));
    Some(Edit::fuse(&run, [merged]).only_in(history::RESHAPE_RUNS & given(is_empty, history::RESHAPE_RUNS_WITH_ZEROS)))
}
