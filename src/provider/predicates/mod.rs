//! The few conditions that need code. A profile names one with `passes NAME`.

mod fusions;
mod logic;
mod rank_six;
mod resize;

use self::logic::{all, equal, letters_in_order};
use super::CauseKind;
use super::site::Site;
use super::units::clip_range;
use crate::catalog::Op;
use crate::infer::position;
use crate::ir::{Data, Dim, Ints};

#[derive(Debug)]
pub(super) struct Predicate {
    pub name: &'static str,
    /// With `demand`, it makes "SUBJECT must be DEMAND".
    pub subject: &'static str,
    /// `is` or `are`, as the subject takes.
    pub verb: &'static str,
    pub demand: &'static str,
    pub failure: &'static str,
    pub kind: CauseKind,
    /// `None` where too little is known.
    pub test: fn(&Site) -> Option<bool>,
}

macro_rules! predicates {
    ($($kind:ident $name:literal $test:path: $subject:literal $verb:ident $demand:literal else $failure:literal)*) => {
        pub(super) static PREDICATES: &[Predicate] = &[$(Predicate {
            name: $name, subject: $subject, verb: stringify!($verb), demand: $demand,
            failure: $failure, kind: CauseKind::$kind, test: $test,
        },)*];
    };
}

predicates! {
    Other "axes-are-listed" axes_are_listed:
        "the axes" are "stored as a list of integers"
        else "the axes are stored as raw bytes"
    DynamicShape "axis-is-fixed" axis_is_fixed:
        "the size along the axis" is "fixed"
        else "the size along the axis is dynamic"
    Other "axis-is-last" axis_is_last:
        "the axis" is "the last one"
        else "the axis is not the last one"
    Other "batches-match" batches_match:
        "the inputs" are "of equal rank and batch sizes"
        else "the inputs differ in rank or batch sizes"
    Other "bias-fills-row" bias_fills_row:
        "the bias" is "one row of the output"
        else "the bias is not one row of the output"
    Other "bias-matches-weights" bias_matches_weights:
        "the bias's first size" is "a size of the weights"
        else "the bias's first size is no size of the weights"
    Other "blocks-divide-k" blocks_divide_k:
        "K" is "a multiple of block_size"
        else "K is not a multiple of block_size"
    DynamicShape "channels-are-fixed" channels_are_fixed:
        "size 1 of input 0" is "fixed"
        else "size 1 of input 0 is dynamic"
    Other "clips-as-relu" clips_as_relu:
        "the range" is "0 to 6, or -1 to 1"
        else "the range is neither 0 to 6 nor -1 to 1"
    Other "clips-to-range" clips_to_range:
        "the bounds" are "different"
        else "the bounds are equal"
    Other "drops-an-axis" rank_six::drops_an_axis:
        "the node" is "part of a Reshape, Transpose and Reshape that can do without an axis"
        else "the node is not part of a Reshape, Transpose and Reshape that can do without an axis"
    Other "einsum-is-matmul" einsum_is_matmul:
        "the equation" is "a matrix product"
        else "the equation is not one of the supported matrix products"
    DynamicShape "fixed-but-for-batch" fixed_but_for_batch:
        "the sizes of input 0 after the first" are "fixed"
        else "a size of input 0 after the first is dynamic"
    Other "folds-rank-six" rank_six::folds:
        "the node" is "part of a pattern that can be written with fewer than six axes"
        else "the node is not part of a pattern that can be written with fewer than six axes"
    Other "in-dynamic-quantisation" fusions::in_dynamic_quantisation:
        "the node" is "part of a dynamically quantised product"
        else "the node is not part of a dynamically quantised product that can be fused"
    Other "in-gelu" fusions::in_gelu:
        "the node" is "part of an unquantised Gelu pattern"
        else "the node is not part of an unquantised Gelu pattern"
    Other "input-has-one-reader" input_has_one_reader:
        "input 0" is "read by this node alone"
        else "input 0 is needed elsewhere too"
    Other "inputs-share-type" inputs_share_type:
        "the inputs" are "of one type"
        else "the inputs differ in type"
    Other "keeps-quantisation" keeps_quantisation:
        "the output's scale and zero point" are "those of the input"
        else "the output's scale or zero point differs from the input's"
    Other "kernel-exceeds-one" kernel_exceeds_one:
        "the kernel" is "larger than 1 by 1"
        else "the kernel is 1 by 1"
    DynamicShape "output-plane-exceeds-one" resize::plane_exceeds_one:
        "the last two sizes of the output" are "fixed and above 1"
        else "one of the last two sizes of the output is dynamic or 1"
    Other "pads-are-equal" pads_are_equal:
        "the pads" are "equal"
        else "the pads differ from one another"
    Other "pads-last-two-axes" pads_last_two_axes:
        "the padding" is "on the last two axes only"
        else "an axis before the last two is padded"
    Other "range-within-rank" range_within_rank:
        "start and end" are "axes of the input"
        else "start or end is no axis of the input"
    Other "resize-grows" resize::grows:
        "the output" is "larger than the input"
        else "the output is no larger than the input"
    Other "resize-grows-whole" resize::grows_whole:
        "the factors" are "whole numbers"
        else "a factor is not a whole number"
    DynamicShape "resize-has-fixed-plane" resize::has_fixed_plane:
        "the last two sizes of input 0" are "fixed"
        else "one of the last two sizes of input 0 is dynamic"
    Other "resize-keeps-axis-1" resize::keeps_axis_1:
        "the channel axis" is "of a fixed size, and unchanged"
        else "the channel axis is dynamic or resized"
    Other "resize-keeps-channels" resize::keeps_channels:
        "the first two axes" are "unchanged"
        else "the batch or channel axis is resized"
    Other "resize-last-two-axes" resize::last_two_axes:
        "the resizing" is "on the last two axes only"
        else "an axis before the last two is resized"
    Other "resize-shrinks-evenly" resize::shrinks_evenly:
        "each shrunken size" is "an exact fraction of the input's"
        else "a size does not shrink by an exact divisor"
    Other "splits-evenly" splits_evenly:
        "the parts" are "equal"
        else "the parts are not equal"
    Other "weights-are-local" weights_are_local:
        "the weights" are "stored in the node's own graph"
        else "the weights are stored in an outer graph"
}

