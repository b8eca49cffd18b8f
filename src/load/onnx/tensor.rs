//! Tensors and declared types.

use smallvec::SmallVec;

use crate::ir::{Data, Dim, ElemType, Model, Name, Tensor, Type};
use crate::load::{LoadError, MAX_DEPTH};
use crate::wire::Payload::{Bytes, Varint};
use crate::wire::{Fields, WireError};

type Dims = SmallVec<[Dim; 8]>;

/// `TensorProto.data_location` of a tensor in a side file.
const EXTERNAL: u64 = 1;

/// The name and header of a `TensorProto`.
pub(super) fn read_tensor<'a>(model: &mut Model<'a>, encoded: &'a [u8]) -> Result<(Name<'a>, Tensor<'a>), WireError> {
    let (mut name, mut elem, mut dims, mut data) = (Name::default(), None, Dims::new(), Data::Listed(encoded));
    let mut location = None;
    for field in Fields::of(encoded) {
        match field? {
            (1, sizes) => sizes.each_int(|size| dims.push(Dim::from_size(size)))?,
            (2, Varint(number)) => elem = ElemType::from_number(number.cast_signed()),
            (8, Bytes(text)) => name = Name(text),
            (9, Bytes(raw)) => data = Data::Raw(raw),
            (13, Bytes(entry)) => location = location.or(read_location(entry)?),
            (14, Varint(EXTERNAL)) => data = Data::External,
            _ => {}
        }
    }
    if let Some(location) = location.filter(|_| data == Data::External) {
        model.external_files.insert(location);
    }
    Ok((name, Tensor { ty: Type::Tensor(elem, Some(model.arena.alloc_slice_copy(&dims))), data }))
}

/// The value of an `external_data` entry whose key is `location`.
fn read_location(entry: &[u8]) -> Result<Option<Name<'_>>, WireError> {
    let is_location = last_bytes(entry, 1)? == Some(b"location");
    Ok(last_bytes(entry, 2)?.filter(|_| is_location).map(Name))
}

/// A `SparseTensorProto`, as the dense constant that the runtime makes of it.
pub(super) fn read_sparse<'a>(model: &mut Model<'a>, encoded: &'a [u8]) -> Result<(Name<'a>, Tensor<'a>), WireError> {
    let (mut name, mut elem, mut dims) = (Name::default(), None, Dims::new());
    for field in Fields::of(encoded) {
        match field? {
            (1, Bytes(values)) => (name, elem) = read_tensor(model, values).map(|(n, values)| (n, values.ty.elem()))?,
            (3, sizes) => sizes.each_int(|size| dims.push(Dim::from_size(size)))?,
            _ => {}
        }
    }
    Ok((name, Tensor { ty: Type::Tensor(elem, Some(model.arena.alloc_slice_copy(&dims))), data: Data::Derived }))
}

/// A `ValueInfoProto`.
pub(super) fn read_value_info<'a>(model: &mut Model<'a>, encoded: &'a [u8]) -> Result<(Name<'a>, Type<'a>), LoadError> {
    let (mut name, mut ty) = (Name::default(), Type::UNKNOWN);
    for field in Fields::of(encoded) {
        match field? {
            (1, Bytes(text)) => name = Name(text),
            (2, Bytes(declared)) => ty = read_type(model, declared, 0)?,
            _ => {}
        }
    }
    Ok((name, ty))
}

/// A `TypeProto`.
pub(super) fn read_type<'a>(model: &mut Model<'a>, encoded: &'a [u8], depth: usize) -> Result<Type<'a>, LoadError> {
    if depth > MAX_DEPTH {
        return Err(LoadError::TooDeep);
    }
    let arena = model.arena;
    let mut ty = Type::UNKNOWN;
    for field in Fields::of(encoded) {
        let (number, Bytes(kind)) = field? else { continue };
        let mut contents = |number| -> Result<&'a Type<'a>, LoadError> {
            Ok(arena.alloc(read_type(model, last_bytes(kind, number)?.unwrap_or_default(), depth + 1)?))
        };
        ty = match number {
            1 => read_tensor_type(model, kind)?,
            4 => Type::Sequence(contents(1)?),
            5 => {
                let values = contents(2)?;
                // The key's type is field 1, just where a tensor type has its element type.
                let key = Fields::of(kind).flatten().find_map(|field| match field {
                    (1, Varint(number)) => ElemType::from_number(number.cast_signed()),
                    _ => None,
                });
                Type::Map(key, values)
            }
            8 => Type::Sparse(arena.alloc(read_tensor_type(model, kind)?)),
            9 => Type::Optional(contents(1)?),
            _ => ty,
        };
    }
    Ok(ty)
}

fn read_tensor_type<'a>(model: &mut Model<'a>, encoded: &'a [u8]) -> Result<Type<'a>, WireError> {
    let (mut elem, mut shape) = (None, None);
    for field in Fields::of(encoded) {
        match field? {
            (1, Varint(number)) => elem = ElemType::from_number(number.cast_signed()),
            (2, Bytes(dims)) => shape = Some(read_shape(model, dims)?),
            _ => {}
        }
    }
    Ok(Type::Tensor(elem, shape))
}

fn read_shape<'a>(model: &mut Model<'a>, encoded: &'a [u8]) -> Result<&'a [Dim], WireError> {
    let mut dims = Dims::new();
    for field in Fields::of(encoded) {
        let (1, Bytes(dimension)) = field? else { continue };
        let mut dim = Dim::Unknown;
        for field in Fields::of(dimension) {
            match field? {
                (1, Varint(size)) => dim = Dim::from_size(size.cast_signed()),
                (2, Bytes(name)) if !name.is_empty() => dim = Dim::Named(model.intern_symbol(Name(name))),
                _ => {}
            }
        }
        dims.push(dim);
    }
    Ok(model.arena.alloc_slice_copy(&dims))
}

/// The string or message in a field that does not repeat.
pub(super) fn last_bytes(message: &[u8], wanted: u32) -> Result<Option<&[u8]>, WireError> {
    Fields::of(message).try_fold(None, |found, field| match field? {
        (number, Bytes(bytes)) if number == wanted => Ok(Some(bytes)),
        _ => Ok(found),
    })
}
