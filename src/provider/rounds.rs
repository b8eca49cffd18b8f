//! The rounds of partitioning.
//!
//! The runtime offers the graph to the provider, and gives the CPU what is left. A node that neither can run is then
//! replaced by its function body, and the graph is offered again. By then the earlier partitions are closed, so the
//! body's nodes form partitions of their own.

use std::cell::OnceCell;
use std::rc::Rc;

use super::flat_graph::{FlatGraph, Layout};
use super::partition::{ON_CPU, Partitions};
use super::ruleset::RuleSet;
use super::screen::{screen, screen_from};
use super::screening::Screening;
use super::ties::Ties;
use super::what_if;
use super::workload::Workload;
use crate::catalog::Registry;
use crate::infer::InferenceMode;
use crate::ir::{Model, NodeId};
use crate::load::{MAX_DEPTH, MAX_INLINED_NODES};
use crate::optimize;

/// A graph as providers are first offered it.
pub(super) struct Offer<'m, 'a> {
    pub flat: FlatGraph<'m, 'a>,
    /// How the bodies' shapes are inferred. `None` for a graph as written, which has only one round.
    mode: Option<InferenceMode>,
    /// The nodes that only a provider or their function body can run.
    inlinable: Vec<NodeId>,
    next: Memo<'a>,
}

/// A model after a round. Most providers leave the same nodes, so they share what the first of them made.
struct Inlined<'a> {
    left: Vec<NodeId>,
    model: Model<'a>,
    layout: Rc<Layout<'a>>,
    inlinable: Vec<NodeId>,
    /// Each node that was replaced, with the index of its body's first node.
    replaced: Vec<(NodeId, usize)>,
    next: Memo<'a>,
}

/// What the first provider to need it works out about the graph of one round.
#[derive(Default)]
struct Memo<'a> {
    inlined: OnceCell<Box<Inlined<'a>>>,
    workload: OnceCell<Workload>,
}

/// Is handed the last round's graph, the place for its workload, the causes of its nodes, and their partitions if there
/// were several rounds.
pub(super) type Conclude<'c, 'r, 'a> =
    &'c mut dyn FnMut(&FlatGraph<'_, 'a>, &OnceCell<Workload>, Screening<'r, 'a>, Option<Partitions>);

impl<'m, 'a> Offer<'m, 'a> {
    pub(super) fn new(model: &'m Model<'a>, mode: Option<InferenceMode>) -> Self {
        let inlinable = if mode.is_some() { inlinable(model, 0) } else { Vec::new() };
        Self { flat: FlatGraph::new(model), mode, inlinable, next: Memo::default() }
    }

    /// Takes the graph through all its rounds under one provider, and calls `conclude` once.
    pub(super) fn place<'r>(&self, rules: &'r RuleSet, ignore_shapes: bool, conclude: Conclude<'_, 'r, 'a>) {
        let (flat, screening) = (&self.flat, screen(&self.flat, rules, ignore_shapes));
        let is_refused = |&node: &NodeId| !screening.is_taken(flat.position(node));
        let Some(mode) = self.mode.filter(|_| self.inlinable.iter().any(is_refused)) else {
            return conclude(flat, &self.next.workload, screening, None);
        };
        let stages = what_if::first_round(flat, &screening);
        let size_limit = flat.model.node_limit() + MAX_INLINED_NODES;
        let ranks = (0..flat.nodes.len() as u32).collect();
        let mut round = Round { rules, mode, size_limit, number: 1, screening, ranks, dropped_counts: [0; 3] };
        round.close(flat, stages);
        round.go_on(flat, &self.inlinable, &self.next, conclude);
    }
}

/// The nodes from index `first` on that have a function body and no CPU kernel.
fn inlinable(model: &Model, first: usize) -> Vec<NodeId> {
    optimize::expandable(model, Registry::x86(model.release())).filter(|node| node.index() >= first).collect()
}

/// What the rounds so far have decided.
struct Round<'r, 'a> {
    rules: &'r RuleSet,
    mode: InferenceMode,
    size_limit: usize,
    number: usize,
    screening: Screening<'r, 'a>,
    /// By position: an order in which each graph can run. The nodes of a partition share a rank, and so do those of a
    /// body until their round is closed.
    ranks: Vec<u32>,
    dropped_counts: [u32; 3],
}

