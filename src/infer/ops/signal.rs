//! Fourier transforms and their windows.

use crate::infer::shape::{unknowns, with_size};
use crate::infer::site::{Done, Site};
use crate::ir::Dim::{self, Known};
use crate::ir::ElemType;

/// The last axis of a complex signal holds the real and the imaginary part.
const COMPLEX: Dim = Known(2);

fn set_output_datatype(site: &mut Site) {
    site.set_elem(0, site.elem_attr("output_datatype").or(Some(ElemType::Float)));
}

/// The frequencies of a real signal that are not mirror images of others.
fn one_sided(length: Dim) -> Dim {
    length / 2 + 1
}

/// Stops the runtime's inference, which derives no rank either, unless every size is there.
fn give_if_complete(site: &mut Site, shape: &[Dim]) -> Done {
    let is_constant = (0..site.input_count()).all(|input| site.is_constant(input));
    (site.is_full() || is_constant || shape.iter().all(|size| size.is_static())).then(|| site.give(shape))?
}

pub(crate) fn window(site: &mut Site) -> Done {
    set_output_datatype(site);
    give_if_complete(site, &[site.scalar(0)])
}

pub(crate) fn mel_weights(site: &mut Site) -> Done {
    set_output_datatype(site);
    give_if_complete(site, &[one_sided(site.scalar(1)), site.scalar(0)])
}

pub(crate) fn dft(site: &mut Site) -> Done {
    let input = site.shape(0)?;
    let last = input.len().checked_sub(1)?;
    let (inverse, halved) = (site.node.flag("inverse"), site.node.flag("onesided"));
    let parts = if inverse && halved { Known(1) } else { COMPLEX };
    let axis = match site.node.since() {
        ..20 => Known(site.node.int("axis").unwrap_or(1)),
        _ if site.has(2) => site.scalar(2),
        _ => Known(-2),
    };
    let Known(axis) = axis else {
        let shape = if halved || site.has(1) { unknowns(input.len()) } else { input.into() };
        return site.give(&with_size(&shape, last, parts));
    };
    let axis = site.axis(axis, input.len())?;
    let given = site.has(1).then(|| site.scalar(1));
    if given == Some(Dim::Unknown) && !site.is_constant(1) && site.node.since() < 20 {
        site.beyond_runtime()?;
    }
    let length = match (halved, inverse) {
        (true, true) => given.unwrap_or((input[axis] - 1) * 2),
        (true, false) => one_sided(given.unwrap_or(input[axis])),
        (false, _) => given.unwrap_or(input[axis]),
    };
    site.give(&with_size(&with_size(input, axis, length), last, parts))
}

pub(crate) fn stft(site: &mut Site) -> Done {
    let &[batch, samples, ..] = site.shape(0)? else { return None };
    let frame = if site.has(3) { site.scalar(3) } else { site.size(2, 0) };
    let frames = (samples - frame) / site.scalar(1) + 1;
    let bins = if site.node.int("onesided") == Some(0) { frame } else { one_sided(frame) };
    (site.is_full() || frames.is_static()).then(|| site.give(&[batch, frames, bins, COMPLEX]))?
}
