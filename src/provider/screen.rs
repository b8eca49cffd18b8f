//! Every cause for which a provider refuses each node.
//!
//! All of a node's causes are found, not just the first, because removing one frees only the nodes that have no other.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::CauseKind;
use super::condition::{Clause, State};
use super::evaluate::{Finding, Seen, Site};
use super::layout::Layout;
use super::ruleset::{Check, RuleSet, key};
use crate::ir::Operator;

/// A reason for fallback that many nodes may share. An operator is given by its [`Operator::index`].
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
    /// Each once, in order of appearance.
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
        let start = self.found.len() as u32;
        self.push(cause);
        self.spans[position] = start..start + 1;
    }

    fn push(&mut self, cause: Cause<'r, 'a>) {
        // A graph that is refused throughout is refused for the same cause again and again.
        let index = match self.found.last() {
            Some(&last) if self.causes[last as usize] == cause => last,
            _ => *self.indexes.entry(cause).or_insert_with(|| {
                self.causes.push(cause);
                self.causes.len() as u32 - 1
            }),
        };
        self.found.push(index);
    }
}

/// What a rule set says of one of a model's operators.
#[derive(Clone)]
struct Plan {
    listed: bool,
    never_alone: bool,
    stops: bool,
    /// Its part of [`Screener::checks`].
    checks: Range<usize>,
}

struct Screener<'l, 'r, 'a> {
    layout: &'l Layout<'l, 'a>,
    rules: &'r RuleSet,
    ignore_shapes: bool,
    plans: Vec<Option<Plan>>,
    checks: Vec<Check<'r>>,
    /// By position; empty if the provider stops at nothing in this model.
    stopped: Vec<bool>,
    result: Screening<'r, 'a>,
}

/// With `ignore_shapes`, no node is refused for a dynamic shape.
pub(super) fn screen<'r, 'a>(layout: &Layout<'_, 'a>, rules: &'r RuleSet, ignore_shapes: bool) -> Screening<'r, 'a> {
    let (model, traits, count) = (layout.model, rules.traits(), layout.nodes.len());
    let stops = traits.is_some_and(|profile| model.operators().iter().any(|&op| profile.stops_at.contains(&key(op))));
    let mut screener = Screener {
        layout,
        rules,
        ignore_shapes,
        plans: vec![None; model.operators().len()],
        checks: Vec::new(),
        stopped: vec![false; if stops { count } else { 0 }],
        result: Screening { spans: vec![0..0; count], ..Screening::default() },
    };
    let units = traits.filter(|profile| profile.quantised_units).and_then(|_| layout.units());
    let operands = units.map_or(&layout.operands, |units| &units.operands);
    for (position, &node) in layout.nodes.iter().enumerate() {
        let plan = screener.plan(model[node].operator);
        screener.spread_stop(position, plan.stops);
        let middle = units.and_then(|units| units.middles[position]);
        if middle.is_none_or(|middle| middle as usize == position) {
            screener.node(position, &Site::new(model, node, operands, position, middle.is_some()), &plan);
        }
    }
    screener.result
}

impl<'r, 'a> Screener<'_, 'r, 'a> {
    #[inline]
    fn plan(&mut self, operator: &Operator) -> Plan {
        let plan = self.plans[operator.index].get_or_insert_with(|| {
            let (traits, name, start) = (self.rules.traits(), key(operator), self.checks.len());
            let wanted = |check: &Check| !(self.ignore_shapes && check.condition.kind() == CauseKind::DynamicShape);
            self.checks.extend(self.rules.checks(operator).filter(wanted));
            Plan {
                listed: self.rules.has(operator),
                never_alone: traits.is_some_and(|profile| profile.never_alone.contains(&name)),
                stops: traits.is_some_and(|profile| profile.stops_at.contains(&name)),
                checks: start..self.checks.len(),
            }
        });
        plan.clone()
    }

    fn spread_stop(&mut self, position: usize, stops: bool) {
        if !self.stopped.is_empty() {
            let inherited =
                self.layout.links.producers(position).iter().any(|&producer| self.stopped[producer as usize]);
            self.stopped[position] = stops || inherited;
        }
    }

    fn node(&mut self, position: usize, site: &Site<'_, 'a>, plan: &Plan) {
        let start = self.result.found.len() as u32;
        if !plan.listed {
            self.result.push(Cause::Operator(site.node.operator.index));
        }
        let leader = self.conditions(position, site, plan);
        if position >= self.layout.main_nodes() && self.rules.traits().is_some_and(|profile| !profile.subgraphs) {
            self.result.push(Cause::Subgraph);
        }
        if self.stopped.get(position) == Some(&true) {
            self.result.push(Cause::Stopped);
        }
        let own = start..self.result.found.len() as u32;
        let span = leader.filter(|_| own.is_empty()).map_or(own, |leader| self.result.spans[leader].clone());
        if site.quantised {
            for member in site.inputs().iter().chain(site.outputs()).flatten().filter_map(|operand| operand.quantiser) {
                self.result.spans[self.layout.position(member)] = span.clone();
            }
        } else if plan.never_alone {
            self.result.never_alone.push(position as u32);
        }
        self.result.spans[position] = span;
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
                        Some(producer) => leader = Some(self.layout.position(producer)),
                        None => {
                            let operator = (!check.general).then_some(site.node.operator.index);
                            self.result.push(Cause::Condition(check, operator, seen));
                        }
                    }
                }
            }
        }
        leader
    }
}
