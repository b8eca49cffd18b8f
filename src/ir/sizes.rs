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
    #[error("no model has a size named \"{0}\" (--dim); `zooscan inspect MODEL` shows the names")]
    NoSuchDim(String),
    #[error("no model has an input named \"{0}\" (--input-shape); `zooscan inspect MODEL` shows the names")]
    NoSuchInput(String),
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
    /// Gives the main graph's inputs the sizes that name them. Call it before inference.
    ///
    /// A shape binds by position and names nothing else: exporters use one name, such as `?`, for different sizes.
    pub(crate) fn bind(&mut self, sizes: &Sizes) -> Result<Binding, SizeError> {
        let mut bound = Binding::default();
        if sizes.is_empty() {
            return Ok(bound);
        }
        for input in self[GraphId::MAIN].inputs.clone() {
            let name = self[input].name.text();
            let by_name = self.with_named_sizes(input, sizes, &mut bound);
            let shape = match sizes.input_shapes.get(&*name) {
                Some(given) => {
                    self.check_fit(input, given)?;
                    bound.inputs.insert(name.into_owned());
                    Some(given.iter().copied().map(Dim::Known).collect())
                }
                None => by_name,
            };
            if let Some(shape) = shape {
                self.set_type(input, Type::Tensor(self.elem(input), Some(self.arena.alloc_slice_copy(&shape))));
            }
        }
        Ok(bound)
    }

    fn with_named_sizes(&self, input: ValueId, sizes: &Sizes, bound: &mut Binding) -> Option<Vec<Dim>> {
        let bind = |&dim: &Dim| {
            let Dim::Named(symbol) = dim else { return dim };
            let Some((name, &size)) = sizes.dims.get_key_value(&*self.symbol(symbol).text()) else { return dim };
            bound.dims.insert(name.clone());
            Dim::Known(size)
        };
        Some(self.shape(input)?.iter().map(bind).collect())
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
