//! Normalisations that also give their statistics.

use super::elementwise::same;
use crate::infer::shape::Dims;
use crate::infer::site::{Done, Site};
use crate::ir::Dim::{self, Known};
use crate::ir::ElemType;

pub(crate) fn batch(site: &mut Site) -> Done {
    if let Some(mean) = site.shape(3).filter(|_| site.is_full() || site.node.since() >= 14) {
        (1..site.output_count()).try_for_each(|output| site.share(output, mean))?;
    }
    same(site)
}

/// Outputs 1 and 2 have one element for each group that was normalised together.
fn statistics(site: &mut Site, input: &[Dim]) -> Done {
    let mut shape = Dims::from_slice(input);
    shape[site.axis_attr(-1, input.len())?..].fill(Known(1));
    site.set_shape(1, &shape)?;
    site.set_shape(2, &shape)
}

pub(crate) fn layer(site: &mut Site) -> Done {
    if site.output_count() == 1 {
        return same(site);
    }
    let stashed = site.elem_attr("stash_type").or(Some(ElemType::Float));
    (1..site.output_count()).for_each(|output| site.set_elem(output, stashed));
    same(site)?;
    statistics(site, site.shape(0)?)
}

/// The last output is the sum that was normalised.
pub(crate) fn skip_layer(site: &mut Site) -> Done {
    same(site)?;
    site.repeat_shape(3)?;
    statistics(site, site.shape(0)?)
}

/// The normalised sum of a transformer's embeddings, each sequence's length, and the sum itself.
pub(crate) fn embed_layer(site: &mut Site) -> Done {
    let [batch, length] = site.sizes(0)?;
    site.give(&[batch, length, site.size(2, 1)])?;
    site.set_shape(1, &[batch])?;
    site.repeat_shape(2)
}
