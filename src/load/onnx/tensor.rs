//! Tensors and declared types, each read from its [`Pieces`].

use smallvec::SmallVec;

use crate::ir::{Data, Dim, ElemType, MAX_READ_BYTES, Model, Name, SideTensor, Tensor, Type};
use crate::load::{LoadError, MAX_DEPTH};
use crate::source::Walk;
use crate::wire::Payload::{self, Bytes, Varint};
use crate::wire::field::type_kind::{MAP, OPAQUE, OPTIONAL, SEQUENCE, SPARSE, TENSOR};
use crate::wire::field::{dimension, entry, map_type, shape, sparse, tensor, tensor_type, value_info, wrapper_type};
use crate::wire::{self, Fields, Pieces, WireError, last_bytes};

type Dims = SmallVec<[Dim; 8]>;

/// The name and header of a `TensorProto`.
pub(super) fn read_tensor<'a>(model: &mut Model<'a>, pieces: &[&'a [u8]]) -> Result<(Name<'a>, Tensor<'a>), WireError> {
    let mut head = TensorHead::default();
    for piece in pieces {
        for field in Fields::of(piece) {
            head.take(field?)?;
        }
    }
    Ok(head.finish(model, pieces))
}

/// The same for one that a walk has come to, without touching its bytes in the mapping.
pub(super) fn read_weight<'a>(
    model: &mut Model<'a>,
    encoded: &'a [u8],
    walk: &mut Walk<'_, 'a>,
) -> Result<(Name<'a>, Tensor<'a>), LoadError> {
    let mut head = TensorHead::default();
    let most_copied =
        |number| if matches!(number, tensor::DIMS | tensor::NAME | tensor::EXTERNAL_DATA) { usize::MAX } else { 0 };
    walk.each_field(encoded, most_copied, &mut |field, _| head.take(field).map_err(LoadError::from))?;
    Ok(head.finish(model, &[encoded]))
}

#[derive(Default)]
struct TensorHead<'a> {
    name: Name<'a>,
    elem: Option<ElemType>,
    dims: Dims,
    raw: Option<&'a [u8]>,
    place: SideTensor<'a>,
    is_external: bool,
}

impl<'a> TensorHead<'a> {
    #[inline(always)]
    fn take(&mut self, field: (u32, Payload<'a>)) -> Result<(), WireError> {
        match field {
            (tensor::DIMS, sizes) => sizes.each_int(|size| self.dims.push(Dim::from_size(size)))?,
            (tensor::DATA_TYPE, Varint(number)) => self.elem = ElemType::from_number(number.cast_signed()),
            (tensor::NAME, Bytes(text)) => self.name = Name(text),
            (tensor::RAW_DATA, Bytes(bytes)) => self.raw = Some(bytes),
            (tensor::EXTERNAL_DATA, Bytes(entry)) => read_place(entry, &mut self.place)?,
            (tensor::DATA_LOCATION, Varint(kind)) => self.is_external = kind == tensor::IN_SIDE_FILE,
            _ => {}
        }
        Ok(())
    }

    #[inline]
    fn finish(&self, model: &mut Model<'a>, pieces: &[&'a [u8]]) -> (Name<'a>, Tensor<'a>) {
        let (name, ty) = (self.name, Type::Tensor(self.elem, Some(model.arena.alloc_slice_copy(&self.dims))));
        let data = match (self.raw, pieces) {
            _ if self.is_external => {
                model.external_files.extend(self.place.location);
                model.remarks.side_tensors.push(SideTensor { name, bytes: ty.stored_bytes(), ..self.place });
                Data::External
            }
            (Some(bytes), _) => Data::Raw(bytes),
            (None, [whole]) => Data::Listed(whole),
            _ if pieces.iter().map(|piece| piece.len()).sum::<usize>() > MAX_READ_BYTES => Data::Derived,
            _ => Data::Listed(model.arena.alloc_slice_copy(&pieces.concat())),
        };
        (name, Tensor { ty, data })
    }
}

/// Adds one `external_data` entry to what is known of a tensor's place.
fn read_place<'a>(entry: &'a [u8], place: &mut SideTensor<'a>) -> Result<(), WireError> {
    let value = last_bytes(entry, entry::VALUE)?;
    let number = || str::from_utf8(value?).ok()?.parse().ok();
    match last_bytes(entry, entry::KEY)? {
        Some(b"location") => place.location = value.map(Name).or(place.location),
        Some(b"offset") => place.offset = number().unwrap_or_default(),
        Some(b"length") => place.length = number().unwrap_or_default(),
        _ => {}
    }
    Ok(())
}

