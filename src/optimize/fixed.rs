//! The model as it would be with its input shapes fixed, without anyone naming a size.
//!
//! A placeholder such as 1 would break convolutions and broadcasts, so each dynamic size becomes a [`Dim::StaticUnknown`]:
//! constant, but unknown. Optimising again then folds the shape arithmetic away, as it would with real sizes.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::Trace;
use super::passes::{finish, run_steps};
use crate::catalog::Registry;
use crate::infer::{self, InferenceMode};
use crate::ir::{Dim, GraphId, Model, Type, ValueId};

/// Takes an optimised model. `None` if no input has a dynamic size to fix.
pub(crate) fn with_fixed_inputs<'a>(model: &Model<'a>) -> Option<Model<'a>> {
    let mut fixed = rewritten_with_fixed_inputs(model)?;
    finish(&mut fixed, InferenceMode::FixedInputs, &mut Trace::default());
    Some(fixed)
}

/// [`with_fixed_inputs`], up to where providers are offered the graph; see [`super::rewrite`].
pub(crate) fn rewritten_with_fixed_inputs<'a>(model: &Model<'a>) -> Option<Model<'a>> {
    let is_dynamic = |&(input, _): &(ValueId, &[Dim])| !model[input].ty.is_static();
    let shapes = model[GraphId::MAIN].inputs.iter().filter_map(|&input| Some((input, model.shape(input)?)));
    let dynamic: Vec<_> = shapes.filter(is_dynamic).collect();
    if dynamic.is_empty() {
        return None;
    }
    let mut fixed = model.clone();
    for (input, shape) in dynamic {
        let sizes = model.arena.alloc_slice_fill_with(shape.len(), |axis| fixed_size(model, input, shape, axis));
        fixed.set_type(input, Type::Tensor(model.elem(input), Some(sizes)));
    }
    run_steps(&mut fixed, InferenceMode::FixedInputs, Registry::x86(model.release()));
    infer::run(&mut fixed, InferenceMode::FixedInputs);
    Some(fixed)
}

/// Sizes of one name are equal, unless the name is a mere placeholder such as `?`.
fn fixed_size(model: &Model, input: ValueId, shape: &[Dim], axis: usize) -> Dim {
    match shape[axis] {
        dim if dim.is_static() => dim,
        Dim::Named(symbol) if !model.is_placeholder(symbol) => infer::fixed_size(FxBuildHasher.hash_one(symbol)),
        _ => infer::fixed_size(FxBuildHasher.hash_one((input, axis))),
    }
}
