//! Lowers a model's IR version and opsets to those that a release loads.
//!
//! Most versions of an operator only add element types, and then a node means the same under the older one if that takes
//! its types. The versions that did more are rows of [`CHANGES`].

use super::draft::{Draft, Edit};
use super::rules::{self, Fidelity, RULES};
use super::site::{Found, Site, Term, Why, require};
use crate::catalog::Op::{self, *};
use crate::catalog::{Domain, ElemType, Param, Release, Schema};
use crate::error::{Error, ErrorKind};
use crate::ir::{AttrValue, Model, NodeId, Opsets, ValueId};
use crate::text::counted;
use crate::write::Original;

/// The versions of `ai.onnx` whose changes [`CHANGES`] accounts for.
const EXAMINED: std::ops::RangeInclusive<u32> = 21..=29;
const OVERLOADS_SINCE: i64 = 10;
/// The last element type of each IR version from 9 on.
const LAST_TYPES: [ElemType; 5] =
    [ElemType::Float8E5M2Fnuz, ElemType::Int4, ElemType::Float4E2M1, ElemType::Float8E8M0, ElemType::Int2];
const LISTED_NODES: usize = 10;

/// Fails unless a node means the same before a version, once the attributes that came with it are dropped.
type Test = fn(&Site) -> Result<(), Why>;

/// Operators, a version of theirs, the attributes that it added, and its test.
#[rustfmt::skip]
static CHANGES: &[(&[Op], u32, &[&str], Test)] = &[
    (&[QuantizeLinear, DequantizeLinear], 21, &["block_size"], |at| is_default(at, "block_size", 0)),
    (&[QuantizeLinear], 21, &["output_dtype"], |at| match at.optional(2) {
        None if at.node.flag("output_dtype") => is_default(at, "output_dtype", ElemType::Uint8 as i64),
        _ => Ok(()),
    }),
    (&[GroupNormalization], 21, &[], |_| Err("its scale is for each channel")),
    (&[AveragePool, LpPool, MaxPool], 22, &[], windows_start_in_image),
    (&[QuantizeLinear], 23, &["precision"], |at| is_type_of_scale(at, "precision")),
    (&[DequantizeLinear], 23, &["output_dtype"], |at| is_type_of_scale(at, "output_dtype")),
    (&[Cast, CastLike], 24, &["round_mode"], |at| {
        let changed = [ElemType::Float8E4M3Fnuz, ElemType::Float8E5M2Fnuz].map(Some);
        require(!changed.contains(&at.model.elem(at.output()?)), "older versions saturate infinities otherwise")
    }),
    (&[Attention], 24, &[], rules::mask_covers_keys),
    (&[Attention], 25, &["left_window_size"], |at| is_default(at, "left_window_size", -1)),
    (&[Attention], 25, &["right_window_size"], |at| is_default(at, "right_window_size", -1)),
    (&[Range], 27, &["stash_type"], |_| Ok(())),
    (&[Mod], 28, &[], |at| require(at.node.flag("fmod") || !at.elem(0)?.is_float(), "it floors a quotient of floats")),
    (&[SpaceToDepth], 28, &["mode"], |at| require(at.text("mode", "DCR") == b"DCR", "its mode is new")),
    (&[BitShift], 28, &[], |_| Err(REDEFINED)),
    (&[Gemm], 29, &[], |at| require(at.shape(0)?.len() == 2, "its first input is no matrix")),
    (&[CausalConvWithState], 29, &["dilation"], |at| is_default(at, "dilation", 1)),
    (&[HammingWindow, LinearAttention, MeanVarianceNormalization], 29, &[], |_| Err(REDEFINED)),
];
const REDEFINED: Why = "older versions define it otherwise";

fn is_default(at: &Site, name: &str, default: i64) -> Result<(), Why> {
    require(at.node.attr(name).is_none_or(|it| it == AttrValue::Int(default)), "it uses an attribute that is new")
}

fn is_type_of_scale(at: &Site, name: &str) -> Result<(), Why> {
    if at.node.flag(name) { is_default(at, name, at.elem(1)? as i64) } else { Ok(()) }
}

