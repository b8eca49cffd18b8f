//! A profile resolved for one release and one kind of rules: each operator with the conditions that apply to it.

use std::sync::{Arc, Mutex};

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::condition::Condition;
use super::evaluate::Seen;
use super::hazard::Hazard;
use super::operator_name::{OperatorName, name_of};
use super::profile::{Profile, Rule, within};
use super::{CauseKind, Reason, Rules};
use crate::catalog::{Op, Release};
use crate::ir::Operator;

pub(super) struct RuleSet {
    pub profile: Arc<Profile>,
    rules: Rules,
    /// What the usability checker asks of every node.
    checker: Vec<Condition>,
    /// What is known to be asked even of an operator that the provider lacks.
    shape_demands: Demands,
    operators: FxHashMap<OperatorName, Demands>,
    /// The profile's failures and cautions that apply in the release, by their indexes.
    hazards: Vec<usize>,
    /// The operators of which no partition is kept.
    trivial: Vec<OperatorName>,
    pub worded: Worded,
}

/// The reasons given so far, by the address of the condition (0 for a lacking operator), the operator, and what was seen.
pub(super) type Worded = Mutex<FxHashMap<(usize, Option<Op>, Seen<'static>), Reason>>;

/// A condition or a note of the profile, by the index of its rule and its index there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Place(u32, u32);

#[derive(Default, PartialEq)]
struct Demands {
    conditions: SmallVec<[Place; 8]>,
    notes: Vec<Place>,
}

impl Place {
    fn condition(self, profile: &Profile) -> &Condition {
        &profile.rules[self.0 as usize].require[self.1 as usize]
    }

    fn note(self, profile: &Profile) -> &str {
        &profile.rules[self.0 as usize].unchecked[self.1 as usize]
    }
}

impl Demands {
    /// A condition asked twice would give a node two causes, so that removing either would seem to free nothing.
    fn drop_repeats<'p>(&mut self, profile: &'p Profile, seen: &mut FxHashSet<&'p str>) {
        seen.clear();
        self.conditions.retain(|place| seen.insert(&place.condition(profile).text));
        seen.clear();
        self.notes.retain(|place| seen.insert(place.note(profile)));
    }
}

/// A condition, as screening needs it.
#[derive(Clone, Copy)]
pub(super) struct Check<'r> {
    pub condition: &'r Condition,
    /// Whether it is asked of operators in general, so that its failures are one cause whatever the operator.
    pub general: bool,
}

impl RuleSet {
    pub(super) fn new(profile: Arc<Profile>, release: Release, rules: Rules) -> Self {
        let active = || (0..).zip(&profile.rules).filter(|(_, rule)| rule.applies_in(release));
        let table = profile.table(release);
        let adds = |rule: &Rule| table.is_none() || (rule.outside_table && rules == Rules::Provider);
        let added: Vec<_> = active().filter(|(_, rule)| adds(rule)).flat_map(|(_, rule)| &rule.operators).collect();
        let names = added.into_iter().flatten().chain(table.into_iter().flatten().map(|name| name as &OperatorName));
        let mut operators: FxHashMap<_, _> = names.map(|name| (name.clone(), Demands::default())).collect();
        for name in active().filter(|(_, rule)| rule.lacks).flat_map(|(_, rule)| &rule.operators).flatten() {
            operators.remove(name);
        }
        let mut shape_demands = Demands::default();
        for (index, rule) in active() {
            let add = |name: &OperatorName, demands: &mut Demands| {
                if !rule.except.contains(name) {
                    demands.conditions.extend((0..rule.require.len() as u32).map(|item| Place(index, item)));
                    demands.notes.extend((0..rule.unchecked.len() as u32).map(|item| Place(index, item)));
                }
            };
            let Some(names) = &rule.operators else {
                operators.iter_mut().for_each(|(name, demands)| add(name, demands));
                let on_shapes = (0..).zip(&rule.require).filter(|(_, condition)| condition.kind() != CauseKind::Other);
                shape_demands.conditions.extend(on_shapes.map(|(item, _)| Place(index, item)));
                continue;
            };
            for name in names {
                operators.get_mut(name).into_iter().for_each(|demands| add(name, demands));
            }
        }
        let mut seen = FxHashSet::default();
        for demands in operators.values_mut().chain([&mut shape_demands]) {
            demands.drop_repeats(&profile, &mut seen);
        }
        let applies = |&index: &usize| within(release, profile.hazards[index].since, profile.hazards[index].until);
        let hazards = (0..profile.hazards.len()).filter(applies).filter(|_| rules == Rules::Provider).collect();
        let trivial = active().filter(|(_, rule)| rule.trivial && rules == Rules::Provider);
        let trivial = trivial.flat_map(|(_, rule)| &rule.operators).flatten().cloned().collect();
        let checker = checker_conditions(profile.checker_rank_limit);
        Self { checker, profile, rules, shape_demands, operators, hazards, trivial, worded: Worded::default() }
    }

