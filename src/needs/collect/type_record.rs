//! The types that the runtime will run each operator with, for operators whose code a build can reduce by type.

use std::collections::{BTreeMap, BTreeSet};

use super::created_types::{Sources, may_run_quantized};
use super::support::runs_in_float;
use crate::catalog::{ElemSet, ElemType, Op, Registry, kernels};
use crate::ir::{Format, Model, NodeId};
use crate::needs::called::Call;
use crate::needs::predict::{OpSet, add_feeders};
use crate::needs::record::TypeUse;
use crate::needs::types::Slot;
use crate::needs::{BuildTarget, Level, Platform, TypeFilter, type_usage};

const FLOAT: &str = "float";
const FLOAT16: &str = "MLFloat16";

/// It records nothing unless the target asks for types.
pub(super) struct TypeRecord {
    target: BuildTarget,
    uses: BTreeMap<Op, Uses>,
    sources: Sources,
    /// Operators that may take their data from a QuantizeLinear, with their opsets.
    requantized: BTreeSet<(Op, u32)>,
    /// Nodes that are in no graph yet: the operator, its opset, and the optimizer that would create it.
    predicted: Vec<(Op, u32, &'static str)>,
}

#[derive(Default)]
struct Uses {
    seen: TypeFilter,
    handed_on: BTreeSet<String>,
    /// Whether some use has a type that is not known.
    open: bool,
}

/// How the float16 values of a node reach its kernel.
#[derive(Clone, Copy)]
struct Float16 {
    as_is: bool,
    as_float: bool,
}

impl TypeRecord {
    pub fn new(target: &BuildTarget) -> Self {
        let (uses, sources, requantized, predicted) = Default::default();
        Self { target: *target, uses, sources, requantized, predicted }
    }

    pub fn add(&mut self, model: &Model) {
        if self.target.types {
            self.sources.gather(model);
            model.all_nodes().filter(|&node| is_recorded(model[node].op)).for_each(|node| self.add_node(model, node));
        }
    }

    /// Notes an operator that is needed. If it is in no graph, as when its body always runs instead, it uses no type.
    pub fn mention(&mut self, op: Op) {
        self.uses_of(op);
    }

    pub fn add_inserted_casts(&mut self) {
        let Some(uses) = self.uses_of(Op::Cast) else { return };
        for slot in type_usage::slots(Op::Cast) {
            [FLOAT, FLOAT16].into_iter().for_each(|name| uses.seen.add(slot, name));
        }
    }

    pub fn add_predicted(&mut self, op: Op, opset: u32, optimizer: &'static str) {
        if self.uses_of(op).is_some() {
            self.predicted.push((op, opset, optimizer));
        }
    }

    /// Takes an operator that a saved optimisation would create. Its list would be a guess, so it gets none.
    pub fn add_deferred(&mut self, op: Op, opset: u32) {
        self.add_predicted(op, opset, "");
        let has_list = op.domain().is_some_and(|domain| type_usage::is_tracked(domain.name(), op.name()));
        if let Some(uses) = self.uses_of(op) {
            uses.open |= has_list;
        }
    }

    pub fn finish(mut self) -> Vec<TypeUse> {
        let is_extended = self.target.level >= Level::Extended;
        if is_extended && self.target.serves(Platform::Amd64) {
            self.sources.allow_unsigned();
        }
        for (op, opset) in std::mem::take(&mut self.requantized).into_iter().filter(|_| is_extended) {
            self.add_possible(op, opset, type_usage::slots(op)[0], self.sources.quantized());
        }
        for (op, opset, optimizer) in std::mem::take(&mut self.predicted) {
            let mut slots = type_usage::slots(op);
            if slots.is_empty() {
                slots.push(Slot::Input(0));
            }
            slots.into_iter().for_each(|slot| self.add_possible(op, opset, slot, self.sources.of(optimizer, op, slot)));
        }
        let type_use = |(op, Uses { seen, handed_on, open }): (Op, Uses)| {
            let (domain, operator) = (op.domain()?.name().into(), op.name().into());
            Some(TypeUse { domain, operator, seen, handed_on: Call::by(op).map(|_| handed_on), complete: !open })
        };
        self.uses.into_iter().filter_map(type_use).collect()
    }

    fn uses_of(&mut self, op: Op) -> Option<&mut Uses> {
        (self.target.types && is_recorded(op)).then(|| self.uses.entry(op).or_default())
    }