fn all_equal<T: PartialEq>(numbers: &[T]) -> bool {
    numbers.windows(2).all(|pair| pair[0] == pair[1])
}

fn axes_are_listed(site: &Site) -> Option<bool> {
    Some(site.input(1).is_some_and(|axes| matches!(site.model[axes.value].data, Some(Data::Listed(_)))))
}

/// A Split's axis is the first by default, and that of others the last.
fn axis_is_fixed(site: &Site) -> Option<bool> {
    let axis = site.node.int("axis").unwrap_or(if site.node.op == Op::Split { 0 } else { -1 });
    Some(site.shape(0).is_none_or(|shape| position(axis, shape.len()).is_none_or(|axis| shape[axis].is_static())))
}

fn axis_is_last(site: &Site) -> Option<bool> {
    let axis = site.node.int("axis").unwrap_or(-1);
    Some(axis == -1 || axis == site.shape(0)?.len() as i64 - 1)
}

fn batches_match(site: &Site) -> Option<bool> {
    let (a, b) = (site.shape(0)?, site.shape(1)?);
    if a.len() != b.len() {
        return Some(false);
    }
    all(a.iter().zip(b).rev().skip(2).map(|(&a, &b)| equal(a, b)))
}

fn bias_fills_row(site: &Site) -> Option<bool> {
    if site.input(2).is_none() {
        return Some(true);
    }
    let columns = *site.shape(1)?.get(if site.node.flag("transB") { 0 } else { 1 })?;
    let Some((&last, leading)) = site.shape(2)?.split_last() else { return Some(false) };
    all(leading.iter().map(|&size| equal(size, Dim::Known(1))).chain([equal(last, columns)]))
}

fn bias_matches_weights(site: &Site) -> Option<bool> {
    let Some(&first) = site.shape(2).and_then(<[Dim]>::first) else { return Some(true) };
    Some(site.shape(1)?.contains(&first))
}

fn blocks_divide_k(site: &Site) -> Option<bool> {
    Some(site.node.int("K")?.checked_rem(site.node.int("block_size")?)? == 0)
}