/// A `SparseTensorProto`, as the dense constant that the runtime makes of it.
pub(super) fn read_sparse<'a>(model: &mut Model<'a>, pieces: &[&'a [u8]]) -> Result<(Name<'a>, Tensor<'a>), WireError> {
    let (mut values, mut dims) = (Pieces::new(), Dims::new());
    for field in pieces.iter().flat_map(|piece| Fields::of(piece)) {
        match field? {
            (sparse::VALUES, Bytes(piece)) => values.push(piece),
            (sparse::DIMS, sizes) => sizes.each_int(|size| dims.push(Dim::from_size(size)))?,
            _ => {}
        }
    }
    let (name, values) = read_tensor(model, &values)?;
    let ty = Type::Tensor(values.ty.elem(), Some(model.arena.alloc_slice_copy(&dims)));
    Ok((name, Tensor { ty, data: Data::Derived }))
}

/// A `ValueInfoProto`.
pub(super) fn read_value_info<'a>(model: &mut Model<'a>, encoded: &'a [u8]) -> Result<(Name<'a>, Type<'a>), LoadError> {
    let (mut name, mut ty) = (Name::default(), Pieces::new());
    for field in Fields::of(encoded) {
        match field? {
            (value_info::NAME, Bytes(text)) => name = Name(text),
            (value_info::TYPE, Bytes(piece)) => ty.push(piece),
            _ => {}
        }
    }
    Ok((name, read_type(model, &ty, 0)?))
}

/// A `TypeProto`. Its kinds are a `oneof`: pieces of one kind merge, and another kind starts afresh.
pub(super) fn read_type<'a>(model: &mut Model<'a>, pieces: &[&'a [u8]], depth: usize) -> Result<Type<'a>, LoadError> {
    if depth > MAX_DEPTH {
        return Err(LoadError::TooDeep);
    }
    let (mut kind, mut of_kind) = (0, Pieces::new());
    for piece in pieces {
        for field in Fields::of(piece) {
            let (number @ (TENSOR | SEQUENCE | MAP | OPAQUE | SPARSE | OPTIONAL), Bytes(bytes)) = field? else {
                continue;
            };
            if std::mem::replace(&mut kind, number) != number {
                of_kind.clear();
            }
            of_kind.push(bytes);
        }
    }
    let arena = model.arena;
    let mut contents = |number| -> Result<&'a Type<'a>, LoadError> {
        Ok(arena.alloc(read_type(model, &wire::pieces(&of_kind, number)?, depth + 1)?))
    };
    Ok(match kind {
        TENSOR => read_tensor_type(model, &of_kind)?,
        SEQUENCE => Type::Sequence(contents(wrapper_type::CONTENTS)?),
        MAP => {
            let key =
                of_kind.iter().flat_map(|piece| Fields::of(piece)).flatten().fold(None, |key, field| match field {
                    (map_type::KEY, Varint(number)) => ElemType::from_number(number.cast_signed()),
                    _ => key,
                });
            Type::Map(key, contents(map_type::VALUE)?)
        }
        SPARSE => Type::Sparse(arena.alloc(read_tensor_type(model, &of_kind)?)),
        OPTIONAL => Type::Optional(contents(wrapper_type::CONTENTS)?),
        // None, or an opaque type.
        _ => Type::UNKNOWN,
    })
}

fn read_tensor_type<'a>(model: &mut Model<'a>, pieces: &[&'a [u8]]) -> Result<Type<'a>, WireError> {
    let (mut elem, mut dims, mut has_shape) = (None, Dims::new(), false);
    for piece in pieces {
        for field in Fields::of(piece) {
            match field? {
                (tensor_type::ELEM_TYPE, Varint(number)) => elem = ElemType::from_number(number.cast_signed()),
                (tensor_type::SHAPE, Bytes(shape)) => {
                    has_shape = true;
                    read_dims(model, shape, &mut dims)?;
                }
                _ => {}
            }
        }
    }
    Ok(Type::Tensor(elem, has_shape.then(|| &*model.arena.alloc_slice_copy(&dims))))
}

/// Appends the sizes in one piece of a `TensorShapeProto`.
fn read_dims<'a>(model: &mut Model<'a>, shape: &'a [u8], dims: &mut Dims) -> Result<(), WireError> {
    for field in Fields::of(shape) {
        let (shape::DIM, Bytes(dimension)) = field? else { continue };
        let mut dim = Dim::Unknown;
        for field in Fields::of(dimension) {
            match field? {
                (dimension::SIZE, Varint(size)) => dim = Dim::from_size(size.cast_signed()),
                (dimension::NAME, Bytes([])) => dim = Dim::Unknown,
                (dimension::NAME, Bytes(name)) => dim = Dim::Named(model.intern_symbol(Name(name))),
                _ => {}
            }
        }
        dims.push(dim);
    }
    Ok(())
}
