//! Attention, in the standard's form and in those that the runtime's transformer optimizer produces.

use crate::catalog::Op;
use crate::infer::shape::with_size;
use crate::infer::site::{Done, Site};
use crate::infer::size::{better, exact_quotient};
use crate::ir::Dim::{self, Known, Unknown};

/// The axis of a key or value cache, `[batch, heads, length, head size]`, that grows.
const CACHE_LENGTH: usize = 2;

/// An input as `[batch, heads, length, head size]`. With three axes, its heads are side by side in the last.
fn by_heads(site: &Site, input: usize, heads_attr: &str) -> Option<[Dim; 4]> {
    match *site.shape(input)? {
        [batch, heads, length, size] => Some([batch, heads, length, size]),
        [batch, length, hidden] => {
            let heads = site.size_attr(heads_attr);
            Some([batch, heads, length, exact_quotient(hidden, heads)])
        }
        _ => site.fail("an input has the wrong number of axes"),
    }
}

pub(crate) fn standard(site: &mut Site) -> Done {
    let [batch, heads, length, _] = by_heads(site, 0, "q_num_heads")?;
    let (key, value) = (by_heads(site, 1, "kv_num_heads")?, by_heads(site, 2, "kv_num_heads")?);
    match site.shape(0)?.len() {
        3 => site.give(&[batch, length, heads * value[3]]),
        _ => site.give(&[batch, heads, length, value[3]]),
    }?;
    let total = key[CACHE_LENGTH] + if site.has(4) { site.size(4, CACHE_LENGTH) } else { Known(0) };
    site.set_shape(1, &with_size(&key, CACHE_LENGTH, total))?;
    site.set_shape(2, &with_size(&value, CACHE_LENGTH, total))?;
    site.set_shape(3, &[batch, heads, length, total])
}

pub(crate) fn flex(site: &mut Site) -> Done {
    let [batch, heads, length, _] = site.sizes(0)?;
    site.give(&[batch, heads, length, site.size(2, 3)])
}

/// The output, the last state, and the state after each token.
pub(crate) fn linear(site: &mut Site) -> Done {
    let ([batch, length, queries], [_, _, values]) = (site.sizes(0)?, site.sizes(2)?);
    // Any of the inputs may be the one whose sizes are known.
    let batch = (1..site.input_count()).fold(batch, |batch, input| better(batch, site.size(input, 0)));
    let length = [1, 2, 4, 5].into_iter().fold(length, |length, input| better(length, site.size(input, 1)));
    let query_heads = site.size_attr("q_num_heads");
    let (value_heads, output_heads) = match site.node.int("v_num_heads") {
        Some(heads @ 1..) => (Known(heads), Known(heads)),
        _ => (site.size_attr("kv_num_heads"), query_heads),
    };
    let (key_size, value_size) = (exact_quotient(queries, query_heads), exact_quotient(values, value_heads));
    let key_size = match site.node.op {
        Op::LinearAttention => better(key_size, exact_quotient(site.size(1, 2), value_heads)),
        _ => key_size,
    };
    let state = if site.has(3) { site.elem(3) } else { site.elem(0) };
    (1..site.output_count()).for_each(|output| site.set_elem(output, state));
    site.give(&[batch, length, output_heads * value_size])?;
    site.set_shape(1, &[batch, value_heads, key_size, value_size])?;
    site.set_shape(2, &[batch, length, value_heads, key_size, value_size])
}

/// Attention that makes its own queries, keys and values. `PAST` is the index of the input that holds both caches.
pub(crate) fn projecting<const PAST: usize>(site: &mut Site) -> Done {
    let input = site.shape(0)?;
    let hidden = match site.node.ints("qkv_hidden_sizes") {
        Some(&[_, _, values]) => Known(values),
        _ if site.has(2) => site.shape(2)?.first().copied()? / 3,
        _ => site.beyond_runtime().map(|()| site.size(1, 1) / 3)?,
    };
    site.give(&with_size(input, input.len().checked_sub(1)?, hidden))?;
    let past = site.shape(PAST).filter(|past| past.len() == 5)?;
    let added = if site.node.flag("past_present_share_buffer") { Known(0) } else { site.size(0, 1) };
    site.set_shape(1, &with_size(past, 1 + CACHE_LENGTH, past[1 + CACHE_LENGTH] + added))
}

