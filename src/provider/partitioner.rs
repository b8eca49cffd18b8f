//! One model under one provider: screened, partitioned, and then told node by node or summed up.

use std::cell::OnceCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::explain::Explainer;
use super::flat_graph::FlatGraph;
use super::foresee::{self, Incident};
use super::lanes::{Division, Mask};
use super::node_assignment::{Fallback, NodeAssignment};
use super::partition::{Figures, ON_CPU, Partitions};
use super::reason::Ground;
use super::rounds::Offer;
use super::ruleset::{Check, RuleSet};
use super::screening::{Cause, Screening};
use super::what_if::Effect;
use super::workload::{Part, Workload};
use super::{Blocker, CauseId, CauseKind, Outcome, Placement, Reason, Refusals, Unchecked, Verdict, what_if};
use crate::cost::Estimate;
use crate::ir::Model;

/// A model screened under one rule set. It ends as a [`NodeAssignment`], node by node, or as a [`Placement`], summed up.
pub(super) struct Partitioner<'l, 'a> {
    /// The graph of the last round.
    flat: &'l FlatGraph<'l, 'a>,
    estimate: &'l Estimate<'l, 'a>,
    workload: &'l OnceCell<Workload>,
    rules: &'l RuleSet,
    screening: Screening<'l, 'a>,
    /// The partitions, if they took several rounds.
    settled: Option<Partitions>,
}

impl<'l, 'a> Partitioner<'l, 'a> {
    /// Takes a graph through its rounds, and returns what `conclude` makes of the result.
    pub(super) fn run<T>(
        offer: &Offer<'_, 'a>,
        estimate: &Estimate<'_, 'a>,
        rules: &RuleSet,
        ignore_shapes: bool,
        conclude: impl Fn(Partitioner<'_, 'a>) -> T,
    ) -> T {
        let mut result = None;
        offer.place(rules, ignore_shapes, &mut |flat, workload, screening, settled| {
            result = Some(conclude(Partitioner { flat, estimate, workload, rules, screening, settled }));
        });
        result.expect("the last round is always concluded")
    }

    /// The model once the function bodies that the provider leaves are inlined.
    pub(super) fn model(&self) -> &'l Model<'a> {
        self.flat.model
    }

