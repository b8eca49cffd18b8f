//! The element types of tensors, numbered as in ONNX.

use std::fmt;

macro_rules! elem_types {
    ($($variant:ident = $number:literal $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) enum ElemType {
            $($variant = $number,)*
        }

        impl ElemType {
            pub(crate) const ALL: &[Self] = &[$(Self::$variant,)*];

            /// The ONNX name in lower case.
            pub(crate) const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }
        }
    };
}

elem_types! {
    Float = 1 "float",
    Uint8 = 2 "uint8",
    Int8 = 3 "int8",
    Uint16 = 4 "uint16",
    Int16 = 5 "int16",
    Int32 = 6 "int32",
    Int64 = 7 "int64",
    String = 8 "string",
    Bool = 9 "bool",
    Float16 = 10 "float16",
    Double = 11 "double",
    Uint32 = 12 "uint32",
    Uint64 = 13 "uint64",
    Complex64 = 14 "complex64",
    Complex128 = 15 "complex128",
    Bfloat16 = 16 "bfloat16",
    Float8E4M3Fn = 17 "float8e4m3fn",
    Float8E4M3Fnuz = 18 "float8e4m3fnuz",
    Float8E5M2 = 19 "float8e5m2",
    Float8E5M2Fnuz = 20 "float8e5m2fnuz",
    Uint4 = 21 "uint4",
    Int4 = 22 "int4",
    Float4E2M1 = 23 "float4e2m1",
    Float8E8M0 = 24 "float8e8m0",
    Uint2 = 25 "uint2",
    Int2 = 26 "int2",
    Float6E2M3 = 27 "float6e2m3",
    Float6E3M2 = 28 "float6e3m2",
}

impl ElemType {
    /// The type with this `TensorProto.DataType` number.
    pub(crate) fn from_number(number: i64) -> Option<Self> {
        Self::ALL.get(usize::try_from(number).ok()?.checked_sub(1)?).copied()
    }

    pub(crate) fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|elem| elem.name() == name)
    }

    /// An integer of 8 bits or more, or `bool`: the types whose values are held as integers.
    pub(crate) fn is_integral(self) -> bool {
        use ElemType::*;
        matches!(self, Int8 | Int16 | Int32 | Int64 | Uint8 | Uint16 | Uint32 | Uint64 | Bool)
    }

    /// A floating-point type of 16 bits or more.
    pub(crate) fn is_float(self) -> bool {
        matches!(self, Self::Float | Self::Double | Self::Float16 | Self::Bfloat16)
    }

    /// The width of one element; strings have none.
    pub(crate) fn bits(self) -> Option<usize> {
        use ElemType::*;
        Some(match self {
            String => return None,
            Uint2 | Int2 => 2,
            Uint4 | Int4 | Float4E2M1 => 4,
            Float6E2M3 | Float6E3M2 => 6,
            Uint8 | Int8 | Bool | Float8E4M3Fn | Float8E4M3Fnuz | Float8E5M2 | Float8E5M2Fnuz | Float8E8M0 => 8,
            Uint16 | Int16 | Float16 | Bfloat16 => 16,
            Float | Int32 | Uint32 => 32,
            Double | Int64 | Uint64 | Complex64 => 64,
            Complex128 => 128,
        })
    }
}

impl fmt::Display for ElemType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

/// A set of element types: bit N stands for the type numbered N.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct ElemSet(pub u32);

impl ElemSet {
    pub(crate) const fn contains(self, elem: ElemType) -> bool {
        self.0 >> elem as u32 & 1 == 1
    }

    /// The member of a set that has exactly one.
    pub(crate) fn only(self) -> Option<ElemType> {
        self.0.is_power_of_two().then(|| ElemType::from_number(self.0.trailing_zeros().into()))?
    }

    pub(crate) fn iter(self) -> impl Iterator<Item = ElemType> {
        ElemType::ALL.iter().copied().filter(move |&elem| self.contains(elem))
    }
}

impl Extend<ElemType> for ElemSet {
    fn extend<I: IntoIterator<Item = ElemType>>(&mut self, elems: I) {
        self.0 |= Self::from_iter(elems).0;
    }
}

impl FromIterator<ElemType> for ElemSet {
    fn from_iter<I: IntoIterator<Item = ElemType>>(elems: I) -> Self {
        Self(elems.into_iter().fold(0, |bits, elem| bits | 1 << elem as u32))
    }
}
