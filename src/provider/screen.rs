//! Every cause for which a provider refuses each node.
//!
//! All of a node's causes are found, not just the first, because removing one frees only the nodes that have no other.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::CauseKind;
use super::condition::Clause;
use super::evaluate::{Finding, Seen};
use super::flat_graph::FlatGraph;
use super::operands::{OperandTable, State};
use super::ruleset::{Check, RuleSet, key};
use super::site::Site;

/// A reason for fallback that many nodes may share. An operator is given by its index in the model.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Cause<'r, 'a> {
    Operator(usize),
    /// With the operator, unless the condition is a general one.
    Condition(Check<'r>, Option<usize>, Seen<'a>),
    Subgraph,
    /// It is, or depends on, an operator at which the provider stops.
    Stopped,
    /// It is a partition by itself, and not worth one. Partitioning finds this cause.
    Alone,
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
    /// The position and the condition, wherever one could not be decided.
    pub undecided: Vec<(u32, Check<'r>)>,
    /// The positions of nodes that the provider would not take by themselves.
    pub never_alone: Vec<u32>,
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

    /// Gives a cause to a node that had none.
    pub(super) fn refuse(&mut self, position: usize, cause: Cause<'r, 'a>) {
        let start = self.end();
        self.push(cause);
        self.spans[position] = start..start + 1;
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
    let (traits, count) = (rules.traits(), flat.nodes.len());
    let units = traits.filter(|profile| profile.quantised_units).and_then(|_| flat.units());
    let operands = units.map_or(&flat.operands, |units| &units.operands);
    // The nodes from this position on are in subgraphs that the provider does not enter.
    let reach = if traits.is_some_and(|profile| !profile.subgraphs) { flat.main_nodes() } else { count };
    let result = Screening { spans: vec![0..0; count], ..Screening::default() };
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
        if middle.is_none() || quantised {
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
            never_alone: !site.quantised && rules.traits().is_some_and(|profile| profile.never_alone.contains(&name)),
            stops: rules.traits().is_some_and(|profile| profile.stops_at.contains(&name)),
        });
    }

    #[inline]
    fn node(&mut self, position: usize, quantised: bool, plan: &Plan, circumstances: [Option<Cause<'r, 'a>>; 2]) {
        let mut span = plan.causes.clone();
        if quantised || !plan.checks.is_empty() || circumstances.iter().any(Option::is_some) {
            span = self.examine(position, &self.site(position, quantised), plan, circumstances);
        }
        if plan.never_alone {
            self.result.never_alone.push(position as u32);
        }
        self.result.spans[position] = span;
    }

    /// Adds a node's own causes to those of its class, and gives them to the rest of its unit.
    fn examine(
        &mut self,
        position: usize,
        site: &Site<'_, 'a>,
        plan: &Plan,
        circumstances: [Option<Cause<'r, 'a>>; 2],
    ) -> Range<u32> {
        let start = self.result.end();
        let leader = self.conditions(position, site, plan);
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
        }
        span
    }

    /// Tests a node's conditions. Returns the position of the producer whose fate it shares, if it has one.
    fn conditions(&mut self, position: usize, site: &Site<'_, 'a>, plan: &Plan) -> Option<usize> {
        let mut leader = None;
        for &check in &self.checks[plan.checks.clone()] {
            match site.check(check.condition) {
                Finding::Holds | Finding::Moot => {}
                Finding::Undecided => self.result.undecided.push((position as u32, check)),
                Finding::Fails(seen) => {
                    let follows = matches!(check.condition.clause, Clause::State(_, State::Taken));
                    match site.model.source(site.id, 0).filter(|_| follows) {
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
