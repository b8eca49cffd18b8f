//! Where each node, initializer and declaration of a model is in its file, so that another can be made of those bytes.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::ir::{Data, Dim, ElemType, GraphId, Model, Name, NodeId, Opsets, Tensor, Type, ValueId};
use crate::load::ModelFile;
use crate::source::Skeleton;
use crate::wire::field::{annotation, attribute, entry, function, graph, model, node, sparse, tensor, value_info};
use crate::wire::whole::{Field, fields, merged_fields, occurrences, repeated, single};
use crate::wire::{Payload, Pieces};

/// Domain, name and overload.
pub(super) type FunctionKey<'a> = [&'a [u8]; 3];

pub(crate) struct Original<'a> {
    pub file: &'a ModelFile,
    pub(super) skeleton: &'a Skeleton,
    /// The model's fields other than its graph, functions and training information.
    pub(super) model_fields: Vec<Field<'a>>,
    pub(super) ir_version: i64,
    pub(super) opsets: Opsets<'a>,
    /// The main graph and its subgraphs. Those in functions are not among them.
    pub(super) graphs: FxHashMap<GraphId, Pieces<'a>>,
    /// The main graph's fields that are about no node or value: its name, its metadata, unknown ones.
    pub graph_fields: Vec<&'a [u8]>,
    pub has_training_info: bool,
    pub(super) functions: FxHashMap<FunctionKey<'a>, &'a [u8]>,
    /// By [`NodeId::index`]: its place in an order that has producers and outer graphs first, and its bytes.
    pub nodes: Vec<(usize, &'a [u8])>,
    /// By [`ValueId::index`].
    pub values: Vec<OriginalValue<'a>>,
    /// The value of its own graph that each declaration, initializer and annotation is about, by the message's address.
    pub(super) subjects: FxHashMap<*const u8, ValueId>,
    /// The names that any graph defines or declares.
    pub names: FxHashSet<Name<'a>>,
}

#[derive(Clone, Default)]
pub(crate) struct OriginalValue<'a> {
    /// False for a value in a function, whose name holds only there.
    pub(super) is_named: bool,
    pub initializer: Option<Field<'a>>,
    /// Its `ValueInfoProto`, as an input, an output or an inner value.
    pub(super) info: Option<Field<'a>>,
    /// Its type before any inference.
    pub(super) declared: Option<Type<'a>>,
    /// Its quantisation annotations, each with the scales and zero points that it names.
    pub annotations: Vec<(Field<'a>, Vec<ValueId>)>,
}

impl<'a> Original<'a> {
    /// `decoded` is the model in the `skeleton` of `file`, just as it was loaded.
    pub fn index(file: &'a ModelFile, skeleton: &'a Skeleton, decoded: &Model<'a>) -> Self {
        let bytes = skeleton.bytes();
        let key = |f| {
            [Opsets::spelt(single(f, function::DOMAIN)).0, single(f, function::NAME), single(f, function::OVERLOAD)]
        };
        let is_copied = |field: &Field| !matches!(field.number, model::GRAPH | model::FUNCTION | model::TRAINING_INFO);
        let mut original = Self {
            file,
            skeleton,
            model_fields: fields(bytes).flatten().filter(is_copied).collect(),
            ir_version: decoded.ir_version,
            opsets: decoded.opsets.clone(),
            graphs: FxHashMap::default(),
            graph_fields: Vec::new(),
            has_training_info: repeated(bytes, model::TRAINING_INFO).next().is_some(),
            functions: repeated(bytes, model::FUNCTION).map(|encoded| (key(encoded), encoded)).collect(),
            nodes: vec![Default::default(); decoded.node_limit()],
            values: vec![OriginalValue::default(); decoded.value_limit()],
            subjects: FxHashMap::default(),
            names: FxHashSet::default(),
        };
        let (mut pending, mut placed) = (vec![(GraphId::MAIN, occurrences(&[bytes], model::GRAPH))], 0);
        while let Some((graph, pieces)) = pending.pop() {
            original.index_values(decoded, graph, &pieces);
            let nodes = occurrences(&pieces, graph::NODE);
            for &node in decoded[graph].nodes() {
                let encoded = nodes.get(decoded[node].position as usize).copied().unwrap_or_default();
                original.nodes[node.index()] = (placed, encoded);
                placed += 1;
                if decoded[node].nests {
                    pending.extend(subgraphs(decoded, node, encoded));
                }
            }
            original.graphs.insert(graph, pieces);
        }
        original
    }

