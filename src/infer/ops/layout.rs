//! Operators that rearrange, repeat or describe a tensor.

use super::elementwise::broadcast;
use crate::infer::shape::{Dims, unknowns, with_size};
use crate::infer::site::{Done, Site};
use crate::infer::size::{ceil_quotient, differ, exact_quotient, product};
use crate::ir::Dim::{self, Known, Named, Unknown};
use crate::ir::{Ints, MAX_RANK};

pub(crate) fn shape(site: &mut Site) -> Done {
    let length = site.shape(0).map(|shape| site.node.shape_range(shape.len()).len());
    site.give(&[length.map_or(Unknown, |length| Known(length as i64))])
}

pub(crate) fn scalar(site: &mut Site) -> Done {
    site.share(0, &[])
}

pub(crate) fn reshape(site: &mut Site) -> Done {
    let mut shape: Dims = match site.has(1) {
        true if site.is_full() || site.is_constant(1) || site.node.since() >= 14 => Dims::from_slice(site.list(1)?),
        true => Dims::from_slice(site.elements(1)?),
        false => site.beyond_runtime().and(site.node.ints("shape"))?.iter().copied().map(Known).collect(),
    };
    let input = (shape.len() <= MAX_RANK).then(|| site.shape(0))?;
    let (mut copied, mut rest) = (0_u64, None);
    for (axis, size) in shape.iter_mut().enumerate() {
        match *size {
            Known(0) if !site.node.flag("allowzero") => {
                site.require(input.is_none_or(|input| axis < input.len()), "it copies a size that the input lacks")?;
                *size = site.size(0, axis);
                copied |= 1 << axis;
            }
            Known(-1) if rest.is_none() => rest = Some(axis),
            _ => {}
        }
    }
    match (rest, input) {
        (Some(rest), Some(input)) => {
            let uncopied = |shape: &[Dim], skipped: u64| -> Dims {
                let kept = shape.iter().enumerate().filter(|(axis, _)| skipped >> axis & 1 == 0);
                kept.map(|(_, &size)| size).collect()
            };
            shape[rest] = remaining_size(site, uncopied(input, copied), uncopied(&shape, copied | 1 << rest))?;
        }
        (Some(rest), None) => shape[rest] = Unknown,
        (None, Some(input)) if differ(product(input), product(&shape)) => {
            site.fail_on_run::<()>("the new shape has another number of elements than the input");
        }
        (None, _) => {}
    }
    site.give(&shape)
}

/// The size that makes the product of `others` up to that of `input`.
fn remaining_size(site: &Site, mut input: Dims, mut others: Dims) -> Option<Dim> {
    if site.is_full() {
        let is_reliable = |size: Dim| matches!(size, Named(name) if !site.model.is_placeholder(name));
        others.retain(|&mut size| {
            let twin = input.iter().position(|&other| other == size && is_reliable(size));
            twin.map(|twin| input.remove(twin)).is_none()
        });
    }
    let (named, numbers): (Dims, Dims) = input.into_iter().partition(|size| !size.is_static());
    let (total, part) = (product(&numbers), product(&others));
    match (total, part) {
        _ if !named.is_empty() => Some(site.computed(if total.same_as(part) { product(&named) } else { Unknown })),
        (Known(total), Known(part @ 1..)) if total % part != 0 => {
            site.fail("the input does not divide into the new shape")
        }
        _ => Some(exact_quotient(total, part)),
    }
}

pub(crate) fn flatten(site: &mut Site) -> Done {
    let Some(input) = site.shape(0) else {
        site.beyond_runtime()?;
        return site.give(&unknowns(2));
    };
    let axis = site.node.int("axis").unwrap_or(1);
    let (outer, inner) =
        input.split_at(if axis == input.len() as i64 { input.len() } else { site.axis(axis, input.len())? });
    site.give(&[product(outer), product(inner)])
}

pub(crate) fn squeeze(site: &mut Site) -> Done {
    let input = site.shape(0)?;
    let axes = site.ints_from("axes", 1)?;
    if axes.is_empty() {
        // An empty list of axes means all of them to the kernel, but none to the schema.
        let keeps_all = site.has(1) && input.contains(&Known(1));
        let shape: Dims = input.iter().copied().filter(|&size| size != Known(1)).collect();
        return (!keeps_all && shape.iter().all(|size| size.is_static())).then(|| site.give(&shape))?;
    }
    let dropped = site.axis_set(&axes, input.len())?;
    let mut shape = Dims::new();
    for (axis, &size) in input.iter().enumerate() {
        match dropped >> axis & 1 {
            0 => shape.push(size),
            _ => site.require(!differ(size, Known(1)), "it drops an axis whose size is not 1")?,
        }
    }
    site.give(&shape)
}

pub(crate) fn unsqueeze(site: &mut Site) -> Done {
    let input = site.shape(0)?;
    let axes = site.ints_from("axes", 1)?;
    let rank = input.len() + axes.len();
    let added = site.axis_set(&axes, rank)?;
    site.require(added.count_ones() as usize == axes.len(), "an axis is listed twice")?;
    let mut shape = Dims::from_elem(Known(1), rank);
    let kept = shape.iter_mut().enumerate().filter(|(axis, _)| added >> axis & 1 == 0);
    kept.zip(input).for_each(|((_, slot), &size)| *slot = size);
    site.give(&shape)
}

