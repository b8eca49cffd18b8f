//! Whether the CPU provider can run each node: by a kernel, in float in place of float16, or as a function body.
//!
//! A node that it cannot run is no obstacle if an optimizer removes it, or if all of its body can be run. So a model
//! with such a node, which is rare, is optimised for the releases in doubt, and judged by what is left.

use super::findings::Findings;
use super::loading::Loads;
use super::operators::Operators;
use crate::catalog::definitions::releases_with_type;
use crate::catalog::{Architecture, Domain, Level, Op, Registry, Releases, Status, kernels};
use crate::infer::{InferenceMode, describe_as_written};
use crate::ir::{ElemType, Format, Model, NodeId, ValueId};
use crate::optimize;

/// Releases have loaded later opsets before they had kernels for all the operators in function bodies.
const LAST_COMPLETE_OPSET: u32 = 21;

/// The optimisation level, and the architectures that must all load the model.
pub(super) type Session = (Level, &'static [Architecture]);

pub(super) fn check(model: &Model, nodes: &[NodeId], operators: &Operators, session: Session, findings: &mut Findings) {
    let (level, architectures) = session;
    for &architecture in architectures {
        let in_doubt = |&node: &NodeId| match unserved(model, node, operators, architecture) {
            Releases::NONE => Releases::NONE,
            releases => releases - with_sound_body(model, node),
        };
        let mut left = nodes.iter().map(in_doubt).fold(Releases::NONE, |all, more| all | more);
        left = left & findings.open_to(Loads::No);
        while let Some(release) = left.newest() {
            let (mut copy, registry) = (model.clone(), Registry { release, architecture });
            copy.load_with(release);
            if level >= Level::Basic {
                optimize::basic_for(&mut copy, registry);
            } else {
                optimize::expand(&mut copy, InferenceMode::Runtime, registry);
            }
            let alike = left & copy.releases_alike() | release.into();
            let mut operators = Operators::default();
            operators.update(&copy);
            for node in copy.samples() {
                let releases = unserved(&copy, node, &operators, architecture) & alike;
                if !releases.is_empty() {
                    report(&copy, node, &operators, (releases, architecture), findings);
                }
            }
            left = left - alike;
        }
    }
}

fn elems(model: &Model, node: NodeId) -> impl Iterator<Item = ElemType> {
    model.operands(node).chain(model[node].results()).filter_map(|value| model.elem(value))
}

/// The releases that define the node's operator, but have no kernel for it.
fn unserved(model: &Model, id: NodeId, operators: &Operators, architecture: Architecture) -> Releases {
    let node = &model[id];
    if node.op == Op::Constant {
        return Releases::NONE;
    }
    let has_float16 = model.operands(id).any(|value| model.elem(value) == Some(ElemType::Float16));
    let is_cast = has_float16 && !node.nests && model.format == Format::Onnx;
    let mut lacking = Releases::NONE;
    for in_force in operators.of(node) {
        let since = in_force.definition.since;
        let serving = |float16_as: ElemType| {
            let elem = |value: Option<ValueId>| {
                model.elem(value?).map(|elem| if elem == ElemType::Float16 { float16_as } else { elem })
            };
            let (input, output) = (|index| elem(model.input(id, index)), |index| elem(node.output(index)));
            kernels::releases_accepting(node.op, since, architecture, input, output)
        };
        let mut left = in_force.releases - serving(ElemType::Float16);
        if is_cast && !left.is_empty() {
            left = left - serving(ElemType::Float);
        }
        lacking = lacking | left;
    }
    elems(model, id).filter(|&elem| !is_ordinary(elem)).fold(lacking, |all, elem| all | !releases_with_type(elem))
}

/// Every release can hold these.
fn is_ordinary(elem: ElemType) -> bool {
    matches!(elem, ElemType::Float | ElemType::Float16 | ElemType::Int64 | ElemType::Int32 | ElemType::Bool)
}

/// The releases that run the node as a body which is sure to have its kernels, so that it need not be built.
fn with_sound_body(model: &Model, node: NodeId) -> Releases {
    let is_sound = model.opset() <= LAST_COMPLETE_OPSET && elems(model, node).all(is_ordinary);
    if is_sound && model.format == Format::Onnx { optimize::releases_with_body(model, node) } else { Releases::NONE }
}

#[cold]
fn report(model: &Model, id: NodeId, operators: &Operators, lack: (Releases, Architecture), findings: &mut Findings) {
    let ((mut releases, architecture), node) = (lack, &model[id]);
    let described = || describe_as_written(model, id);
    for elem in elems(model, id) {
        findings.refuse(releases - releases_with_type(elem), "element_type", &|| {
            format!("{} has a tensor of {elem}, a type that this release lacks", described())
        });
    }
    if model.format == Format::Onnx {
        // A body that could not be built here, for want of a type or for an odd attribute, may be built by the runtime.
        let with_body = optimize::releases_with_body(model, id);
        if optimize::may_have_body(model[id].operator) {
            let is_odd = with_body.is_empty() && elems(model, id).all(is_ordinary);
            releases = if is_odd { Releases::NONE } else { releases & kernels::releases_with_any(node.op) };
        }
        releases = releases - with_body;
    }
    if node.operator.schema.is_some_and(|schema| schema.status == Status::Contrib) {
        let only_providers = releases - kernels::releases_with_any(node.op);
        findings.add(
            Loads::NeedsProvider,
            only_providers,
            "provider_only",
            &|| match (node.op, node.string("source")) {
                (Op::MsEPContext, Some(source)) => {
                    format!("{} is compiled for {}", described(), crate::ir::Name(source))
                }
                _ => format!("{} has an operator that only other providers than the CPU run", described()),
            },
        );
        releases = releases - only_providers;
    }
    if node.op.domain() == Some(Domain::Nchwc) && architecture == Architecture::Arm {
        return findings.refuse(releases, "platform_layout", &|| {
            format!("{} has the blocked layout of x86-64, which Arm lacks; convert the model for Arm", described())
        });
    }
    let (name, other) = match architecture {
        Architecture::X86 => (" on x86-64", Architecture::Arm),
        Architecture::Arm => (" on Arm", Architecture::X86),
    };
    let everywhere = unserved(model, id, operators, other);
    for (releases, place) in [(releases & everywhere, ""), (releases - everywhere, name)] {
        findings.refuse(releases, "no_kernel", &|| {
            let mut types: Vec<_> =
                model.operands(id).filter_map(|value| model.elem(value)).map(ElemType::name).collect();
            types.dedup();
            let types = if types.is_empty() { String::new() } else { format!(" for {}", types.join(", ")) };
            format!("{} has no CPU kernel{types} at opset {}{place}", described(), node.operator.opset)
        });
    }
}
