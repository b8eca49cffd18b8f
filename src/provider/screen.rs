//! Every cause for which a provider refuses each node.
//!
//! All of a node's causes are found, not just the first, because removing one frees only the nodes that have no other.

use std::ops::Range;

use super::CauseKind;
use super::captures;
use super::clause::Clause;
use super::evaluate::{Finding, Seen};
use super::flat_graph::FlatGraph;
use super::hazard::Scope;
use super::marks::Marks;
use super::operands::{OperandTable, State};
use super::ruleset::{Check, RuleSet};
use super::screening::{Cause, Screening, TAKEN};
use super::site::Site;
use super::ties::{Dropped, Ties};
use super::units::is_middle;
use crate::ir::NodeId;

/// What a rule set says of all the nodes of one class.
struct Plan {
    /// The set of the causes that they all have.
    causes: u32,
    /// The conditions left to test node by node, as a part of [`Screener::checks`].
    checks: Range<usize>,
    /// As in the operator's [`super::treatment::Treatment`].
    droppable: u8,
    stops: bool,
}

struct Screener<'l, 'r, 'a> {
    flat: &'l FlatGraph<'l, 'a>,
    operands: &'l OperandTable,
    rules: &'r RuleSet,
    ignore_shapes: bool,
    /// Each with whether it is known to be undecided for the whole class.
    checks: Vec<(Check<'r>, bool)>,
    result: Screening<'r, 'a>,
}

/// With `ignore_shapes`, no node is refused for a dynamic shape.
pub(super) fn screen<'r, 'a>(flat: &FlatGraph<'_, 'a>, rules: &'r RuleSet, ignore_shapes: bool) -> Screening<'r, 'a> {
    let mut result = screen_from(0, flat, rules, ignore_shapes, Screening::new(flat.nodes.len()));
    if flat.main_nodes() < flat.nodes.len()
        && rules.hazards().any(|hazard| hazard.on == Scope::Captures)
        && let Some(holder) = captures::overlooked(flat, &|position| result.is_taken(position))
    {
        result.push(Cause::Rejected(holder));
        let rejected = result.close_set(TAKEN);
        result.set_of.iter_mut().filter(|set| **set == TAKEN).for_each(|set| *set = rejected);
    }
    result
}

/// Adds to `result` the causes of the nodes from index `first` on.
pub(super) fn screen_from<'r, 'a>(
    first: usize,
    flat: &FlatGraph<'_, 'a>,
    rules: &'r RuleSet,
    ignore_shapes: bool,
    result: Screening<'r, 'a>,
) -> Screening<'r, 'a> {
    let (traits, count) = (rules.traits(), flat.nodes.len());
    // The quantisers around a function are placed before its body exists.
    let (operands, middles) = flat.seen(rules.has_units() && first == 0);
    // The nodes from this position on are in subgraphs that the provider does not enter.
    let reach = if traits.is_some_and(|profile| !profile.subgraphs) { flat.main_nodes() } else { count };
    let mut screener = Screener { flat, operands, rules, ignore_shapes, checks: Vec::with_capacity(64), result };
    let plans: Vec<_> = operands
        .classes()
        .iter()
        .map(|class| screener.plan(class.first, is_middle(middles, class.first), &class.marks))
        .collect();
    let plan_at = |position: usize| &plans[operands.class_of()[position] as usize];
    let stopped = if plans.iter().any(|plan| plan.stops) { stopped(flat, &|at| plan_at(at).stops) } else { Vec::new() };

    let droppable = operands.class_of().iter().map(|&class| plans[class as usize].droppable).collect();
    let mut ties = Ties { droppable, dequantisers: Vec::new() };
    // Up to here, a node without checks of its own simply has the causes of its class.
    let plain_end = if first == 0 && stopped.is_empty() { reach } else { 0 };
    for (position, &class) in operands.class_of().iter().enumerate() {
        let (plan, middle) = (&plans[class as usize], middles.get(position).copied().flatten());
        if position < plain_end && plan.checks.is_empty() && middle.is_none() {
            screener.result.set_of[position] = plan.causes;
            continue;
        }
        if let Some(middle) = middle {
            ties.droppable[position] = 0;
            ties.dequantisers.extend((middle as usize > position).then_some((position as u32, middle)));
        }
        if middle.is_none_or(|middle| middle as usize == position) && flat.nodes[position].index() >= first {
            let circumstances = [position >= reach, stopped.get(position) == Some(&true)];
            screener.result.set_of[position] = screener.examine(position, middle.is_some(), plan, circumstances);
        }
    }
    if traits.is_some_and(|profile| profile.needs_variable_input) {
        flat.constant_nodes().iter().for_each(|&at| ties.droppable[at as usize] |= Dropped::Constant.bit());
    }
    screener.result.ties = ties.trimmed();
    screener.result
}

