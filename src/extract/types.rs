//! The types at a part's boundary: read from what a user types, and checked.

use super::names::{listed, spelt};
use super::part::distinct;
use crate::ir::{Dim, ElemType, Model, Name, Type, ValueId};
use crate::load::MAX_DEPTH;
use crate::text::split_shape;

/// NumPy's names for the types that ONNX names otherwise.
const ALIASES: [(&str, ElemType); 2] = [("float32", ElemType::Float), ("float64", ElemType::Double)];

/// Reads what [`Model::type_text`] writes.
pub(super) fn parse<'a>(model: &mut Model<'a>, text: &str) -> Option<Type<'a>> {
    if text.matches('<').count() > MAX_DEPTH {
        return None;
    }
    let (arena, text) = (model.arena, text.trim());
    let Some((container, contents)) = text.strip_suffix('>').and_then(|open| open.split_once('<')) else {
        return parse_tensor(model, text);
    };
    Some(match container.trim() {
        "sequence" | "seq" => Type::Sequence(arena.alloc(parse(model, contents)?)),
        "optional" => Type::Optional(arena.alloc(parse(model, contents)?)),
        "sparse" => Type::Sparse(arena.alloc(parse_tensor(model, contents)?)),
        "map" => {
            let (key, values) = contents.split_once(',')?;
            Type::Map(Some(parse_elem(key)?), arena.alloc(parse(model, values)?))
        }
        _ => return None,
    })
}

fn parse_elem(text: &str) -> Option<ElemType> {
    let name = text.trim().to_lowercase();
    ElemType::from_name(&name).or_else(|| ALIASES.iter().find(|alias| alias.0 == name).map(|alias| alias.1))
}

fn parse_tensor<'a>(model: &mut Model<'a>, text: &str) -> Option<Type<'a>> {
    let Some((elem, dims)) = text.split_once('[') else { return Some(Type::Tensor(Some(parse_elem(text)?), None)) };
    let dims = dims.trim_end().strip_suffix(']')?.trim();
    let shape: Option<Vec<_>> = split_shape(dims).map(|dim| parse_dim(model, dim.trim())).collect();
    Some(Type::tensor(parse_elem(elem)?, model.arena.alloc_slice_copy(&shape?)))
}

fn parse_dim(model: &mut Model, text: &str) -> Option<Dim> {
    match text.parse() {
        Ok(size) => Some(Dim::from_size(size)),
        Err(_) if text == "?" => Some(Dim::Unknown),
        // `1x3x224` and `1 3` are slips, not the names of sizes.
        Err(_) if !text.starts_with(|c: char| c.is_alphabetic() || c == '_') => None,
        Err(_) => Some(Dim::Named(model.intern_symbol(Name(model.arena.alloc_slice_copy(text.as_bytes()))))),
    }
}

/// Whether one value could have both types.
pub(super) fn agree(known: Type, given: Type) -> bool {
    let same = |a: Option<ElemType>, b| a.is_none() || a == b;
    let same_size = |(a, b): (&Dim, &Dim)| a.known().zip(b.known()).is_none_or(|(a, b)| a == b);
    match (known, given) {
        (Type::Tensor(None, None), _) => true,
        (Type::Tensor(a, first), Type::Tensor(b, second)) => {
            same(a, b) && first.zip(second).is_none_or(|(a, b)| a.len() == b.len() && a.iter().zip(b).all(same_size))
        }
        (Type::Map(a, first), Type::Map(b, second)) => same(a, b) && agree(*first, *second),
        (Type::Sparse(a), Type::Sparse(b)) | (Type::Sequence(a), Type::Sequence(b)) => agree(*a, *b),
        (Type::Optional(a), Type::Optional(b)) => agree(*a, *b),
        _ => false,
    }
}

/// A warning if `onnx.checker` would reject some of these inputs and outputs, as it does a tensor without a shape.
pub(super) fn rank_advice(model: &Model, boundary: impl Iterator<Item = ValueId>) -> Option<String> {
    let example = |value: ValueId| match model[value].ty {
        Type::Tensor(Some(_), None) => Some(format!("{}[?,?]", model.type_text(model[value].ty))),
        Type::Sparse(&dense @ Type::Tensor(_, None)) => Some(format!("sparse<{}[?,?]>", model.type_text(dense))),
        _ => None,
    };
    let unranked = distinct(boundary.filter(|&value| example(value).is_some()));
    let first = *unranked.first()?;
    Some(format!(
        "the rank of {} is unknown, which the runtime accepts but onnx.checker does not; give it with a ? for each \
         axis, as in --type '{}={}'",
        listed(model, unranked),
        spelt(model[first].name),
        example(first)?
    ))
}
