//! Quantisation, and the quantised operators whose inputs are interleaved with scales and zero points.

use super::elementwise::{broadcast_inputs, same};
use super::{indexing, layout, matrix};
use crate::infer::shape::with_size;
use crate::infer::site::{Done, Site};
use crate::infer::size::ceil_quotient;
use crate::ir::Dim::Known;
use crate::ir::ElemType;

/// A quantised input comes with its scale and its zero point.
const INPUTS_PER_TENSOR: usize = 3;

pub(crate) fn quantize(site: &mut Site) -> Done {
    if !site.has(2) {
        site.set_elem(0, site.elem_attr("output_dtype").or(Some(ElemType::Uint8)));
    }
    same(site)
}

pub(crate) fn dequantize(site: &mut Site) -> Done {
    if let Some(elem) = site.elem_attr("output_dtype").or(site.elem(1)) {
        site.set_elem(0, Some(elem));
    }
    same(site)
}

/// The quantised tensor, its scale and its zero point.
pub(crate) fn dynamic_quantize(site: &mut Site) -> Done {
    site.share(1, &[])?;
    site.share(2, &[])?;
    same(site)
}

pub(crate) fn binary(site: &mut Site) -> Done {
    broadcast_inputs(site, [0, INPUTS_PER_TENSOR])
}

/// The second factor follows the first one's zero point.
pub(crate) fn integer_product(site: &mut Site) -> Done {
    broadcast_inputs(site, [0, 2])
}

pub(crate) fn select(site: &mut Site) -> Done {
    broadcast_inputs(site, [0, 1, 1 + INPUTS_PER_TENSOR])
}

/// The output's scale and zero point come first.
pub(crate) fn concat(site: &mut Site) -> Done {
    layout::concat_inputs(site, (2..site.input_count()).step_by(INPUTS_PER_TENSOR))
}

/// Without a zero point for it, the output is not quantised.
pub(crate) fn gemm(site: &mut Site) -> Done {
    const OUTPUT_ZERO_POINT: usize = 8;
    site.set_elem(0, if site.has(OUTPUT_ZERO_POINT) { site.elem(OUTPUT_ZERO_POINT) } else { Some(ElemType::Float) });
    matrix::gemm::<INPUTS_PER_TENSOR>(site)
}

pub(crate) fn float8_gemm(site: &mut Site) -> Done {
    site.set_elem(0, site.elem_attr("dtype").or(Some(ElemType::Float)));
    matrix::gemm::<1>(site)
}

/// Bytes may hold several elements each, along the last axis.
pub(crate) fn gather_blocks(site: &mut Site) -> Done {
    indexing::gather_along(site, "gather_axis")?;
    if site.elem(0)? != ElemType::Uint8 {
        return Some(());
    }
    let shape = site.first_shape()?;
    let (last, per_byte) = (shape.len().checked_sub(1)?, Known(8) / site.node.int("bits").unwrap_or(4));
    site.give(&with_size(shape, last, shape[last] * per_byte))
}

/// Packs elements of a few bits each into words; or groups of elements, as the digits of a number in some radix.
pub(crate) fn pack(site: &mut Site) -> Done {
    let word = site.elem_attr("output_type").unwrap_or(ElemType::Uint8);
    site.set_elem(0, Some(word));
    let input = site.shape(0)?;
    let axis = site.axis_attr(-1, input.len())?;
    let (group, bits) = match site.node.int("bits") {
        Some(bits) => (1, bits),
        None => {
            let group = site.node.int("group_size")?;
            let numbers = site.node.int("radix")?.checked_pow(group.try_into().ok()?)?;
            (group, i64::from(numbers.checked_sub(1)?.checked_ilog2()?) + 1)
        }
    };
    let words = ceil_quotient(ceil_quotient(input[axis], Known(group)) * bits, Known(word.bits()? as i64));
    site.give(&with_size(input, axis, words))
}

pub(crate) fn unpack(site: &mut Site) -> Done {
    let input = site.shape(0)?;
    site.give(&with_size(input, site.axis_attr(-1, input.len())?, site.scalar(1)))
}