    fn index_values(&mut self, decoded: &Model<'a>, graph: GraphId, pieces: &[&'a [u8]]) {
        let by_name: FxHashMap<_, _> = decoded.values_of(graph).map(|value| (decoded[value].name, value)).collect();
        let find = |name: &[u8]| by_name.get(&Name(name)).copied();
        self.names.extend(by_name.keys());
        decoded.values_of(graph).for_each(|value| self.values[value.index()].is_named = true);
        for field in merged_fields(pieces).flatten() {
            let contents = field.bytes().unwrap_or_default();
            let name = match field.number {
                graph::NODE => continue,
                graph::INITIALIZER => single(contents, tensor::NAME),
                graph::SPARSE_INITIALIZER => {
                    occurrences(&occurrences(&[contents], sparse::VALUES), tensor::NAME).pop().unwrap_or_default()
                }
                graph::INPUT | graph::OUTPUT | graph::VALUE_INFO => single(contents, value_info::NAME),
                graph::ANNOTATION => single(contents, annotation::TENSOR_NAME),
                _ => {
                    self.graph_fields.extend((graph == GraphId::MAIN).then_some(field.whole));
                    continue;
                }
            };
            self.names.insert(Name(name));
            let Some(id) = find(name) else { continue };
            self.subjects.insert(contents.as_ptr(), id);
            let value = &mut self.values[id.index()];
            match field.number {
                graph::INITIALIZER | graph::SPARSE_INITIALIZER => value.initializer = Some(field),
                graph::ANNOTATION => {
                    let parameters = repeated(contents, annotation::PARAMETER).map(|pair| single(pair, entry::VALUE));
                    value.annotations.push((field, parameters.filter_map(find).collect()));
                }
                _ => {
                    // Of several declarations, that as an input holds, and then that as an output.
                    if value.info.is_none_or(|earlier| earlier.number >= field.number) {
                        (value.info, value.declared) = (Some(field), Some(decoded[id].ty));
                    }
                }
            }
        }
    }

    pub fn value(&self, value: ValueId) -> &OriginalValue<'a> {
        &self.values[value.index()]
    }

    /// Whether two functions may differ only in their overload, which came with IR version 10.
    pub fn has_overloads(&self) -> bool {
        self.functions.keys().any(|[_, _, overload]| !overload.is_empty())
    }

    /// The dense initializer of a value, as a constant. The loader drops that of an input.
    pub fn stored_tensor(&self, model: &Model<'a>, value: ValueId) -> Option<Tensor<'a>> {
        let field = self.values.get(value.index())?.initializer.filter(|field| field.number == graph::INITIALIZER)?;
        let encoded = field.bytes()?;
        let (mut dims, mut elem, mut data, mut is_external) = (Vec::new(), None, Data::Listed(encoded), false);
        for field in fields(encoded).flatten() {
            match (field.number, field.payload) {
                (tensor::DIMS, sizes) => sizes.each_int(|size| dims.push(Dim::from_size(size))).ok()?,
                (tensor::DATA_TYPE, Payload::Varint(number)) => elem = ElemType::from_number(number.cast_signed()),
                (tensor::RAW_DATA, Payload::Bytes(bytes)) => data = Data::Raw(bytes),
                (tensor::DATA_LOCATION, Payload::Varint(place)) => is_external = place == tensor::IN_SIDE_FILE,
                _ => {}
            }
        }
        let ty = Type::tensor(elem?, model.arena.alloc_slice_copy(&dims));
        Some(Tensor { ty, data: if is_external { Data::External } else { data } })
    }
}

/// The key of the function that an encoded node would call.
pub(super) fn callee(encoded: &[u8]) -> FunctionKey<'_> {
    [Opsets::spelt(single(encoded, node::DOMAIN)).0, single(encoded, node::OP_TYPE), single(encoded, node::OVERLOAD)]
}

/// Pairs a node's subgraphs with their bytes.
fn subgraphs<'a>(decoded: &Model<'a>, node: NodeId, encoded: &'a [u8]) -> Vec<(GraphId, Pieces<'a>)> {
    let by_name: FxHashMap<_, _> =
        repeated(encoded, node::ATTRIBUTE).map(|attr| (Name(single(attr, attribute::NAME)), attr)).collect();
    let mut found = Vec::new();
    for attr in decoded[node].attrs {
        let encoded = by_name.get(&attr.name).copied().unwrap_or_default();
        let only = Some(occurrences(&[encoded], attribute::GRAPH)).filter(|pieces| !pieces.is_empty());
        let graphs = only.into_iter().chain(repeated(encoded, attribute::GRAPHS).map(|graph| [graph].into()));
        found.extend(attr.value.graphs().iter().copied().zip(graphs));
    }
    found
}