/// `PAST` is the index of the key cache, which the value cache follows.
pub(crate) fn multi_head<const PAST: usize>(site: &mut Site) -> Done {
    let query = site.shape(0)?;
    let hidden = match (query, site.shape(2), site.shape(1)) {
        (&[_, _, heads, _, size], ..) | (_, Some(&[_, heads, _, size]), _) => heads * size,
        (_, Some(&[_, _, hidden]), _) | (&[_, _, hidden], _, Some([_, _, _, _, _])) => hidden,
        _ => return None,
    };
    site.give(&[query.first().copied()?, query.get(1).copied()?, hidden])?;
    // Where the length of the past is an input, the caches are buffers of a fixed size.
    let added = match site.shape(1) {
        _ if site.has(PAST + 2) => Known(0),
        Some(&[_, length, _]) => length,
        _ => Unknown,
    };
    (0..2).try_for_each(|cache| {
        let past = site.sizes::<4>(PAST + cache)?;
        site.set_shape(1 + cache, &with_size(&past, CACHE_LENGTH, past[CACHE_LENGTH] + added))
    })
}

pub(crate) fn group_query(site: &mut Site) -> Done {
    for cache in 1..=2 {
        site.set_elem(cache, site.elem(2 + cache).or(site.elem(0)));
    }
    let [batch, length, hidden] = site.sizes(0)?;
    let heads = site.size_attr("num_heads");
    // Without keys, the first input holds the queries, the keys and the values.
    let packed = || exact_quotient(hidden, heads + site.size_attr("kv_num_heads") * 2) * heads;
    site.give(&[batch, length, if site.has(1) { hidden } else { packed() }])?;
    let total = site.scalar(6);
    // The attention scores, if they are asked for.
    site.set_shape(3, &[batch, heads, length, total]);
    // A cache grows to the total length, unless it is a buffer that is longer already.
    (1..=2).try_for_each(|cache| {
        let past = site.sizes::<4>(2 + cache)?;
        let longer = past[CACHE_LENGTH].known().zip(total.known()).map(|(past, total)| past.max(total));
        site.set_shape(cache, &with_size(&past, CACHE_LENGTH, longer.map_or(Unknown, Known)))
    })
}

/// Tokens without padding, each with its heads side by side.
pub(crate) fn packed_multi_head(site: &mut Site) -> Done {
    match *site.shape(0)? {
        [tokens, heads, _, size] => site.give(&[tokens, heads * size]),
        [tokens, _] => site.give(&[tokens, site.size(2, 1)]),
        _ => site.fail("its query has the wrong number of axes"),
    }
}

pub(crate) fn remove_padding(site: &mut Site) -> Done {
    site.depends_on_data();
    let [batch, length, hidden] = site.sizes(0)?;
    site.give(&[Unknown, hidden])?;
    site.set_shape(1, &[batch, length])?;
    site.set_shape(2, &[batch + 1])?;
    site.set_shape(3, &[Known(1)])
}

pub(crate) fn restore_padding(site: &mut Site) -> Done {
    let ([_, hidden], [batch, length]) = (site.sizes(0)?, site.sizes(1)?);
    site.give(&[batch, length, hidden])
}

pub(crate) fn position_bias(site: &mut Site) -> Done {
    let length = |input| if site.is_full() { site.scalar(input) } else { Unknown };
    site.depends_on_data();
    site.give(&[Known(1), site.size(0, 1), length(1), length(2)])
}

pub(crate) fn gated_position_bias(site: &mut Site) -> Done {
    let &[batch, length, ..] = site.shape(if site.has(6) { 6 } else { 0 })? else { return None };
    site.give(&[batch, site.size_attr("num_heads"), length, length])
}
