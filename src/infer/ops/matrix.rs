//! Matrix products.

use super::elementwise::broadcast;
use crate::catalog::Op;
use crate::infer::shape::{Dims, joined, unknowns, with_size};
use crate::infer::site::{Done, Site};
use crate::infer::size::differ;
use crate::ir::Dim::{self, Known, Unknown};
use crate::ir::MAX_RANK;

const INNER_SIZES_DIFFER: &str = "the inner sizes of its matrices differ";

fn multiply(site: &mut Site, left: &[Dim], right: &[Dim]) -> Done {
    let (left_batch, rows) = left.split_at(left.len().saturating_sub(2));
    let (right_batch, columns) = right.split_at(right.len().saturating_sub(2));
    let (Some((&inner, rows)), Some((&other_inner, columns))) = (rows.split_last(), columns.split_first()) else {
        return site.fail("it cannot multiply a scalar");
    };
    site.require(!differ(inner, other_inner), INNER_SIZES_DIFFER)?;
    let mut shape = broadcast(site, left_batch, right_batch)?;
    shape.extend(rows.iter().chain(columns).copied());
    site.give(&shape)
}

/// `RIGHT` is the index of the second matrix among the inputs.
pub(crate) fn matmul<const RIGHT: usize>(site: &mut Site) -> Done {
    multiply(site, site.shape(0)?, site.shape(RIGHT)?)
}

pub(crate) fn fused_matmul(site: &mut Site) -> Done {
    let operand = |input, transposed, batch_transposed| {
        let mut shape = Dims::from_slice(site.shape(input)?);
        if let last @ 1.. = shape.len().saturating_sub(1) {
            if site.node.flag(batch_transposed) {
                shape[..last].rotate_left(1);
            }
            if site.node.flag(transposed) {
                shape.swap(last - 1, last);
            }
        }
        Some(shape)
    };
    let (left, right) = (operand(0, "transA", "transBatchA")?, operand(1, "transB", "transBatchB")?);
    multiply(site, &left, &right)
}

pub(crate) fn gemm<const RIGHT: usize>(site: &mut Site) -> Done {
    // From version 29 on, the first matrix may have any rank.
    let is_matrix = |input| input != 0 || site.node.since() < 29;
    let derives_rank = site.is_full() || site.node.op == Op::Gemm && site.node.since() >= 13;
    let operand = |input, transposed| {
        let mut shape = site
            .shape(input)
            .map(Dims::from_slice)
            .or_else(|| (derives_rank && is_matrix(input)).then(|| unknowns(2)))?;
        if let (true, [.., rows, columns]) = (site.node.flag(transposed), &mut shape[..]) {
            std::mem::swap(rows, columns);
        }
        Some(shape)
    };
    let (mut shape, right) = (operand(0, "transA")?, operand(RIGHT, "transB")?);
    let (Some(last), &[inner, columns]) = (shape.last_mut(), &right[..]) else {
        return site.fail("its inputs are not matrices");
    };
    if differ(std::mem::replace(last, columns), inner) {
        site.fail_on_run::<()>(INNER_SIZES_DIFFER);
    }
    site.give(&shape)
}

/// The weights are packed, and attributes give their sizes.
pub(crate) fn packed_matmul(site: &mut Site) -> Done {
    let input = site.shape(0)?;
    let columns = site.size_attr(if site.node.int("transB") == Some(0) { "K" } else { "N" });
    site.give(&with_size(input, input.len().checked_sub(1)?, columns))
}

pub(crate) fn grouped_matmul(site: &mut Site) -> Done {
    let rows = site.unify(site.size(0, 0), site.size(2, 0), "it needs group indices for each row")?;
    site.give(&[rows, site.size(2, 1), site.size(1, if site.node.flag("transB") { 1 } else { 2 })])
}

pub(crate) fn determinant(site: &mut Site) -> Done {
    let [batch @ .., _, _] = site.shape(0)? else { return site.fail("its input is not a matrix") };
    site.share(0, batch)
}

pub(crate) fn distances(site: &mut Site) -> Done {
    site.give(&[site.size(0, 0), site.size(1, 0)])
}

/// One operand of an Einsum equation: its letters before and after the ellipsis, if it has one.
fn letters(term: &[u8]) -> (&[u8], Option<&[u8]>) {
    let ellipsis = term.windows(3).position(|window| window == b"...");
    ellipsis.map_or((term, None), |at| (&term[..at], Some(&term[at + 3..])))
}

pub(crate) fn einsum(site: &mut Site) -> Done {
    const MISFIT: &str = "its equation does not fit its inputs";
    let written = site.node.string("equation").filter(|text| text.len() <= MAX_RANK * MAX_RANK)?;
    let equation: Vec<u8> = written.iter().copied().filter(|&byte| byte != b' ').collect();
    let arrow = equation.windows(2).position(|window| window == b"->");
    let terms = equation[..arrow.unwrap_or(equation.len())].split(|&byte| byte == b',');
    site.require(terms.clone().count() == site.input_count(), MISFIT)?;
    // Each letter, with its size and how often it occurs.
    let mut sizes: Vec<(u8, Dim, usize)> = Vec::new();
    let mut batch = Dims::new();
    for (input, term) in terms.enumerate() {
        let (shape, (before, after)) = (site.shape(input)?, letters(term));
        let named = before.len() + after.map_or(0, <[u8]>::len);
        site.require(shape.len() == named || after.is_some() && shape.len() > named, MISFIT)?;
        let (leading, rest) = shape.split_at(before.len());
        let (elided, trailing) = rest.split_at(shape.len() - named);
        batch = broadcast(site, &batch, elided)?;
        for (&letter, &size) in before.iter().zip(leading).chain(after.unwrap_or_default().iter().zip(trailing)) {
            match sizes.iter_mut().find(|entry| entry.0 == letter) {
                Some(entry) if !site.is_full() => entry.2 += 1,
                Some(entry) => *entry = (letter, broadcast(site, &[entry.1], &[size])?[0], entry.2 + 1),
                None => sizes.push((letter, size, 1)),
            }
        }
    }
    sizes.sort_unstable_by_key(|entry| entry.0);
    let sized = |letters: &[u8]| -> Dims {
        letters
            .iter()
            .map(|&letter| sizes.iter().find(|entry| entry.0 == letter).map_or(Unknown, |entry| entry.1))
            .collect()
    };
    let shape = match arrow.map(|arrow| letters(&equation[arrow + 2..])) {
        Some((before, Some(after))) => joined(&[&sized(before), &batch, &sized(after)]),
        Some((all, None)) => sized(all),
        None => batch.iter().copied().chain(sizes.iter().filter(|entry| entry.2 == 1).map(|entry| entry.1)).collect(),
    };
    site.give(&shape)
}

/// RNN, GRU and LSTM: the outputs of all steps, then the last states.
pub(crate) fn recurrent(site: &mut Site) -> Done {
    let directions = Known(if site.node.string("direction") == Some(b"bidirectional") { 2 } else { 1 });
    let hidden = match site.size_attr("hidden_size") {
        Unknown if site.is_full() && site.node.op != Op::MsDynamicQuantizeLSTM => site.size(2, 2),
        hidden => hidden,
    };
    let (first, second) = (site.size(0, 0), site.size(0, 1));
    let (steps, state) = match site.node.flag("layout") {
        false => ([first, directions, second, hidden], [directions, second, hidden]),
        true => ([first, second, directions, hidden], [first, directions, hidden]),
    };
    site.give(&steps)?;
    (1..site.output_count()).try_for_each(|output| site.set_shape(output, &state))
}
