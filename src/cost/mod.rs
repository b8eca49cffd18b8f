//! Work, bytes and memory by node, from shapes alone.
//!
//! Work cannot be counted without sizes, so [`assumed`] gives a number to each dynamic size of an input, and [`sized`]
//! carries those through a copy of the graph. [`work`] says what one node then does, and the [`kernel`] of its kind
//! how long that takes on a CPU. [`costs`] does so for every node, as often as it runs, and [`footprint`] sums a model
//! up.

mod assumed;
mod costs;
mod footprint;
mod kernel;
mod shapes;
mod sized;
#[cfg(test)]
mod tests;
mod work;

pub(crate) use costs::{Costs, Estimate, NodeCost, thousandths};
pub(crate) use footprint::{Footprint, parameters};
