//! What operators demand of a node beyond their schemas: in their inference, or when their kernel is made.

use super::scene::Scene;
use super::table::Row;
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
    demand("attribute_value", &[AveragePool, LpPool, MaxPool], "has a pad that is not smaller than its kernel", pool_pads),
    demand("attribute_value", &[Conv, ConvInteger, ConvTranspose, MsFusedConv, QLinearConv], "has both auto_pad and pads", both_paddings),
    demand("attribute_value", &[Conv, ConvInteger, ConvTranspose], "has a negative pad", negative_pads),
    demand("attribute_value", &[ConvTranspose, MaxUnpool], "has a window that does not fit its input's rank", window_axes),
    demand("attribute_value", &[LRN], "has an even size", even_window),
    demand("attribute_value", &[MsTokenizer], "has neither separators nor a tokenexp", separators),
    demand("attribute_value", &[MlLabelEncoder], "does not have as many values as keys", label_lists),
    demand("inference", &[BatchNormalization], "has inputs that differ in their number of channels", channels),
    demand("outputs", &[BatchNormalization], "has a number of outputs that does not fit its training_mode", training_outputs),
    demand("input_rank", &[Range], "has a constant input that is no scalar", range_scalars),
    demand("inputs", &[MsQLinearLeakyRelu, MsQLinearSigmoid], "leaves out its last input, on which the kernel crashes", lookup_inputs),
    demand("inputs", &[MsQLinearConcat], "does not have a scale and a zero point for each tensor", concat_inputs),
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
        Col2Im | Gemm if !scene.knows_ranks(node) => return None,
        Gemm => 2..=2,
        _ => 3..=3,
    };
    always(!allowed.contains(&first_rank(scene, node)?))
}

fn axis(scene: &Scene, node: NodeId) -> Option<Releases> {
    let (since, rank) = (scene.model[node].since(), first_rank(scene, node)?);
    let axis = scene.model[node].int("axis").unwrap_or(if since < 13 { 1 } else { -1 });
    always(since >= 11 && !(-rank..rank).contains(&axis))
}

fn cast(scene: &Scene, node: NodeId) -> Option<Releases> {
    always(ElemType::from_number(scene.model[node].int("to")?).is_none())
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

/// The kernel takes either.
fn both_paddings(scene: &Scene, node: NodeId) -> Option<Releases> {
    let node = &scene.model[node];
    always(node.string("auto_pad").filter(|kind| !kind.is_empty())? != b"NOTSET" && !node.ints("pads")?.is_empty())
}

/// Inference looks only if it knows every shape. ConvTranspose's came to look later.
fn window_axes(scene: &Scene, id: NodeId) -> Option<Releases> {
    let (model, node) = (scene.model, &scene.model[id]);
    let axes = scene.rank(model.input(id, 0)?)?.checked_sub(2).filter(|_| scene.knows_ranks(id))?;
    let misfits = |name: &str, count| node.ints(name).is_some_and(|list| !list.is_empty() && list.len() != count);
    let is_odd = ["kernel_shape", "strides", "dilations"].into_iter().any(|name| misfits(name, axes));
    match node.op {
        MaxUnpool => always(model.inputs(id).len() == 2 && (is_odd || misfits("pads", 2 * axes))),
        _ if scene.rank(model.input(id, 1)?)? != axes + 2 => None,
        _ if misfits("pads", 2 * axes) => Some(Releases::ALL),
        _ => is_odd.then_some(Releases::since(28)),
    }
}

fn negative_pads(scene: &Scene, id: NodeId) -> Option<Releases> {
    let is_negative = scene.model[id].ints("pads")?.iter().any(|&pad| pad < 0);
    (is_negative && scene.knows_ranks(id)).then_some(Releases::since(28))
}

fn even_window(scene: &Scene, node: NodeId) -> Option<Releases> {
    always(scene.model[node].int("size")? % 2 == 0)
}

/// The statistics, and the data's second axis, all count the channels.
fn channels(scene: &Scene, id: NodeId) -> Option<Releases> {
    let model = scene.model;
    let count = |index: usize| {
        let input = model.input(id, index).filter(|&input| scene.rank(input).is_some())?;
        model.shape(input)?.get(usize::from(index == 0))?.known()
    };
    let mut counts = (0..model.inputs(id).len()).filter_map(count);
    let first = counts.next().filter(|_| model[id].since() >= 14)?;
    always(counts.any(|other| other != first))
}

fn training_outputs(scene: &Scene, node: NodeId) -> Option<Releases> {
    let node = &scene.model[node];
    always(node.since() >= 14 && node.outputs.len() != if node.flag("training_mode") { 3 } else { 1 })
}

/// Inference looks once all three are constants.
fn range_scalars(scene: &Scene, node: NodeId) -> Option<Releases> {
    let (model, mut inputs) = (scene.model, scene.model.operands(node));
    always(model.operands(node).all(|input| model[input].constant) && inputs.any(|input| scene.rank(input) > Some(0)))
}

/// The kernel reads the output's zero point without asking whether the node has that many inputs.
fn lookup_inputs(scene: &Scene, node: NodeId) -> Option<Releases> {
    always(scene.model.inputs(node).len() == 4)
}

fn concat_inputs(scene: &Scene, node: NodeId) -> Option<Releases> {
    let count = scene.model.inputs(node).len();
    always(count < 5 || count % 3 != 2)
}

fn separators(scene: &Scene, node: NodeId) -> Option<Releases> {
    always(["separators", "tokenexp"].into_iter().all(|name| scene.model[node].attr(name).is_none()))
}

fn label_lists(scene: &Scene, node: NodeId) -> Option<Releases> {
    let node = &scene.model[node];
    let count = |kind: &[u8]| node.attrs.iter().find(|attr| attr.name.0.starts_with(kind))?.value.list_len();
    always(node.since() >= 2 && count(b"keys_")? != count(b"values_")?)
}
