//! The conditions for those of the releases' own faults that come of running float16 nodes in float.
//!
//! The runtime puts Casts around each such node. At level `all` it then folds the Cast of each weight that has one
//! reader, and runs its fusions again.

use super::findings::Findings;
use super::norms::{LAYER_NORM_OPSET, Norm};
use super::scene::Scene;
use crate::catalog::Op::{Cast, Pow};
use crate::catalog::{Architecture, Level, Releases};
use crate::ir::{ElemType, GraphId, Model, NodeId, Role, ValueId};
use crate::optimize::{MAX_READERS, MAX_SHARED_ELEMENTS};

const FAILING_ON_NORMS: Releases = Releases::between(23, 27);
const FAILING_ON_DEFAULTS: Releases = Releases::between(23, 29);

/// fuse_initializers_transformer.cc takes each initializer for a constant, and crashes on one that is an input too.
pub(super) fn check_defaulted_inputs(scene: &Scene, findings: &mut Findings) {
    let model = scene.model;
    let is_suspect =
        |&&input: &&ValueId| model[input].role == Role::DefaultedInput && model.elem(input) == Some(ElemType::Float16);
    for &input in model[GraphId::MAIN].inputs.iter().filter(is_suspect) {
        scene.heed(findings);
        let releases = scene.on_any(|architecture| {
            let suspected = casting_for_one(model, input, architecture).unwrap_or(Releases::NONE) & FAILING_ON_DEFAULTS;
            scene.after_basic((suspected, architecture), |model| casting_for_one(model, input, architecture))
        });
        findings.refuse_at(Level::All, releases, "float16_default", &|| {
            let name = model[input].name;
            format!(
                "the float16 initializer \"{name}\" is an input too, on which an optimizer crashes, from level all on"
            )
        });
    }
}

/// The releases in which a float16 value of the main graph is cast to float for just one reader.
fn casting_for_one(model: &Model, value: ValueId, architecture: Architecture) -> Option<Releases> {
    let only_reader = |value| Some(model.sole_use(value)?.node).filter(|&node| model[node].graph == GraphId::MAIN);
    let reader = only_reader(value).filter(|&reader| !model[reader].nests)?;
    if model[reader].op != Cast {
        return Some(!model.releases_with_kernel(reader, architecture));
    }
    let wide = model[reader].output(0).filter(|&wide| model.elem(wide) == Some(ElemType::Float))?;
    (model[only_reader(wide)?].op != Cast).then_some(Releases::ALL)
}

/// An exponent with several readers keeps its Cast, which the fusion does not expect.
pub(super) fn norm_shares_exponent(scene: &Scene, pow: NodeId) -> Option<Releases> {
    let model = scene.model;
    let is_float16 = |node: NodeId| model.operands(node).all(|input| model.elem(input) == Some(ElemType::Float16));
    let norms = is_float16(pow).then(|| {
        scene.float16_norms.get_or_init(|| {
            let pows = model[GraphId::MAIN].nodes().iter().filter(|&&node| model[node].op == Pow && is_float16(node));
            let is_left = |norm: &Norm| model.opset() < LAYER_NORM_OPSET || !norm.may_be_layer_norm(model);
            let norms = pows.filter_map(|&pow| Norm::at(model, pow));
            norms.filter(|norm| norm.has_constant_weights(model) && is_left(norm)).take(2).collect()
        })
    })?;
    let first = norms.first().filter(|first| first.pow == pow)?;
    let in_float = |architecture| FAILING_ON_NORMS - model.releases_with_kernel(first.add, architecture);
    // Two norms are the usual case, which is told without optimising the model.
    if norms.get(1).is_some_and(|second| share_only_exponent(model, first, second)) {
        return Some(scene.on_any(in_float));
    }
    Some(scene.on_any(|architecture| {
        scene.after_basic((in_float(architecture), architecture), |model| {
            let norm = model[pow].alive.then(|| Norm::at(model, pow))??;
            let others = model.uses(norm.exponent).take(MAX_READERS).map(|at| at.node).filter(|&other| other != pow);
            let others = others.filter(|&other| model[other].graph == GraphId::MAIN);
            let in_float = others.map(|other| !model.releases_with_kernel(other, architecture));
            in_float.reduce(|all, more| all | more).filter(|_| model[norm.scale].use_count() == 1)
        })
    }))
}

/// The fusions run again only if some weight's Cast is folded, as that of a scale which is the norm's own will be.
fn share_only_exponent(model: &Model, first: &Norm, second: &Norm) -> bool {
    let are_equal =
        |one: ValueId, other: ValueId| model[one].ty == model[other].ty && model.floats(one) == model.floats(other);
    let is_large = model[first.scale].ty.element_count() > Some(MAX_SHARED_ELEMENTS);
    let has_own_scale = model[first.scale].use_count() == 1 && (is_large || !are_equal(first.scale, second.scale));
    has_own_scale && are_equal(first.exponent, second.exponent)
}