fn windows_start_in_image(at: &Site) -> Result<(), Why> {
    let never_overshoots = || rules::slides(at).map(|all| all.iter().all(|it| it.stride + it.after <= it.reach));
    require(!at.node.flag("ceil_mode") || never_overshoots()?, "its last window may start in the padding")
}

/// Whether an older version takes the node's inputs and outputs. A type that is not known is left to the load check.
fn takes_types(at: &Site, older: &Schema) -> Result<(), Why> {
    let mut bound = vec![None; older.vars.len()];
    let inputs = at.model.inputs(at.id).iter().enumerate().map(|(index, &value)| (older.input(index), value));
    let outputs = at.node.outputs.iter().enumerate().map(|(index, &value)| (older.output(index), value));
    for (param, value) in inputs.chain(outputs) {
        let Some(value) = value else { continue };
        let param = param.ok_or("it uses an input or output that is new")?;
        let Some(elem) = at.model.elem(value) else { continue };
        let is_alike = matches!(param, Param::Mixed(_)) || *bound[param.var()].get_or_insert(elem) == elem;
        require(is_alike && older.vars[param.var()].tensors.contains(elem), "older versions do not take its types")?;
    }
    Ok(())
}

/// The attributes to drop so that the node itself serves under the version `opset` of its domain.
fn surplus(at: &Site, opset: u32) -> Result<Vec<&'static str>, Why> {
    let (op, mut surplus) = (at.node.op, Vec::new());
    takes_types(at, op.schema(opset).ok_or("older opsets do not have it")?)?;
    for version in op.schemas().iter().map(|it| it.since).filter(|&it| it > opset && it <= at.node.since()) {
        require(op.domain() == Some(Domain::Onnx) && EXAMINED.contains(&version), REDEFINED)?;
        for (_, _, added, test) in CHANGES.iter().filter(|row| row.0.contains(&op) && row.1 == version) {
            test(at)?;
            surplus.extend(added.iter().filter(|name| at.node.attr(name).is_some()));
        }
    }
    Ok(surplus)
}

/// The node without its surplus, or else whatever a rewrite makes of it.
fn replacement(at: &Site, surplus: &Result<Vec<&str>, Why>) -> Found {
    let op = at.node.op;
    match surplus {
        Ok(names) => {
            let mut inputs = at.inputs();
            while inputs.pop_if(|input| *input == Term::Absent).is_some() {}
            at.give(at.with(op, &inputs, &at.attrs_without(names)))
        }
        Err(_) if matches!(op, AveragePool | MaxPool) && at.node.flag("ceil_mode") => rules::ceil_as_padding(at),
        Err(why) if !matches!(op, Attention | GroupNormalization | RMSNormalization | RotaryEmbedding | Swish) => {
            Err(why)
        }
        Err(why) => {
            let rule = RULES.iter().find(|rule| rule.ops.contains(&op) && rule.fidelity != Fidelity::Approximate);
            (rule.ok_or(*why)?.find)(at)
        }
    }
}