impl<'r, 'a> Round<'r, 'a> {
    /// Inlines those of `offered` that the provider left, and does the next round if there are any.
    fn go_on(mut self, flat: &FlatGraph<'_, 'a>, offered: &[NodeId], memo: &Memo<'a>, conclude: Conclude<'_, 'r, 'a>) {
        let is_refused = |node: &NodeId| !self.screening.is_taken(flat.position(*node));
        let left: Vec<_> = offered.iter().copied().filter(is_refused).collect();
        if left.is_empty() || self.number > MAX_DEPTH {
            let partitions = self.partitions(flat);
            return conclude(flat, &memo.workload, self.screening, Some(partitions));
        }
        let first_new = flat.model.node_limit();
        let inline = || {
            let mut model = flat.model.clone();
            let replaced = optimize::inline(&mut model, &left, self.mode, self.size_limit);
            let (layout, inlinable) = (FlatGraph::new(&model).layout, inlinable(&model, first_new));
            Box::new(Inlined { left: left.clone(), model, layout, inlinable, replaced, next: Memo::default() })
        };
        let (shared, own) = (memo.inlined.get_or_init(inline), OnceCell::new());
        let Inlined { model, layout, inlinable, replaced, next, .. } =
            if shared.left == left { shared } else { &**own.get_or_init(inline) };
        let graph = FlatGraph { model, layout: layout.clone() };
        // A body's nodes follow one another, but for an Identity that splicing adds. That computes the old node's output.
        let origin = |node: NodeId| {
            let after = replaced.partition_point(|body| body.1 <= node.index());
            let output = model[node].output(0).filter(|value| value.index() < flat.model.value_limit());
            output.and_then(|value| flat.model[value].producer).unwrap_or(replaced[after - 1].0)
        };
        let earlier = |&node: &NodeId| flat.position(if node.index() < first_new { node } else { origin(node) });
        let earlier: Vec<_> = graph.nodes.iter().map(earlier).collect();
        for &(node, _) in replaced {
            self.screening.note_inlined(flat.position(node), flat.model[node].operator.index);
        }
        let carried_over = self.screening.carried_over(&graph.nodes, &earlier, first_new);
        self.screening = screen_from(first_new, &graph, self.rules, false, carried_over);
        self.ranks = earlier.iter().map(|&position| self.ranks[position]).collect();
        self.number += 1;
        let stages = self.stages(&graph, first_new);
        self.close(&graph, stages);
        self.go_on(&graph, inlinable, next, conclude);
    }

    /// The positions of each graph's nodes, by stage and then by rank.
    fn in_order(&self, flat: &FlatGraph, stages: &[u32]) -> Vec<usize> {
        let mut order: Vec<_> = (0..flat.nodes.len()).collect();
        for graph in &flat.links.graphs {
            order[graph.clone()].sort_unstable_by_key(|&position| (stages[position], self.ranks[position], position));
        }
        order
    }

    /// The stages of a later round, in which each earlier partition is one node that the provider cannot take.
    fn stages(&self, flat: &FlatGraph, first_new: usize) -> Vec<u32> {
        let is_new = |position: usize| flat.nodes[position].index() >= first_new;
        let mut stages = vec![0; flat.nodes.len()];
        let order = self.in_order(flat, &stages);
        for fused in order.chunk_by(|&a, &b| !is_new(a) && !is_new(b) && self.ranks[a] == self.ranks[b]) {
            let producers = fused.iter().flat_map(|&position| flat.links.producers(position));
            let stage = producers.map(|&producer| stages[producer as usize]).max().unwrap_or(0);
            let parity = u32::from(is_new(fused[0]) && self.screening.is_taken(fused[0]));
            fused.iter().for_each(|&position| stages[position] = stage + ((stage ^ parity) & 1));
        }
        stages
    }

    /// Refuses the nodes of dropped partitions, and gives each other partition its one rank.
    fn close(&mut self, flat: &FlatGraph, stages: Vec<u32>) {
        let order = self.in_order(flat, &stages);
        let found = Partitions::of(&flat.links, &stages, &self.screening.ties);
        self.screening.refuse_dropped(&found);
        self.dropped_counts = std::array::from_fn(|why| self.dropped_counts[why] + found.dropped_counts[why]);
        // A node that is taken, but not in this round, is in the earlier partition that its rank stands for.
        let partition = |position: usize| match found.slots[position] {
            ON_CPU => self.screening.is_taken(position).then(|| (ON_CPU, self.ranks[position])),
            slot => Some((slot, 0)),
        };
        let mut ranks = vec![0; order.len()];
        for (rank, together) in
            (0..).zip(order.chunk_by(|&a, &b| partition(a).is_some() && partition(a) == partition(b)))
        {
            together.iter().for_each(|&position| ranks[position] = rank);
        }
        self.ranks = ranks;
    }

    /// The partitions of all rounds.
    fn partitions(&self, flat: &FlatGraph) -> Partitions {
        let mut stages = vec![0; flat.nodes.len()];
        for graph in &flat.links.graphs {
            let first = self.ranks[graph.clone()].iter().copied().min().unwrap_or(0);
            for position in graph.clone().filter(|&position| self.screening.is_taken(position)) {
                stages[position] = 2 * (self.ranks[position] - first) + 1;
            }
        }
        Partitions { dropped_counts: self.dropped_counts, ..Partitions::of(&flat.links, &stages, &Ties::default()) }
    }
}
