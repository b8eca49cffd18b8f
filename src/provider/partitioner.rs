//! One model under one provider: screened, partitioned, and then told node by node or summed up.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::explain::Explainer;
use super::flat_graph::FlatGraph;
use super::node_assignment::{Fallback, NodeAssignment};
use super::partition::{Partitions, Stages};
use super::ruleset::RuleSet;
use super::screen::{Cause, Screening, screen};
use super::{Blocker, CauseId, CauseKind, Outcome, Placement, Reason, Refusals, Unchecked, Verdict, what_if};

/// A model screened under one rule set. It ends as a [`NodeAssignment`], node by node, or as a [`Placement`], summed up.
pub(super) struct Partitioner<'l, 'a> {
    flat: &'l FlatGraph<'l, 'a>,
    rules: &'l RuleSet,
    screening: Screening<'l, 'a>,
}

impl<'l, 'a> Partitioner<'l, 'a> {
    pub(super) fn new(flat: &'l FlatGraph<'l, 'a>, rules: &'l RuleSet, ignore_shapes: bool) -> Self {
        Self { flat, rules, screening: screen(flat, rules, ignore_shapes) }
    }

    fn positions(&self) -> std::ops::Range<usize> {
        0..self.flat.nodes.len()
    }

    fn explainer(&self) -> Explainer<'_, 'a> {
        Explainer { flat: self.flat, profile: &self.rules.profile, screening: &self.screening }
    }

    /// The partitions as they are. Nodes that are dropped for being alone get their cause.
    fn partition(&mut self) -> (Stages<'l>, Partitions) {
        let stages = what_if::stages(self.flat, &self.screening, &[None]);
        let partitions = stages.partitions(0, &self.screening.never_alone);
        self.refuse_lone_nodes(&partitions);
        (stages, partitions)
    }

    pub(super) fn assignment(mut self) -> NodeAssignment {
        let (stages, found) = self.partition();
        let mut partitions = vec![Vec::new(); found.sizes.len()];
        let mut fallbacks = vec![None; self.flat.model.node_limit()];
        let mut known: FxHashMap<&[u32], Arc<Fallback>> = FxHashMap::default();
        for (position, &node) in self.flat.nodes.iter().enumerate() {
            match self.screening.of(position) {
                [] => stages.slot(&found, 0, position).into_iter().for_each(|slot| partitions[slot].push(node)),
                causes => {
                    let reasons = causes.iter().map(|&cause| self.explainer().reason(cause));
                    let fallback = known.entry(causes).or_insert_with(|| Arc::new(Fallback::new(reasons.collect())));
                    fallbacks[node.index()] = Some(fallback.clone());
                }
            }
        }
        partitions.retain(|nodes| !nodes.is_empty());
        NodeAssignment { fallbacks, partitions, skipped: self.skipped() }
    }

    /// What to do to the model so that the cause with this id goes, if it has that cause.
    pub(super) fn remedy(mut self, id: CauseId) -> Option<String> {
        self.partition();
        let explainer = self.explainer();
        let causes = (0..self.screening.causes.len() as u32).filter(|&cause| explainer.reason(cause).id() == id);
        explainer.remedy(&causes.collect::<Vec<_>>())
    }

    pub(super) fn placement(mut self) -> Placement {
        let outcome = |supported_nodes, partitions| self.outcome(supported_nodes, partitions);
        let (partitions, mut effects) = what_if::effects(self.flat, &self.screening, outcome);
        let now = self.outcome(partitions.kept().sum(), partitions.kept().count() as u32);
        if let lone @ 1.. = partitions.dropped.len() as u32 {
            // `effects` runs parallel to the causes, of which `Alone` becomes the last.
            effects.push(Some(self.outcome(now.supported_nodes + lone, now.partitions + lone)));
            self.refuse_lone_nodes(&partitions);
        }
        let (refused, counts) = self.count_refusals();
        let blocker = |(cause, nodes): (u32, u32)| Blocker {
            cause: self.explainer().reason(cause),
            kind: self.screening.causes[cause as usize].kind(),
            nodes,
            without: effects[cause as usize],
        };
        let mut blockers: Box<[_]> = (0..).zip(counts).filter(|&(_, nodes)| nodes > 0).map(blocker).collect();
        let gain = |blocker: &Blocker| {
            let then = blocker.without.unwrap_or(now);
            (then.verdict, now.partitions.saturating_sub(then.partitions), then.supported_nodes, blocker.nodes)
        };
        blockers.sort_by(|a, b| gain(b).cmp(&gain(a)).then_with(|| a.cause.cmp(&b.cause)));
        Placement {
            verdict: now.verdict,
            failure: None,
            nodes: self.flat.nodes.len() as u32,
            supported_nodes: now.supported_nodes,
            subgraph_nodes: (self.flat.nodes.len() - self.flat.main_nodes()) as u32,
            partition_sizes: partitions.kept().collect(),
            refused,
            blockers,
            unchecked: self.unchecked(),
        }
    }