/// Returns what was lowered, each in words and with the number of nodes that were replaced for it.
pub(super) fn lower<'a>(
    draft: &mut Draft<'a>,
    original: &Original<'a>,
    release: Release,
) -> Result<Vec<(String, usize)>, Error> {
    let limit = |domain: &[u8], version: u32| {
        // No operator changed after the newest version that the catalog has of the runtime's own domains.
        let known = Domain::find(domain).filter(|known| matches!(known, Domain::Onnx | Domain::Ml));
        known.map_or(version, |known| release.newest_opset(known).min(version))
    };
    let imports = draft.model.opsets.iter().map(|(domain, version)| (domain, version, limit(domain.0, version)));
    let imports: Vec<_> = imports.filter(|(_, version, limit)| limit < version).collect();
    let (ir_version, newest) = (draft.model.ir_version, draft.model.ir_version.min(release.newest_ir_version()));
    let (mut done, mut faults) = (Vec::new(), Vec::new());
    // A function's own imports and overload would have to change with the model's.
    if !imports.is_empty() || (newest < ir_version && newest < OVERLOADS_SINCE && original.has_overloads()) {
        let calls = edit_all(draft, original, &mut faults, &|model, node| {
            model[node].body.map(|_| Edit::find(Site::new(model, model, node, model.opset()), &rules::inline))
        });
        done.extend((calls > 0).then(|| ("calls replaced by their functions' nodes".to_owned(), calls)));
    }
    for (domain, version, opset) in imports {
        if Domain::find(domain.0).is_some_and(|known| version > known.newest_opset()) {
            faults.push(format!("{domain} opset {version} is newer than zooscan knows"));
        }
        draft.model.opsets.import(domain.0, opset);
        let written = draft.model.remarks.imports.iter_mut().filter(|import| Opsets::spelt(import.0.0) == domain);
        written.for_each(|import| import.1 = opset);
        let onnx_opset = draft.model.opset();
        let replaced = edit_all(draft, original, &mut faults, &|model, node| {
            let operator = model[node].operator;
            let at = Site::new(model, model, node, onnx_opset);
            let is_newer = operator.domain == domain && operator.schema.is_some_and(|schema| schema.since > opset);
            let surplus = is_newer.then(|| surplus(&at, opset)).filter(|it| !it.as_ref().is_ok_and(Vec::is_empty))?;
            Some(Edit::find(at, &|at| replacement(at, &surplus)))
        });
        let model = &mut draft.model;
        for node in model.all_nodes().filter(|&node| model[node].operator.domain == domain).collect::<Vec<_>>() {
            let operator = model.operator(domain.0, model[node].operator.op_type.0, opset);
            (model[node].op, model[node].operator) = (operator.op, operator);
        }
        done.push((format!("{domain} opset {version} lowered to {opset}"), replaced));
    }
    if newest < ir_version {
        faults.extend(too_new_a_type(&draft.model, newest));
        draft.model.ir_version = newest;
        done.push((format!("IR version {ir_version} lowered to {newest}"), 0));
    }
    if faults.is_empty() {
        return Ok(done);
    }
    let more = faults.len().checked_sub(LISTED_NODES).filter(|&more| more > 0);
    faults.truncate(LISTED_NODES);
    faults.extend(more.map(|more| format!("and {}", counted(more, "other node"))));
    Err(ErrorKind::Unfixable.says(format_args!("there is no equivalent that {release} loads:\n{}", faults.join("\n"))))
}

type Finder<'f, 'a> = &'f dyn Fn(&Model<'a>, NodeId) -> Option<Result<Edit<'a>, Why>>;

/// Makes the edit that `find` gives for each node, and returns their number.
fn edit_all<'a>(
    draft: &mut Draft<'a>,
    original: &Original<'a>,
    faults: &mut Vec<String>,
    find: Finder<'_, 'a>,
) -> usize {
    let (derived, mut count) = (draft.derived(false), 0);
    for node in derived.all_nodes() {
        match find(&derived, node) {
            Some(Ok(edit)) => {
                draft.apply(edit, &derived, original);
                count += 1;
            }
            Some(Err(why)) => faults.push(format!("{}: {why}", derived.describe(node))),
            None => {}
        }
    }
    draft.finish();
    count
}

fn too_new_a_type(model: &Model, ir_version: i64) -> Option<String> {
    let last = *LAST_TYPES.get(usize::try_from(ir_version - 9).ok()?)?;
    let is_new = |&value: &ValueId| model.elem(value).is_some_and(|elem| elem > last);
    let value = model.graphs().into_iter().flat_map(|graph| model.values_of(graph)).find(is_new)?;
    Some(format!("\"{}\" is {}, which IR version {ir_version} does not have", model[value].name, model.elem(value)?))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A newer catalog needs its changes read, and rows for them.
    #[test]
    fn every_opset_of_the_catalog_was_examined() {
        assert_eq!(*EXAMINED.end(), Domain::Onnx.newest_opset());
        for (ops, version, ..) in CHANGES {
            assert!(
                ops.iter().all(|op| op.schema(*version).is_some_and(|it| it.since == *version)),
                "{ops:?} {version}"
            );
        }
    }
}
