//! Inference with the sizes and types that the user gives.

use rustc_hash::FxHashMap;

use super::error::Fault;
use super::names::Names;
use super::stale::{self, Stale};
use super::types;
use crate::diagnostic::WarningId;
use crate::infer;
use crate::ir::{Model, NodeId, Sizes, Type, ValueId};
use crate::model::infer_as_written;
use crate::sorting;

/// What the user says about a model's types, beyond what it declares.
#[derive(Clone, Debug, Default)]
pub(crate) struct Typing {
    pub sizes: Sizes,
    /// Names of tensors, each with a type in the form of [`Model::type_text`].
    pub types: Vec<(String, String)>,
}

impl Typing {
    /// The nodes that cannot run with the given sizes, each with why. Only a part that has one is refused.
    pub(super) fn contradictions(&self, fresh: &Model) -> Result<FxHashMap<NodeId, String>, Fault> {
        if self.sizes.is_empty() {
            return Ok(FxHashMap::default());
        }
        let mut sized = fresh.clone();
        sized.bind(&self.sizes)?;
        Ok(infer::new_contradictions(fresh.clone(), sized).into_iter().collect())
    }

    /// Infers the types of a freshly decoded model.
    pub(super) fn apply<'a>(&self, model: &mut Model<'a>) -> Result<Option<Stale<'a>>, Fault> {
        if self.sizes.is_empty() && self.types.is_empty() {
            infer_as_written(model);
            return Ok(None);
        }
        let mut unaided = model.clone();
        infer_as_written(&mut unaided);
        self.sizes.check_used(&model.bind(&self.sizes)?)?;
        let mut as_declared = model.clone();
        infer_with(&mut as_declared, &self.types)?;
        let Some(warning) = stale::contradiction(model, &unaided, &as_declared) else {
            *model = as_declared;
            return Ok(None);
        };
        model.warn(WarningId::StaleShapes.says(warning));
        stale::forget_sizes(model);
        infer_with(model, &self.types)?;
        Ok(Some(Stale { unaided, as_declared }))
    }
}

/// Infers all types, including those that follow from the given ones.
fn infer_with(model: &mut Model, given: &[(String, String)]) -> Result<(), Fault> {
    let mut given = if given.is_empty() { Vec::new() } else { read_given(model, given)? };
    given.iter().for_each(|&(value, ty)| model[value].ty = ty);
    infer_as_written(model);
    // Inference prefers a derived name to a number, so a given shape is put back, and its readers are inferred again.
    given.retain(|(_, ty)| ty.shape().is_some());
    sorting::sort_by_key(&mut given, |&(value, _)| value);
    for &(value, ty) in &given {
        model.set_type(value, ty);
        infer_as_written(model);
    }
    given.iter().for_each(|&(value, ty)| model[value].ty = ty);
    Ok(())
}

/// Resolves the given types, and checks them against what is known without them.
fn read_given<'a>(model: &mut Model<'a>, given: &[(String, String)]) -> Result<Vec<(ValueId, Type<'a>)>, Fault> {
    let mut unaided = model.clone();
    infer_as_written(&mut unaided);
    let names = Names::of(&unaided);
    let read = |(name, text): &(String, String)| {
        let value = names.value_anywhere(name)?;
        let ty = types::parse(model, text).ok_or_else(|| Fault::BadType(text.clone()))?;
        let known = unaided[value].ty;
        match ty {
            _ if !types::agree(known, ty) => {
                Err(Fault::WrongType { name: name.clone(), known: unaided.type_text(known), given: text.clone() })
            }
            Type::Tensor(elem, None) => Ok((value, Type::Tensor(elem, model.shape(value)))),
            _ => Ok((value, ty)),
        }
    };
    given.iter().map(read).collect()
}
