//! Holds each node as written against each release's definition of its operator, as ONNX's checker does.

use super::findings::Findings;
use super::loading::Loads;
use super::operators::Operators;
use crate::catalog::definitions::{AttributeKind, Checks, InForce};
use crate::catalog::{Domain, Op, Param, Releases, qualified};
use crate::ir::{AttrValue, GraphId, ListKind, Model, Name, Node, NodeId, ValueId};
use crate::text::counted;

/// The first release that counts the outputs of a Constant node in the main graph.
const CONSTANT_OUTPUTS_COUNTED: u8 = 19;
/// Each is compared with all before it.
const MAX_COMPARED_ATTRIBUTES: usize = 16;

/// What is wrong with a node, to follow its description.
type Fault = (&'static str, String);

/// Returns whether the model calls functions of its own. The nodes in those are checked too.
pub(super) fn check(model: &Model, operators: &Operators, findings: &mut Findings) -> bool {
    let (mut has_calls, mut last_of) = (false, vec![None; model.operators().len()]);
    let mut open = findings.open_to(Loads::No);
    // `fix` asks about a model in which it has replaced nodes.
    for id in (0..model.node_limit()).map(NodeId::at).filter(|&id| model[id].alive) {
        let node = &model[id];
        has_calls |= node.body.is_some();
        // The runtime makes an initializer of any node named Constant, and drops a node that is connected to nothing.
        if node.operator.op_type.0 == b"Constant" {
            if node.attrs.is_empty() && node.output(0).is_none_or(|output| !model[output].constant) {
                findings.refuse(Releases::ALL, "attribute", &|| format!("{} has no value", model.describe(id)));
            } else if node.outputs.len() > 1 {
                findings.refuse(Releases::since(CONSTANT_OUTPUTS_COUNTED), "outputs", &|| {
                    format!("{} has more than one output", model.describe(id))
                });
            }
            continue;
        } else if node.outputs.is_empty() && model.inputs(id).is_empty() {
            continue;
        }
        if node.body.is_some_and(|body| node.outputs.len() > model[body].outputs().len()) {
            findings.refuse(Releases::ALL, "outputs", &|| {
                format!("{} has more outputs than the function that it calls", model.describe(id))
            });
        }
        if let Some(name) = repeated_attribute(model, node) {
            findings.refuse(Releases::since(18), "attribute", &|| {
                format!("{} has the attribute {name} twice", model.describe(id))
            });
        }
        let undefined = operators.undefined(node) & open;
        if !undefined.is_empty() {
            report_undefined(model, id, undefined, findings);
            open = findings.open_to(Loads::No);
        }
        if last_of[node.operator.index].replace(id).is_some_and(|last| have_same_form(model, last, id)) {
            continue;
        }
        for in_force in operators.of(node) {
            if !(in_force.releases & open).is_empty()
                && let Some((kind, fault)) = fault(model, id, in_force)
            {
                findings.refuse(in_force.releases, kind, &|| format!("{} {fault}", model.describe(id)));
                open = findings.open_to(Loads::No);
            }
        }
    }
    has_calls
}

/// Whether two nodes of one operator plainly have the same faults. The loader gives equal attributes one address.
#[inline]
fn have_same_form(model: &Model, one: NodeId, other: NodeId) -> bool {
    let are_alike =
        |a: &[Option<ValueId>], b: &[Option<ValueId>]| a.len() == b.len() && !a.contains(&None) && !b.contains(&None);
    std::ptr::eq(model[one].attrs, model[other].attrs)
        && are_alike(model.inputs(one), model.inputs(other))
        && are_alike(model[one].outputs, model[other].outputs)
}

/// Inlining a function keeps one attribute of each name, so only a node outside of functions counts.
#[inline]
fn repeated_attribute<'a>(model: &Model, node: &Node<'a>) -> Option<Name<'a>> {
    let attrs = &node.attrs[..node.attrs.len().min(MAX_COMPARED_ATTRIBUTES)];
    let second = (1..attrs.len()).find(|&at| attrs[..at].iter().any(|earlier| earlier.name == attrs[at].name))?;
    let mut holders = std::iter::successors(model[node.graph].parent, |&holder| model[model[holder].graph].parent);
    (node.op != Op::Custom && holders.all(|holder| model[holder].body.is_none())).then_some(attrs[second].name)
}

