//! What `inspect --json` prints.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Serialize;

use crate::cost::{Footprint, NodeCost};
use crate::diagnostic::JsonWarnings;
use crate::ir::{Dim, ElemType, GraphId, Model, NodeId, ValueId};
use crate::model::Inspection;
use crate::provider::CauseId;

type Text<'a> = Cow<'a, str>;

#[derive(Serialize)]
struct Document<'a> {
    inputs: Vec<Text<'a>>,
    outputs: Vec<Text<'a>>,
    nodes: Vec<Node<'a>>,
    values: BTreeMap<Text<'a>, Value<'a>>,
    #[serde(flatten)]
    warnings: JsonWarnings,
    #[serde(skip_serializing_if = "Option::is_none")]
    rewrites: Option<BTreeMap<&'static str, usize>>,
    footprint: &'a Footprint,
}

#[derive(Serialize)]
struct Node<'a> {
    name: Text<'a>,
    domain: Text<'a>,
    op_type: Text<'a>,
    inputs: Vec<Text<'a>>,
    outputs: Vec<Text<'a>>,
    fallback: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    fallback_ids: Vec<&'a str>,
    cost: &'a NodeCost,
}

#[derive(Serialize)]
struct Value<'a> {
    dtype: Option<&'static str>,
    shape: Option<Vec<Option<Size<'a>>>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Size<'a> {
    Number(i64),
    Name(Text<'a>),
}

pub(super) fn render(inspection: &Inspection) -> serde_json::Result<String> {
    let model = &inspection.model;
    let names = |values: &[ValueId]| values.iter().map(|&value| model.value_name(value)).collect();
    let document = Document {
        inputs: names(&model[GraphId::MAIN].inputs),
        outputs: names(model[GraphId::MAIN].outputs()),
        nodes: model.all_nodes().map(|node| describe_node(inspection, node)).collect(),
        values: describe_values(model),
        warnings: model.warnings().into(),
        rewrites: inspection.trace.as_ref().map(|trace| trace.fired.iter().copied().collect()),
        footprint: &inspection.footprint,
    };
    Ok(serde_json::to_string(&document)? + "\n")
}

fn describe_node<'a>(inspection: &'a Inspection, id: NodeId) -> Node<'a> {
    let model = &inspection.model;
    let name = |value: &Option<ValueId>| value.map(|value| model.value_name(value)).unwrap_or_default();
    let node = &model[id];
    Node {
        name: node.name.text(),
        domain: node.operator.domain.text(),
        op_type: node.operator.op_type.text(),
        inputs: model.inputs(id).iter().map(name).collect(),
        outputs: node.outputs.iter().map(name).collect(),
        fallback: inspection.fallback(id),
        fallback_ids: inspection.assignment.iter().flat_map(|all| all.fallback_ids(id)).map(CauseId::as_str).collect(),
        cost: inspection.costs.of(id),
    }
}

/// Where subgraphs reuse a name, the outermost value has it.
fn describe_values<'a>(model: &Model<'a>) -> BTreeMap<Text<'a>, Value<'a>> {
    let size = |dim: &Dim| match *dim {
        Dim::Known(size) => Some(Size::Number(size)),
        Dim::Named(symbol) => Some(Size::Name(model.symbol(symbol).text())),
        Dim::StaticUnknown(_) | Dim::Unknown => None,
    };
    let mut values = BTreeMap::new();
    for graph in model.graphs().into_iter().map(|graph| &model[graph]) {
        let computed = graph.nodes().iter().flat_map(|&node| model[node].results());
        for value in graph.inputs.iter().chain(&graph.initializers).copied().chain(computed) {
            values.entry(model.value_name(value)).or_insert_with(|| Value {
                dtype: model.elem(value).map(ElemType::name),
                shape: model.shape(value).map(|shape| shape.iter().map(size).collect()),
            });
        }
    }
    values
}
