//! Where each node of one model runs under one provider.

use std::sync::Arc;

use super::{CauseId, Reason, Unchecked};
use crate::ir::NodeId;

/// The partition of each supported node, and the causes of each other one.
pub(crate) struct NodeAssignment {
    /// By [`NodeId::index`].
    pub(super) fallbacks: Vec<Option<Arc<Fallback>>>,
    pub(super) partitions: Vec<Vec<NodeId>>,
    /// Each node at which the session would fail, with the failure. All nodes of one id share the first one's sentence.
    pub(super) failures: Vec<(NodeId, Reason)>,
    /// The conditions that the checker's rules pass over, for every operator in the model.
    pub(super) skipped: Box<[Unchecked]>,
}

/// All the causes of a node, and their sentences joined.
pub(super) struct Fallback {
    reasons: Vec<Reason>,
    text: String,
}

impl Fallback {
    pub(super) fn new(reasons: Vec<Reason>) -> Self {
        Self { text: reasons.iter().map(Reason::sentence).collect::<Vec<_>>().join(". Also, "), reasons }
    }
}

impl NodeAssignment {
    /// Why a node stays on the CPU; `None` if the provider takes it.
    pub(crate) fn fallback(&self, node: NodeId) -> Option<&str> {
        Some(&self.fallbacks.get(node.index())?.as_ref()?.text)
    }

    /// The ids of the causes that [`Self::fallback`] names, in the same order.
    pub(crate) fn fallback_ids(&self, node: NodeId) -> impl Iterator<Item = CauseId<'_>> {
        self.fallbacks.get(node.index()).into_iter().flatten().flat_map(|fallback| &fallback.reasons).map(Reason::id)
    }

    /// Each node at which making or running the session would fail, in order, with the id of the failure.
    pub(crate) fn failures(&self) -> impl Iterator<Item = (NodeId, CauseId<'_>)> {
        self.failures.iter().map(|(node, failure)| (*node, failure.id()))
    }

    /// The nodes of each partition in topological order. The main graph's partitions come first, in running order.
    pub(crate) fn partitions(&self) -> &[Vec<NodeId>] {
        &self.partitions
    }
}