fn channels_are_fixed(site: &Site) -> Option<bool> {
    Some(site.shape(0).and_then(|shape| shape.get(1)).is_some_and(|size| size.is_static()))
}

fn clips_as_relu(site: &Site) -> Option<bool> {
    Some([(0.0, 6.0), (-1.0, 1.0)].contains(&clip_range(site.model, site.id)?))
}

fn clips_to_range(site: &Site) -> Option<bool> {
    clip_range(site.model, site.id).map(|(min, max)| min != max)
}

/// A batched product, with the second input plain or transposed, or one of the two forms that relative position
/// embeddings use.
fn einsum_is_matmul(site: &Site) -> Option<bool> {
    const FORMS: [&str; 8] = [
        "ab,bc->ac",
        "ab,cb->ac",
        "abc,acd->abd",
        "abc,adc->abd",
        "abcd,abde->abce",
        "abcd,abed->abce",
        "abcd,bed->abce",
        "abcd,ced->abce",
    ];
    let equation = letters_in_order(site.node.string("equation")?);
    Some(FORMS.iter().any(|form| form.as_bytes() == equation))
}

fn fixed_but_for_batch(site: &Site) -> Option<bool> {
    Some(site.shape(0).is_some_and(|shape| shape.iter().skip(1).all(|size| size.is_static())))
}

fn input_has_one_reader(site: &Site) -> Option<bool> {
    Some(site.model.sole_use(site.input(0)?.value).is_some())
}

fn inputs_share_type(site: &Site) -> Option<bool> {
    let first = site.input(0)?.elem?;
    all(site.inputs().iter().flatten().map(|operand| Some(operand.elem? == first)))
}

/// For a quantised unit, or an operator such as QLinearAveragePool that lists both pairs after its input.
fn keeps_quantisation(site: &Site) -> Option<bool> {
    let model = site.model;
    let quantisers = site.input(0)?.quantiser.zip(site.outputs().first().and_then(|output| (*output)?.quantiser));
    // Each pair is inputs 1 and 2 of its own node; on one node, the second pair lies two inputs further on.
    let (before, after, offset) = quantisers.map_or((site.id, site.id, 2), |(before, after)| (before, after, 0));
    let parameter = |node, input| model.input(node, input).map_or(Some(0.0), |value| model.scalar(value));
    all((1..=2).map(|input| Some(parameter(before, input)? == parameter(after, input + offset)?)))
}

fn kernel_exceeds_one(site: &Site) -> Option<bool> {
    Some(site.node.ints("kernel_shape")?.iter().any(|&size| size > 1))
}

fn pads_are_equal(site: &Site) -> Option<bool> {
    Some(all_equal(site.node.ints("pads").unwrap_or_default()))
}

fn pads_last_two_axes(site: &Site) -> Option<bool> {
    let (rank, pads) = (site.shape(0)?.len(), site.values(1)?);
    let axes: Ints = match site.input(3) {
        Some(_) => site.values(3)?.iter().map(|&axis| axis as i64).collect(),
        None => (0..rank as i64).collect(),
    };
    let unpadded = |(&axis, &pad): (&i64, &f64)| Some(pad == 0.0 || position(axis, rank)? + 2 >= rank);
    // The pads before each axis come first, and then those after it.
    all(axes.iter().cycle().zip(pads).map(unpadded))
}

fn range_within_rank(site: &Site) -> Option<bool> {
    let rank = site.shape(0)?.len();
    Some(["start", "end"].iter().filter_map(|name| site.node.int(name)).all(|axis| position(axis, rank).is_some()))
}

fn weights_are_local(site: &Site) -> Option<bool> {
    Some(site.model[site.input(1)?.value].graph == site.node.graph)
}

fn splits_evenly(site: &Site) -> Option<bool> {
    if site.input(1).is_some() {
        return Some(all_equal(site.values(1)?));
    }
    // Before opset 13 the sizes of the parts are an attribute.
    if let Some(parts) = site.node.ints("split") {
        return Some(all_equal(parts));
    }
    let shape = site.shape(0)?;
    let size = shape[position(site.node.int("axis").unwrap_or(0), shape.len())?].known()?;
    Some(size.checked_rem(site.outputs().len() as i64)? == 0)
}
