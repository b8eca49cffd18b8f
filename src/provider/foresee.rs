//! Finding the failures and cautions of a model once its nodes are placed.

use std::ops::Range;

use smallvec::SmallVec;

use super::Reason;
use super::condition::Condition;
use super::evaluate::{Finding, bytes};
use super::flat_graph::FlatGraph;
use super::hazard::{Hazard, Scope};
use super::operands::{Class, Operand, State};
use super::operator_name::name_of;
use super::partition::{ON_CPU, Partitions};
use super::reason::Ground;
use super::ruleset::RuleSet;
use super::screening::{Cause, Screening};
use super::site::Site;
use super::units::is_middle;
use crate::catalog::Op;
use crate::ir::{Model, Name, NodeId, ValueId};

/// A node at which a row of the profile strikes.
#[derive(Clone, Copy)]
pub(super) struct Incident<'r> {
    pub node: NodeId,
    pub hazard: &'r Hazard,
    tensor: Option<ValueId>,
    /// Whether the row's condition could be decided.
    certain: bool,
}

impl Incident<'_> {
    pub(super) fn is_failure(&self) -> bool {
        self.certain && !self.hazard.is_caution
    }

    /// A failure's way round is told apart from it, as the next step. A caution's is part of its sentence.
    pub(super) fn reason(&self, model: &Model) -> Reason {
        let Self { node, hazard, tensor, certain } = *self;
        let name = tensor.map(|value| format!("\"{}\"", model.value_name(value))).unwrap_or_default();
        let size = tensor.and_then(|value| bytes(model[value].ty)).map(size_text).unwrap_or_default();
        // The model's own names are put in last and at once, so that none is taken for a placeholder.
        let says = hazard.says.replace("{size}", &size);
        let parts = says.split("{node}").map(|part| part.replace("{tensor}", &name));
        let says = parts.collect::<Vec<_>>().join(&model.describe(node));
        let (operator, id) = (name_of(model[node].operator), hazard.id.as_str());
        match (hazard.is_caution, certain) {
            (false, true) => Reason::about(&operator, Ground::Failure(id), &says),
            (false, false) => {
                Reason::about(&operator, Ground::Failure(id), &format!("it could not be ruled out that {says}"))
            }
            (true, _) => Reason::about(&operator, Ground::Caution(id), &format!("{says}; {}", hazard.remedy)),
        }
    }
}

/// `3 GiB`, or `147.2 MiB`.
fn size_text(bytes: f64) -> String {
    let (unit, power) = if bytes < f64::from(1 << 30) { ("MiB", 20) } else { ("GiB", 30) };
    format!("{} {unit}", (bytes / f64::from(1 << power) * 10.0).round() / 10.0)
}

/// The first failure, if there is any, and the first caution of each row.
pub(super) fn foresee(
    flat: &FlatGraph,
    rules: &RuleSet,
    screening: &Screening,
    partitions: &Partitions,
) -> (Option<Reason>, Vec<Reason>) {
    let incidents = incidents(flat, rules, screening, partitions);
    let first = || Some(incidents.iter().find(|incident| incident.is_failure())?.reason(flat.model));
    let failure = rules.traits().and_then(|_| compiled_for_another(flat, partitions)).or_else(first);
    let caution = |hazard: &Hazard| {
        let own = || incidents.iter().filter(|incident| std::ptr::eq(incident.hazard, hazard));
        // Of several tensors, the largest is the one to name.
        let size = |incident: &&Incident| incident.tensor.and_then(|value| flat.model[value].ty.element_count());
        let worst = own().rev().max_by_key(size).filter(|_| !own().any(Incident::is_failure))?;
        Some(worst.reason(flat.model))
    };
    (failure, rules.hazards().filter_map(caution).collect())
}

