//! What operators demand of a node beyond their schemas: in their inference, or when their kernel is made.

use super::table::{Row, Scene};
use crate::catalog::Op::{self, *};
use crate::catalog::{Level, Releases};
use crate::ir::{ElemType, NodeId};

const fn demand(
    id: &'static str,
    ops: &'static [Op],
    cause: &'static str,
    failing: fn(&Scene, NodeId) -> Option<Releases>,
) -> Row {
    Row { id, ops, level: Level::None, cause, failing }
}

#[rustfmt::skip]
pub(super) const ROWS: &[Row] = &[
    demand("input_rank", &[Col2Im, EyeLike, GRU, Gemm, LSTM, RNN, TfIdfVectorizer], "has a first input of a rank that it does not take", rank),
    demand("attribute_value", &[Hardmax, LogSoftmax, Softmax], "has an axis that is out of range", axis),
    demand("attribute_value", &[Cast], "casts to no valid type", cast),
    demand("attribute_value", &[DepthToSpace, GRU, LSTM, Pad, RNN, Resize, Upsample], "has an unknown mode or direction", mode),
    demand("attribute_value", &[GRU, LSTM, RNN], "has layout 1, which the CPU kernel does not take", batch_first),
    demand("attribute_value", &[GRU, LSTM, RNN], "lacks a hidden_size, which the CPU kernel needs", hidden_size),
    demand("attribute_value", &[AveragePool, LpPool, MaxPool], "has a pad that is not smaller than its kernel", pool_pads),
    demand("attribute_value", &[DFT], "is both inverse and one-sided", inverse_real),
    demand("attribute_value", &[Split], "has neither sizes nor num_outputs", split),
    demand("attribute_value", &[MsAttention], "has a hidden size that its heads do not divide", heads),
    demand("input_type", &[Pad], "has constant axes of int32, which inference cannot read", pad_axes),
];

fn always(fails: bool) -> Option<Releases> {
    fails.then_some(Releases::ALL)
}

fn first_rank(scene: &Scene, node: NodeId) -> Option<i64> {
    Some(scene.rank(scene.model.input(node, 0)?)? as i64)
}

fn rank(scene: &Scene, node: NodeId) -> Option<Releases> {
    let allowed = match scene.model[node].op {
        TfIdfVectorizer => 1..=2,
        EyeLike => 2..=2,
        Col2Im | Gemm if scene.model.operands(node).any(|input| scene.rank(input).is_none()) => return None,
        Gemm => 2..=2,
        _ => 3..=3,
    };
    always(!allowed.contains(&first_rank(scene, node)?))
}

fn axis(scene: &Scene, node: NodeId) -> Option<Releases> {
    let (axis, rank) = (scene.model[node].int("axis")?, first_rank(scene, node)?);
    always(scene.model[node].since() >= 11 && !(-rank..rank).contains(&axis))
}

fn cast(scene: &Scene, node: NodeId) -> Option<Releases> {
    always(ElemType::from_number(scene.model[node].int("to")?).is_none())
}

fn mode(scene: &Scene, node: NodeId) -> Option<Releases> {
    let node = &scene.model[node];
    let (name, known): (_, &[&str]) = match node.op {
        DepthToSpace => ("mode", &["DCR", "CRD"]),
        Pad => ("mode", &["constant", "reflect", "edge", "wrap"]),
        Resize | Upsample => ("mode", &["nearest", "linear", "cubic"]),
        _ => ("direction", &["forward", "reverse", "bidirectional"]),
    };
    let given = node.string(name)?;
    always(!known.iter().any(|known| known.as_bytes() == given))
}

fn batch_first(scene: &Scene, node: NodeId) -> Option<Releases> {
    always(scene.model[node].flag("layout"))
}

fn hidden_size(scene: &Scene, node: NodeId) -> Option<Releases> {
    always(scene.model[node].int("hidden_size").is_none())
}

/// Whether any of a pool's pads, which are listed for the starts of the axes and then for their ends, fills its kernel.
pub(super) fn fills_kernel(pads: impl Iterator<Item = i64>, kernel: &[i64]) -> bool {
    pads.zip(kernel.iter().chain(kernel)).any(|(pad, &size)| pad >= size)
}

fn pool_pads(scene: &Scene, node: NodeId) -> Option<Releases> {
    let node = &scene.model[node];
    always(fills_kernel(node.ints("pads")?.iter().copied(), node.ints("kernel_shape")?))
}

fn inverse_real(scene: &Scene, node: NodeId) -> Option<Releases> {
    (scene.model[node].flag("inverse") && scene.model[node].flag("onesided")).then_some(Releases::until(24))
}

fn split(scene: &Scene, id: NodeId) -> Option<Releases> {
    let (model, node) = (scene.model, &scene.model[id]);
    let axis = || crate::infer::position(node.int("axis").unwrap_or(0), first_rank(scene, id)? as usize);
    let is_bare = node.since() >= 18 && model.inputs(id).len() == 1 && node.attr("num_outputs").is_none();
    always(is_bare && model.shape(model.input(id, 0)?)?[axis()?].known().is_some())
}

/// The kernel looks when it packs constant weights. Earlier releases fail only on the first run.
fn heads(scene: &Scene, id: NodeId) -> Option<Releases> {
    let (model, node) = (scene.model, &scene.model[id]);
    let weights =
        model.input(id, 1).filter(|&weights| model[weights].constant && node.attr("qkv_hidden_sizes").is_none())?;
    let hidden = model.shape(weights)?.get(1)?.known()? / 3;
    (hidden.checked_rem(node.int("num_heads")?)? != 0).then_some(Releases::since(32))
}

fn pad_axes(scene: &Scene, node: NodeId) -> Option<Releases> {
    let axes = &scene.model[scene.model.input(node, 3)?];
    first_rank(scene, node).and(always(axes.constant && axes.ty.elem() == Some(ElemType::Int32)))
}
