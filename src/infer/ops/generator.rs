//! Operators that make a tensor from a description of it.

use crate::infer::shape::Dims;
use crate::infer::site::{Done, Site};
use crate::infer::size::{ceil_quotient, function_of};
use crate::ir::Dim::{self, Known, Unknown};
use crate::ir::ElemType;

/// The loader has put the value on the output.
pub(crate) fn constant(_: &mut Site) -> Done {
    Some(())
}

pub(crate) fn constant_of_shape(site: &mut Site) -> Done {
    site.set_elem(0, site.node.tensor("value").map_or(Some(ElemType::Float), |value| value.ty.elem()));
    site.give(site.list(0)?)
}

/// The attribute `shape` is the output's.
pub(crate) fn of_listed_shape(site: &mut Site) -> Done {
    site.set_elem(0, site.elem_attr("dtype").or(site.elem_attr("output_dtype")).or(Some(ElemType::Float)));
    site.give(&site.node.ints("shape")?.iter().copied().map(Known).collect::<Dims>())
}

pub(crate) fn multinomial(site: &mut Site) -> Done {
    site.set_elem(0, site.elem_attr("dtype").or(Some(ElemType::Int32)));
    site.give(&[site.size(0, 0), Known(site.node.int("sample_size").unwrap_or(1))])
}

fn float_steps(site: &Site) -> Option<Dim> {
    (site.is_full() || site.elem(0)?.bits() >= Some(32)).then_some(())?;
    let [start, limit, delta] = [0, 1, 2].map(|input| site.floats(input).and_then(|list| list.first().copied()));
    let delta = if site.has(2) { delta? } else { 1.0 };
    let span = limit? - start?;
    let span = if site.elem(0) == Some(ElemType::Double) { span } else { f64::from(span as f32) };
    Some((span / delta).ceil()).filter(|steps| steps.abs() < i64::MAX as f64).map(|steps| Known(steps.max(0.0) as i64))
}

fn integer_steps(site: &Site) -> Dim {
    let (start, limit, delta) = (site.scalar(0), site.scalar(1), if site.has(2) { site.scalar(2) } else { Known(1) });
    let steps = match delta {
        Known(1..) => ceil_quotient(limit - start, delta),
        Known(..0) => ceil_quotient(start - limit, delta * -1),
        Known(0) => Unknown,
        _ => function_of("range", &[start, limit, delta]),
    };
    steps.known().map_or(steps, |steps| Known(steps.max(0)))
}

pub(crate) fn range(site: &mut Site) -> Done {
    let is_float = site.elem(0).is_some_and(ElemType::is_float);
    site.give(&[if is_float { float_steps(site).unwrap_or(Unknown) } else { integer_steps(site) }])
}
