//! The causes for which a provider refuses the nodes of one graph. Nodes that stand or fall together share a *set*.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::CauseKind;
use super::evaluate::Seen;
use super::partition::Partitions;
use super::ruleset::Check;
use super::ties::{Dropped, Ties};
use crate::ir::NodeId;

/// The set of no causes.
pub(super) const TAKEN: u32 = 0;

/// A reason for fallback that many nodes may share. An operator is given by its index in the model.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cause<'r, 'a> {
    Operator(usize),
    /// With the operator, unless the condition is a general one.
    Condition(Check<'r>, Option<usize>, Seen<'a>),
    Subgraph,
    /// It is, or depends on, an operator at which the provider stops.
    Stopped,
    /// The provider gives up its whole partition. Partitioning finds this cause.
    Dropped(Dropped),
    /// The runtime rejects all the provider's partitions, because of this node; see [`super::captures::overlooked`].
    Rejected(NodeId),
}

impl Cause<'_, '_> {
    pub(super) fn kind(self) -> CauseKind {
        match self {
            Self::Operator(_) => CauseKind::Operator,
            Self::Condition(check, ..) => check.condition.kind(),
            _ => CauseKind::Other,
        }
    }
}

impl PartialEq for Check<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.condition, other.condition)
    }
}

impl Eq for Check<'_> {}

impl Hash for Check<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.condition, state);
    }
}

/// The causes of all nodes of one model under one provider.
#[derive(Default)]
pub(super) struct Screening<'r, 'a> {
    /// Each once. One may be left that no node has, if it was found for members of quantised units only.
    pub causes: Vec<Cause<'r, 'a>>,
    /// The node and the condition, wherever one could not be decided.
    pub undecided: Vec<(NodeId, Check<'r>)>,
    pub ties: Ties,
    /// By position.
    pub set_of: Vec<u32>,
    /// The operator and the set of each node of the first round that was replaced by its function body.
    inlined: Vec<(usize, u32)>,
    /// Empty after one round. Else by position: for a node of a body, the set of the node that it replaced.
    inherited: Vec<u32>,
    /// Where each set starts in `members`, and where the last one ends.
    bounds: Vec<u32>,
    /// Indexes into `causes`.
    members: Vec<u32>,
    indexes: FxHashMap<Cause<'r, 'a>, u32>,
}

impl<'r, 'a> Screening<'r, 'a> {
    /// All nodes are taken at first.
    pub(super) fn new(nodes: usize) -> Self {
        // This is room enough for most models.
        let (causes, members, mut bounds) = (Vec::with_capacity(24), Vec::with_capacity(128), Vec::with_capacity(128));
        bounds.extend([0, 0]);
        let indexes = FxHashMap::with_capacity_and_hasher(24, <_>::default());
        Self { set_of: vec![TAKEN; nodes], causes, bounds, members, indexes, ..Self::default() }
    }

    /// The same for the next round's graph, whose nodes from index `first_new` on come from function bodies.
    ///
    /// `earlier` has each node's position in this round, or that of the node which it replaces.
    pub(super) fn carried_over(self, nodes: &[NodeId], earlier: &[usize], first_new: usize) -> Self {
        let inherit = |(node, &position): (&NodeId, &usize)| match self.is_late(position) {
            true => self.inherited[position],
            false if node.index() >= first_new => self.set_of[position],
            false => TAKEN,
        };
        let inherited = nodes.iter().zip(earlier).map(inherit).collect();
        let set_of = earlier.iter().map(|&position| self.set_of[position]).collect();
        Self { set_of, inherited, ties: Ties::default(), ..self }
    }

    /// The causes in a set, as indexes into [`Self::causes`].
    #[inline]
    pub(super) fn set(&self, set: u32) -> &[u32] {
        &self.members[self.bounds[set as usize] as usize..self.bounds[set as usize + 1] as usize]
    }

    pub(super) fn sets(&self) -> impl ExactSizeIterator<Item = &[u32]> {
        self.bounds.windows(2).map(|bounds| &self.members[bounds[0] as usize..bounds[1] as usize])
    }

    /// A node's causes.
    #[inline]
    pub(super) fn of(&self, position: usize) -> &[u32] {
        self.set(self.set_of[position])
    }

    #[inline]
    pub(super) fn is_taken(&self, position: usize) -> bool {
        self.set_of[position] == TAKEN
    }

    /// By position: the set that kept the node out of the first round. For a node of a function body, it is that of the
    /// node in the model, which is what a user can change, and it has it even if a later round takes it.
    pub(super) fn blamed(&self) -> Cow<'_, [u32]> {
        if self.inherited.is_empty() {
            return self.set_of.as_slice().into();
        }
        self.inherited.iter().zip(&self.set_of).map(|(&late, &own)| if late == TAKEN { own } else { late }).collect()
    }

    /// By set: how many nodes are [blamed](Self::blamed) on it.
    pub(super) fn nodes_by_set(&self) -> SmallVec<[u32; 128]> {
        let mut counts = SmallVec::from_elem(0, self.sets().len());
        let by_set = &mut counts[..];
        self.blamed().iter().for_each(|&set| by_set[set as usize] += 1);
        counts
    }

    /// Whether a node comes from a function body.
    pub(super) fn is_late(&self, position: usize) -> bool {
        self.inherited.get(position).is_some_and(|&set| set != TAKEN)
    }

    /// The position of each node that comes from a function body, and the set that it is blamed on.
    pub(super) fn late(&self) -> impl Iterator<Item = (usize, u32)> {
        self.inherited.iter().copied().enumerate().filter(|&(_, set)| set != TAKEN)
    }

    /// Records that a refused node, of the operator with this index, gives way to its body.
    pub(super) fn note_inlined(&mut self, position: usize, operator: usize) {
        if !self.is_late(position) {
            self.inlined.push((operator, self.set_of[position]));
        }
    }

    /// The operator and the causes of each node of the model that gave way to its body.
    pub(super) fn inlined(&self) -> impl Iterator<Item = (usize, &[u32])> {
        self.inlined.iter().map(|&(operator, set)| (operator, self.set(set)))
    }

    /// Gives their cause to the nodes of dropped partitions.
    pub(super) fn refuse_dropped(&mut self, partitions: &Partitions) {
        let mut sets = [None; Dropped::ALL.len()];
        for &(position, why) in &partitions.dropped {
            self.set_of[position as usize] = *sets[why as usize].get_or_insert_with(|| {
                self.push(Cause::Dropped(why));
                self.close_set(TAKEN)
            });
        }
    }

    /// Adds a cause to the set that is being made.
    pub(super) fn push(&mut self, cause: Cause<'r, 'a>) {
        let is_same_again = |&last: &u32| self.causes[last as usize] == cause;
        let index = self.members.last().copied().filter(is_same_again).unwrap_or_else(|| {
            *self.indexes.entry(cause).or_insert_with(|| {
                self.causes.push(cause);
                self.causes.len() as u32 - 1
            })
        });
        self.members.push(index);
    }

    /// The set of the causes that were pushed since the last call, and of those in the set `others`.
    pub(super) fn close_set(&mut self, others: u32) -> u32 {
        if self.bounds.last() == Some(&(self.members.len() as u32)) {
            return others;
        }
        for index in self.bounds[others as usize]..self.bounds[others as usize + 1] {
            self.members.push(self.members[index as usize]);
        }
        self.bounds.push(self.members.len() as u32);
        self.bounds.len() as u32 - 2
    }
}
