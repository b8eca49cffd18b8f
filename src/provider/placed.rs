//! One model under one provider: screened, partitioned, and then told node by node or summed up.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::FlatGraph;
use super::operator_name::{OperatorName, name_of};
use super::partition::{LANES, Partitions, Stages};
use super::ruleset::{Check, RuleSet};
use super::screen::{Cause, Screening, screen};
use super::{Blocker, CauseKind, Outcome, Placement, Refusals, Unchecked, Verdict, wording};
use crate::ir::NodeId;

/// The effect of removing a cause is worked out for at most this many, so that time stays linear in a model's size.
const MAX_WHAT_IFS: usize = 255;

/// Where each node of a model runs.
pub(crate) struct NodeAssignment {
    /// By [`NodeId::index`].
    fallbacks: Vec<Option<Arc<str>>>,
    partitions: Vec<Vec<NodeId>>,
    /// Under the checker's rules, what the provider itself would demand of the operators seen.
    skipped: Vec<Unchecked>,
}

impl NodeAssignment {
    /// Why a node stays on the CPU; `None` if the provider takes it.
    pub(crate) fn fallback(&self, node: NodeId) -> Option<&str> {
        self.fallbacks.get(node.index())?.as_deref()
    }

    /// The nodes of each partition in topological order. The main graph's partitions come first, in running order.
    pub(crate) fn partitions(&self) -> &[Vec<NodeId>] {
        &self.partitions
    }

    /// The conditions that the checker's rules pass over, for every operator in the model.
    pub(super) fn skipped_conditions(&self) -> &[Unchecked] {
        &self.skipped
    }
}

/// One copy of each wording, shared by all the models of a run.
#[derive(Default)]
pub(super) struct Interner(Mutex<FxHashSet<Arc<str>>>);

impl Interner {
    fn share(&self, words: &str) -> Arc<str> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.get(words).cloned().unwrap_or_else(|| {
            let shared = Arc::<str>::from(words);
            known.insert(shared.clone());
            shared
        })
    }
}

/// A model screened under one rule set. It ends as a [`NodeAssignment`], node by node, or as a [`Placement`], summed up.
pub(super) struct Partitioner<'l, 'a> {
    layout: &'l FlatGraph<'l, 'a>,
    rules: &'l RuleSet,
    screening: Screening<'l, 'a>,
}

impl<'l, 'a> Partitioner<'l, 'a> {
    pub(super) fn new(layout: &'l FlatGraph<'l, 'a>, rules: &'l RuleSet, ignore_shapes: bool) -> Self {
        Self { layout, rules, screening: screen(layout, rules, ignore_shapes) }
    }

    fn positions(&self) -> std::ops::Range<usize> {
        0..self.layout.nodes.len()
    }