/// By position: whether the node is, or depends on, one at which the provider `stops`.
fn stopped(flat: &FlatGraph, stops: &dyn Fn(usize) -> bool) -> Vec<bool> {
    let mut stopped = vec![false; flat.nodes.len()];
    for position in 0..stopped.len() {
        stopped[position] = stops(position) || flat.links.producers(position).iter().any(|&at| stopped[at as usize]);
    }
    stopped
}

impl<'l, 'r, 'a> Screener<'l, 'r, 'a> {
    /// The plan for the class of the node at `position`.
    fn plan(&mut self, position: usize, quantised: bool, marks: &Marks) -> Plan {
        let site = Site::new(self.flat, self.operands, position, quantised);
        let (rules, first_check) = (self.rules, self.checks.len());
        let treatment = rules.treatments.of(site.node.operator);
        if !treatment.is_supported {
            self.result.push(Cause::Operator(site.node.operator.index));
        }
        for check in rules.checks(treatment).filter(|check| check.condition.is_in_doubt(marks)) {
            let is_ignored = self.ignore_shapes && check.condition.kind() == CauseKind::DynamicShape;
            match if is_ignored { Some(Finding::Moot) } else { site.check_class(check.condition) } {
                Some(Finding::Holds | Finding::Moot) => {}
                Some(Finding::Fails(seen)) => self.result.push(failure(check, &site, seen)),
                Some(Finding::Undecided) => self.checks.push((check, true)),
                None => self.checks.push((check, false)),
            }
        }
        Plan {
            causes: self.result.close_set(TAKEN),
            checks: first_check..self.checks.len(),
            droppable: treatment.droppable,
            stops: treatment.stops,
        }
    }

    /// Adds a node's own causes to those of its class, and gives the set to the rest of its unit.
    #[inline(never)]
    fn examine(&mut self, position: usize, quantised: bool, plan: &Plan, [is_beyond, is_stopped]: [bool; 2]) -> u32 {
        let site = &Site::new(self.flat, self.operands, position, quantised);
        let leader = self.conditions(site, plan);
        if is_beyond {
            self.result.push(Cause::Subgraph);
        }
        if is_stopped {
            self.result.push(Cause::Stopped);
        }
        // A node without any cause shares the fate of its leader.
        let set = match (self.result.close_set(plan.causes), leader) {
            (TAKEN, Some(leader)) => self.result.set_of[leader],
            (set, _) => set,
        };
        for member in site.tensors.iter().take_while(|_| quantised).flatten().filter_map(|operand| operand.quantiser) {
            self.result.set_of[self.flat.position(member)] = set;
            // An activation may stand between the operator and its QuantizeLinear.
            let reads_output = |&node: &NodeId| site.model.source(node, 0) == Some(site.id);
            if let Some(activation) = site.model.source(member, 0).filter(reads_output) {
                self.result.set_of[self.flat.position(activation)] = set;
            }
        }
        set
    }

    /// Tests a node's conditions. Returns the position of the producer whose fate it shares, if it has one.
    fn conditions(&mut self, site: &Site<'_, 'a>, plan: &Plan) -> Option<usize> {
        let mut leader = None;
        for &(check, is_undecided) in &self.checks[plan.checks.clone()] {
            match if is_undecided { Finding::Undecided } else { site.check(check.condition) } {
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
