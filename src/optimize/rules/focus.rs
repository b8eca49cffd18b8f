//! Four Slices that each take every second pixel, joined on the channel axis, become a SpaceToDepth.

use smallvec::SmallVec;

use crate::catalog::Op;
use crate::ir::{Attr, AttrValue, Data, Dim, ElemType, Ints, Model, NodeId, Tensor, Type, ValueId};
use crate::optimize::edit::{Edit, NewNode, Operand};
use crate::optimize::pattern::{constant_input, fed_by, require};

/// The runtime does not make the newer version of the operator.
const LAST_OPSET: u32 = 27;
const RANK: usize = 4;
const BLOCK: i64 = 2;
/// The Slices' starts on the two spatial axes, in the order in which SpaceToDepth stacks them.
const CORNERS: [[i64; RANK]; 4] = [[0, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0], [0, 0, 1, 1]];
const STEPS: [i64; RANK] = [1, 1, BLOCK, BLOCK];

/// If the Slices come in another order, as in YOLOv5, a Gather puts the channels into that order.
pub(super) fn space_to_depth<'a>(model: &Model<'a>, concat: NodeId) -> Option<Edit<'a>> {
    require(model.inputs(concat).len() == CORNERS.len() && matches!(model[concat].int("axis")?, 1 | -3))?;
    require(model.opset() <= LAST_OPSET)?;
    let slices = (0..CORNERS.len()).map(|input| fed_by(model, concat, input, Op::Slice));
    let mut nodes: SmallVec<[NodeId; 5]> = slices.collect::<Option<_>>()?;
    let image = model.input(nodes[0], 0)?;
    let Type::Tensor(Some(ElemType::Float | ElemType::Double), Some(shape @ &[_, channels, _, _])) = model[image].ty
    else {
        return None;
    };
    let ends = bounds(model, nodes[0], image)?[1];
    let reaches_end = |(&end, size): (&i64, &Dim)| end == i64::MAX || size.known().is_some_and(|size| end >= size);
    require(ends.iter().zip(shape).all(reaches_end))?;
    let corner = |&slice: &NodeId| {
        let found = bounds(model, slice, image)?;
        CORNERS.iter().position(|&starts| found == [starts, ends, STEPS])
    };
    let order: SmallVec<[usize; 4]> = nodes.iter().map(corner).collect::<Option<_>>()?;
    require((0..CORNERS.len()).all(|corner| order.contains(&corner)))?;

    nodes.push(concat);
    let blocksize = Attr::new("blocksize", AttrValue::Int(BLOCK));
    let fused = NewNode::new(Op::SpaceToDepth, [Operand::Value(image)]).with_attr(blocksize);
    if order.is_sorted() {
        return Some(Edit::fuse(&nodes, [fused]));
    }
    let count = model.arena.alloc([Dim::Known(channels.known()?.checked_mul(BLOCK * BLOCK)?)]);
    let indices = Operand::Constant(Tensor { ty: Type::tensor(ElemType::Int64, count), data: Data::Derived });
    let gather = NewNode::new(Op::Gather, [Operand::Previous, indices]).with_attr(Attr::new("axis", AttrValue::Int(1)));
    Some(Edit::fuse(&nodes, [fused, gather]))
}

/// The start, the end and the step on each axis, for a Slice of `image`.
fn bounds(model: &Model, slice: NodeId, image: ValueId) -> Option<[[i64; RANK]; 3]> {
    let list = |input| model.ints(constant_input(model, slice, input)?);
    let given = [list(1)?, list(2)?, list(4)?];
    let axes: Ints = if model.input(slice, 3).is_some() { list(3)? } else { (0..given[0].len() as i64).collect() };
    require(model.input(slice, 0) == Some(image))?;
    let mut bounds = [[0; RANK], [i64::MAX; RANK], [1; RANK]];
    for (full, given) in bounds.iter_mut().zip(given) {
        axes.iter().zip(given).for_each(|(axis, number)| full[axis.rem_euclid(RANK as i64) as usize] = number);
    }
    Some(bounds)
}
