//! The graph as ONNX Runtime holds it, predicted without weights.
//!
//! Providers partition, and builds must serve, the graph after the runtime's rewrites. The aim here is that graph and
//! not a better one: a rewrite declines wherever the runtime's does, and knows only the shapes that the runtime knows.

mod bodies;
mod casts;
mod constants;
mod edit;
mod fixed;
mod float16;
mod fold;
pub(crate) mod history;
#[cfg(test)]
mod hostile;
mod inline;
pub(crate) mod names;
mod order;
mod passes;
mod pattern;
#[cfg(test)]
mod properties;
mod qdq;
mod rules;
mod shape_inputs;
mod subexpressions;
#[cfg(test)]
mod tests;
mod trace;
mod transpose;

pub(crate) use bodies::{exists as may_have_body, releases_with_body};
pub(crate) use constants::MAX_SHARED_ELEMENTS;
pub(crate) use fixed::{rewritten_with_fixed_inputs, with_fixed_inputs};
pub(crate) use fold::is_bound_to_fail;
pub(crate) use inline::{expand, expandable, inline, prepare, prepare_for};
pub(crate) use passes::{basic, basic_for, finish, is_unfinished, rewrite};
pub(crate) use pattern::{MAX_READERS, followed_by};
pub(crate) use trace::Trace;
