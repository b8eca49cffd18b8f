//! Types, shapes and small constants.
//!
//! Each node is inferred on its own. Element types follow from the catalog's constraints, and the operator's row in
//! [`table`] names the rule that derives the shapes. What a rule cannot know stays unknown, so no size is ever a guess.
//!
//! A value's type starts as what the file declares, and inference adds to it: a derived fact wins, and an earlier one
//! fills the gaps. So a rewrite that changes what a value holds must reset its type, or make a new value.

mod contradiction;
mod evaluate;
mod merge;
mod mode;
mod nested;
mod ops;
mod pass;
mod propagated;
mod shape;
mod site;
mod size;
mod table;
#[cfg(test)]
mod tests;
mod wording;

pub(crate) use contradiction::new_contradictions;
pub(crate) use mode::InferenceMode;
pub(crate) use pass::{fix_sizes, node, run};
pub(crate) use shape::position;
pub(crate) use size::fixed_size;
pub(crate) use wording::describe_as_written;
