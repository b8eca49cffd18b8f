//! Attributes other than graphs.

use prost::encoding::int64;

use super::error::Result;
use super::schema::AttributeRef;
use super::source::Source;
use super::types::read_tensor;
use crate::ir::{AttrValue, ListKind, Model};

// Values of `Attribute.kind`.
const FLOAT: i32 = 1;
const INT: i32 = 2;
const STRING: i32 = 3;
const TENSOR: i32 = 4;
const FLOATS: i32 = 6;
const INTS: i32 = 7;
const STRINGS: i32 = 8;

/// A longer list, such as a forest's links, holds no axes or sizes, and is kept as the ONNX format has it.
const LONGEST_DECODED_INTS: usize = 1024;

pub(super) fn read_value<'a>(
    model: &Model<'a>,
    source: &Source<'a>,
    stored: AttributeRef<'a>,
) -> Result<AttrValue<'a>> {
    let arena = model.arena;
    Ok(match stored.kind()? {
        FLOAT => AttrValue::Float(stored.float_value()?),
        INT => AttrValue::Int(stored.int_value()?),
        STRING => AttrValue::String(stored.text()?.unwrap_or_default()),
        TENSOR if let Some(tensor) = stored.tensor()? => {
            AttrValue::Tensor(arena.alloc(read_tensor(model, source, tensor)?.1))
        }
        FLOATS => AttrValue::Floats(arena.alloc_slice_fill_iter(source.list(stored.floats()?)?)),
        INTS => match source.list(stored.ints()?)? {
            list if list.len() <= LONGEST_DECODED_INTS => AttrValue::Ints(arena.alloc_slice_fill_iter(list)),
            list => {
                let mut encoded = Vec::new();
                int64::encode_packed(ListKind::Ints as u32, &Vec::from_iter(list), &mut encoded);
                AttrValue::Long(ListKind::Ints, arena.alloc_slice_copy(&encoded))
            }
        },
        STRINGS => {
            let texts: Result<Vec<_>> = source.names(stored.texts()?)?.map(|text| Ok(text?.0)).collect();
            AttrValue::Strings(arena.alloc_slice_copy(&texts?))
        }
        _ => AttrValue::Other,
    })
}
