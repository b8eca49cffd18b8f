//! Operators that resize, crop, sample or fold images.

use crate::catalog::{Domain, Op};
use crate::infer::shape::{Dims, joined, unknowns};
use crate::infer::site::{Done, Site};
use crate::infer::size::{exact_quotient, function_of, product};
use crate::ir::Dim::{self, Known, Unknown};
use crate::ir::Ints;

/// A batch of images, whichever way round the operator holds its axes.
pub(crate) struct Image {
    pub batch: Dim,
    pub channels: Dim,
    pub spatial: Dims,
    channels_last: bool,
}

impl Image {
    pub(crate) fn of(site: &Site, shape: &[Dim]) -> Option<Self> {
        let channels_last = match site.node.op {
            Op::Conv => false,
            Op::MsNhwcConv | Op::MsNhwcFusedConv | Op::MsNhwcMaxPool => true,
            op => op.domain() == Some(Domain::Nhwc) || site.node.flag("channels_last"),
        };
        match (shape, channels_last) {
            (&[batch, ref spatial @ .., channels], true) | (&[batch, channels, ref spatial @ ..], false) => {
                Some(Self { batch, channels, spatial: Dims::from_slice(spatial), channels_last })
            }
            _ => site.fail("its input needs a batch axis and a channel axis"),
        }
    }

    /// Makes this the shape of the first output.
    pub(crate) fn give(&self, site: &mut Site) -> Done {
        site.give(&match self.channels_last {
            true => joined(&[&[self.batch], &self.spatial, &[self.channels]]),
            false => joined(&[&[self.batch, self.channels], &self.spatial]),
        })
    }
}

/// The axes that the attribute lists, or all of them.
fn chosen_axes(site: &Site, rank: usize) -> Option<Ints> {
    match site.node.ints("axes") {
        Some(axes) if !axes.is_empty() => axes.iter().map(|&axis| Some(site.axis(axis, rank)? as i64)).collect(),
        _ => Some((0..rank as i64).collect()),
    }
}

/// The kernels multiply in single precision, and round down.
fn scaled(size: Dim, scale: f64) -> Dim {
    match size {
        Known(size) => Some(size as f32 * scale as f32)
            .filter(|size| *size < i64::MAX as f32)
            .map_or(Unknown, |size| Known(size as i64)),
        _ if scale.fract() == 0.0 => size * scale as i64,
        _ => function_of("scale", &[size, Known(scale.to_bits().cast_signed())]),
    }
}

fn scale_axes(site: &mut Site, scales: Option<&[f64]>) -> Done {
    let input = site.shape(0)?;
    let axes = chosen_axes(site, input.len())?;
    let Some(scales) = scales else { return resize_to(site, None) };
    site.require(scales.len() == axes.len(), "it needs one scale for each axis")?;
    let mut shape = Dims::from_slice(input);
    for (&axis, &scale) in axes.iter().zip(scales) {
        shape[axis as usize] = scaled(input[axis as usize], scale);
    }
    shape.iter_mut().for_each(|size| *size = site.computed(*size));
    site.give(&shape)
}

fn resize_to(site: &mut Site, sizes: Option<&[Dim]>) -> Done {
    let input = site.shape(0)?;
    let axes = chosen_axes(site, input.len())?;
    let mut sizes = match sizes {
        Some(sizes) => Dims::from_slice(sizes),
        None if site.is_full() => unknowns(axes.len()),
        None => return site.give(&unknowns(input.len())),
    };
    site.require(sizes.len() == axes.len(), "it needs one size for each axis")?;
    if let Some(policy @ (b"not_larger" | b"not_smaller")) = site.node.string("keep_aspect_ratio_policy") {
        let old = || axes.iter().map(|&axis| input[axis as usize].known().map(|size| size as f32));
        let ratios: Option<Vec<f32>> = old().zip(&sizes).map(|(old, new)| Some(new.known()? as f32 / old?)).collect();
        let choose = if policy == b"not_larger" { f32::min } else { f32::max };
        let ratio = ratios.and_then(|ratios| ratios.into_iter().reduce(choose)).filter(|ratio| ratio.is_finite());
        sizes = old()
            .map(|old| old.zip(ratio).map_or(Unknown, |(old, ratio)| Known((old * ratio).round() as i64)))
            .collect();
    }
    let mut shape: Dims = input.iter().map(|&size| site.computed(size)).collect();
    axes.iter().zip(sizes).for_each(|(&axis, size)| shape[axis as usize] = size);
    site.give(&shape)
}

pub(crate) fn resize(site: &mut Site) -> Done {
    if site.node.since() < 11 {
        return upsample(site);
    }
    let is_given = |input| site.has(input) && site.ty(input).element_count() != Some(0);
    if is_given(3) {
        return resize_to(site, site.list(3));
    }
    // The standard scales the region of interest, and the runtime the whole input.
    let crops = site.node.string("coordinate_transformation_mode") == Some(b"tf_crop_and_resize");
    scale_axes(site, site.floats(2).filter(|_| !(crops && site.is_full())))
}

