//! The bounds and rules that both formats are held to.

use super::error::LoadError;
use crate::catalog::Op;
use crate::ir::{Model, NodeId};

/// How many nodes a model's function calls may expand to.
pub(crate) const MAX_INLINED_NODES: usize = 1_000_000;
/// No operator that the runtime defines has a fifth as many. Each look-up of an attribute goes through them all.
pub(super) const MAX_ATTRIBUTES: usize = 256;
/// From this IR version on, an initializer that is also an input is only that input's default.
pub(super) const OVERRIDABLE_SINCE: i64 = 4;

pub(super) fn check_attribute_count(model: &Model, node: NodeId, count: usize) -> Result<(), LoadError> {
    if count > MAX_ATTRIBUTES && model[node].operator.op != Op::Custom {
        return Err(LoadError::Invalid(format!("{} has more than {MAX_ATTRIBUTES} attributes", model.describe(node))));
    }
    Ok(())
}
