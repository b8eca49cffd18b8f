//! What a Resize does to each axis, whether it is told by scales or by sizes.

use smallvec::{SmallVec, smallvec};

use super::logic::all;
use crate::infer::position;
use crate::ir::{Dim, Ints};
use crate::provider::site::{RESIZE_REDESIGN, Site};

/// The factor for each axis of the input, where it is known.
fn factors(site: &Site) -> Option<SmallVec<[Option<f64>; 5]>> {
    const SIZES: usize = 3;
    let shape = site.shape(0)?;
    let by_sizes = site.input(SIZES).is_some();
    let scales = if site.node.since() < RESIZE_REDESIGN { 1 } else { 2 };
    let given = site.values(if by_sizes { SIZES } else { scales })?;
    let axes = site.node.ints("axes").map_or_else(|| (0..shape.len() as i64).collect(), Ints::from);
    let mut factors: SmallVec<_> = smallvec![Some(1.0); shape.len()];
    for (&axis, &number) in axes.iter().zip(given) {
        let axis = position(axis, shape.len())?;
        factors[axis] = match shape[axis] {
            _ if !by_sizes => Some(number),
            Dim::Known(size) => Some(number / size as f64),
            Dim::StaticUnknown(_) => None,
            // To a provider a dynamic size equals no given one, so this factor passes no test.
            Dim::Named(_) | Dim::Unknown => Some(f64::NAN),
        };
    }
    Some(factors)
}

fn every_factor(site: &Site, test: impl Fn(usize, f64) -> Option<bool>) -> Option<bool> {
    all(factors(site)?.iter().enumerate().map(|(axis, &factor)| test(axis, factor?)))
}

fn unchanged(factors: &[Option<f64>]) -> Option<bool> {
    all(factors.iter().map(|&factor| Some(factor? == 1.0)))
}

pub(super) fn keeps_channels(site: &Site) -> Option<bool> {
    unchanged(factors(site)?.get(..2)?)
}

pub(super) fn keeps_axis_1(site: &Site) -> Option<bool> {
    if site.shape(0)?.get(1)?.is_static() { unchanged(factors(site)?.get(1..2)?) } else { Some(false) }
}

pub(super) fn plane_exceeds_one(site: &Site) -> Option<bool> {
    let shape = site.model.shape(site.node.output(0)?)?;
    Some(shape.iter().rev().take(2).all(|size| size.is_static() && size.known().is_none_or(|size| size > 1)))
}

pub(super) fn last_two_axes(site: &Site) -> Option<bool> {
    let factors = factors(site)?;
    unchanged(&factors[..factors.len().saturating_sub(2)])
}

pub(super) fn has_fixed_plane(site: &Site) -> Option<bool> {
    Some(site.shape(0)?.iter().rev().take(2).all(|size| size.is_static()))
}

pub(super) fn grows_whole(site: &Site) -> Option<bool> {
    every_factor(site, |_, factor| Some(factor >= 1.0 && factor.fract() == 0.0))
}

pub(super) fn grows(site: &Site) -> Option<bool> {
    every_factor(site, |_, factor| Some(factor <= 1.0)).map(|shrinks| !shrinks)
}

pub(super) fn shrinks_evenly(site: &Site) -> Option<bool> {
    every_factor(site, |axis, factor| {
        if factor >= 1.0 {
            return Some(true);
        }
        // The runtime divides in `f32`, where a third has an exact reciprocal.
        let divisor = 1.0 / factor as f32;
        Some(divisor.fract() == 0.0 && site.shape(0)?[axis].known()?.checked_rem(divisor as i64) == Some(0))
    })
}