pub(crate) fn upsample(site: &mut Site) -> Done {
    let node = site.node;
    let listed: Vec<f64> = match (node.floats("scales"), node.ints("scales"), node.float("height_scale")) {
        (Some(scales), ..) => scales.iter().map(|&scale| scale.into()).collect(),
        (_, Some(scales), _) => scales.iter().map(|&scale| scale as f64).collect(),
        (.., Some(height)) => vec![1.0, 1.0, height.into(), node.float("width_scale")?.into()],
        _ => return scale_axes(site, site.floats(1)),
    };
    scale_axes(site, Some(&listed))
}

pub(crate) fn center_crop_pad(site: &mut Site) -> Done {
    let sizes = if site.is_full() { site.list(1) } else { site.elements(1) };
    resize_to(site, Some(sizes?))
}

pub(crate) fn depth_to_space(site: &mut Site) -> Done {
    let (mut image, block) = (Image::of(site, &site.sizes::<4>(0)?)?, site.size_attr("blocksize"));
    image.channels = exact_quotient(image.channels, block * block);
    image.spatial.iter_mut().for_each(|size| *size = *size * block);
    image.give(site)
}

pub(crate) fn space_to_depth(site: &mut Site) -> Done {
    let (mut image, block) = (Image::of(site, &site.sizes::<4>(0)?)?, site.size_attr("blocksize"));
    image.channels = image.channels * block * block;
    image.spatial.iter_mut().for_each(|size| *size = exact_quotient(*size, block));
    image.give(site)
}

pub(crate) fn grid_sample(site: &mut Site) -> Done {
    let mut image = Image::of(site, site.shape(0)?)?;
    let &[batch, ref spatial @ .., _] = site.shape(1)? else { return site.fail("its grid has too few axes") };
    image.batch = site.unify(image.batch, batch, "its input and its grid differ in batch size")?;
    image.spatial = Dims::from_slice(spatial);
    image.give(site)
}

pub(crate) fn affine_grid(site: &mut Site) -> Done {
    site.shape(0).map(drop).or(site.beyond_runtime())?;
    let &[batch, _, ref spatial @ ..] = site.list(1)? else { return site.fail("its size has too few axes") };
    site.give(&joined(&[&[batch], spatial, &[Known(spatial.len() as i64)]]))
}

pub(crate) fn col_to_image(site: &mut Site) -> Done {
    let [batch, columns, _] = site.sizes(0)?;
    let channels = exact_quotient(columns, site.list(2).map_or(Unknown, product));
    site.give(&joined(&[&[batch, channels], site.list(1)?]))
}

pub(crate) fn roi_align(site: &mut Site) -> Done {
    let regions = site.unify(site.size(1, 0), site.size(2, 0), "it needs one batch index for each region")?;
    let [height, width] = ["output_height", "output_width"].map(|name| Known(site.node.int(name).unwrap_or(1)));
    site.give(&[regions, site.size(0, 1), height, width])
}

pub(crate) fn max_roi_pool(site: &mut Site) -> Done {
    let &[height, width] = site.node.ints("pooled_shape")? else { return None };
    site.give(&[site.shape(1)?.first().copied()?, site.shape(0)?.get(1).copied()?, Known(height), Known(width)])
}

pub(crate) fn crop_and_resize(site: &mut Site) -> Done {
    site.give(&joined(&[&[site.size(1, 0), site.size(0, 1)], site.list(3)?]))
}

pub(crate) fn crop(site: &mut Site) -> Done {
    let [batch, channels, height, width] = site.sizes(0)?;
    match (site.node.ints("scale"), site.node.ints("border")?) {
        (Some(&[height, width]), _) => site.give(&[batch, channels, Known(height), Known(width)]),
        (_, &[left, top, right, bottom]) => site.give(&[batch, channels, height - top - bottom, width - left - right]),
        _ => site.fail("its border needs four numbers"),
    }
}

pub(crate) fn decode(site: &mut Site) -> Done {
    site.depends_on_data();
    let channels = if site.node.string("pixel_format") == Some(b"Grayscale") { 1 } else { 3 };
    site.give(&[Unknown, Unknown, if site.is_full() { Known(channels) } else { Unknown }])
}

/// The channels are padded to a block size that depends on the processor.
pub(crate) fn to_blocked(site: &mut Site) -> Done {
    let image = Image::of(site, site.shape(0)?)?;
    const LARGEST_BLOCK: i64 = 16;
    let channels = image.channels.known().filter(|channels| channels % LARGEST_BLOCK == 0).map_or(Unknown, Known);
    Image { channels, channels_last: false, ..image }.give(site)
}

pub(crate) fn from_blocked(site: &mut Site) -> Done {
    let &[batch, _, ref spatial @ ..] = site.shape(0)? else { return None };
    let (channels, channels_last) = (site.size_attr("channels"), site.node.flag("channels_last"));
    Image { batch, channels, spatial: Dims::from_slice(spatial), channels_last }.give(site)
}
