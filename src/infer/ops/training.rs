//! The training preview: optimisers and gradients.

use crate::infer::site::{Done, Site};

/// The learning rate and the step count come before the tensors.
const SCALARS: usize = 2;

/// The inputs are the tensors, their gradients, then `STATES` states for each. All but the gradients are updated.
pub(crate) fn update<const STATES: usize>(site: &mut Site) -> Done {
    let tensors = site.input_count().checked_sub(SCALARS)? / (2 + STATES);
    (0..site.output_count()).try_for_each(|output| {
        let gradients_passed = if output < tensors { 0 } else { tensors };
        site.set_type(output, site.ty(SCALARS + gradients_passed + output))
    })
}

/// Each gradient is like the input that it is taken with respect to.
pub(crate) fn gradient(site: &mut Site) -> Done {
    (0..site.output_count()).try_for_each(|output| site.set_type(output, site.ty(output)))
}