/// Every incident. Those of single nodes are in the order of the nodes.
pub(super) fn incidents<'r>(
    flat: &FlatGraph,
    rules: &'r RuleSet,
    screening: &Screening,
    partitions: &Partitions,
) -> Vec<Incident<'r>> {
    let mut found = Vec::new();
    if rules.hazards().next().is_none() {
        return found;
    }
    for &cause in &screening.causes {
        if let Cause::Rejected(node) = cause {
            let rows = rules.hazards().filter(|hazard| hazard.on == Scope::Captures);
            found.extend(rows.map(|hazard| Incident { node, hazard, tensor: None, certain: true }));
        }
    }
    let (operands, middles) = flat.seen(rules.has_units());
    // By class: its part of `open`, which has the conditions that the class alone does not show to be met.
    let mut open = SmallVec::<[(&Hazard, &Condition); 32]>::new();
    let plan = |&Class { first, marks }: &Class| {
        let (site, start) = (Site::new(flat, operands, first, is_middle(middles, first)), open.len());
        for hazard in rules.treatments.of(site.node.operator).hazards.iter().map(|&index| &rules.profile.hazards[index])
        {
            let marks = if hazard.is_caution { marks.without_unknown_bytes() } else { marks };
            let in_doubt = hazard.require.iter().filter(|condition| !site.class_meets(condition, &marks));
            in_doubt.for_each(|condition| open.push((hazard, condition)));
        }
        start..open.len()
    };
    let plans: Vec<Range<usize>> = operands.classes().iter().map(plan).collect();
    let classes = if open.is_empty() { &[] } else { operands.class_of() };
    for (position, &class) in classes.iter().enumerate().filter(|&(_, &class)| !plans[class as usize].is_empty()) {
        let (slot, middle) = (partitions.slots[position], middles.get(position).copied().flatten());
        if middle.is_some_and(|middle| middle as usize != position) {
            continue;
        }
        for &(hazard, condition) in &open[plans[class as usize].clone()] {
            let is_passed_over =
                |&cause: &u32| matches!(screening.causes[cause as usize], Cause::Subgraph | Cause::Stopped);
            if slot == ON_CPU && (hazard.on != Scope::Offered || screening.of(position).iter().any(is_passed_over)) {
                continue;
            }
            let site = Site::new(flat, operands, position, middle.is_some());
            let certain = match site.check(condition) {
                Finding::Fails(_) => true,
                // A caution that may or may not apply would be given for every dynamic shape.
                Finding::Undecided if !hazard.is_caution => false,
                _ => continue,
            };
            let crosses = |index, operand| crosses(&site, partitions, slot, index < site.inputs().len(), operand);
            let tensor =
                site.culprit(condition, &|index, operand| hazard.on != Scope::Boundary || crosses(index, operand));
            if tensor.is_some() || hazard.on != Scope::Boundary {
                found.push(Incident { node: site.id, hazard, tensor, certain });
            }
        }
    }
    found
}

/// Whether an input or output of a node in the partition at `slot` is also one of that partition.
fn crosses(site: &Site, partitions: &Partitions, slot: u32, is_input: bool, operand: Operand) -> bool {
    let is_outside = |node: NodeId| partitions.slots[site.flat.position(node)] != slot;
    match is_input {
        true => !operand.is(State::Stored) && site.model[operand.value].producer.is_none_or(is_outside),
        false => !operand.is(State::Internal) || site.model.uses(operand.value).any(|reader| is_outside(reader.node)),
    }
}

/// The failure of a model that holds a graph compiled for another provider. The CPU cannot run such a node either.
fn compiled_for_another(flat: &FlatGraph, partitions: &Partitions) -> Option<Reason> {
    let model = flat.model;
    let nodes = flat.nodes.iter().zip(&partitions.slots).take_while(|_| model.may_have(&[Op::MsEPContext]));
    let node =
        nodes.filter(|node| *node.1 == ON_CPU).map(|node| *node.0).find(|&node| model[node].op == Op::MsEPContext)?;
    let source = model[node].string("source").map_or("another provider".into(), |name| Name(name).text());
    let words = format!("making the session fails, because {} is compiled for {source}", model.describe(node));
    Some(Reason::about(&name_of(model[node].operator), Ground::Failure(COMPILED), &words))
}

/// The last part of the id of [`compiled_for_another`].
pub(super) const COMPILED: &str = "compiled";
