//! Two neighbours that one node can stand for.

use super::noop::can_bypass;
use crate::catalog::Op;
use crate::ir::{Attr, AttrValue, Data, Model, NodeId, Tensor, Type};
use crate::optimize::edit::{Edit, NewNode, Operand};
use crate::optimize::pattern::{constant_scalar, fed_by, feeds_only, followed_by, other_input, require};

/// `1 / x * y` is `y / x`.
pub(super) fn div_mul<'a>(model: &Model<'a>, div: NodeId) -> Option<Edit<'a>> {
    require(constant_scalar(model, model.input(div, 0)?)? == 1.0)?;
    let mul = followed_by(model, div, Op::Mul)?;
    let dividend = Operand::Value(other_input(model, mul, div)?);
    Some(Edit::fuse(&[div, mul], [NewNode::like(model, div).with_input(0, dividend)]))
}

/// Relu, then Clip, is a Clip whose lower bound is at least 0.
pub(super) fn relu_clip<'a>(model: &Model<'a>, relu: NodeId) -> Option<Edit<'a>> {
    let (clip, input) = (followed_by(model, relu, Op::Clip)?, model.input(relu, 0)?);
    require(model.source(clip, 0) == Some(relu))?;
    let fused = NewNode::like(model, clip).with_input(0, Operand::Value(input));
    let fused = if model[clip].since() < 11 {
        fused.with_attr(Attr::new("min", AttrValue::Float(model[clip].float("min").unwrap_or(0.0).max(0.0))))
    } else {
        match model.input(clip, 1) {
            Some(least) if constant_scalar(model, least)? >= 0.0 => fused,
            _ => {
                let zero = Tensor { ty: Type::tensor(model.elem(input)?, &[]), data: Data::Floats(&[0.0]) };
                fused.with_input(1, Operand::Constant(zero))
            }
        }
    };
    Some(Edit::fuse(&[relu, clip], [fused]))
}

/// `Where(Not(c), a, b)` is `Where(c, b, a)`, if that rids the graph of the Not.
pub(super) fn not_where<'a>(model: &Model<'a>, node: NodeId) -> Option<Edit<'a>> {
    let not = fed_by(model, node, 0, Op::Not).filter(|&not| can_bypass(model, not))?;
    require(feeds_only(model, model[not].output(0)?, Op::Where))?;
    let inputs = [model.input(not, 0)?, model.input(node, 2)?, model.input(node, 1)?];
    Some(Edit::fuse(&[node], [NewNode::new(Op::Where, inputs.map(Operand::Value))]))
}

/// Two LabelEncoders over strings or integers are one. Its table is a weight: only the types of its two sides are right.
pub(super) fn label_encoders<'a>(model: &Model<'a>, first: NodeId) -> Option<Edit<'a>> {
    let second = followed_by(model, first, Op::MlLabelEncoder).filter(|&second| model[second].since() >= 4)?;
    let side = |node: NodeId, names: [&str; 2]| {
        model[node].attrs.iter().copied().find(|attr| names.iter().any(|name| attr.name.0 == name.as_bytes()))
    };
    let (keys, values) = (["keys_strings", "keys_int64s"], ["values_strings", "values_int64s"]);
    side(first, values).and(side(second, keys))?;
    let fused = NewNode::new(Op::MlLabelEncoder, [Operand::Value(model.input(first, 0)?)]);
    Some(Edit::fuse(&[first, second], [fused.with_attr(side(first, keys)?).with_attr(side(second, values)?)]))
}
