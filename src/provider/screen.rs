//! Every cause for which a provider refuses each node.
//!
//! All of a node's causes are found, not just the first, because removing one frees only the nodes that have no other.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::CauseKind;
use super::captures;
use super::condition::Clause;
use super::evaluate::{Finding, Seen};
use super::flat_graph::FlatGraph;
use super::hazard::Scope;
use super::operands::{OperandTable, State};
use super::partition::{Dropped, Partitions, Ties};
use super::ruleset::{Check, RuleSet, key};
use super::site::Site;
use crate::ir::NodeId;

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
    /// The runtime rejects all the provider's partitions, because of this node; see [`captures::overlooked`].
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
    /// The operator and the causes of each node of the first round that was replaced by its function body.
    inlined: Vec<(usize, Range<u32>)>,
    /// Empty after one round. Else by position: for a node of a body, the causes of the node that it replaced.
    inherited: Vec<Range<u32>>,
    /// For each position, its part of `found`. Nodes that stand or fall together share one.
    spans: Vec<Range<u32>>,
    /// Indexes into `causes`.
    found: Vec<u32>,
    indexes: FxHashMap<Cause<'r, 'a>, u32>,
}

impl<'r, 'a> Screening<'r, 'a> {
    /// A node's causes, as indexes into [`Self::causes`].
    #[inline]
    pub(super) fn of(&self, position: usize) -> &[u32] {
        let span = &self.spans[position];
        &self.found[span.start as usize..span.end as usize]
    }

    /// The causes that kept a node out of the first round. For a node of a function body, they are those of the node in
    /// the model, which is what a user can change, and it has them even if a later round takes it.
    #[inline]
    pub(super) fn blamed(&self, position: usize) -> &[u32] {
        let span = self.inherited.get(position).filter(|span| !span.is_empty()).unwrap_or(&self.spans[position]);
        &self.found[span.start as usize..span.end as usize]
    }

    /// Whether a node comes from a function body.
    pub(super) fn is_late(&self, position: usize) -> bool {
        self.inherited.get(position).is_some_and(|span| !span.is_empty())
    }

    /// Records that a refused node, of the operator with this index, gives way to its body.
    pub(super) fn note_inlined(&mut self, position: usize, operator: usize) {
        if !self.is_late(position) {
            self.inlined.push((operator, self.spans[position].clone()));
        }
    }

    /// The operator and the causes of each node of the model that gave way to its body.
    pub(super) fn inlined(&self) -> impl Iterator<Item = (usize, &[u32])> {
        self.inlined.iter().map(|(operator, span)| (*operator, &self.found[span.start as usize..span.end as usize]))
    }

    /// Gives their cause to the nodes of dropped partitions.
    pub(super) fn refuse_dropped(&mut self, partitions: &Partitions) {
        for &(position, why) in &partitions.dropped {
            let start = self.end();
            self.push(Cause::Dropped(why));
            self.spans[position as usize] = start..start + 1;
        }
    }

    fn push(&mut self, cause: Cause<'r, 'a>) {
        let index = *self.indexes.entry(cause).or_insert_with(|| {
            self.causes.push(cause);
            self.causes.len() as u32 - 1
        });
        self.found.push(index);
    }

    fn end(&self) -> u32 {
        self.found.len() as u32
    }
}

/// What a rule set says of all the nodes of one class.
#[derive(Clone)]
struct Plan {
    /// The causes that they all have, as a part of [`Screening::found`].
    causes: Range<u32>,
    /// The conditions left to test node by node, as a part of [`Screener::checks`].
    checks: Range<usize>,
    never_alone: bool,
    trivial: bool,
    stops: bool,
}

struct Screener<'l, 'r, 'a> {
    flat: &'l FlatGraph<'l, 'a>,
    operands: &'l OperandTable,
    rules: &'r RuleSet,
    ignore_shapes: bool,
    /// By class.
    plans: Vec<Plan>,
    checks: Vec<Check<'r>>,
    result: Screening<'r, 'a>,
}

