//! The types that a model uses each operator with, for operators whose kernels a build can reduce by type.

use std::collections::BTreeMap;

use super::support::runs_in_float;
use crate::catalog::{Op, Release};
use crate::config::needs::TypeUse;
use crate::config::predict::OpSet;
use crate::config::{TypeFilter, type_usage};
use crate::ir::{Format, Model};

#[derive(Default)]
pub(super) struct TypeRecord {
    seen: BTreeMap<Op, TypeFilter>,
    /// Operators with a use whose types are not known.
    open: OpSet,
}

impl TypeRecord {
    pub fn add(&mut self, model: &Model, release: Release) {
        for node in model.all_nodes() {
            let mut used = TypeFilter::default();
            if !type_usage::record(model, node, &mut used) {
                self.leave_open(model[node].op);
            }
            if used.is_unrestricted() {
                continue;
            }
            if model.format == Format::Onnx && !model.has_kernel(node, release) && runs_in_float(model, node, release) {
                widen_float16(&mut used);
            }
            self.seen.entry(model[node].op).or_default().add_seen(&used);
        }
    }

    pub fn leave_open(&mut self, op: Op) {
        self.open.insert(op);
    }

    pub fn finish(self) -> Vec<TypeUse> {
        let type_use = |(op, seen): (Op, TypeFilter)| {
            let (domain, operator) = (op.domain()?.name().into(), op.name().into());
            Some(TypeUse { domain, operator, seen, complete: !self.open.contains(op) })
        };
        self.seen.into_iter().filter_map(type_use).collect()
    }
}

fn widen_float16(used: &mut TypeFilter) {
    for types in used.inputs.values_mut().chain(used.outputs.values_mut()) {
        if types.remove("MLFloat16") {
            types.insert("float".to_owned());
        }
    }
}
