//! Sizes that the user gives for a model's inputs: `--dim` and `--input-shape`.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::{Dim, GraphId, Model, Type, ValueId};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Sizes {
    /// By the name of a size, such as `batch`.
    pub dims: BTreeMap<String, i64>,
    /// By the name of an input.
    pub input_shapes: BTreeMap<String, Vec<i64>>,
}

/// The names in [`Sizes`] that a model has. Bindings of several models are joined by uniting the sets.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Binding {
    pub dims: BTreeSet<String>,
    pub inputs: BTreeSet<String>,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum SizeError {
    #[error("input \"{input}\" is {declared}, so it cannot have the shape {given:?}")]
    Misfit { input: String, declared: String, given: Vec<i64> },
    #[error("the model cannot run with the given sizes: {0}")]
    Contradicted(String),
    #[error("no model has a size named \"{0}\" (--dim); `zooscan inspect MODEL` shows the names")]
    NoSuchDim(String),
    #[error("no model has an input named \"{0}\" (--input-shape); `zooscan inspect MODEL` shows the names")]
    NoSuchInput(String),
    /// A name that only an unreadable model can have.
    #[error("{unreadable}; no other model has {name}")]
    Hidden { name: String, unreadable: String },
}

impl SizeError {
    /// Blames a name that no model has on those that are `unreadable`, which says which they are and why.
    pub(crate) fn hidden_by(self, unreadable: String) -> Self {
        match self {
            Self::NoSuchDim(name) => Self::Hidden { name: format!("a size named \"{name}\" (--dim)"), unreadable },
            Self::NoSuchInput(name) => {
                Self::Hidden { name: format!("an input named \"{name}\" (--input-shape)"), unreadable }
            }
            other => other,
        }
    }
}

impl Binding {
    pub(crate) fn is_empty(&self) -> bool {
        self.dims.is_empty() && self.inputs.is_empty()
    }
}

impl Sizes {
    pub(crate) fn is_empty(&self) -> bool {
        self.dims.is_empty() && self.input_shapes.is_empty()
    }

    /// Fails on a name that bound nothing, which is most likely a slip.
    pub(crate) fn check_used(&self, bound: &Binding) -> Result<(), SizeError> {
        if let Some(name) = self.dims.keys().find(|name| !bound.dims.contains(*name)) {
            return Err(SizeError::NoSuchDim(name.clone()));
        }
        let unused = self.input_shapes.keys().find(|name| !bound.inputs.contains(*name));
        unused.map_or(Ok(()), |name| Err(SizeError::NoSuchInput(name.clone())))
    }
}

impl Model<'_> {
    /// The names in `sizes` that the main graph's inputs have, whether or not the sizes fit.
    pub(crate) fn binding(&self, sizes: &Sizes) -> Binding {
        let mut bound = Binding::default();
        for &input in self[GraphId::MAIN].inputs.iter().take_while(|_| !sizes.is_empty()) {
            bound
                .inputs
                .extend(sizes.input_shapes.get_key_value(&*self[input].name.text()).map(|(name, _)| name.clone()));
            let named = self.shape(input).unwrap_or_default().iter().filter_map(|&dim| self.named_size(dim, sizes));
            bound.dims.extend(named.map(|(name, _)| name.clone()));
        }
        bound
    }

    /// Gives the main graph's inputs the sizes that name them. Call it before inference.
    ///
    /// A shape binds by position and names nothing else: exporters use one name, such as `?`, for different sizes.
    pub(crate) fn bind(&mut self, sizes: &Sizes) -> Result<Binding, SizeError> {
        let bound = self.binding(sizes);
        if bound.is_empty() {
            return Ok(bound);
        }
        for input in self[GraphId::MAIN].inputs.clone() {
            let by_name = |&dim: &Dim| self.named_size(dim, sizes).map_or(dim, |(_, &size)| Dim::Known(size));
            let shape: Option<Vec<_>> = match sizes.input_shapes.get(&*self[input].name.text()) {
                Some(given) => {
                    self.check_fit(input, given)?;
                    Some(given.iter().copied().map(Dim::Known).collect())
                }
                None => self.shape(input).map(|shape| shape.iter().map(by_name).collect()),
            };
            if let Some(shape) = shape {
                self.set_type(input, Type::Tensor(self.elem(input), Some(self.arena.alloc_slice_copy(&shape))));
            }
        }
        Ok(bound)
    }

    fn named_size<'s>(&self, dim: Dim, sizes: &'s Sizes) -> Option<(&'s String, &'s i64)> {
        let Dim::Named(symbol) = dim else { return None };
        sizes.dims.get_key_value(&*self.symbol(symbol).text())
    }

    fn check_fit(&self, input: ValueId, given: &[i64]) -> Result<(), SizeError> {
        let agrees = |(dim, size): (&Dim, &i64)| dim.known().is_none_or(|declared| declared == *size);
        match self[input].ty {
            Type::Tensor(_, None) => Ok(()),
            Type::Tensor(_, Some(shape)) if shape.len() == given.len() && shape.iter().zip(given).all(agrees) => Ok(()),
            declared => Err(SizeError::Misfit {
                input: self[input].name.to_string(),
                declared: self.type_text(declared),
                given: given.to_vec(),
            }),
        }
    }
}