#[cold]
fn report_undefined(model: &Model, id: NodeId, releases: Releases, findings: &mut Findings) {
    let (node, domain) = (&model[id], Domain::find(model[id].operator.domain.0));
    let operator = || qualified(&node.operator.domain.text(), &node.operator.op_type.text());
    match domain {
        // The checker knows nothing of a model's functions, and insists on a schema in ONNX's own domains only.
        None if node.body.is_some()
            && node.graph == GraphId::MAIN
            && model.opsets.imported(node.operator.domain.0).is_none() =>
        {
            findings.refuse(releases, "opset", &|| {
                format!("{} calls {}, whose domain is not imported", model.describe(id), operator())
            });
        }
        _ if node.body.is_some() && !matches!(domain, Some(Domain::Onnx | Domain::Ml)) => {}
        None => findings.add(Loads::NeedsLibrary, releases, "custom_operator", &|| {
            format!("{} needs a library with the custom operator {}", model.describe(id), operator())
        }),
        Some(_) => findings.refuse(releases, "unknown_operator", &|| {
            let opset =
                if node.op == Op::Custom { format!(" at opset {}", node.operator.opset) } else { String::new() };
            format!("{}: this release has no operator {}{opset}", model.describe(id), operator())
        }),
    }
}

#[inline]
fn fault(model: &Model, id: NodeId, in_force: &InForce) -> Option<Fault> {
    let (node, InForce { definition, schema, .. }) = (&model[id], in_force);
    match definition.checks {
        Checks::Unchecked => None,
        Checks::Deprecated => Some(("deprecated", format!("has an operator that opset {} removed", definition.since))),
        _ => misfit("input", model.inputs(id), definition.least_inputs, schema.inputs)
            .map(|fault| ("inputs", fault))
            .or_else(|| Some(("outputs", misfit("output", node.outputs, definition.least_outputs, schema.outputs)?)))
            .or_else(|| Some(("attribute", attribute_fault(node, in_force)?))),
    }
}

#[inline]
fn misfit(noun: &str, values: &[Option<ValueId>], least: u8, formals: &[Param]) -> Option<String> {
    let repeats = matches!(formals.last(), Some(Param::Variadic(_) | Param::Mixed(_)));
    if values.len() < least.into() {
        return Some(format!("has {}, and its operator needs at least {least}", counted(values.len(), noun)));
    } else if values.len() > formals.len() && !repeats {
        return Some(format!("has {}, and its operator takes at most {}", counted(values.len(), noun), formals.len()));
    }
    let omitted = values.iter().zip(formals).position(|pair| matches!(pair, (None, Param::Single(_))))?;
    Some(format!("omits {noun} {omitted}, which is not optional"))
}

#[inline]
fn attribute_fault(node: &Node, in_force: &InForce) -> Option<String> {
    let formals = in_force.definition.attributes();
    // No operator has more attributes than there are bits here.
    let mut seen = 0_u64;
    for attr in node.attrs {
        let name = attr.name;
        let Some(at) = formals.iter().position(|formal| formal.name.as_bytes() == name.0) else {
            if in_force.definition.checks == Checks::AnyAttribute || name.0.starts_with(b"__") {
                continue;
            }
            return Some(format!("has the attribute {name}, which this release does not know"));
        };
        if let Some(kind) = kind_of(attr.value).filter(|&kind| kind != formals[at].kind) {
            return Some(format!("gives the attribute {name} as {kind}, and it must be {}", formals[at].kind));
        }
        seen |= 1 << at;
    }
    let (_, missing) = formals.iter().enumerate().find(|(at, formal)| formal.required && seen >> at & 1 == 0)?;
    Some(format!("lacks the attribute {}", missing.name))
}

fn kind_of(value: AttrValue) -> Option<AttributeKind> {
    Some(match value {
        AttrValue::Int(_) => AttributeKind::Int,
        AttrValue::Float(_) => AttributeKind::Float,
        AttrValue::String(_) => AttributeKind::String,
        AttrValue::Ints(_) | AttrValue::Long(ListKind::Ints, _) => AttributeKind::Ints,
        AttrValue::Floats(_) | AttrValue::Long(ListKind::Floats, _) => AttributeKind::Floats,
        AttrValue::Strings(_) | AttrValue::Long(ListKind::Strings, _) => AttributeKind::Strings,
        AttrValue::Tensor(_) => AttributeKind::Tensor,
        AttrValue::Graph(_) => AttributeKind::Graph,
        AttrValue::Type(_) => AttributeKind::TypeProto,
        AttrValue::Graphs(_) | AttrValue::Messages(_) | AttrValue::Other => return None,
    })
}