/// With `ignore_shapes`, no node is refused for a dynamic shape.
pub(super) fn screen<'r, 'a>(flat: &FlatGraph<'_, 'a>, rules: &'r RuleSet, ignore_shapes: bool) -> Screening<'r, 'a> {
    let result = Screening { spans: vec![0..0; flat.nodes.len()], ..Screening::default() };
    let mut result = screen_from(0, flat, rules, ignore_shapes, result);
    if flat.main_nodes() < flat.nodes.len()
        && rules.hazards().any(|hazard| hazard.on == Scope::Captures)
        && let Some(holder) = captures::overlooked(flat, &|position| result.of(position).is_empty())
    {
        let start = result.end();
        result.push(Cause::Rejected(holder));
        result.spans.iter_mut().filter(|span| span.start == span.end).for_each(|span| *span = start..start + 1);
    }
    result
}

/// Goes on from the last round, for a graph whose nodes from index `first_new` on come from function bodies.
///
/// `earlier` has each node's position in that round, or that of the node which it replaced.
pub(super) fn screen_new<'r, 'a>(
    flat: &FlatGraph<'_, 'a>,
    rules: &'r RuleSet,
    last: Screening<'r, 'a>,
    earlier: &[usize],
    first_new: usize,
) -> Screening<'r, 'a> {
    let inherit = |(node, &position): (&NodeId, &usize)| match last.is_late(position) {
        true => last.inherited[position].clone(),
        false if node.index() >= first_new => last.spans[position].clone(),
        false => 0..0,
    };
    let inherited = flat.nodes.iter().zip(earlier).map(inherit).collect();
    let spans = earlier.iter().map(|&position| last.spans[position].clone()).collect();
    screen_from(first_new, flat, rules, false, Screening { spans, inherited, ties: Ties::default(), ..last })
}

/// Adds to `result` the causes of the nodes from index `first` on.
fn screen_from<'r, 'a>(
    first: usize,
    flat: &FlatGraph<'_, 'a>,
    rules: &'r RuleSet,
    ignore_shapes: bool,
    mut result: Screening<'r, 'a>,
) -> Screening<'r, 'a> {
    let (traits, count) = (rules.traits(), flat.nodes.len());
    // The quantisers around a function are placed before its body exists.
    let units = traits.filter(|profile| profile.quantised_units && first == 0).and_then(|_| flat.units());
    if traits.is_some_and(|profile| profile.needs_variable_input) {
        result.ties.droppable[Dropped::Constant as usize] = flat.constant_nodes().to_vec();
    }
    let operands = units.map_or(&flat.operands, |units| &units.operands);
    // The nodes from this position on are in subgraphs that the provider does not enter.
    let reach = if traits.is_some_and(|profile| !profile.subgraphs) { flat.main_nodes() } else { count };
    let mut screener = Screener { flat, operands, rules, ignore_shapes, plans: vec![], checks: vec![], result };
    // By position; empty until the provider meets an operator at which it stops.
    let mut stopped = Vec::new();
    for position in 0..count {
        let middle = units.and_then(|units| units.middles[position]).map(|middle| middle as usize);
        let quantised = middle == Some(position);
        let plan = screener.plan(position, quantised);
        let follows_stop = || flat.links.producers(position).iter().any(|&producer| stopped[producer as usize]);
        let stops = plan.stops || (!stopped.is_empty() && follows_stop());
        if stops {
            stopped.resize(count, false);
            stopped[position] = true;
        }
        let ties = &mut screener.result.ties;
        for (why, applies) in [(Dropped::Alone, plan.never_alone), (Dropped::Trivial, plan.trivial)] {
            if applies && middle.is_none() {
                ties.droppable[why as usize].push(position as u32);
            }
        }
        if let Some(middle) = middle.filter(|&middle| middle > position) {
            ties.dequantisers.push((position as u32, middle as u32));
        }
        if (middle.is_none() || quantised) && flat.nodes[position].index() >= first {
            let circumstances = [(position >= reach).then_some(Cause::Subgraph), stops.then_some(Cause::Stopped)];
            screener.node(position, quantised, &plan, circumstances);
        }
    }
    screener.result
}

impl<'l, 'r, 'a> Screener<'l, 'r, 'a> {
    fn site(&self, position: usize, quantised: bool) -> Site<'l, 'a> {
        Site::new(self.flat, self.operands, position, quantised)
    }

    #[inline]
    fn plan(&mut self, position: usize, quantised: bool) -> Plan {
        let class = self.operands.class(position);
        if class == self.plans.len() {
            self.add_plan(&self.site(position, quantised));
        }
        self.plans[class].clone()
    }

