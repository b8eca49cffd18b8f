//! Constants, whose bytes are looked at only when someone asks for the values of a small one.

use std::cell::RefCell;
use std::rc::Rc;

use bumpalo::Bump;
use half::{bf16, f16};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Dim, ElemType, Type};
use crate::wire::field::tensor;
use crate::wire::{Fields, Payload};

/// A stored tensor with more elements than this is a weight, and is never read.
const MAX_READ_ELEMENTS: usize = 1024;
/// No tensor that small needs more than this, even with ten bytes an element and a long name.
pub(crate) const MAX_READ_BYTES: usize = 32 * MAX_READ_ELEMENTS;
/// A tensor stored in no more bytes is decoded faster than it is looked up.
const MAX_REDECODED_BYTES: usize = 128;

/// A short list of integers, such as axes or a permutation.
pub(crate) type Ints = SmallVec<[i64; 8]>;

/// Where the elements of a tensor are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Data<'a> {
    /// Little-endian bytes in the file.
    Raw(&'a [u8]),
    /// In a typed list (`float_data` and the like) of this encoded `TensorProto`.
    Listed(&'a [u8]),
    /// In a side file, which is never opened.
    External,
    /// Integers or booleans, some of which may be sizes that are not known as numbers.
    Ints(&'a [Dim]),
    Floats(&'a [f64]),
    /// Computable, but never computed: a folded weight, say.
    Derived,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Tensor<'a> {
    pub ty: Type<'a>,
    pub data: Data<'a>,
}

impl<'a> Tensor<'a> {
    /// A one-dimensional `int64` tensor.
    pub(crate) fn of_ints(arena: &'a Bump, elements: impl ExactSizeIterator<Item = Dim>) -> Self {
        let shape = arena.alloc([Dim::Known(elements.len() as i64)]);
        Self { ty: Type::tensor(ElemType::Int64, shape), data: Data::Ints(arena.alloc_slice_fill_iter(elements)) }
    }

    /// The elements of a small integer or boolean tensor.
    pub(crate) fn int_elements(self, arena: &'a Bump) -> Option<&'a [Dim]> {
        if let Data::Ints(elements) = self.data {
            return (elements.len() <= MAX_READ_ELEMENTS).then_some(elements);
        }
        let elem = self.ty.elem().filter(|elem| elem.is_integral())?;
        self.read(arena, |word| integer(elem, word))
    }

    /// The elements of a small numeric tensor of any type, if all are known.
    pub(crate) fn floats(self, arena: &'a Bump) -> Option<&'a [f64]> {
        if let Data::Floats(elements) = self.data {
            return (elements.len() <= MAX_READ_ELEMENTS).then_some(elements);
        }
        let elem = self.ty.elem()?;
        if elem.is_float() {
            return self.read(arena, |word| float(elem, word));
        }
        let numbers = self.int_elements(arena)?.iter().map(|dim| dim.known().map(|number| number as f64).ok_or(()));
        arena.alloc_slice_try_fill_iter(numbers).ok().map(|numbers| &*numbers)
    }

    /// Converts the bit pattern of each stored element. A tensor with too few or too many has no values.
    fn read<T>(self, arena: &'a Bump, convert: impl Fn(u64) -> T) -> Option<&'a [T]> {
        let count = self.ty.element_count().filter(|&count| count <= MAX_READ_ELEMENTS)?;
        let elem = self.ty.elem()?;
        let width = elem.bits()? / 8;
        match self.data {
            Data::Raw(bytes) if bytes.len() == count * width => {
                Some(arena.alloc_slice_fill_iter(bytes.chunks_exact(width).map(little_endian).map(convert)))
            }
            Data::Listed(encoded) if encoded.len() <= MAX_READ_BYTES => {
                let words = listed_words(encoded, elem).filter(|words| words.len() == count)?;
                Some(arena.alloc_slice_fill_iter(words.iter().copied().map(convert)))
            }
            _ => None,
        }
    }
}

/// The elements of the longer tensors that were read, so that the arena does not grow with each reader.
///
/// A model's copies share it. A cell within the model itself would also make the compiler read the model's fields anew
/// at every use.
#[derive(Clone)]
pub(super) struct Decoded<'a, T>(Rc<RefCell<Elements<'a, T>>>);

type Elements<'a, T> = FxHashMap<Stored<'a>, Option<&'a [T]>>;

/// The address of a tensor's elements, which never change, and the type that they are read as.
type Stored<'a> = (usize, Type<'a>);

impl<'a, T> Decoded<'a, T> {
    pub(super) fn new() -> Self {
        Self(Rc::default())
    }

    #[inline]
    pub(super) fn get(&self, tensor: Tensor<'a>, decode: impl FnOnce() -> Option<&'a [T]>) -> Option<&'a [T]> {
        match tensor.data {
            Data::Raw(bytes) | Data::Listed(bytes) if bytes.len() > MAX_REDECODED_BYTES => {
                let ty = Type::Tensor(tensor.ty.elem(), tensor.ty.shape());
                *self.0.borrow_mut().entry((bytes.as_ptr().addr(), ty)).or_insert_with(decode)
            }
            _ => decode(),
        }
    }
}

/// The items of the typed list in which a `TensorProto` has elements of this type.
fn listed_words(encoded: &[u8], elem: ElemType) -> Option<SmallVec<[u64; 8]>> {
    let (list, width) = match elem {
        ElemType::Float => (tensor::FLOAT_DATA, Some(size_of::<f32>())),
        ElemType::Double => (tensor::DOUBLE_DATA, Some(size_of::<f64>())),
        ElemType::Int64 => (tensor::INT64_DATA, None),
        ElemType::Uint32 | ElemType::Uint64 => (tensor::UINT64_DATA, None),
        _ => (tensor::INT32_DATA, None),
    };
    let (mut words, kept_bits) = (SmallVec::new(), if list == tensor::INT32_DATA { u32::MAX.into() } else { u64::MAX });
    for field in Fields::of(encoded) {
        match (field.ok()?, width) {
            ((number, _), _) if number != list => {}
            ((_, items), None) => items.each_int(|number| words.push(number.cast_unsigned() & kept_bits)).ok()?,
            ((_, Payload::Bytes(packed)), Some(width)) if packed.len() % width == 0 => {
                words.extend(packed.chunks_exact(width).map(little_endian));
            }
            ((_, Payload::Fixed32(word)), Some(4)) => words.push(word.into()),
            ((_, Payload::Fixed64(word)), Some(8)) => words.push(word),
            _ => return None,
        }
    }
    Some(words)
}

#[inline]
fn little_endian(bytes: &[u8]) -> u64 {
    match *bytes {
        [a, b, c, d, e, f, g, h] => u64::from_le_bytes([a, b, c, d, e, f, g, h]),
        _ => bytes.iter().rfold(0, |word, &byte| word << 8 | u64::from(byte)),
    }
}

fn integer(elem: ElemType, word: u64) -> Dim {
    match elem {
        ElemType::Int8 => Dim::Known((word as i8).into()),
        ElemType::Int16 => Dim::Known((word as i16).into()),
        ElemType::Int32 => Dim::Known((word as i32).into()),
        ElemType::Int64 => Dim::Known(word.cast_signed()),
        ElemType::Bool => Dim::Known((word != 0).into()),
        _ => i64::try_from(word).map_or(Dim::Unknown, Dim::Known),
    }
}

fn float(elem: ElemType, word: u64) -> f64 {
    match elem {
        ElemType::Double => f64::from_bits(word),
        ElemType::Bfloat16 => bf16::from_bits(word as u16).into(),
        ElemType::Float16 => f16::from_bits(word as u16).into(),
        _ => f32::from_bits(word as u32).into(),
    }
}

#[cfg(test)]
mod tests {
    use prost::Message;

    use super::*;
    use crate::wire::onnx::TensorProto;

    fn floats(elem: ElemType, count: i64, data: Data) -> Option<Vec<f64>> {
        let (arena, shape) = (Bump::new(), [Dim::Known(count)]);
        Tensor { ty: Type::tensor(elem, &shape), data }.floats(&arena).map(<[f64]>::to_vec)
    }

    #[test]
    fn raw_elements_are_read_by_type() {
        assert_eq!(floats(ElemType::Int8, 2, Data::Raw(&[0xff, 2])), Some(vec![-1.0, 2.0]));
        assert_eq!(floats(ElemType::Uint8, 1, Data::Raw(&[0xff])), Some(vec![255.0]));
        assert_eq!(floats(ElemType::Float16, 2, Data::Raw(&[0, 0x3c, 0xff, 0xfb])), Some(vec![1.0, -65504.0]));
        assert_eq!(floats(ElemType::Bfloat16, 1, Data::Raw(&[0xc0, 0x3f])), Some(vec![1.5]));
    }

    #[test]
    fn listed_elements_are_read_by_type() {
        let encoded = TensorProto { int32_data: vec![-3, 4], float_data: vec![0.5], ..<_>::default() }.encode_to_vec();
        assert_eq!(floats(ElemType::Int16, 2, Data::Listed(&encoded)), Some(vec![-3.0, 4.0]));
        assert_eq!(floats(ElemType::Float, 1, Data::Listed(&encoded)), Some(vec![0.5]));
    }

    #[test]
    fn a_typed_list_may_be_packed_or_not_but_not_cut_short() {
        let packed = TensorProto { double_data: vec![1.5, -2.0], ..<_>::default() }.encode_to_vec();
        let mut unpacked = Vec::new();
        prost::encoding::double::encode_repeated(tensor::DOUBLE_DATA, &[1.5, -2.0], &mut unpacked);
        for encoded in [&packed, &unpacked] {
            assert_eq!(floats(ElemType::Double, 2, Data::Listed(encoded)), Some(vec![1.5, -2.0]));
            assert_eq!(floats(ElemType::Double, 2, Data::Listed(&encoded[..encoded.len() - 1])), None);
        }
    }

    #[test]
    fn weights_and_short_tensors_have_no_values() {
        assert_eq!(floats(ElemType::Uint8, 2000, Data::Raw(&[0; 2000])), None);
        assert_eq!(floats(ElemType::Float, 2, Data::Raw(&[0; 4])), None);
    }
}