    pub(super) fn workload(&self) -> &'l Workload {
        self.workload.get_or_init(|| Workload::new(self.flat, self.estimate.costs(self.flat.model)))
    }

    fn positions(&self) -> std::ops::Range<usize> {
        0..self.flat.nodes.len()
    }

    fn explainer(&self) -> Explainer<'_, 'a> {
        Explainer {
            flat: self.flat,
            profile: &self.rules.profile,
            worded: &self.rules.worded,
            screening: &self.screening,
        }
    }

    /// The partitions as they are. The nodes of dropped ones get their cause.
    fn partition(&mut self) -> Partitions {
        let (flat, screening) = (self.flat, &self.screening);
        let first_round = || Partitions::of(&flat.links, &what_if::first_round(flat, screening), &screening.ties);
        let partitions = self.settled.take().unwrap_or_else(first_round);
        self.screening.refuse_dropped(&partitions);
        partitions
    }

    pub(super) fn assignment(mut self) -> NodeAssignment {
        let found = self.partition();
        let mut partitions = vec![Vec::new(); found.sizes.len()];
        let mut fallbacks = vec![None; self.flat.model.node_limit()];
        let mut known: FxHashMap<&[u32], Arc<Fallback>> = FxHashMap::default();
        for (position, &node) in self.flat.nodes.iter().enumerate() {
            match self.screening.of(position) {
                [] => partitions[found.slots[position] as usize].push(node),
                causes => {
                    let reasons = causes.iter().map(|&cause| self.explainer().reason(cause));
                    let fallback = known.entry(causes).or_insert_with(|| Arc::new(Fallback::new(reasons.collect())));
                    fallbacks[node.index()] = Some(fallback.clone());
                }
            }
        }
        let mut told = FxHashMap::default();
        let tell = |incident: Incident| {
            let kind = (std::ptr::from_ref(incident.hazard).addr(), self.flat.model[incident.node].operator.index);
            (incident.node, told.entry(kind).or_insert_with(|| incident.reason(self.flat.model)).clone())
        };
        let incidents = foresee::incidents(self.flat, self.rules, &self.screening, &found);
        let failures = incidents.into_iter().filter(Incident::is_failure).map(tell).collect();
        NodeAssignment { fallbacks, partitions, failures, skipped: self.skipped() }
    }

    /// What to do to the model so that the cause with this id goes, if it has that cause.
    pub(super) fn remedy(mut self, id: CauseId) -> Option<String> {
        self.partition();
        let explainer = self.explainer();
        let causes = (0..self.screening.causes.len() as u32).filter(|&cause| explainer.reason(cause).id() == id);
        explainer.remedy(&causes.collect::<Vec<_>>())
    }

    /// With `heed_failures` off, it is the placement as it would be once the failures are out of the way.
    pub(super) fn placement(mut self, heed_failures: bool) -> Placement {
        let (workload, profile) = (self.workload(), &*self.rules.profile);
        let mut nodes_by_set = self.screening.nodes_by_set();
        let (partitions, (figures, part), effects) =
            what_if::effects(self.flat, workload, (&self.screening, &nodes_by_set), self.settled.take());
        if !partitions.dropped.is_empty() {
            self.screening.refuse_dropped(&partitions);
            nodes_by_set = self.screening.nodes_by_set();
        }
        let (failure, mut cautions) = foresee::foresee(self.flat, self.rules, &self.screening, &partitions);
        let failure = failure.filter(|_| heed_failures);
        // No blocker is worth removing while the session fails.
        let best = if failure.is_some() { Verdict::No } else { Verdict::Yes };
        let now = self.outcome((figures, part), best);
        cautions.extend(self.doubt(figures, now.verdict));
        if now.verdict > Verdict::No && self.rules.traits().is_some() && workload.is_too_small(profile) {
            let words = "the model is too small to gain, once its own inputs and outputs are copied";
            cautions.push(Reason::new(None, Ground::TooSmall, words));
        }
        let (refused, counts) = self.count_refusals(&mut nodes_by_set);
        let blocker = |(index, nodes): (u32, u32)| {
            let cause = self.screening.causes[index as usize];
            let without = match cause {
                Cause::Dropped(why) => {
                    let part = self.part_if(|at| partitions.slots[at] != ON_CPU || self.screening.of(at) == [index]);
                    Some((figures.plus(nodes, partitions.dropped_counts[why as usize]), part))
                }
                _ => effects[index as usize],
            };
            let without = without.map(|effect| self.outcome(effect, best));
            Blocker { cause: self.explainer().reason(index), kind: cause.kind(), nodes, without }
        };
        let mut blockers = Vec::with_capacity(counts.iter().filter(|&&nodes| nodes > 0).count());
        blockers.extend((0..).zip(counts).filter(|&(_, nodes)| nodes > 0).map(blocker));
        let gain = |blocker: &Blocker| {
            let then = blocker.without.unwrap_or(now);
            (
                then.gain.max(now.gain),
                then.verdict,
                now.partitions.saturating_sub(then.partitions),
                then.supported_nodes,
                blocker.nodes,
            )
        };
        blockers.sort_by(|a, b| gain(b).cmp(&gain(a)).then_with(|| a.cause.cmp(&b.cause)));
        Placement {
            verdict: now.verdict,
            failure,
            cautions: cautions.into(),
            nodes: self.flat.nodes.len() as u32,
            supported_nodes: now.supported_nodes,
            subgraph_nodes: (self.flat.nodes.len() - self.flat.main_nodes()) as u32,
            partition_sizes: partitions.sizes.as_slice().into(),
            work: Some(workload.figures(&part, profile)),
            partition_work: workload.by_partition(&partitions),
            refused,
            blockers: blockers.into(),
            unchecked: self.unchecked(),
        }
    }

    /// The verdict is no better than `best`.
    fn outcome(&self, (Figures { supported_nodes, partitions }, part): Effect, best: Verdict) -> Outcome {
        let (nodes, profile) = (self.flat.nodes.len() as u32, &self.rules.profile);
        let gain = self.workload().figures(&part, profile).gain;
        let verdict = match self.rules.traits() {
            Some(_) => Verdict::by_gain(nodes, supported_nodes, gain),
            None => Verdict::of(nodes, supported_nodes, partitions, profile.runs_on_cpu),
        };
        Outcome { supported_nodes, partitions, verdict: verdict.min(best), gain: Some(gain) }
    }

    /// The provider's part if it took the nodes at just these positions.
    fn part_if(&self, takes: impl Fn(usize) -> bool) -> Part {
        let masks: Vec<_> = self.positions().map(|position| if takes(position) { Mask::MAX } else { 0 }).collect();
        self.workload().divide(&masks)[0]
    }

    /// A caution, if the verdict would be worse were every undecided condition to fail.
    fn doubt(&self, now: Figures, verdict: Verdict) -> Option<Reason> {
        if verdict <= Verdict::No || self.undecided().next().is_none() {
            return None;
        }
        let (links, ties) = (&self.flat.links, &self.screening.ties);
        let mut masks = what_if::masks(&self.screening, &[]);
        masks.iter_mut().for_each(|mask| *mask |= *mask << 1);
        self.undecided().for_each(|(position, _)| masks[position] &= 1);
        let [met, unmet, ..] = Division::new(links, masks, ties).figures;
        let mut is_sure: Vec<_> = self.positions().map(|position| self.screening.is_taken(position)).collect();
        self.undecided().for_each(|(position, _)| is_sure[position] = false);
        let part = self.part_if(|position| is_sure[position]);
        let worst = self.outcome((unmet.with_later_rounds(now, met), part), verdict).verdict;
        let words = format!("the verdict counts the unchecked conditions as met; if none is, it is {worst}");
        (worst < verdict).then(|| Reason::new(None, Ground::Undecided, &words))
    }

    /// The position and the condition, wherever one could not be decided for a node that is taken.
    fn undecided(&self) -> impl Iterator<Item = (usize, Check<'l>)> {
        let left = self.screening.undecided.iter().filter(|found| self.flat.model[found.0].alive);
        let found = left.map(|&(node, check)| (self.flat.position(node), check));
        found.filter(|found| self.screening.is_taken(found.0))
    }

    /// Refused nodes by kind, and by cause. `in_model` starts as [`Screening::nodes_by_set`].
    fn count_refusals(&self, in_model: &mut [u32]) -> (Refusals, Vec<u32>) {
        let screening = &self.screening;
        // By set. A node of a function body is not in the model, and counts among the refused only if it is.
        let mut refused = SmallVec::<[u32; 128]>::from_slice(in_model);
        for (position, set) in screening.late() {
            in_model[set as usize] -= 1;
            refused[set as usize] -= u32::from(screening.is_taken(position));
        }
        // Nodes are counted by their kinds of cause, with a bit for each of the four.
        let kinds: SmallVec<[usize; 64]> = screening.causes.iter().map(|cause| 1 << cause.kind() as u8).collect();
        let (mut by_kinds, mut counts) = ([0; 1 << 4], vec![0; kinds.len()]);
        for ((causes, in_model), refused) in screening.sets().zip(in_model).zip(refused) {
            causes.iter().for_each(|&cause| counts[cause as usize] += *in_model);
            by_kinds[causes.iter().fold(0, |bits, &cause| bits | kinds[cause as usize])] += refused;
        }
        // A blocker counts the nodes of the model, and not those of their bodies.
        self.screening.inlined().flat_map(|node| node.1).for_each(|&cause| counts[cause as usize] += 1);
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
        let taken = |&position: &usize| self.screening.is_taken(position);
        let mut undecided: FxHashMap<_, u32> = FxHashMap::default();
        for (position, check) in self.undecided() {
            *undecided.entry((check, (!check.general).then(|| self.operator_at(position)))).or_default() += 1;
        }
        let explainer = self.explainer();
        let demands =
            undecided.into_iter().map(|((check, operator), nodes)| (explainer.demand(check, operator), nodes));
        let has_notes = self.flat.model.operators().iter().any(|it| !self.rules.treatments.of(it).notes.is_empty());
        let noted = self.nodes_by_operator(self.positions().take_while(|_| has_notes).filter(taken));
        let notes = noted.flat_map(|(operator, nodes)| {
            let notes = (1..).zip(&self.rules.treatments.of(self.flat.model.operators()[operator]).notes);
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