    /// Partitions once for each of `removed`, as if that cause, if any, were gone.
    fn stages(&self, removed: &[Option<u32>]) -> Stages<'l> {
        let mut frees = vec![0_u8; self.screening.causes.len()];
        for (lane, cause) in removed.iter().enumerate() {
            cause.inspect(|&cause| frees[cause as usize] |= 1 << lane);
        }
        // A node is supported in a lane if that lane removes every cause it has.
        let mask = |causes: &[u32]| causes.iter().fold(u8::MAX, |mask, &cause| mask & frees[cause as usize]);
        let masks: Vec<_> = self.positions().map(|position| mask(self.screening.of(position))).collect();
        Stages::new(&self.layout.links, &masks)
    }

    pub(super) fn placed(mut self) -> NodeAssignment {
        let stages = self.stages(&[None]);
        let found = stages.partitions(0, &self.screening.never_alone);
        self.refuse_lone_nodes(&found);
        let mut partitions = vec![Vec::new(); found.sizes.len()];
        let mut fallbacks = vec![None; self.layout.model.node_limit()];
        let mut reasons: FxHashMap<&[u32], Arc<str>> = FxHashMap::default();
        for (position, &node) in self.layout.nodes.iter().enumerate() {
            match self.screening.of(position) {
                [] => stages.slot(&found, 0, position).into_iter().for_each(|slot| partitions[slot].push(node)),
                causes => {
                    let words = causes.iter().map(|&cause| self.words(self.screening.causes[cause as usize]));
                    let reason =
                        reasons.entry(causes).or_insert_with(|| words.collect::<Vec<_>>().join(". Also, ").into());
                    fallbacks[node.index()] = Some(reason.clone());
                }
            }
        }
        partitions.retain(|nodes| !nodes.is_empty());
        NodeAssignment { fallbacks, partitions, skipped: self.skipped() }
    }

    pub(super) fn placement(mut self, phrases: &Interner) -> Placement {
        let (partitions, mut effects) = self.what_ifs();
        let now = self.outcome(partitions.kept().sum(), partitions.kept().count() as u32);
        if let lone @ 1.. = partitions.dropped.len() as u32 {
            // `effects` runs parallel to the causes, of which `Alone` becomes the last.
            effects.push(Some(self.outcome(now.supported_nodes + lone, now.partitions + lone)));
            self.refuse_lone_nodes(&partitions);
        }
        let (refused, counts) = self.count_refusals();
        let blocker = |((&cause, nodes), without): ((&Cause, u32), _)| Blocker {
            cause: phrases.share(&self.words(cause)),
            kind: cause.kind(),
            nodes,
            without,
        };
        let mut blockers: Vec<_> = self
            .screening
            .causes
            .iter()
            .zip(counts)
            .zip(effects)
            .filter(|((_, nodes), _)| *nodes > 0)
            .map(blocker)
            .collect();
        let gain = |blocker: &Blocker| {
            let then = blocker.without.unwrap_or(now);
            (then.verdict, now.partitions.saturating_sub(then.partitions), then.supported_nodes, blocker.nodes)
        };
        blockers.sort_by(|a, b| (Reverse(gain(a)), &a.cause).cmp(&(Reverse(gain(b)), &b.cause)));
        Placement {
            verdict: now.verdict,
            nodes: self.layout.nodes.len() as u32,
            supported_nodes: now.supported_nodes,
            subgraph_nodes: (self.layout.nodes.len() - self.layout.main_nodes()) as u32,
            partition_sizes: partitions.kept().collect(),
            refused,
            blockers,
            unchecked: self.unchecked(phrases),
        }
    }

    /// The partitions as they are, and the outcome without each cause.
    fn what_ifs(&self) -> (Partitions, Vec<Option<Outcome>>) {
        let mut sole_cause_of = vec![0_u32; self.screening.causes.len()];
        for position in self.positions() {
            if let [cause] = self.screening.of(position) {
                sole_cause_of[*cause as usize] += 1;
            }
        }
        let mut freeing: Vec<u32> = (0..).zip(&sole_cause_of).filter(|pair| *pair.1 > 0).map(|pair| pair.0).collect();
        freeing.sort_by_key(|&cause| Reverse(sole_cause_of[cause as usize]));
        // The first lane of the first pass removes nothing, and so gives the partitions as they are.
        let trials: Vec<_> = [None].into_iter().chain(freeing.into_iter().take(MAX_WHAT_IFS).map(Some)).collect();

        let never_alone = &self.screening.never_alone;
        let mut stages = self.stages(&trials[..trials.len().min(LANES)]);
        let partitions = stages.partitions(0, never_alone);
        let accepted = partitions.kept().sum::<u32>() + partitions.dropped.len() as u32;
        let outcome = |stages: &Stages, lane, freed| {
            let (partitions, dropped) = stages.count(lane, never_alone);
            self.outcome(accepted + freed - dropped, partitions)
        };
        let now = outcome(&stages, 0, 0);
        let mut effects: Vec<_> = sole_cause_of.iter().map(|&nodes| (nodes == 0).then_some(now)).collect();
        for (pass, removed) in trials.chunks(LANES).enumerate() {
            if pass > 0 {
                stages = self.stages(removed);
            }
            for (lane, cause) in removed.iter().enumerate().filter_map(|(lane, cause)| Some((lane, (*cause)?))) {
                effects[cause as usize] = Some(outcome(&stages, lane, sole_cause_of[cause as usize]));
            }
        }
        (partitions, effects)
    }

    fn outcome(&self, supported_nodes: u32, partitions: u32) -> Outcome {
        let nodes = self.layout.nodes.len() as u32;
        let verdict = Verdict::of(nodes, supported_nodes, partitions, self.rules.profile.runs_on_cpu);
        Outcome { supported_nodes, partitions, verdict }
    }

    fn refuse_lone_nodes(&mut self, partitions: &Partitions) {
        partitions.dropped.iter().for_each(|&position| self.screening.refuse(position as usize, Cause::Alone));
    }

    /// Refused nodes by kind, and by cause.
    fn count_refusals(&self) -> (Refusals, Vec<u32>) {
        let kinds: Vec<u8> = self.screening.causes.iter().map(|cause| 1 << cause.kind() as u8).collect();
        let (mut refused, mut counts) = (Refusals::default(), vec![0; kinds.len()]);
        for causes in self.positions().map(|position| self.screening.of(position)).filter(|causes| !causes.is_empty()) {
            causes.iter().for_each(|&cause| counts[cause as usize] += 1);
            let kinds = causes.iter().fold(0, |bits, &cause| bits | kinds[cause as usize]);
            let has = |kind: CauseKind| u32::from(kinds >> kind as u8 & 1);
            refused.operator += has(CauseKind::Operator);
            refused.dynamic_shape += has(CauseKind::DynamicShape);
            refused.rank += has(CauseKind::Rank);
            refused.other += has(CauseKind::Other);
        }
        (refused, counts)
    }

    fn operator_at(&self, position: usize) -> usize {
        self.layout.model[self.layout.nodes[position]].operator.index
    }

    /// How many of the nodes at `positions` each operator has, by its index.
    fn nodes_by_operator(&self, positions: impl Iterator<Item = usize>) -> impl Iterator<Item = (usize, u32)> {
        let mut counts = vec![0; self.layout.model.operators().len()];
        positions.for_each(|position| counts[self.operator_at(position)] += 1);
        counts.into_iter().enumerate().filter(|&(_, nodes)| nodes > 0)
    }

    fn unchecked(&self, phrases: &Interner) -> Vec<Unchecked> {
        let taken = |&position: &usize| self.screening.of(position).is_empty();
        let mut undecided: FxHashMap<_, u32> = FxHashMap::default();
        for &(position, check) in self.screening.undecided.iter().filter(|found| taken(&(found.0 as usize))) {
            *undecided.entry((check, (!check.general).then(|| self.operator_at(position as usize)))).or_default() += 1;
        }
        let demands = undecided.into_iter().map(|((check, operator), nodes)| (self.demand(check, operator), nodes));
        let has_notes = self.rules.profile.rules.iter().any(|rule| !rule.unchecked.is_empty());
        let noted = self.nodes_by_operator(self.positions().take_while(|_| has_notes).filter(taken));
        let notes = noted.flat_map(|(operator, nodes)| {
            let notes = self.rules.notes(self.layout.model.operators()[operator]);
            notes.map(move |note| (self.about(Some(operator), note), nodes))
        });
        tally(demands.chain(notes), |words| phrases.share(words))
    }

    fn skipped(&self) -> Vec<Unchecked> {
        let demands = self.nodes_by_operator(self.positions()).flat_map(|(operator, nodes)| {
            let checks = self.rules.skipped_checks(self.layout.model.operators()[operator]);
            checks.map(move |check| (self.demand(check, (!check.general).then_some(operator)), nodes))
        });
        tally(demands, |words| words.into())
    }

    fn demand(&self, check: Check, operator: Option<usize>) -> String {
        self.about(operator, &wording::demand(check.condition))
    }

    fn about(&self, operator: Option<usize>, words: &str) -> String {
        match operator {
            Some(operator) => format!("{}: {words}", name_of(self.layout.model.operators()[operator])),
            None => words.to_owned(),
        }
    }

    fn words(&self, cause: Cause) -> String {
        let either = |names: &[OperatorName]| wording::alternatives(names.iter().map(OperatorName::name));
        let profile = &self.rules.profile;
        match cause {
            Cause::Operator(operator) => self.about(Some(operator), "the operator is not supported"),
            Cause::Condition(check, operator, seen) => self.about(operator, &wording::failure(check.condition, seen)),
            Cause::Subgraph => "the node is in a subgraph".to_owned(),
            Cause::Stopped => format!("the provider takes nothing from {} on", either(&profile.stops_at)),
            Cause::Alone => format!("a lone {} is not worth a partition", either(&profile.never_alone)),
        }
    }
}

/// Adds up the nodes of equal conditions, and sorts them.
fn tally(conditions: impl Iterator<Item = (String, u32)>, share: impl Fn(&str) -> Arc<str>) -> Vec<Unchecked> {
    let mut totals = BTreeMap::<String, u32>::new();
    conditions.for_each(|(words, nodes)| *totals.entry(words).or_default() += nodes);
    totals.into_iter().map(|(words, nodes)| Unchecked { condition: share(&words), nodes }).collect()
}
