//! Kernels, the unit in which a build grows. Many config entries can select the same one, and some select none.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use rustc_hash::FxHashMap;
use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::Needs;
use crate::catalog::{Domain, Op, Release, kernels, qualified};

/// Where the range of an operator's newest kernel ends.
const OPEN_END: u32 = u32::MAX;

/// An operator's CPU kernel for one range of versions, with all its types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Kernel {
    op: Op,
    pub first: u32,
    /// `None` for the operator's newest kernel.
    pub last: Option<u32>,
}

impl Kernel {
    /// The kernels that a build keeps when the operator is listed under `opset`.
    pub(crate) fn of(op: Op, opset: u32, release: Release) -> impl Iterator<Item = Self> {
        let ranges = kernels::ranges(op, release).filter(move |range| range.contains(&opset));
        ranges.map(move |range| Self {
            op,
            first: *range.start(),
            last: Some(*range.end()).filter(|&end| end < OPEN_END),
        })
    }

    /// As [`Self::of`], by name. An operator that the catalog does not know has none.
    pub(crate) fn selected(domain: &str, operator: &str, opset: u32, release: Release) -> impl Iterator<Item = Self> {
        let op = Op::named(domain, operator);
        op.into_iter().flat_map(move |op| Self::of(op, opset, release))
    }

    pub(crate) fn domain(self) -> &'static str {
        self.op.domain().map_or("", Domain::name)
    }

    pub(crate) fn operator(self) -> &'static str {
        self.op.name()
    }
}

/// `Conv 11-21`, `com.microsoft:FusedConv 1+`.
impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", qualified(self.domain(), self.operator()), self.first)?;
        match self.last {
            None => f.write_str("+"),
            Some(last) if last == self.first => Ok(()),
            Some(last) => write!(f, "-{last}"),
        }
    }
}

impl Serialize for Kernel {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut fields = serializer.serialize_struct("Kernel", 4)?;
        fields.serialize_field("domain", self.domain())?;
        fields.serialize_field("operator", self.operator())?;
        fields.serialize_field("first_opset", &self.first)?;
        fields.serialize_field("last_opset", &self.last)?;
        fields.end()
    }
}

impl Needs {
    pub(crate) fn kernels(&self, release: Release) -> BTreeSet<Kernel> {
        self.iter().flat_map(|need| Kernel::selected(need.domain, need.operator, need.opset, release)).collect()
    }
}

/// For each model, the kernels that no other needs: what the build would shed without it.
pub(crate) fn costs(models: &[&Needs], release: Release) -> Vec<Vec<Kernel>> {
    // Models mostly need the same, so the kernels of each need are looked up once.
    let (mut by_need, mut sole_user) = (FxHashMap::default(), BTreeMap::new());
    let share = |user: &mut Option<usize>, other: Option<usize>| *user = user.filter(|_| *user == other);
    for (index, needs) in models.iter().enumerate() {
        for need in needs.iter() {
            share(by_need.entry((need.domain, need.operator, need.opset)).or_insert(Some(index)), Some(index));
        }
    }
    for ((domain, operator, opset), user) in by_need {
        for kernel in Kernel::selected(domain, operator, opset, release) {
            share(sole_user.entry(kernel).or_insert(user), user);
        }
    }
    let mut costs = vec![Vec::new(); models.len()];
    for (kernel, user) in sole_user {
        if let Some(index) = user {
            costs[index].push(kernel);
        }
    }
    costs
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::needs_of;
    use crate::needs::{BuildTarget, Level};
    use crate::testing::model;

    fn names(kernels: impl IntoIterator<Item = Kernel>) -> Vec<String> {
        kernels.into_iter().map(|kernel| kernel.to_string()).collect()
    }

    #[test]
    fn a_model_costs_the_kernels_that_it_alone_needs() {
        let target = BuildTarget { level: Level::None, ..BuildTarget::default() };
        let needs = [(13, "Abs"), (17, "Abs"), (12, "Abs"), (17, "Neg")].map(|(opset, op)| {
            needs_of(model(&format!("opset {opset}; input x: float[2]; y = {op}(x); output y")), &target)
        });
        let costs: Vec<_> = costs(&needs.each_ref(), target.release).into_iter().map(names).collect();
        assert_eq!(costs, [vec![], vec![], vec!["Abs 6-12"], vec!["Neg 13+"]]);
    }
}