    /// Whether the two would judge every model alike, as a profile does in most neighbouring releases.
    pub(super) fn same_as(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.profile, &other.profile)
            && (&self.shape_demands, &self.operators) == (&other.shape_demands, &other.operators)
            && (&self.hazards, &self.trivial) == (&other.hazards, &other.trivial)
    }

    /// Whether two rule sets of one profile would judge alike some nodes of this operator, which all meet each
    /// condition that `is_met`.
    pub(super) fn same_for(&self, other: &Self, operator: &Operator, is_met: &dyn Fn(&Condition) -> bool) -> bool {
        let name = key(operator);
        let (mine, theirs) = (self.operators.get(&name), other.operators.get(&name));
        let (a, b) = (mine.unwrap_or(&self.shape_demands), theirs.unwrap_or(&other.shape_demands));
        let condition_is_idle = |place: Place| is_met(place.condition(&self.profile));
        let hazard_is_idle = |index: usize| {
            let hazard = &self.profile.hazards[index];
            !hazard.is_about(&name) || hazard.require.iter().all(is_met)
        };
        (mine.is_some(), &a.notes, self.is_trivial(&name)) == (theirs.is_some(), &b.notes, other.is_trivial(&name))
            && differ_only_by(&a.conditions, &b.conditions, condition_is_idle)
            && differ_only_by(&self.hazards, &other.hazards, hazard_is_idle)
    }

    pub(super) fn hazards(&self) -> impl Iterator<Item = &Hazard> {
        self.hazards.iter().map(|&index| &self.profile.hazards[index])
    }

    pub(super) fn is_trivial(&self, operator: &OperatorName) -> bool {
        self.trivial.contains(operator)
    }

    fn demands(&self, operator: &Operator) -> Option<&Demands> {
        self.operators.get(&key(operator))
    }

    /// Whether the provider has an operator, and the conditions to test on its nodes.
    pub(super) fn checks(&self, name: &OperatorName) -> (bool, impl Iterator<Item = Check<'_>> + use<'_>) {
        let demands = self.operators.get(name);
        let (own, checker) = match self.rules {
            Rules::Provider => (&demands.unwrap_or(&self.shape_demands).conditions[..], &[][..]),
            Rules::Checker => (&[][..], &self.checker[..]),
        };
        let checker = checker.iter().map(|condition| Check { condition, general: true });
        (demands.is_some(), own.iter().map(|&place| self.check(place)).chain(checker))
    }

    /// The provider's own conditions on an operator, where the checker's rules are applied instead.
    pub(super) fn skipped_checks(&self, operator: &Operator) -> impl Iterator<Item = Check<'_>> {
        let demands = self.demands(operator).filter(|_| self.rules == Rules::Checker);
        demands.into_iter().flat_map(|demands| &demands.conditions).map(|&place| self.check(place))
    }

    /// The conditions on an operator that the profile gives only in words.
    pub(super) fn notes(&self, operator: &Operator) -> impl Iterator<Item = &str> {
        let notes = self.demands(operator).into_iter().flat_map(|demands| &demands.notes);
        notes.map(|place| place.note(&self.profile))
    }

    fn check(&self, place: Place) -> Check<'_> {
        let general = self.profile.rules[place.0 as usize].operators.is_none();
        Check { condition: place.condition(&self.profile), general }
    }

    pub(super) fn has_units(&self) -> bool {
        self.traits().is_some_and(|profile| profile.quantised_units)
    }

    /// The profile, if what it says of the provider as a whole applies; the checker knows none of that.
    pub(super) fn traits(&self) -> Option<&Profile> {
        (self.rules == Rules::Provider).then_some(&self.profile)
    }
}

/// Whether each item that only one of the lists has `is_idle`. Both are in the profile's order.
fn differ_only_by<T: Copy + PartialEq>(a: &[T], b: &[T], is_idle: impl Fn(T) -> bool) -> bool {
    let extras_are_idle = |one: &[T], other: &[T]| one.iter().all(|item| other.contains(item) || is_idle(*item));
    a == b || extras_are_idle(a, b) && extras_are_idle(b, a)
}

/// The name under which a profile would list an operator.
pub(super) fn key(operator: &Operator) -> OperatorName {
    match operator.op {
        Op::Custom => OperatorName::Custom(name_of(operator)),
        op => OperatorName::Known(op),
    }
}

fn checker_conditions(rank_limit: Option<u32>) -> Vec<Condition> {
    let texts = ["inputs are sized".to_owned()].into_iter().chain(rank_limit.map(|limit| format!("rank <= {limit}")));
    texts.map(|text| text.try_into().expect("the checker's conditions are well formed")).collect()
}
