//! What a convolution absorbs: a per-channel Add, Mul or BatchNormalization after it, and a Pad before it.

use smallvec::SmallVec;

use crate::catalog::Op;
use crate::ir::{Attr, AttrValue, Data, Dim, ElemType, Ints, Model, NodeId, Tensor, Type, ValueId};
use crate::optimize::edit::{Edit, NewNode, Operand};
use crate::optimize::history::{self, given};
use crate::optimize::pattern::{constant_input, constant_scalar, derived_like, followed_by, require, sole_reader};

/// A Conv or ConvTranspose whose weights and bias are floating-point constants.
struct ConstantConv<'a> {
    weights: ValueId,
    elem: ElemType,
    rank: usize,
    /// The shape of its bias: the number of output channels.
    channels: &'a [Dim],
}

impl<'a> ConstantConv<'a> {
    fn at(model: &Model<'a>, conv: NodeId) -> Option<Self> {
        let weights = constant_input(model, conv, 1)?;
        let Type::Tensor(Some(elem), Some(shape @ [_, _, _, ..])) = model[weights].ty else { return None };
        require(elem.is_float() && (model.inputs(conv).len() < 3 || constant_input(model, conv, 2).is_some()))?;
        let channels = match model[conv].op {
            Op::ConvTranspose => model.arena.alloc([shape[1] * model[conv].int("group").unwrap_or(1)]),
            _ => &shape[..1],
        };
        Some(Self { weights, elem, rank: shape.len(), channels })
    }

    /// Whether `value` has one element for each output channel, placed to broadcast over the others.
    fn is_per_channel(&self, model: &Model, value: ValueId) -> bool {
        let sizes = model.shape(value).unwrap_or_default();
        let Some(channel_axis @ 0..=1) = (sizes.len() + 1).checked_sub(self.rank) else { return false };
        sizes
            .iter()
            .enumerate()
            .all(|(axis, &size)| size == if axis == channel_axis { self.channels[0] } else { Dim::Known(1) })
    }

    fn bias_type(&self) -> Type<'a> {
        Type::tensor(self.elem, self.channels)
    }

    fn new_bias(&self) -> Operand<'a> {
        Operand::Constant(Tensor { ty: self.bias_type(), data: Data::Derived })
    }

    fn with_new_weights(&self, model: &Model<'a>, conv: NodeId) -> NewNode<'a> {
        NewNode::like(model, conv).with_input(1, Operand::Constant(derived_like(model, self.weights)))
    }
}

pub(super) fn conv_add<'a>(model: &Model<'a>, conv: NodeId) -> Option<Edit<'a>> {
    let (add, constants) = (followed_by(model, conv, Op::Add)?, ConstantConv::at(model, conv)?);
    require(constants.is_per_channel(model, constant_input(model, add, 1)?))?;
    Some(Edit::fuse(&[conv, add], [NewNode::like(model, conv).with_input(2, constants.new_bias())]))
}

pub(super) fn conv_mul<'a>(model: &Model<'a>, conv: NodeId) -> Option<Edit<'a>> {
    let (mul, constants) = (followed_by(model, conv, Op::Mul)?, ConstantConv::at(model, conv)?);
    let factor = constant_input(model, mul, 1)?;
    require(model[factor].ty.rank() == Some(0) || constants.is_per_channel(model, factor))?;
    let fused = constants.with_new_weights(model, conv);
    let fused = if model.input(conv, 2).is_some() { fused.with_input(2, constants.new_bias()) } else { fused };
    Some(Edit::fuse(&[conv, mul], [fused]))
}

pub(super) fn conv_batch_norm<'a>(model: &Model<'a>, conv: NodeId) -> Option<Edit<'a>> {
    let (norm, constants) = (followed_by(model, conv, Op::BatchNormalization)?, ConstantConv::at(model, conv)?);
    require(is_frozen_batch_norm(model, norm, constants.bias_type()))?;
    let fused = constants.with_new_weights(model, conv).with_input(2, constants.new_bias());
    let releases = given(model[conv].op == Op::ConvTranspose, history::CONV_TRANSPOSE_BATCH_NORM);
    Some(Edit::fuse(&[conv, norm], [fused]).only_in(releases))
}

/// A BatchNormalization with one output, whose scale, bias, mean and variance are constants of this type.
pub(super) fn is_frozen_batch_norm(model: &Model, norm: NodeId, statistics: Type) -> bool {
    let is_frozen = |input| constant_input(model, norm, input).is_some_and(|value| model[value].ty == statistics);
    (1..=4).all(is_frozen) && model[norm].results().count() == 1
}

