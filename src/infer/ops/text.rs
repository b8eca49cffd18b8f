//! Operators on strings and tokens.

use bumpalo::Bump;

use super::elementwise::same;
use crate::infer::shape::{joined, with_size};
use crate::infer::site::{Done, Site};
use crate::ir::Dim::{Known, Unknown};
use crate::ir::{AttrValue, ElemType};

/// Drops stop words from the last axis.
pub(crate) fn normalize(site: &mut Site) -> Done {
    site.depends_on_data();
    let input = site.shape(0)?;
    site.give(&with_size(input, input.len().checked_sub(1)?, Unknown))
}

/// The pieces of each string along a new axis, and how many there are.
pub(crate) fn split(site: &mut Site) -> Done {
    site.depends_on_data();
    let input = site.shape(0)?;
    site.share(1, input)?;
    site.give(&joined(&[input, &[Unknown]]))
}

pub(crate) fn tf_idf(site: &mut Site) -> Done {
    let input = site.shape(0)?;
    let scratch = Bump::new();
    let AttrValue::Ints(columns) = site.node.attr("ngram_indexes")?.read(&scratch) else { return None };
    site.give(&with_size(input, input.len().checked_sub(1)?, Known(*columns.iter().max()?) + 1))
}

pub(crate) fn hash(site: &mut Site) -> Done {
    site.set_elem(0, Some(if site.node.int("positive") == Some(0) { ElemType::Int32 } else { ElemType::Uint32 }));
    same(site)
}
