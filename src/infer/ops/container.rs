//! Sequences and optionals. A sequence's type says what is true of all its items, and nothing of their number.

use crate::infer::merge::union;
use crate::infer::shape::{Dims, with_size};
use crate::infer::site::{Done, Site};
use crate::ir::Dim::{Known, Unknown};
use crate::ir::{AttrValue, ElemType, Type};

fn item<'a>(site: &Site<'_, 'a>) -> Option<Type<'a>> {
    match site.ty(0) {
        Type::Sequence(item) => Some(*item),
        _ => None,
    }
}

/// Only tensors are put into sequences, so no chain of nodes can nest types ever deeper.
fn give_sequence<'a>(site: &mut Site<'_, 'a>, item: Type<'a>) -> Done {
    site.set_type(0, Type::Sequence(site.model.arena.alloc(Type::Tensor(item.elem(), item.shape()))))
}

pub(crate) fn empty(site: &mut Site) -> Done {
    give_sequence(site, Type::Tensor(site.elem_attr("dtype").or(Some(ElemType::Float)), None))
}

pub(crate) fn construct(site: &mut Site) -> Done {
    let items = (0..site.input_count()).map(|input| site.ty(input));
    give_sequence(site, items.reduce(|all, next| union(site.model.arena, all, next))?)
}

pub(crate) fn insert(site: &mut Site) -> Done {
    give_sequence(site, union(site.model.arena, item(site).unwrap_or(Type::UNKNOWN), site.ty(1)))
}

pub(crate) fn at(site: &mut Site) -> Done {
    site.set_type(0, item(site)?)
}

pub(crate) fn split(site: &mut Site) -> Done {
    let shape = part_shape(site).map(|shape| &*site.model.arena.alloc_slice_copy(&shape));
    give_sequence(site, Type::Tensor(site.elem(0), shape))
}

fn part_shape(site: &Site) -> Option<Dims> {
    let input = site.shape(0)?;
    let axis = site.axis_attr(0, input.len())?;
    if !site.has(1) {
        let mut shape = with_size(input, axis, Known(1));
        if site.node.int("keepdims") == Some(0) {
            shape.remove(axis);
        }
        return Some(shape);
    }
    let size = match (site.shape(1), site.elements(1), input[axis]) {
        (Some([]), Some(&[Known(each @ 1..)]), Known(total)) if total % each == 0 => Known(each),
        (Some([_]), Some([first, rest @ ..]), _) if rest.iter().all(|size| size == first) => *first,
        _ => Unknown,
    };
    Some(with_size(input, axis, size))
}

pub(crate) fn concat(site: &mut Site) -> Done {
    let item = item(site)?;
    site.set_elem(0, item.elem());
    let mut shape = Dims::from_slice(item.shape()?);
    let stacks = site.node.flag("new_axis");
    let axis = site.axis_attr(0, shape.len() + usize::from(stacks))?;
    if !stacks {
        shape.remove(axis);
    }
    shape.insert(axis, Unknown);
    site.give(&shape)
}

pub(crate) fn optional(site: &mut Site) -> Done {
    let contents = match (site.ty(0), site.node.attr("type")) {
        (_, Some(AttrValue::Type(declared))) if !site.has(0) => *declared,
        (Type::Optional(_), _) => Type::UNKNOWN,
        (given, _) => given,
    };
    site.set_type(0, Type::Optional(site.model.arena.alloc(contents)))
}

pub(crate) fn get_element(site: &mut Site) -> Done {
    match site.ty(0) {
        Type::Optional(contents) => site.set_type(0, *contents),
        plain => site.set_type(0, plain),
    }
}
