//! Operators that reduce axes.

use crate::infer::shape::{Dims, unknowns};
use crate::infer::site::{Done, Site};
use crate::ir::Dim::{self, Known};

fn keeps_axes(site: &Site) -> bool {
    site.node.int("keepdims") != Some(0)
}

/// `reduced` has a bit for each axis.
fn reduce_axes(site: &mut Site, input: &[Dim], reduced: u64) -> Done {
    let one = keeps_axes(site).then_some(Known(1));
    let sizes =
        input.iter().enumerate().filter_map(|(axis, &size)| if reduced >> axis & 1 == 1 { one } else { Some(size) });
    site.give(&sizes.collect::<Dims>())
}

pub(crate) fn reduce(site: &mut Site) -> Done {
    let has_no_axes = site.ty(1).element_count() == Some(0) && site.is_full();
    let axes = if has_no_axes { Some(<_>::default()) } else { site.ints_from("axes", 1) };
    let reduces_all = axes.as_ref().is_some_and(|axes| axes.is_empty()) && !site.node.flag("noop_with_empty_axes");
    if reduces_all && site.is_full() && !keeps_axes(site) {
        return site.give(&[]);
    }
    let input = site.shape(0)?;
    let Some(axes) = axes else {
        site.beyond_runtime()?;
        let dropped = if keeps_axes(site) { 0 } else { site.ty(1).element_count()? };
        return site.give(&unknowns(input.len().checked_sub(dropped)?));
    };
    reduce_axes(site, input, if reduces_all { u64::MAX } else { site.axis_set(&axes, input.len())? })
}

pub(crate) fn arg_reduce(site: &mut Site) -> Done {
    let input = site.shape(0)?;
    reduce_axes(site, input, 1 << site.axis_attr(0, input.len())?)
}

/// One loss for each label, or one for all; then the log probabilities.
pub(crate) fn loss(site: &mut Site) -> Done {
    if let Some(scores) = site.shape(0) {
        site.share(1, scores)?;
    }
    site.share(0, if site.node.string("reduction") == Some(b"none") { site.shape(1)? } else { &[] })
}
