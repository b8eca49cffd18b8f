//! Nodes that no config can serve, because even a full build has no CPU kernel for them.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::catalog::{Architecture, Domain, Op, Registry, kernels};
use crate::diagnostic::{Warning, WarningId};
use crate::infer::describe_as_written;
use crate::ir::{ElemType, Model, NodeId, ValueId};
use crate::needs::BuildTarget;

/// The first node for each operator and set of types that has no kernel as it stands, on one architecture or both.
pub(super) fn without_kernel(model: &Model, samples: &[NodeId], target: &BuildTarget) -> Vec<NodeId> {
    let mut judged = FxHashSet::default();
    let is_first = |&node: &NodeId| judged.insert((model[node].operator.index, type_signature(model, node)));
    let registries = [Registry::x86, Registry::arm].map(|of| of(target.release));
    let lacks_kernel = |&node: &NodeId| {
        model[node].op != Op::Constant && !registries.iter().all(|&registry| model.has_kernel(node, registry))
    };
    samples.iter().copied().filter(lacks_kernel).filter(is_first).collect()
}

/// One warning for each of these nodes that casts cannot help, and one for each custom domain.
pub(super) fn warnings(model: &Model, without_kernel: &[NodeId], target: &BuildTarget) -> Vec<Warning> {
    let mut warnings = Vec::new();
    let mut custom = BTreeMap::<_, BTreeSet<_>>::new();
    for &node in without_kernel {
        let operator = model[node].operator;
        if Domain::find(operator.domain.0).is_none() {
            custom.entry(operator.domain).or_default().insert(operator.op_type.text());
        } else if operator.op == Op::Custom {
            let (domain, opset) = (operator.domain, operator.opset);
            warnings.push(
                WarningId::UnknownOperator.says(format!(
                    "{}: {domain} has no such operator at opset {opset}",
                    describe_as_written(model, node)
                )),
            );
        } else if let Some(registry) = target.registries().find(|&registry| !runs(model, node, registry)) {
            warnings.push(WarningId::NoKernel.says(no_kernel(model, node, registry)));
        }
    }
    warnings.extend(custom.into_iter().map(|(domain, operators)| {
        let operators = Vec::from_iter(operators).join(", ");
        WarningId::CustomOperator.says(format!(
            "the custom domain {domain} ({operators}) needs its own operator library; no config provides it"
        ))
    }));
    warnings
}

fn runs(model: &Model, node: NodeId, registry: Registry) -> bool {
    model.has_kernel(node, registry) || runs_in_float(model, node, registry)
}

/// Whether the node has a kernel once the runtime has cast its float16 values to float.
pub(super) fn runs_in_float(model: &Model, node: NodeId, registry: Registry) -> bool {
    let widened = |values: &[Option<ValueId>]| -> SmallVec<[_; 8]> {
        let widen = |elem| if elem == ElemType::Float16 { ElemType::Float } else { elem };
        values.iter().map(|&value| model.elem(value?).map(widen)).collect()
    };
    let (inputs, outputs) = (widened(model.inputs(node)), widened(model[node].outputs));
    let has_float16 = model.operands(node).any(|value| model.elem(value) == Some(ElemType::Float16));
    has_float16 && kernels::accepts(model[node].op, model[node].since(), registry, &inputs, &outputs)
}

/// Equal for nodes with the same element types. Only the last dozen values count, which is all but a few variadic ones.
fn type_signature(model: &Model, node: NodeId) -> u64 {
    const BITS_PER_TYPE: u32 = 5;
    let values = model.operands(node).chain(model[node].results());
    values.fold(0, |signature, value| signature << BITS_PER_TYPE | model.elem(value).map_or(0, |elem| elem as u64))
}

fn no_kernel(model: &Model, node: NodeId, registry: Registry) -> String {
    let mut types: Vec<_> = model.operands(node).filter_map(|value| model.elem(value)).map(ElemType::name).collect();
    types.dedup();
    let types = if types.is_empty() { String::new() } else { format!(" on {}", types.join(", ")) };
    let (operator, release) = (model[node].operator, registry.release);
    let (name, other) = match registry.architecture {
        Architecture::X86 => (" for x86-64", Registry::arm(release)),
        Architecture::Arm => (" for Arm", Registry::x86(release)),
    };
    let architecture = if runs(model, node, other) { name } else { "" };
    format!(
        "{}-{}{types} has no CPU kernel even in a full build of ONNX Runtime {release}{architecture} ({})",
        operator.op_type,
        operator.since,
        describe_as_written(model, node)
    )
}

/// Whether the runtime may have to cast some of the model's values from float16.
pub(super) fn has_float16(model: &Model) -> bool {
    (0..model.value_limit()).any(|value| model.elem(ValueId::at(value)) == Some(ElemType::Float16))
}
