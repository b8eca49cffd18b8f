//! Pools, transposed convolutions and Resize, with the attributes that providers take.

use crate::catalog::Op::*;
use crate::fix::site::{Found, MALFORMED, Site, Term, Why, int, require};
use crate::ir::{Attr, AttrValue, Dim};

/// The longest stride that is unrolled into channels.
const MAX_BLOCK: i64 = 16;
/// From this version on, a pool leaves out a last window that would start in the padding.
const SKIPS_PADDING_SINCE: u32 = 22;

/// How a pool slides along one axis.
pub(in crate::fix) struct Slide {
    kernel: i64,
    /// The kernel with its gaps.
    pub reach: i64,
    pub stride: i64,
    before: i64,
    pub after: i64,
}

/// An attribute with one number, of moderate size, for each of `count` places.
fn numbers(at: &Site, name: &str, count: usize, default: i64) -> Result<Vec<i64>, Why> {
    let numbers = at.node.ints(name).map_or_else(|| vec![default; count], <[i64]>::to_vec);
    require(numbers.len() == count && numbers.iter().all(|number| (default..1 << 24).contains(number)), MALFORMED)?;
    Ok(numbers)
}

pub(in crate::fix) fn slides(at: &Site) -> Result<Vec<Slide>, Why> {
    require(at.text("auto_pad", "NOTSET") == b"NOTSET", "it pads automatically")?;
    let axes = at.node.ints("kernel_shape").ok_or(MALFORMED)?.len();
    let (kernel, strides) = (numbers(at, "kernel_shape", axes, 1)?, numbers(at, "strides", axes, 1)?);
    let (dilations, pads) = (numbers(at, "dilations", axes, 1)?, numbers(at, "pads", 2 * axes, 0)?);
    let slide = |axis: usize| Slide {
        kernel: kernel[axis],
        reach: (kernel[axis] - 1) * dilations[axis] + 1,
        stride: strides[axis],
        before: pads[axis],
        after: pads[axes + axis],
    };
    Ok((0..axes).map(slide).collect())
}

/// The window that rounding up adds is given room by padding, which a pool does not count.
pub(in crate::fix) fn ceil_as_padding(at: &Site) -> Found {
    let (slides, shape) = (slides(at)?, at.shape(0)?);
    require(at.node.flag("ceil_mode") && shape.len() == slides.len() + 2, "it does not round up")?;
    let mut pads: Vec<_> = slides.iter().map(|slide| slide.before).collect();
    for (&Slide { kernel, reach, stride, before, after }, size) in slides.iter().zip(&shape[2..]) {
        let &Dim::Known(size @ 1..=0xff_ffff) = size else { return Err("the size of its image is not fixed") };
        let room = size + before + after - reach;
        require(room >= 0, "its kernel is larger than its image")?;
        let mut extra = (stride - room % stride) % stride;
        if room + extra >= size + before {
            require(at.node.since() >= SKIPS_PADDING_SINCE, "releases differ on its last window")?;
            extra = 0;
        }
        require(extra == 0 || !at.node.flag("count_include_pad"), "more padding would count in its averages")?;
        require(after + extra < kernel, "the padding would be as large as its kernel")?;
        pads.push(after + extra);
    }
    at.give(at.again(&at.inputs(), &[int("ceil_mode", 0), at.ints_attr("pads", &pads)]))
}

pub(super) fn uncounted_padding(at: &Site) -> Found {
    require(at.node.flag("count_include_pad") && !at.node.flag("ceil_mode"), "it rounds up")?;
    require(slides(at)?.iter().all(|slide| slide.before + slide.after == 0), "it counts padding in its averages")?;
    at.give(at.again(&at.inputs(), &[int("count_include_pad", 0)]))
}

pub(super) fn explicit_pads(at: &Site) -> Found {
    let is_unsaid = ["pads", "output_shape"].iter().all(|name| at.node.attr(name).is_none());
    require(is_unsaid && at.text("auto_pad", "NOTSET") == b"NOTSET", "it says how it pads")?;
    let axes = at.shape(1)?.len().checked_sub(2).ok_or(MALFORMED)?;
    at.give(at.again(&at.inputs(), &[at.ints_attr("pads", &vec![0; 2 * axes])]))
}

/// Where the kernel is the stride, each input pixel makes one block of the output and no blocks overlap.
pub(super) fn blocks_as_channels(at: &Site) -> Found {
    let &[inputs, outputs, block, width] = &at.dims(1)?[..] else { return Err("it is not over an image") };
    let all_are = |name, wanted| at.node.ints(name).unwrap_or_default().iter().all(|&number| number == wanted);
    let tiles = block == width && block <= MAX_BLOCK && at.node.ints("strides") == Some(&[block, block]);
    require(tiles && all_are("dilations", 1), "its kernel is not its stride")?;
    let is_unpadded = all_are("pads", 0) && all_are("output_padding", 0) && at.node.attr("output_shape").is_none();
    require(is_unpadded && matches!(at.text("auto_pad", "NOTSET"), b"NOTSET" | b"VALID"), "it is padded")?;
    require(at.node.int("group").unwrap_or(1) == 1, "it has groups")?;
    let weights = at.reshape(at.transpose(at.input(1)?, &[2, 3, 1, 0]), &[block * block * outputs, inputs, 1, 1]);
    let bias = at.optional(2).map(|bias| at.with(Concat, &vec![bias; (block * block) as usize], &[int("axis", 0)]));
    let operands: Vec<_> = [at.input(0)?, weights].into_iter().chain(bias).collect();
    let channels = at.with(Conv, &operands, &[at.ints_attr("kernel_shape", &[1, 1])]);
    at.give(at.with(DepthToSpace, &[channels], &[int("blocksize", block)]))
}

/// At a whole factor, the pixel whose centre is nearest is the one found by dividing and rounding down.
pub(super) fn nearest_by_floor(at: &Site) -> Found {
    let text = |name, text: &'static str| Attr::new(name, AttrValue::String(text.as_bytes()));
    require(at.node.since() >= 11 && at.text("mode", "nearest") == b"nearest", "it interpolates")?;
    let by_centres = matches!(
        at.text("coordinate_transformation_mode", "half_pixel"),
        b"half_pixel" | b"pytorch_half_pixel" | b"half_pixel_symmetric"
    );
    require(
        by_centres && at.text("nearest_mode", "round_prefer_floor").starts_with(b"round"),
        "it picks other pixels",
    )?;
    let (from, to) = (at.dims(0)?, at.output_dims()?);
    let grows_whole = |(from, to): (&i64, &i64)| to % from == 0 && *to < 1 << 16;
    let scales = if at.optional(3).is_some() { Some(&[][..]) } else { at.model.floats(at.value(2)?) };
    let is_whole = scales.is_some_and(|scales| scales.iter().all(|scale| scale.fract() == 0.0));
    let stretches = at.text("keep_aspect_ratio_policy", "stretch") == b"stretch";
    require(is_whole && stretches && from.iter().zip(&to).all(grows_whole), "a factor is not a whole number")?;
    let attrs = [text("coordinate_transformation_mode", "asymmetric"), text("nearest_mode", "floor")];
    at.give(at.again(&at.inputs(), &attrs))
}

/// From opset 13, an input that is not needed may be left out instead of being empty.
pub(super) fn without_empty_scales(at: &Site) -> Found {
    require(at.model[at.value(2)?].ty.element_count() == Some(0), "its scales are not empty")?;
    let mut inputs = at.inputs();
    require(at.opset >= 13, "before opset 13 it must have scales")?;
    inputs[2] = Term::Absent;
    at.give(at.again(&inputs, &[]))
}
