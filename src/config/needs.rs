//! From what models need to a config, and from a config to the kernels of its build.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::document::{Config, Listing};
use crate::catalog::{Domain, Op, Release};
use crate::needs::{Kernel, Needs, TypeFilter, type_usage};

impl Config {
    /// The config for a fleet. An operator gets a type list only if every model knows the types of all its uses, and
    /// the list also has the types that other operators hand to its code, in whichever model.
    pub(crate) fn from_needs<'a>(models: impl IntoIterator<Item = &'a Needs>) -> Self {
        let models = Vec::from_iter(models);
        let mut fleet = FxHashMap::<(&str, &str), (BTreeSet<u32>, Option<TypeFilter>)>::default();
        for needs in &models {
            for need in needs.iter() {
                let unseen =
                    || (BTreeSet::new(), type_usage::is_tracked(need.domain, need.operator).then(TypeFilter::default));
                let (opsets, types) = fleet.entry((need.domain, need.operator)).or_insert_with(unseen);
                opsets.insert(need.opset);
                match (types.as_mut(), needs.complete_types(need.domain, need.operator)) {
                    (Some(types), Some(seen)) => types.add_seen(seen),
                    _ => *types = None,
                }
            }
        }
        let operators = fleet.into_iter().map(|((domain, operator), (opsets, types))| {
            ((domain.to_owned(), operator.to_owned()), Listing { opsets, types: types.unwrap_or_default() })
        });
        let mut config = Self { operators: operators.collect(), ..Self::default() };
        if config.restricts_types() {
            models.iter().flat_map(|needs| needs.calls()).for_each(|(call, types)| config.allow_call(call, types));
        }
        config
    }

    /// The kernels that a build of `release` from this config has.
    pub(crate) fn kernels(&self, release: Release) -> BTreeSet<Kernel> {
        if self.keeps_all_operators() {
            let versions = |op: Op| (1..=op.domain().map_or(0, Domain::newest_opset)).map(move |opset| (op, opset));
            return Op::all().flat_map(versions).flat_map(|(op, opset)| Kernel::of(op, opset, release)).collect();
        }
        self.entries().flat_map(|entry| Kernel::selected(entry.domain, entry.operator, entry.opset, release)).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_select_kernels_by_range() {
        let text = "ai.onnx;13,17;Add,Constant,Conv\ncom.microsoft;1;FusedConv\ncom.example;1;Mine";
        let kernels = Config::parse(text).unwrap().0.kernels(Release::NEWEST);
        assert_eq!(
            Vec::from_iter(kernels.iter().map(Kernel::to_string)),
            ["Add 13", "Add 14+", "Conv 11-21", "com.microsoft:FusedConv 1+"]
        );
    }
}
