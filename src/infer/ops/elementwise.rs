//! Operators that work element by element, with or without broadcasting.

use crate::infer::shape::Dims;
use crate::infer::site::{Done, Site};
use crate::infer::size::better;
use crate::ir::Dim::{self, Known, Named, Unknown};
use crate::ir::ElemType;

/// Before this version, only the second input of an arithmetic operator could be broadcast.
const BROADCASTS_BOTH_SINCE: u32 = 7;

/// The first output is shaped like the first input.
pub(crate) fn same(site: &mut Site) -> Done {
    site.share(0, site.shape(0)?)
}

/// Every output is shaped like the first input.
pub(crate) fn all_same(site: &mut Site) -> Done {
    let shape = site.shape(0)?;
    (0..site.output_count()).try_for_each(|output| site.share(output, shape))
}

pub(crate) fn identity(site: &mut Site) -> Done {
    site.set_type(0, site.ty(0))
}

pub(crate) fn cast(site: &mut Site) -> Done {
    let by_name = || ElemType::from_name(&str::from_utf8(site.node.string("to")?).ok()?.to_ascii_lowercase());
    site.set_elem(0, site.elem_attr("to").or_else(by_name));
    same(site)
}

/// The attribute `dtype` overrides the input's element type.
pub(crate) fn like(site: &mut Site) -> Done {
    site.set_elem(0, site.elem_attr("dtype").or(site.elem(0)));
    same(site)
}

pub(crate) fn dropout(site: &mut Site) -> Done {
    // The mask had the input's type, and no derived shape, before version 10.
    same(site)?;
    (site.node.since() >= 10 || site.is_full()).then(|| site.repeat_shape(1))?
}

/// Halves the last axis: one half gates the other.
pub(crate) fn split_gate(site: &mut Site) -> Done {
    let [batch, length, hidden] = site.sizes(0)?;
    site.give(&[batch, length, hidden / 2])
}

pub(crate) fn binary(site: &mut Site) -> Done {
    if site.node.since() < BROADCASTS_BOTH_SINCE { same(site) } else { broadcast_inputs(site, [0, 1]) }
}

pub(crate) fn broadcast_all(site: &mut Site) -> Done {
    broadcast_inputs(site, 0..site.input_count())
}

#[inline]
pub(crate) fn broadcast_inputs(site: &mut Site, inputs: impl IntoIterator<Item = usize>) -> Done {
    let mut inputs = inputs.into_iter();
    let mut shape = site.shape(inputs.next()?)?;
    for input in inputs {
        let other = site.shape(input)?;
        if covers(other, shape) {
            shape = other;
        } else if !covers(shape, other) {
            shape = site.model.arena.alloc_slice_copy(&broadcast(site, shape, other)?);
        }
    }
    site.share(0, shape)
}

/// Whether broadcasting plainly gives the first shape, as it nearly always does.
#[inline]
fn covers(large: &[Dim], small: &[Dim]) -> bool {
    let fits = |(large, small): (&Dim, &Dim)| large == small || *small == Known(1);
    large.len() >= small.len() && large.iter().rev().zip(small.iter().rev()).all(fits)
}

pub(crate) fn broadcast(site: &Site, first: &[Dim], second: &[Dim]) -> Option<Dims> {
    let (long, short) = if first.len() >= second.len() { (first, second) } else { (second, first) };
    let mut shape = Dims::from_slice(long);
    for (size, &other) in shape.iter_mut().rev().zip(short.iter().rev()) {
        *size = match (*size, other) {
            (size, Known(1)) | (Known(1), size) => size,
            (one, other) if one == other => one,
            (Known(_), Known(_)) => return site.fail("its inputs' shapes cannot be broadcast together"),
            // Either may be 1.
            (Named(_) | Unknown, Named(_) | Unknown) => Unknown,
            (one, other) => better(one, other),
        };
    }
    Some(shape)
}