    /// An Arm processor without float16 arithmetic runs float16 nodes as x86-64 does, so that one always counts.
    fn registries(&self) -> impl Iterator<Item = Registry> + use<> {
        let arm = self.target.serves(Platform::Arm).then_some(Registry::arm(self.target.release));
        [Registry::x86(self.target.release)].into_iter().chain(arm)
    }

    fn add_node(&mut self, model: &Model, node: NodeId) {
        let op = model[node].op;
        let float16 = self.float16_of(model, node);
        let mut used = TypeFilter::default();
        let is_known = type_usage::record(model, node, &mut used);
        used.inputs.values_mut().chain(used.outputs.values_mut()).for_each(|names| float16.apply(names));
        let handed_on = Call::by(op).map_or(Some(Vec::new()), |call| call.types(model, node));

        let uses = self.uses.entry(op).or_default();
        uses.open |= !is_known || handed_on.is_none();
        uses.seen.add_seen(&used);
        let mut handed_on = handed_on.into_iter().flatten().map(str::to_owned).collect();
        float16.apply(&mut handed_on);
        uses.handed_on.extend(handed_on);
        if model.format == Format::Onnx && may_be_requantized(model, node) {
            self.requantized.insert((op, model[node].operator.opset));
        }
    }

    /// A node that has no float16 kernel runs in float. So may one that has, if the node before it does, and so may
    /// any Transpose, which is pushed through the inserted Casts.
    fn float16_of(&self, model: &Model, node: NodeId) -> Float16 {
        let may_follow =
            model[node].op == Op::Transpose || model.operands(node).any(|value| model[value].producer.is_some());
        let mut float16 = Float16 { as_is: model.format == Format::Ort, as_float: false };
        for registry in self.registries().filter(|_| model.format == Format::Onnx) {
            let (has_kernel, can_widen) = (model.has_kernel(node, registry), runs_in_float(model, node, registry));
            float16.as_is |= has_kernel || !can_widen;
            float16.as_float |= can_widen && (may_follow || !has_kernel);
        }
        float16
    }

    /// Adds those of `elems` that a kernel takes in this slot. A float16 node may end up running in float.
    fn add_possible(&mut self, op: Op, opset: u32, slot: Slot, mut elems: ElemSet) {
        if type_usage::is_always_float(op) {
            return self.uses.entry(op).or_default().seen.add(slot, FLOAT);
        }
        if elems.contains(ElemType::Float16) {
            elems.extend([ElemType::Float]);
        }
        let since = op.schema(opset).map_or(opset, |schema| schema.since);
        let is_taken = |&elem: &ElemType| {
            let at = |side: fn(u32) -> Slot| move |index: usize| (side(index as u32) == slot).then_some(elem);
            self.registries()
                .any(|registry| kernels::accepts_with(op, since, registry, at(Slot::Input), at(Slot::Output)))
        };
        let names: Vec<_> = elems.iter().filter(is_taken).filter_map(type_usage::cpp_name).collect();
        let uses = self.uses.entry(op).or_default();
        for name in names {
            if type_usage::is_trimmed(op) {
                uses.seen.add(slot, name);
            }
            if Call::by(op).is_some() {
                uses.handed_on.insert(name.to_owned());
            }
        }
    }
}

impl Float16 {
    fn apply(self, names: &mut BTreeSet<String>) {
        if self.as_float && names.contains(FLOAT16) {
            names.insert(FLOAT.to_owned());
        }
        if !self.as_is {
            names.remove(FLOAT16);
        }
    }
}

fn is_recorded(op: Op) -> bool {
    type_usage::is_trimmed(op) || Call::by(op).is_some()
}

/// Whether the extended level may change the node's type to that of some QuantizeLinear.
fn may_be_requantized(model: &Model, node: NodeId) -> bool {
    use Op::{DequantizeLinear, MsDequantizeLinear, MsQuantizeLinear, QuantizeLinear};
    let is_dequantized = |data| {
        let mut feeders = OpSet::default();
        add_feeders(model, data, &mut feeders);
        feeders.contains_any(&[DequantizeLinear, MsDequantizeLinear])
    };
    match model[node].op {
        QuantizeLinear | MsQuantizeLinear | DequantizeLinear | MsDequantizeLinear => true,
        op => may_run_quantized(op) && model.input(node, 0).is_some_and(is_dequantized),
    }
}
