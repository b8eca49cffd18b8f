//! Holds each node against the limits of its operator.

use super::findings::Findings;
use super::limits::{Bound, LIMITS, LIMITS_OF};
use super::scene::Scene;
use crate::catalog::{Architecture, Level, Releases, kernels};
use crate::infer::describe_as_written;
use crate::ir::{AttrValue, Dim, Model, Name, NodeId};
use crate::optimize;

pub(super) fn check(scene: &Scene, level: Level, findings: &mut Findings) {
    let model = scene.model;
    for node in model.all_nodes() {
        let mut left = LIMITS_OF[model[node].op as usize];
        while left != 0 {
            let limit = &LIMITS[left.trailing_zeros() as usize];
            left &= left - 1;
            if let Some(breach) = breach(scene, node, &limit.bound)
                && limit.versions.contains(&model[node].since())
                && !scene.may_be_dropped(node)
            {
                scene.heed(findings);
                let (id, releases) = match limit.bound {
                    Bound::Ranks(..) | Bound::Single(_) => ("input_rank", Releases::ALL),
                    _ => ("attribute_value", making_kernel(scene, node, level)),
                };
                let releases = releases & limit.releases & kernels::releases_with_any(model[node].op);
                findings.refuse(releases, id, &|| format!("{} {breach}", describe_as_written(model, node)));
            }
        }
    }
}

/// The releases that get as far as making the node's kernel, which is what reads its attributes.
#[cold]
fn making_kernel(scene: &Scene, node: NodeId, level: Level) -> Releases {
    let model = scene.model;
    scene.on_any(|architecture: Architecture| {
        let has_body = optimize::may_have_body(model[node].operator);
        let releases = if has_body { model.releases_with_kernel(node, architecture) } else { Releases::ALL };
        // Folding a node makes its kernel too.
        if level < Level::Basic || model.operands(node).all(|input| model[input].constant) {
            return releases;
        }
        scene.after_basic((releases, architecture), |model: &Model| model[node].alive.then_some(Releases::ALL))
    })
}

/// How the node goes beyond the bound, to follow its description.
#[inline]
fn breach(scene: &Scene, id: NodeId, bound: &Bound) -> Option<String> {
    let (model, node) = (scene.model, &scene.model[id]);
    let not_taken =
        |name: &str, value: &dyn std::fmt::Display| format!("has {value} in {name}, which it does not take");
    let rank_of = |index: usize| scene.rank(model.input(id, index)?);
    match bound {
        Bound::Ints(names, allowed) => names.iter().find_map(|name| {
            let odd = match node.attr(name)? {
                AttrValue::Int(value) => Some(value).filter(|value| !allowed.contains(value)),
                AttrValue::Ints(values) => values.iter().copied().find(|value| !allowed.contains(value)),
                _ => None,
            };
            Some(not_taken(name, &odd?))
        }),
        Bound::Floats(names, least) => {
            names.iter().find_map(|name| Some(not_taken(name, &node.float(name).filter(|value| value < least)?)))
        }
        Bound::Words(name, known) => {
            let word = node.string(name).filter(|&word| !known.iter().any(|known| known.as_bytes() == word))?;
            Some(not_taken(name, &format_args!("\"{}\"", Name(word))))
        }
        Bound::Given(names) => {
            let name = names.iter().find(|name| node.attr(name).is_none())?;
            Some(format!("lacks the attribute {name}, which the CPU kernel needs"))
        }
        Bound::Ranks(inputs, allowed) => inputs.iter().find_map(|&index| {
            let rank = rank_of(index).filter(|rank| !allowed.contains(rank))?;
            Some(format!("does not take a tensor of rank {rank} as input {index}"))
        }),
        Bound::Single(inputs) => inputs.iter().find_map(|&index| {
            let shape = rank_of(index).and(model.shape(model.input(id, index)?))?;
            matches!(shape, [_, _, ..] | [Dim::Known(0 | 2..)]).then(|| format!("needs a scalar as input {index}"))
        }),
    }
}
