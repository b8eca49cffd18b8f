//! The types of values, and the headers of tensors.

use planus::Vector;
use smallvec::SmallVec;

use super::error::{Result, missing};
use super::schema::{FormRef, ShapeRef, SparseTensorRef, TensorRef, ValueTypeRef};
use super::source::Source;
use crate::ir::{Data, Dim, ElemType, Model, Name, Tensor, Type};
use crate::load::{LoadError, MAX_DEPTH};

// Values of `Size.kind`.
pub(super) const NUMBERED: i8 = 1;
pub(super) const NAMED: i8 = 2;

/// The least that a stored sequence or map type takes.
const CONTAINER_BYTES: usize = 16;

pub(super) fn read_type<'a>(
    model: &mut Model<'a>,
    source: &Source<'a>,
    stored: Option<ValueTypeRef<'a>>,
    depth: usize,
) -> Result<Type<'a>> {
    if depth > MAX_DEPTH {
        return Err(LoadError::TooDeep);
    }
    let Some(stored) = stored else { return Ok(Type::UNKNOWN) };
    let mut contents = |item| -> Result<&'a Type<'a>> {
        source.spend(CONTAINER_BYTES)?;
        Ok(model.arena.alloc(read_type(model, source, item, depth + 1)?))
    };
    Ok(match stored.form()? {
        Some(FormRef::SequenceType(sequence)) => Type::Sequence(contents(sequence.item()?)?),
        Some(FormRef::MapType(map)) => Type::Map(elem(map.key()?), contents(map.item()?)?),
        Some(FormRef::TensorType(tensor)) => {
            let shape = tensor.shape()?.map(|shape| read_shape(model, source, shape)).transpose()?;
            Type::Tensor(elem(tensor.element()?), shape)
        }
        None => Type::UNKNOWN,
    })
}

fn read_shape<'a>(model: &mut Model<'a>, source: &Source<'a>, stored: ShapeRef<'a>) -> Result<&'a [Dim]> {
    let mut dims = SmallVec::<[Dim; 8]>::new();
    for dim in source.list(stored.dims()?)? {
        dims.push(match dim?.size()? {
            Some(size) if size.kind()? == NUMBERED => Dim::from_size(size.value()?),
            Some(size) if size.kind()? == NAMED => match source.name(size.name()?)? {
                Name([]) => Dim::Unknown,
                name => Dim::Named(model.intern_symbol(name)),
            },
            _ => Dim::Unknown,
        });
    }
    Ok(model.arena.alloc_slice_copy(&dims))
}

/// A tensor of strings has no `data`; its elements are never needed.
pub(super) fn read_tensor<'a>(
    model: &Model<'a>,
    source: &Source<'a>,
    stored: TensorRef<'a>,
) -> Result<(Name<'a>, Tensor<'a>)> {
    let ty = tensor_type(model, source, stored.element()?, stored.dims()?)?;
    Ok((source.name(stored.name()?)?, Tensor { ty, data: stored.data()?.map_or(Data::Derived, Data::Raw) }))
}

/// As the dense constant that the runtime makes of it.
pub(super) fn read_sparse<'a>(
    model: &Model<'a>,
    source: &Source<'a>,
    stored: SparseTensorRef<'a>,
) -> Result<(Name<'a>, Tensor<'a>)> {
    let values = stored.values()?.ok_or_else(|| missing("the list of a sparse tensor's values"))?;
    let ty = tensor_type(model, source, values.element()?, stored.dims()?)?;
    Ok((source.name(values.name()?)?, Tensor { ty, data: Data::Derived }))
}

fn tensor_type<'a>(
    model: &Model<'a>,
    source: &Source<'a>,
    element: i32,
    dims: Option<Vector<'a, i64>>,
) -> Result<Type<'a>> {
    let shape = model.arena.alloc_slice_fill_iter(source.list(dims)?.iter().map(Dim::from_size));
    Ok(Type::Tensor(elem(element), Some(shape)))
}

fn elem(number: i32) -> Option<ElemType> {
    ElemType::from_number(number.into())
}
