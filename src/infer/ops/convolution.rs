//! Convolutions and pools: a window slides over the spatial axes.

use super::image::Image;
use crate::catalog::Op;
use crate::infer::shape::{Dims, unknowns};
use crate::infer::site::{Done, Site};
use crate::infer::size::{better, ceil_quotient, differ};
use crate::ir::AttrValue;
use crate::ir::Dim::{self, Known, Unknown};

/// The attributes that place a window.
#[derive(Default)]
pub(crate) struct Window<'a> {
    kernel: Option<&'a [i64]>,
    strides: &'a [i64],
    dilations: &'a [i64],
    pads: &'a [i64],
    /// The padding is whatever makes the output the input's size over the stride.
    pads_to_same: bool,
    rounds_up: bool,
}

impl<'a> Window<'a> {
    /// Reads the attributes in one pass, for a window of `rank` axes.
    pub(crate) fn of(site: &Site<'_, 'a>, rank: usize) -> Option<Self> {
        let mut window = Self::default();
        for attr in site.node.attrs {
            match (attr.name.0, attr.value) {
                (b"kernel_shape", AttrValue::Ints(sizes)) => window.kernel = Some(sizes),
                (b"strides", AttrValue::Ints(strides)) => window.strides = strides,
                (b"dilations", AttrValue::Ints(dilations)) => window.dilations = dilations,
                (b"pads", AttrValue::Ints(pads)) => window.pads = pads,
                (b"auto_pad", AttrValue::String(mode)) => window.pads_to_same = mode.starts_with(b"SAME"),
                (b"ceil_mode", AttrValue::Int(mode)) => window.rounds_up = mode != 0,
                _ => {}
            }
        }
        let fits = |list: &[i64], length| list.is_empty() || list.len() == length;
        let lists_fit = fits(window.strides, rank) && fits(window.dilations, rank) && fits(window.pads, 2 * rank);
        site.require(
            lists_fit && window.kernel.is_none_or(|kernel| kernel.len() == rank),
            "an attribute does not fit the input's rank",
        )?;
        if window.strides.iter().any(|&stride| stride <= 0) {
            return site.fail_on_run("a stride is not positive");
        }
        Some(window)
    }

    fn stride(&self, axis: usize) -> Dim {
        Known(self.strides.get(axis).copied().unwrap_or(1))
    }

    fn pads(&self, axis: usize) -> [Dim; 2] {
        [axis, self.pads.len() / 2 + axis].map(|at| Known(self.pads.get(at).copied().unwrap_or(0)))
    }

    /// How far the window reaches. `weights` has its sizes where the attribute does not.
    fn reach(&self, axis: usize, weights: &[Dim]) -> Dim {
        let size = self.kernel.map_or(weights.get(axis).copied().unwrap_or(Unknown), |kernel| Known(kernel[axis]));
        (size - 1) * self.dilations.get(axis).copied().unwrap_or(1) + 1
    }

    /// How many places the window has on one axis.
    fn places(&self, axis: usize, size: Dim, weights: &[Dim]) -> Dim {
        let stride = self.stride(axis);
        if self.pads_to_same {
            return ceil_quotient(size, stride);
        }
        let [before, after] = self.pads(axis);
        let slack = before + after - self.reach(axis, weights);
        if !self.rounds_up {
            return if stride == Known(1) { size + (slack + 1) } else { (size + slack) / stride + 1 };
        }
        let places = ceil_quotient(size + slack, stride) + 1;
        // A last window that would start in the padding is left out.
        let overshoots = matches!((places - 1) * stride - size - before, Known(0..));
        places - i64::from(overshoots)
    }

    /// The size of an axis on which the window has `places`.
    fn span(&self, axis: usize, places: Dim, weights: &[Dim]) -> Dim {
        let [before, after] = self.pads(axis);
        (places - 1) * self.stride(axis) + self.reach(axis, weights) - before - after
    }

    fn slide(&self, site: &Site, image: &mut Image, weights: &[Dim]) {
        for (axis, size) in image.spatial.iter_mut().enumerate() {
            *size = site.computed(self.places(axis, *size, weights));
        }
    }
}

