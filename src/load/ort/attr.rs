//! Attributes other than graphs.

use planus::Vector;

use super::Result;
use super::schema::AttributeRef;
use super::source::Source;
use super::types::read_tensor;
use crate::ir::{AttrValue, Model};

// Values of `Attribute.kind`.
const FLOAT: i32 = 1;
const INT: i32 = 2;
const STRING: i32 = 3;
const TENSOR: i32 = 4;
const FLOATS: i32 = 6;
const INTS: i32 = 7;
const STRINGS: i32 = 8;

/// A longer list is a weight, such as a forest's thresholds or a vocabulary, and is left unread.
const LONGEST_READ_LIST: usize = 1024;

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
        FLOATS if is_short(stored.floats()?) => {
            AttrValue::Floats(arena.alloc_slice_fill_iter(source.list(stored.floats()?)?))
        }
        INTS if is_short(stored.ints()?) => AttrValue::Ints(arena.alloc_slice_fill_iter(source.list(stored.ints()?)?)),
        STRINGS if is_short(stored.texts()?) => {
            let texts: Result<Vec<_>> = source.names(stored.texts()?)?.map(|text| Ok(text?.0)).collect();
            AttrValue::Strings(arena.alloc_slice_copy(&texts?))
        }
        _ => AttrValue::Other,
    })
}

fn is_short<T>(list: Option<Vector<'_, T>>) -> bool {
    list.is_none_or(|list| list.len() <= LONGEST_READ_LIST)
}
