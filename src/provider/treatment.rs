//! What a profile comes to for each operator in one release.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::CauseKind;
use super::condition::Condition;
use super::operator_name::{OperatorName, name_of};
use super::profile::{Profile, Rule};
use super::ties::Dropped;
use crate::catalog::{Op, Release};
use crate::ir::Operator;

/// How a provider treats the nodes of one operator.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Treatment {
    pub is_supported: bool,
    /// See [`super::ties::Ties::droppable`].
    pub droppable: u8,
    /// Whether it takes nothing from such a node on.
    pub stops: bool,
    pub demands: Vec<Demand>,
    /// The conditions that the profile gives only in words.
    pub notes: Vec<Arc<str>>,
    /// The failures and cautions that are about the operator and have conditions, by their indexes in the profile.
    pub hazards: Vec<usize>,
}

/// A condition of the profile, and whether it is asked of operators in general.
#[derive(Clone)]
pub(super) struct Demand(pub Arc<Condition>, pub bool);

impl PartialEq for Demand {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Treatment {
    fn add(&mut self, rule: &Rule) {
        self.demands.extend(rule.require.iter().map(|condition| Demand(condition.clone(), rule.operators.is_none())));
        self.notes.extend(rule.unchecked.iter().cloned());
    }

    /// A condition asked twice would give a node two causes, so that removing either would seem to free nothing.
    fn drop_repeats(&mut self) {
        drop_repeats(&mut self.demands, |demand| &demand.0.text);
        drop_repeats(&mut self.notes, |note| note);
    }
}

fn drop_repeats<T>(items: &mut Vec<T>, text: fn(&T) -> &str) {
    let mut seen = FxHashSet::with_capacity_and_hasher(items.len(), <_>::default());
    let mut is_first = Vec::from_iter(items.iter().map(|item| seen.insert(text(item)))).into_iter();
    items.retain(|_| is_first.next() == Some(true));
}

#[derive(PartialEq)]
pub(super) struct Treatments {
    /// By `op as usize`.
    known: Vec<Option<Box<Treatment>>>,
    custom: FxHashMap<String, Treatment>,
    /// For an operator that the profile does not name. Only its shapes are known to be looked at.
    other: Treatment,
}

impl Treatments {
    /// `hazards` are the indexes of those that apply. The checker knows only of operators and their conditions.
    pub(super) fn new(profile: &Profile, release: Release, hazards: &[usize], is_checker: bool) -> Self {
        let rules: Vec<_> = profile.rules.iter().filter(|rule| rule.applies_in(release)).collect();
        let (mut named, mut other) = (supported(profile, release, &rules, is_checker), Treatment::default());
        for rule in rules.iter().filter(|rule| rule.operators.is_none()) {
            let on_shapes = rule.require.iter().filter(|condition| condition.kind() != CauseKind::Other);
            other.demands.extend(on_shapes.map(|condition| Demand(condition.clone(), true)));
        }
        named.values_mut().chain([&mut other]).for_each(Treatment::drop_repeats);

        let mut change = |names: &[OperatorName], change: &dyn Fn(&mut Treatment)| {
            let names = names.iter().filter(|_| !is_checker);
            names.for_each(|name| change(named.entry(name.clone()).or_insert_with(|| other.clone())));
        };
        for names in rules.iter().filter(|rule| rule.trivial).flat_map(|rule| &rule.operators) {
            change(names, &|it| it.droppable |= Dropped::Trivial.bit());
        }
        change(&profile.never_alone, &|it| it.droppable |= Dropped::Alone.bit());
        change(&profile.stops_at, &|it| it.stops = true);
        let rows = || hazards.iter().map(|&at| (at, &profile.hazards[at])).filter(|row| !row.1.require.is_empty());
        for (_, hazard) in rows() {
            hazard.operators.iter().chain([&hazard.except]).for_each(|names| change(names, &|_| {}));
        }
        other.hazards.extend(rows().filter(|row| row.1.operators.is_none()).map(|row| row.0));

        let mut all = Self { known: vec![None; Op::COUNT], custom: FxHashMap::default(), other };
        for (name, mut treatment) in named {
            treatment.hazards.extend(rows().filter(|row| row.1.is_about(&name)).map(|row| row.0));
            match name {
                OperatorName::Known(op) => all.known[op as usize] = Some(Box::new(treatment)),
                OperatorName::Custom(name) => _ = all.custom.insert(name, treatment),
            }
        }
        all
    }

    #[inline]
    pub(super) fn of(&self, operator: &Operator) -> &Treatment {
        let own = match operator.op {
            Op::Custom => self.custom.get(&name_of(operator)),
            op => self.known[op as usize].as_deref(),
        };
        own.unwrap_or(&self.other)
    }
}

/// The operators that the provider has, with what `rules` ask of each.
fn supported(
    profile: &Profile,
    release: Release,
    rules: &[&Rule],
    is_checker: bool,
) -> FxHashMap<OperatorName, Treatment> {
    let table = profile.table(release);
    let adds = |rule: &&&Rule| table.is_none() || (rule.outside_table && !is_checker);
    let added: Vec<_> = rules.iter().filter(adds).flat_map(|rule| &rule.operators).collect();
    let names = added.into_iter().flatten().chain(table.into_iter().flatten().map(|name| name as &OperatorName));
    let supported = |name: &OperatorName| (name.clone(), Treatment { is_supported: true, ..Treatment::default() });
    let mut operators: FxHashMap<_, _> = names.map(supported).collect();
    for name in rules.iter().filter(|rule| rule.lacks).flat_map(|rule| &rule.operators).flatten() {
        operators.remove(name);
    }
    for rule in rules {
        let is_meant = |name: &OperatorName| !rule.except.contains(name);
        match &rule.operators {
            None => operators.iter_mut().filter(|entry| is_meant(entry.0)).for_each(|entry| entry.1.add(rule)),
            Some(names) => {
                for name in names.iter().filter(|name| is_meant(name)) {
                    operators.get_mut(name).into_iter().for_each(|treatment| treatment.add(rule));
                }
            }
        }
    }
    operators
}
