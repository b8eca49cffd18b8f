//! What the conditions on single nodes can see of a model.

use std::cell::{Cell, OnceCell, RefCell};

use super::findings::Findings;
use super::loading::Loads;
use super::norms::Norm;
use crate::catalog::{Architecture, Op, Registry, Releases};
use crate::ir::{GraphId, Model, NodeId, Role, ValueId};
use crate::optimize;

/// A prepared model, and what is worked out once for all conditions.
pub(super) struct Scene<'m, 'a> {
    pub model: &'m Model<'a>,
    pub architectures: &'static [Architecture],
    pub float16_norms: OnceCell<Vec<Norm>>,
    /// The releases that are not known to refuse the model.
    open: Cell<Releases>,
    /// Copies after the BASIC rewrites, each with the releases that it stands for.
    optimized: RefCell<Vec<(Releases, Architecture, Model<'a>)>>,
}

impl<'m, 'a> Scene<'m, 'a> {
    pub(super) fn new(model: &'m Model<'a>, architectures: &'static [Architecture]) -> Self {
        let open = Cell::new(Releases::ALL);
        Self { model, architectures, float16_norms: OnceCell::new(), open, optimized: RefCell::default() }
    }

    /// Spares [`Self::after_basic`] the releases that refuse the model anyway.
    pub(super) fn heed(&self, findings: &Findings) {
        self.open.set(findings.open_to(Loads::No));
    }

    /// A value's rank, if the runtime is sure to know it too. It forgets the shapes that a model contradicts.
    pub(super) fn rank(&self, value: ValueId) -> Option<usize> {
        let is_given = self.model[value].producer.is_none() && self.model[value].graph == GraphId::MAIN;
        self.model[value].ty.rank().filter(|_| is_given || self.model.remarks.contradictions.is_empty())
    }

    pub(super) fn knows_ranks(&self, node: NodeId) -> bool {
        self.model.operands(node).all(|input| self.rank(input).is_some())
    }

    /// Whether the runtime may drop the node, with a branch whose condition turns out to be constant.
    pub(super) fn may_be_dropped(&self, node: NodeId) -> bool {
        let model = self.model;
        let is_chosen_by_caller =
            |holder| model.input(holder, 0).is_some_and(|choice| model[choice].role == Role::Input);
        let mut holders = std::iter::successors(Some(node), |&node| model[model[node].graph].parent).skip(1);
        holders.any(|holder| model[holder].op == Op::If && !is_chosen_by_caller(holder))
    }

    /// Those of `releases` that `failing` names for the graph that their BASIC rewrites leave, in which nodes and values
    /// keep their ids. The first call optimises a copy of the model, so ask only about a node that looks wrong already.
    pub(super) fn after_basic(
        &self,
        (releases, architecture): (Releases, Architecture),
        failing: impl Fn(&Model) -> Option<Releases>,
    ) -> Releases {
        let (mut left, mut found) = (releases & self.open.get(), Releases::NONE);
        let mut copies = self.optimized.borrow_mut();
        while let Some(release) = left.newest() {
            let known = copies.iter().position(|(alike, own, _)| alike.contains(release) && *own == architecture);
            let at = known.unwrap_or_else(|| {
                let mut copy = self.model.clone();
                copy.load_with(release);
                optimize::basic_for(&mut copy, Registry { release, architecture });
                copies.push((copy.releases_alike() | release.into(), architecture, copy));
                copies.len() - 1
            });
            let (alike, _, copy) = &copies[at];
            found = found | (left & *alike & failing(copy).unwrap_or(Releases::NONE));
            left = left - *alike;
        }
        found
    }

    /// The releases that `failing` names for any of the architectures.
    pub(super) fn on_any(&self, failing: impl Fn(Architecture) -> Releases) -> Releases {
        self.architectures.iter().fold(Releases::NONE, |all, &architecture| all | failing(architecture))
    }
}