/// Zeros around the spatial axes become the `pads` of the Conv or pool that follows, perhaps after a Cast.
pub(super) fn pad<'a>(model: &Model<'a>, pad: NodeId) -> Option<Edit<'a>> {
    let spatial = spatial_zero_padding(model, pad)?;
    let cast = followed_by(model, pad, Op::Cast);
    let padded = sole_reader(model, cast.unwrap_or(pad))?;
    let target = &model[padded];
    let own = target.ints("pads").unwrap_or_default();
    require(matches!(target.op, Op::Conv | Op::AveragePool | Op::MaxPool) && target.outputs.len() == 1)?;
    require(model.source(padded, 0) == cast.or(Some(pad)) && (own.is_empty() || own.len() == spatial.len()))?;
    require(target.string("auto_pad").is_none_or(|mode| mode == b"NOTSET"))?;

    let sum = spatial.iter().enumerate().map(|(at, size)| size.saturating_add(own.get(at).copied().unwrap_or(0)));
    let pads = &*model.arena.alloc_slice_fill_iter(sum);
    let mut fused = NewNode::like(model, padded).with_attr(Attr::new("pads", AttrValue::Ints(pads)));
    let mut releases = given(cast.is_some() || target.op == Op::AveragePool, history::PAD_BEFORE_CAST_OR_AVERAGE_POOL)
        & given(cast.is_some(), history::listing(model, 18))
        & given(own.is_empty(), history::PAD_WITHOUT_OWN_PADS);
    if target.op != Op::Conv {
        let windows = target.ints("kernel_shape")?.iter().cycle();
        // MaxPool ignores its own padding, which comes to the same only if no number is below zero.
        let may_be_negative = target.op == Op::MaxPool && model.elem(target.output(0)?) != Some(ElemType::Uint8);
        releases = releases
            & given(may_be_negative, history::PAD_BEFORE_ANY_MAX_POOL)
            & given(target.flag("ceil_mode"), history::PAD_BEFORE_CEIL_MODE)
            & given(pads.iter().zip(windows).any(|(pad, window)| pad >= window), history::PAD_AS_WIDE_AS_WINDOW);
    }
    if target.op == Op::AveragePool {
        // The zeros counted towards the average, so its own padding must count too.
        let is_uncounted = !target.flag("count_include_pad") && own.iter().any(|&size| size != 0);
        releases = releases & given(is_uncounted, history::PAD_BEFORE_ANY_AVERAGE);
        fused = fused.with_attr(Attr::new("count_include_pad", AttrValue::Int(1)));
    }
    let input = Operand::Value(model.input(pad, 0)?);
    let edit = match cast {
        Some(cast) => {
            let nodes = [NewNode::like(model, cast).with_input(0, input), fused.with_input(0, Operand::Previous)];
            Edit::fuse(&[pad, cast, padded], nodes)
        }
        None => Edit::fuse(&[pad, padded], [fused.with_input(0, input)]),
    };
    Some(edit.only_in(releases))
}

/// The starts and then the ends of a Pad that adds zeros, and none on the batch or channel axis.
fn spatial_zero_padding(model: &Model, pad: NodeId) -> Option<Ints> {
    const NONE: Dim = Dim::Known(0);
    let node = &model[pad];
    require(node.string("mode").is_none_or(|mode| mode == b"constant") && node.float("value").unwrap_or(0.0) == 0.0)?;
    match *model.inputs(pad) {
        [_] | [_, _] => {}
        [_, _, Some(filler)] => require(constant_scalar(model, filler)? == 0.0)?,
        _ => return None,
    }
    let sizes: SmallVec<[Dim; 8]> = match node.ints("pads") {
        Some(sizes) => sizes.iter().copied().map(Dim::Known).collect(),
        None => model.int_elements(constant_input(model, pad, 1)?)?.into(),
    };
    let ([NONE, NONE, starts @ ..], [NONE, NONE, ends @ ..]) = sizes.split_at(sizes.len() / 2) else { return None };
    // "Same" padding follows from an image's size. Fixed but unnamed, it has no number: 0 keeps the shapes as static.
    let number =
        |size: &Dim| if let Dim::StaticUnknown(_) = size { Some(0) } else { size.known().filter(|&size| size >= 0) };
    starts.iter().chain(ends).map(number).collect()
}