pub(crate) fn transpose(site: &mut Site) -> Done {
    let Some(input) = site.shape(0) else {
        site.beyond_runtime()?;
        return site.give(&unknowns(site.node.ints("perm")?.len()));
    };
    let Some(perm) = site.node.ints("perm") else {
        return site.give(&input.iter().rev().copied().collect::<Dims>());
    };
    let is_whole = perm.len() == input.len() && site.axis_set(perm, input.len())?.count_ones() as usize == perm.len();
    if !is_whole {
        const FAULT: &str = "perm is not a permutation of the input's axes";
        return if perm.len() < input.len() || input.is_empty() { site.fail_on_run(FAULT) } else { site.fail(FAULT) };
    }
    let mut shape = Dims::from_slice(input);
    for (size, &axis) in shape.iter_mut().zip(perm) {
        *size = input[site.axis(axis, input.len())?];
    }
    site.give(&shape)
}

pub(crate) fn concat(site: &mut Site) -> Done {
    concat_inputs(site, 0..site.input_count())
}

pub(crate) fn concat_inputs(site: &mut Site, inputs: impl Iterator<Item = usize> + Clone) -> Done {
    let mut shape = unknowns(inputs.clone().find_map(|input| site.shape(input))?.len());
    let axis = site.axis_attr(1, shape.len())?;
    shape[axis] = Known(0);
    for input in inputs {
        let Some(part) = site.shape(input) else {
            site.beyond_runtime()?;
            shape[axis] = Unknown;
            continue;
        };
        site.require(part.len() == shape.len(), "its inputs differ in rank")?;
        // The kernel passes over an empty input, whatever its other sizes.
        if part[axis] == Known(0) && site.is_full() && shape.iter().zip(part).any(|(&one, &other)| differ(one, other)) {
            continue;
        }
        for (at, (size, &other)) in shape.iter_mut().zip(part).enumerate() {
            *size =
                if at == axis { *size + other } else { site.unify(*size, other, "its inputs' other sizes differ")? };
        }
    }
    site.give(&shape)
}

pub(crate) fn split(site: &mut Site) -> Done {
    let input = site.shape(0)?;
    let axis = site.axis_attr(0, input.len())?;
    let (total, count) = (input[axis], site.output_count());
    let listed = site.node.ints("split").filter(|sizes| !sizes.is_empty());
    let sizes: Dims = if !total.is_static() && !site.is_full() {
        unknowns(count)
    } else if site.has(1) {
        site.elements(1)
            .map(Dims::from_slice)
            .or_else(|| (site.is_full() || site.is_constant(1)).then(|| unknowns(count)))?
    } else if let Some(sizes) = listed {
        sizes.iter().copied().map(Known).collect()
    } else {
        let (parts, uneven) = (Known(count as i64), site.node.int("num_outputs").is_some());
        let each =
            if uneven && total.known().is_some() { ceil_quotient(total, parts) } else { exact_quotient(total, parts) };
        let mut sizes = Dims::from_elem(each, count);
        *sizes.last_mut()? = if uneven { total - each * (parts - 1) } else { each };
        sizes
    };
    let sum = sizes.iter().fold(Known(0), |sum, &size| sum + size);
    site.require(sizes.len() == count && !differ(sum, total), "the parts do not add up to the input")?;
    sizes.iter().enumerate().try_for_each(|(output, &size)| site.set_shape(output, &with_size(input, axis, size)))
}

pub(crate) fn expand(site: &mut Site) -> Done {
    let shape = broadcast(site, site.shape(0)?, site.list(1)?)?;
    site.give(&shape)
}

pub(crate) fn tile(site: &mut Site) -> Done {
    let input = site.shape(0)?;
    // The first version takes one count and one axis.
    let Some(repeats) = site.elements(1).filter(|_| !site.has(2)) else { return site.give(&unknowns(input.len())) };
    site.require(repeats.len() == input.len(), "it needs one count for each axis")?;
    let shape: Dims = input.iter().zip(repeats).map(|(&size, &count)| site.computed(size * count)).collect();
    site.give(&shape)
}

pub(crate) fn pad(site: &mut Site) -> Done {
    let input = site.shape(0)?;
    let axes: Ints = if site.has(3) { site.ints(3)? } else { (0..input.len() as i64).collect() };
    let pads: Dims = match site.node.ints("pads").or(site.node.ints("paddings")) {
        Some(pads) => pads.iter().copied().map(Known).collect(),
        None if let Some(pads) = site.elements(1) => Dims::from_slice(pads),
        None if site.is_full() => unknowns(2 * axes.len()),
        None => return site.give(&unknowns(input.len())),
    };
    if pads.len() != 2 * axes.len() {
        const FAULT: &str = "it needs two pads for each axis";
        return if input.is_empty() { site.fail_on_run(FAULT) } else { site.fail(FAULT) };
    }
    let mut shape = Dims::from_slice(input);
    for (index, &axis) in axes.iter().enumerate() {
        let size = &mut shape[site.axis(axis, input.len())?];
        *size = *size + (pads[index] + pads[axes.len() + index]);
    }
    site.give(&shape)
}

/// Sliding windows along one axis, whose elements form a new last axis.
pub(crate) fn unfold(site: &mut Site) -> Done {
    let input = site.shape(0)?;
    let axis = site.axis(site.node.int("dim").unwrap_or(-1), input.len())?;
    let window = site.size_attr("size");
    let mut shape = with_size(input, axis, (input[axis] - window) / site.node.int("step").unwrap_or(1) + 1);
    shape.push(window);
    site.give(&shape)
}