/// The shape of the weights; in full inference, at least their rank.
fn weights(site: &Site, input: usize, image: &Image) -> Option<Dims> {
    let rank = image.spatial.len() + 2;
    let shape = site.shape(input).map(Dims::from_slice).or_else(|| site.is_full().then(|| unknowns(rank)))?;
    if shape.len() == rank { Some(shape) } else { site.fail_on_run("its input and its weights differ in rank") }
}

/// The input, of which full inference knows the rank from the weights if from nothing else.
fn convolved(site: &Site, weights: usize) -> Option<Image> {
    match site.shape(0) {
        Some(shape) => Image::of(site, shape),
        None => site.beyond_runtime().and_then(|()| Image::of(site, &unknowns(site.shape(weights)?.len()))),
    }
}

/// `WEIGHTS` is the index of that input.
pub(crate) fn conv<const WEIGHTS: usize>(site: &mut Site) -> Done {
    let mut image = convolved(site, WEIGHTS)?;
    let mut weights = weights(site, WEIGHTS, &image)?;
    if site.node.op == Op::MsNhwcConv {
        weights[1..].rotate_right(1);
    }
    // The blocked operators pad their channels.
    if site.node.op == Op::Conv && differ(image.channels, weights[1] * site.node.int("group").unwrap_or(1)) {
        site.fail_on_run::<()>("its weights do not fit the input's channels");
    }
    Window::of(site, image.spatial.len())?.slide(site, &mut image, &weights[2..]);
    image.channels = weights[0];
    image.give(site)
}

pub(crate) fn conv_transpose<const WEIGHTS: usize>(site: &mut Site) -> Done {
    let mut image = convolved(site, WEIGHTS)?;
    let weights = weights(site, WEIGHTS, &image)?;
    let rank = image.spatial.len();
    let window = Window::of(site, rank)?;
    let given = site.node.ints("output_shape").and_then(|sizes| sizes.get(sizes.len().checked_sub(rank)?..));
    let extra = site.node.ints("output_padding").unwrap_or_default();
    for (axis, size) in image.spatial.iter_mut().enumerate() {
        let natural = window.span(axis, *size, &weights[2..]) + extra.get(axis).copied().unwrap_or(0);
        let same = *size * window.stride(axis);
        *size = match given {
            Some(given) => Known(given[axis]),
            // Padding only takes away, and with extra padding the kernel and the schema disagree.
            None if window.pads_to_same && matches!(natural - same, Known(..0)) => site.computed(natural),
            None if window.pads_to_same => site.computed(same),
            None => site.computed(natural),
        };
    }
    image.channels = weights[1] * site.node.int("group").unwrap_or(1);
    image.give(site)
}

pub(crate) fn pool(site: &mut Site) -> Done {
    let mut image = Image::of(site, site.shape(0)?)?;
    Window::of(site, image.spatial.len())?.slide(site, &mut image, &[]);
    image.give(site)?;
    site.repeat_shape(1)
}

pub(crate) fn global_pool(site: &mut Site) -> Done {
    let mut image = Image::of(site, site.shape(0)?)?;
    image.spatial.fill(Known(1));
    image.give(site)
}

pub(crate) fn max_unpool(site: &mut Site) -> Done {
    if site.has(2) {
        site.beyond_runtime()?;
        return site.give(site.list(2)?);
    }
    let mut image = Image::of(site, site.shape(0)?)?;
    let window = Window::of(site, image.spatial.len())?;
    image.channels = better(image.channels, Image::of(site, site.shape(1)?)?.channels);
    for (axis, size) in image.spatial.iter_mut().enumerate() {
        *size = site.computed(window.span(axis, *size, &[]));
    }
    image.give(site)
}

/// The state is the end of the input that the next call's first windows reach back to.
pub(crate) fn causal_conv(site: &mut Site) -> Done {
    let input = site.shape(0)?;
    site.share(0, input)?;
    let reach = (*site.shape(1)?.last()? - 1) * site.node.int("dilation").unwrap_or(1);
    let channels = better(site.size(0, 1), site.size(1, 0));
    site.set_shape(1, &[better(site.size(0, 0), site.size(3, 0)), channels, reach])
}