    fn outcome(&self, supported_nodes: u32, partitions: u32) -> Outcome {
        let nodes = self.flat.nodes.len() as u32;
        let verdict = Verdict::of(nodes, supported_nodes, partitions, self.rules.profile.runs_on_cpu);
        Outcome { supported_nodes, partitions, verdict }
    }

    fn refuse_lone_nodes(&mut self, partitions: &Partitions) {
        partitions.dropped.iter().for_each(|&position| self.screening.refuse(position as usize, Cause::Alone));
    }

    /// Refused nodes by kind, and by cause.
    fn count_refusals(&self) -> (Refusals, Vec<u32>) {
        let kinds: Vec<usize> = self.screening.causes.iter().map(|cause| 1 << cause.kind() as u8).collect();
        // Nodes are counted by the set of their kinds, with a bit for each of the four.
        let (mut by_kinds, mut counts) = ([0; 1 << 4], vec![0; kinds.len()]);
        for position in self.positions() {
            let mut bits = 0;
            for &cause in self.screening.of(position) {
                counts[cause as usize] += 1;
                bits |= kinds[cause as usize];
            }
            by_kinds[bits] += 1;
        }
        let with =
            |kind: CauseKind| (0_u32..).zip(by_kinds).map(|(bits, nodes)| (bits >> kind as u8 & 1) * nodes).sum();
        let [operator, dynamic_shape, rank, other] =
            [CauseKind::Operator, CauseKind::DynamicShape, CauseKind::Rank, CauseKind::Other].map(with);
        (Refusals { operator, dynamic_shape, rank, other }, counts)
    }

    fn operator_at(&self, position: usize) -> usize {
        self.flat.model[self.flat.nodes[position]].operator.index
    }

    /// How many of the nodes at `positions` each operator has, by its index.
    fn nodes_by_operator(&self, positions: impl Iterator<Item = usize>) -> impl Iterator<Item = (usize, u32)> {
        let mut counts = vec![0; self.flat.model.operators().len()];
        positions.for_each(|position| counts[self.operator_at(position)] += 1);
        counts.into_iter().enumerate().filter(|&(_, nodes)| nodes > 0)
    }

    fn unchecked(&self) -> Box<[Unchecked]> {
        let taken = |&position: &usize| self.screening.of(position).is_empty();
        let mut undecided: FxHashMap<_, u32> = FxHashMap::default();
        for &(position, check) in self.screening.undecided.iter().filter(|found| taken(&(found.0 as usize))) {
            *undecided.entry((check, (!check.general).then(|| self.operator_at(position as usize)))).or_default() += 1;
        }
        let explainer = self.explainer();
        let demands =
            undecided.into_iter().map(|((check, operator), nodes)| (explainer.demand(check, operator), nodes));
        let has_notes = self.rules.profile.rules.iter().any(|rule| !rule.unchecked.is_empty());
        let noted = self.nodes_by_operator(self.positions().take_while(|_| has_notes).filter(taken));
        let notes = noted.flat_map(|(operator, nodes)| {
            let notes = (1..).zip(self.rules.notes(self.flat.model.operators()[operator]));
            notes.map(move |(number, note)| (explainer.note(operator, number, note), nodes))
        });
        tally(demands.chain(notes))
    }

    fn skipped(&self) -> Box<[Unchecked]> {
        tally(self.nodes_by_operator(self.positions()).flat_map(|(operator, nodes)| {
            let checks = self.rules.skipped_checks(self.flat.model.operators()[operator]);
            checks.map(move |check| (self.explainer().demand(check, (!check.general).then_some(operator)), nodes))
        }))
    }
}

/// Adds up the nodes of conditions that have one id, and sorts them.
fn tally(conditions: impl Iterator<Item = (Reason, u32)>) -> Box<[Unchecked]> {
    let mut rows: Vec<_> = conditions.map(|(condition, nodes)| Unchecked { condition, nodes }).collect();
    rows.sort_by(|a, b| a.condition.id().cmp(&b.condition.id()));
    let sum = |same: &[Unchecked]| Unchecked { nodes: same.iter().map(|row| row.nodes).sum(), ..same[0].clone() };
    let mut totals: Box<[_]> = rows.chunk_by(|a, b| a.condition.id() == b.condition.id()).map(sum).collect();
    totals.sort_by(|a, b| a.condition.cmp(&b.condition));
    totals
}
