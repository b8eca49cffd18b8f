//! Operators that select elements: by index, by range or by value.

use crate::infer::shape::{Dims, joined, unknowns, with_size};
use crate::infer::site::{Done, Site};
use crate::infer::size::{ceil_quotient, function_of};
use crate::ir::Dim::{self, Known, StaticUnknown, Unknown};
use crate::ir::Ints;

/// Exporters write a bound at least this large to mean the end of an axis.
const ENDLESS: i64 = i32::MAX as i64;
/// A static but unknown size is taken to be larger than a bound this small; of a larger bound, either may be the
/// lesser.
const SMALL_BOUND: i64 = 4;

pub(crate) fn gather(site: &mut Site) -> Done {
    gather_along(site, "axis")
}

pub(crate) fn gather_along(site: &mut Site, axis_attr: &str) -> Done {
    let (data, indices) = (site.shape(0)?, site.shape(1)?);
    let axis = site.axis(site.node.int(axis_attr).unwrap_or(0), data.len())?;
    site.give(&joined(&[&data[..axis], indices, &data[axis + 1..]]))
}

pub(crate) fn gather_elements(site: &mut Site) -> Done {
    site.share(0, site.shape(1)?)
}

pub(crate) fn gather_nd(site: &mut Site) -> Done {
    let (data, (depth, outer)) = (site.shape(0)?, site.shape(1)?.split_last()?);
    let indexed = (*depth + site.node.int("batch_dims").unwrap_or(0)).known()?;
    let inner = usize::try_from(indexed).ok().and_then(|indexed| data.get(indexed..));
    site.give(&joined(&[outer, inner.or_else(|| site.fail("an index has more parts than the data has axes"))?]))
}

/// The first index and the number of the elements that a slice takes from an axis. `None` for a step of 0.
pub(crate) fn slice_extent(size: i64, start: i64, end: i64, step: i64) -> Option<(i64, i64)> {
    let resolve = |bound: i64, low: i64, high: i64| (if bound < 0 { bound + size } else { bound }).max(low).min(high);
    let (start, span) = if step > 0 {
        let start = resolve(start, 0, size);
        (start, resolve(end, 0, size) - start)
    } else {
        let start = resolve(start, 0, size - 1);
        (start, start - resolve(end, -1, size - 1))
    };
    (step != 0).then(|| (start, span.max(0).cast_unsigned().div_ceil(step.unsigned_abs()).cast_signed()))
}

fn sliced_size(site: &Site, size: Dim, [start, end, step]: [Dim; 3]) -> Option<Dim> {
    let resolve = |bound: Dim| match (bound, size) {
        (Known(ENDLESS..), _) => Some(size),
        (Known(0), _) | (StaticUnknown(_), _) | (Known(1..=SMALL_BOUND), StaticUnknown(_)) => Some(bound),
        (Known(offset), StaticUnknown(_)) if (-SMALL_BOUND..0).contains(&offset) => Some(size + offset),
        _ => None,
    };
    Some(match (size, start, end, step) {
        (Known(size), Known(start), Known(end), Known(step)) => {
            Known(slice_extent(size, start, end, step).or_else(|| site.fail("a step is 0"))?.1)
        }
        (.., Known(1..)) if let Some((start, end)) = resolve(start).zip(resolve(end)) => match end - start {
            Known(..=0) => Known(0),
            span if size.is_static() || span == size => site.computed(ceil_quotient(span, step)),
            _ => Unknown,
        },
        _ => function_of("slice", &[size, start, end, step]),
    })
}

pub(crate) fn slice(site: &mut Site) -> Done {
    let input = site.shape(0)?;
    let bounds = |attr, index| match site.node.ints(attr) {
        Some(bounds) => Some(&*site.model.arena.alloc_slice_fill_iter(bounds.iter().copied().map(Known))),
        None if site.is_full() => site.list(index),
        None => site.elements(index),
    };
    let steps = if site.has(4) { bounds("steps", 4) } else { Some(&[][..]) };
    let (Some(starts), Some(ends), Some(mut axes), Some(steps)) =
        (bounds("starts", 1), bounds("ends", 2), site.ints_from("axes", 3), steps)
    else {
        return site.give(&unknowns(input.len()));
    };
    if axes.is_empty() {
        axes = (0..starts.len() as i64).collect::<Ints>();
    }
    site.require(starts.len() == axes.len() && ends.len() == axes.len(), "its lists differ in length")?;
    let mut shape = Dims::from_slice(input);
    for (index, &axis) in axes.iter().enumerate() {
        let axis = site.axis(axis, input.len())?;
        let step = steps.get(index).copied().unwrap_or(Known(1));
        shape[axis] = sliced_size(site, input[axis], [starts[index], ends[index], step])?;
    }
    site.give(&shape)
}

pub(crate) fn one_hot(site: &mut Site) -> Done {
    let mut shape = Dims::from_slice(site.shape(0)?);
    shape.insert(site.axis_attr(-1, shape.len() + 1)?, site.scalar(1));
    site.give(&shape)
}

pub(crate) fn top_k(site: &mut Site) -> Done {
    let input = site.shape(0)?;
    let axis = site.axis_attr(-1, input.len())?;
    let count = if site.has(1) { site.scalar(1) } else { site.size_attr("k") };
    let derives = site.is_full() || !site.has(1) || count.is_static() && input[axis].is_static();
    site.give(&if derives { with_size(input, axis, count) } else { unknowns(input.len()) })?;
    site.repeat_shape(1)
}

pub(crate) fn non_zero(site: &mut Site) -> Done {
    site.depends_on_data();
    // For a scalar, the kernel gives one row and the schema none.
    let rank = site.shape(0).filter(|shape| !shape.is_empty()).map_or(Unknown, |shape| Known(shape.len() as i64));
    let elements = site.beyond_runtime().and_then(|()| site.floats(0));
    let count = elements.map(|elements| elements.iter().filter(|&&element| element != 0.0).count() as i64);
    site.give(&[rank, count.map_or(Unknown, Known)])
}

pub(crate) fn compress(site: &mut Site) -> Done {
    site.depends_on_data();
    let Some(axis) = site.node.int("axis") else { return site.give(&[Unknown]) };
    let input = site.shape(0)?;
    site.give(&with_size(input, site.axis(axis, input.len())?, Unknown))
}

pub(crate) fn unique(site: &mut Site) -> Done {
    site.depends_on_data();
    (1..site.output_count()).try_for_each(|output| site.share(output, &[Unknown]))?;
    compress(site)
}

pub(crate) fn non_max_suppression(site: &mut Site) -> Done {
    site.depends_on_data();
    site.give(&[Unknown, Known(3)])
}