    fn add_plan(&mut self, site: &Site<'_, 'a>) {
        let (rules, operator, ignore_shapes) = (self.rules, site.node.operator, self.ignore_shapes);
        let (first_cause, first_check) = (self.result.end(), self.checks.len());
        if !rules.has(operator) {
            self.result.push(Cause::Operator(operator.index));
        }
        let wanted = |check: &Check| !(ignore_shapes && check.condition.kind() == CauseKind::DynamicShape);
        for check in rules.checks(operator).filter(wanted) {
            match site.check_class(check.condition) {
                Some(Finding::Holds | Finding::Moot) => {}
                Some(Finding::Fails(seen)) => self.result.push(failure(check, site, seen)),
                Some(Finding::Undecided) | None => self.checks.push(check),
            }
        }
        let name = key(operator);
        self.plans.push(Plan {
            causes: first_cause..self.result.end(),
            checks: first_check..self.checks.len(),
            trivial: rules.is_trivial(&name),
            never_alone: rules.traits().is_some_and(|profile| profile.never_alone.contains(&name)),
            stops: rules.traits().is_some_and(|profile| profile.stops_at.contains(&name)),
        });
    }

    #[inline]
    fn node(&mut self, position: usize, quantised: bool, plan: &Plan, circumstances: [Option<Cause<'r, 'a>>; 2]) {
        let mut span = plan.causes.clone();
        if quantised || !plan.checks.is_empty() || circumstances.iter().any(Option::is_some) {
            span = self.examine(&self.site(position, quantised), plan, circumstances);
        }
        self.result.spans[position] = span;
    }

    /// Adds a node's own causes to those of its class, and gives them to the rest of its unit.
    fn examine(&mut self, site: &Site<'_, 'a>, plan: &Plan, circumstances: [Option<Cause<'r, 'a>>; 2]) -> Range<u32> {
        let start = self.result.end();
        let leader = self.conditions(site, plan);
        circumstances.into_iter().flatten().for_each(|cause| self.result.push(cause));
        // A node with causes of its own gets a new span. One without shares its leader's, or else its class's.
        let span = match leader {
            _ if self.result.end() > start => {
                self.result.found.extend_from_within(plan.causes.start as usize..plan.causes.end as usize);
                start..self.result.end()
            }
            Some(leader) if plan.causes.is_empty() => self.result.spans[leader].clone(),
            _ => plan.causes.clone(),
        };
        for member in site.inputs().iter().chain(site.outputs()).flatten().filter_map(|operand| operand.quantiser) {
            self.result.spans[self.flat.position(member)] = span.clone();
            // An activation may stand between the operator and its QuantizeLinear.
            let reads_output = |&node: &NodeId| site.model.source(node, 0) == Some(site.id);
            if let Some(activation) = site.model.source(member, 0).filter(reads_output) {
                self.result.spans[self.flat.position(activation)] = span.clone();
            }
        }
        span
    }

    /// Tests a node's conditions. Returns the position of the producer whose fate it shares, if it has one.
    fn conditions(&mut self, site: &Site<'_, 'a>, plan: &Plan) -> Option<usize> {
        let mut leader = None;
        for &check in &self.checks[plan.checks.clone()] {
            match site.check(check.condition) {
                Finding::Holds | Finding::Moot => {}
                Finding::Undecided => self.result.undecided.push((site.id, check)),
                Finding::Fails(seen) => {
                    let follows = matches!(check.condition.clause, Clause::State(_, State::Taken));
                    // In a quantised unit, input 0 is the integer tensor before the DequantizeLinear.
                    let producer = site.input(0).filter(|_| follows).and_then(|input| site.model[input.value].producer);
                    match producer.filter(|&producer| site.model[producer].graph == site.node.graph) {
                        Some(producer) => leader = Some(self.flat.position(producer)),
                        None => self.result.push(failure(check, site, seen)),
                    }
                }
            }
        }
        leader
    }
}

fn failure<'r, 'a>(check: Check<'r>, site: &Site, seen: Seen<'a>) -> Cause<'r, 'a> {
    Cause::Condition(check, (!check.general).then_some(site.node.operator.index), seen)
}
