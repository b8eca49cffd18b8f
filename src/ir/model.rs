//! The model, and the questions that can be asked of it without changing it.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::ops::{Index, IndexMut};

use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::roomy::Roomy;
use super::tensor::Decoded;
use super::{
    Dim, ElemType, Graph, GraphId, Ints, Name, Node, NodeId, Operator, Opsets, Remarks, Symbol, Use, Value, ValueId,
};
use crate::catalog::{Architecture, Domain, Op, Registry, Release, Releases, kernels};
use crate::diagnostic::{Warning, WarningId};

/// A model full of faults would otherwise bury its report.
const MAX_WARNINGS: usize = 20;
/// Ends a list of uses.
pub(super) const NO_SLOT: u32 = u32::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Format {
    Onnx,
    Ort,
}

/// Chains the input slots that read one value, so that adding or dropping a use takes constant time.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub node: NodeId,
    pub previous: u32,
    pub next: u32,
}

/// Index it by [`NodeId`], [`ValueId`] or [`GraphId`].
#[derive(Clone)]
pub(crate) struct Model<'a> {
    pub arena: &'a Bump,
    pub format: Format,
    pub ir_version: i64,
    /// The exporter's name and version.
    pub producer: [Name<'a>; 2],
    pub opsets: Opsets<'a>,
    /// The side files that tensors name, relative to the model.
    pub external_files: BTreeSet<Name<'a>>,
    /// For the ORT format: operators that its saved runtime optimisations would create.
    pub deferred_operators: Vec<&'a Operator<'a>>,
    pub remarks: Remarks<'a>,
    /// If its functions have overloads, which some releases ignore: the releases that read it otherwise, and how.
    pub other_reading: Option<(Releases, Box<Self>)>,
    /// The release of the runtime that loads the model, and the releases that would have decided all alike so far.
    /// Copies of the model share the second, so what is decided about a copy counts too.
    pub(super) release: (Release, &'a Cell<Releases>),
    warnings: Vec<Warning>,
    operators: Vec<&'a Operator<'a>>,
    operator_index: FxHashMap<(Name<'a>, Name<'a>, u32), &'a Operator<'a>>,
    /// By `op as usize`: whether `operators` has it.
    has_op: [bool; Op::COUNT],
    symbols: Vec<Name<'a>>,
    symbol_index: FxHashMap<Name<'a>, Symbol>,
    decoded_ints: Decoded<'a, Dim>,
    decoded_floats: Decoded<'a, f64>,
    pub(super) graphs: Vec<Graph>,
    pub(super) nodes: Roomy<Node<'a>>,
    pub(super) values: Roomy<Value<'a>>,
    /// The inputs of all nodes, each node's side by side; `links` runs parallel to it.
    pub(super) slots: Roomy<Option<ValueId>>,
    pub(super) links: Roomy<Link>,
    pub(super) visits: u32,
}

macro_rules! arenas {
    ($($id:ident in $arena:ident: $item:ty,)*) => {$(
        impl<'a> Index<$id> for Model<'a> {
            type Output = $item;

            #[inline]
            fn index(&self, id: $id) -> &$item {
                &self.$arena[id.index()]
            }
        }

        impl<'a> IndexMut<$id> for Model<'a> {
            #[inline]
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$arena[id.index()]
            }
        }
    )*};
}

arenas! {
    GraphId in graphs: Graph,
    NodeId in nodes: Node<'a>,
    ValueId in values: Value<'a>,
}

impl<'a> Model<'a> {
    /// A model with an empty main graph.
    pub(crate) fn new(arena: &'a Bump, format: Format) -> Self {
        Self {
            arena,
            format,
            ir_version: 0,
            producer: [Name::default(); 2],
            opsets: Opsets::default(),
            external_files: BTreeSet::new(),
            deferred_operators: Vec::new(),
            remarks: Remarks::default(),
            other_reading: None,
            release: (Release::NEWEST, arena.alloc(Cell::new(Releases::ALL))),
            warnings: Vec::new(),
            operators: Vec::new(),
            operator_index: FxHashMap::default(),
            has_op: [false; Op::COUNT],
            symbols: Vec::new(),
            symbol_index: FxHashMap::default(),
            decoded_ints: Decoded::new(),
            decoded_floats: Decoded::new(),
            graphs: vec![Graph::default()],
            nodes: Roomy::new(),
            values: Roomy::new(),
            slots: Roomy::new(),
            links: Roomy::new(),
            visits: 0,
        }
    }

    /// Records something odd that does not stop the analysis. Repeats, and all but the first few, are dropped.
    pub(crate) fn warn(&mut self, warning: Warning) {
        match self.warnings.len() {
            _ if self.warnings.contains(&warning) => {}
            ..MAX_WARNINGS => self.warnings.push(warning),
            MAX_WARNINGS => self.warnings.push(WarningId::TooManyWarnings.says("further warnings are left out")),
            _ => {}
        }
    }

    /// Whether another warning would be dropped, and so is not worth wording.
    pub(crate) fn is_full_of_warnings(&self) -> bool {
        self.warnings.len() > MAX_WARNINGS
    }

    pub(crate) fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Resolves an operator at a version of its domain.
    pub(crate) fn operator(&mut self, domain: &'a [u8], op_type: &'a [u8], opset: u32) -> &'a Operator<'a> {
        let (domain, op_type) = (Opsets::spelt(domain), Name(op_type));
        self.operator_index.entry((domain, op_type, opset)).or_insert_with(|| {
            let known = Op::named(domain.0, op_type.0);
            let schema = known.and_then(|op| op.schema(opset));
            let op = schema.and(known).unwrap_or(Op::Custom);
            let since = schema.map_or(opset, |schema| schema.since);
            let index = self.operators.len();
            let operator = &*self.arena.alloc(Operator { index, op, domain, op_type, opset, since, schema });
            self.operators.push(operator);
            self.has_op[op as usize] = true;
            operator
        })
    }

    /// `op` at the version that this model imports.
    pub(super) fn operator_of(&mut self, op: Op) -> &'a Operator<'a> {
        let domain = op.domain().map_or("", Domain::name).as_bytes();
        self.operator(domain, op.name().as_bytes(), self.opsets.version(domain))
    }

    /// Every operator that a node has or had, by [`Operator::index`].
    pub(crate) fn operators(&self) -> &[&'a Operator<'a>] {
        &self.operators
    }

    /// Whether any node is, or was, one of these. A pass that needs one can then skip the search of each graph.
    pub(crate) fn may_have(&self, ops: &[Op]) -> bool {
        ops.iter().any(|&op| self.has_op[op as usize])
    }

    /// The version of `ai.onnx`.
    pub(crate) fn opset(&self) -> u32 {
        self.opsets.version(b"")
    }

    pub(crate) fn intern_symbol(&mut self, name: Name<'a>) -> Symbol {
        *self.symbol_index.entry(name).or_insert_with(|| {
            self.symbols.push(name);
            Symbol(self.symbols.len() as u32 - 1)
        })
    }

    pub(crate) fn symbol(&self, symbol: Symbol) -> Name<'a> {
        self.symbols[symbol.0 as usize]
    }

    /// Whether a size's name is one that exporters give to all sizes they do not know, be those equal or not.
    pub(crate) fn is_placeholder(&self, symbol: Symbol) -> bool {
        let name = self.symbol(symbol).0;
        let has_letters = name.iter().any(|byte| byte.is_ascii_alphabetic() || !byte.is_ascii());
        !has_letters || matches!(name, b"None" | b"unk" | b"dynamic")
    }

    /// The length of a table indexed by [`NodeId::index`].
    pub(crate) fn node_limit(&self) -> usize {
        self.nodes.len()
    }

    /// The length of a table indexed by [`ValueId::index`].
    pub(crate) fn value_limit(&self) -> usize {
        self.values.len()
    }

    /// The main graph and its subgraphs, outer ones first. Bodies of function calls are not among them.
    pub(crate) fn graphs(&self) -> Vec<GraphId> {
        let mut found = vec![GraphId::MAIN];
        let mut searched = 0;
        while searched < found.len() && self.graphs.len() > 1 {
            let nodes = self[found[searched]].order.iter().map(|&node| &self[node]);
            found.extend(nodes.filter(|node| node.nests && node.alive).flat_map(Node::subgraphs));
            searched += 1;
        }
        found
    }

    /// The live nodes of [`Self::graphs`].
    pub(crate) fn all_nodes(&self) -> impl Iterator<Item = NodeId> {
        self.graphs().into_iter().flat_map(|graph| self[graph].nodes()).copied().filter(|&node| self[node].alive)
    }

    /// The next wanted node of a graph, for a pass that edits the model as it goes. It moves `next` on, up to `end`.
    #[inline]
    pub(crate) fn next_node(
        &self,
        graph: GraphId,
        (next, end): (&mut usize, usize),
        wanted: impl Fn(&Node) -> bool,
    ) -> Option<NodeId> {
        let rest = &self[graph].nodes()[*next..end];
        let skipped = rest.iter().position(|&node| wanted(&self[node]))?;
        *next += skipped + 1;
        Some(rest[skipped])
    }

    /// The values that a graph defines.
    pub(crate) fn values_of(&self, graph: GraphId) -> impl Iterator<Item = ValueId> {
        let graph = &self[graph];
        let computed = graph.nodes().iter().flat_map(|&node| self[node].results());
        graph.initializers.iter().chain(&graph.inputs).copied().chain(computed)
    }

    /// A node's inputs; an omitted one is `None`.
    #[inline]
    pub(crate) fn inputs(&self, node: NodeId) -> &[Option<ValueId>] {
        let node = &self[node];
        &self.slots[node.first_input as usize..][..node.input_count as usize]
    }

    #[inline]
    pub(crate) fn input(&self, node: NodeId, index: usize) -> Option<ValueId> {
        *self.inputs(node).get(index)?
    }

    /// The inputs that are not omitted.
    #[inline]
    pub(crate) fn operands(&self, node: NodeId) -> impl Iterator<Item = ValueId> {
        self.inputs(node).iter().flatten().copied()
    }

    /// The outer values that a node's nested graphs read, each once. The node depends on them as on its inputs.
    pub(crate) fn captures(&self, node: NodeId) -> Vec<ValueId> {
        let mut inner: Vec<GraphId> = self[node].nested().collect();
        let mut read = Vec::new();
        let mut searched = 0;
        while let Some(&graph) = inner.get(searched) {
            read.extend(self[graph].outputs());
            for &member in self[graph].nodes().iter().filter(|&&member| self[member].alive) {
                read.extend(self.operands(member));
                inner.extend(self[member].nested());
            }
            searched += 1;
        }
        let inner: FxHashSet<GraphId> = inner.into_iter().collect();
        read.retain(|&value| !inner.contains(&self[value].graph));
        read.sort_unstable();
        read.dedup();
        read
    }

    /// The node inputs that read a value, in nested graphs too, the most recently connected first.
    pub(crate) fn uses(&self, value: ValueId) -> impl Iterator<Item = Use> {
        let mut slot = self[value].first_use;
        std::iter::from_fn(move || {
            let link = self.links.get(slot as usize)?;
            let input = (slot - self[link.node].first_input) as usize;
            slot = link.next;
            Some(Use { node: link.node, input })
        })
    }

    /// The only use of a value that is no graph output, if it is in the value's own graph.
    pub(crate) fn sole_use(&self, value: ValueId) -> Option<Use> {
        let alone = self[value].use_count == 1 && !self[value].is_graph_output();
        self.uses(value).next().filter(|only| alone && self[only.node].graph == self[value].graph)
    }

    /// Whether a node in a nested graph reads the value.
    pub(crate) fn is_captured(&self, value: ValueId) -> bool {
        self.graphs.len() > 1 && self.uses(value).any(|reader| self[reader.node].graph != self[value].graph)
    }

    /// The node, in the same graph, that computes one of a node's inputs.
    pub(crate) fn source(&self, node: NodeId, input: usize) -> Option<NodeId> {
        self[self.input(node, input)?].producer.filter(|&producer| self[producer].graph == self[node].graph)
    }

    pub(crate) fn elem(&self, value: ValueId) -> Option<ElemType> {
        self[value].ty.elem()
    }

    pub(crate) fn shape(&self, value: ValueId) -> Option<&'a [Dim]> {
        self[value].ty.shape()
    }

    /// Whether a full build has a CPU kernel for the node's version and types. An unknown type fits.
    pub(crate) fn has_kernel(&self, id: NodeId, registry: Registry) -> bool {
        self.releases_with_kernel(id, registry.architecture).contains(registry.release)
    }

    /// The releases for which [`Self::has_kernel`] holds.
    pub(crate) fn releases_with_kernel(&self, id: NodeId, architecture: Architecture) -> Releases {
        let node = &self[id];
        let (input, output) = (|index| self.elem(self.input(id, index)?), |index| self.elem(node.output(index)?));
        kernels::releases_accepting(node.op, node.since(), architecture, input, output)
    }

    /// What is known of the elements of a small integer or boolean value.
    pub(crate) fn int_elements(&self, value: ValueId) -> Option<&'a [Dim]> {
        let tensor = self[value].tensor()?;
        self.decoded_ints.get(tensor, || tensor.int_elements(self.arena))
    }

    /// The elements of a small integer or boolean value, if all are known.
    pub(crate) fn ints(&self, value: ValueId) -> Option<Ints> {
        self.int_elements(value)?.iter().map(|element| element.known()).collect()
    }

    /// The elements of a small numeric value of any type, if all are known.
    pub(crate) fn floats(&self, value: ValueId) -> Option<&'a [f64]> {
        let tensor = self[value].tensor()?;
        self.decoded_floats.get(tensor, || tensor.floats(self.arena))
    }

    /// The number in a value that has exactly one element.
    pub(crate) fn scalar(&self, value: ValueId) -> Option<f64> {
        (self[value].ty.element_count()? == 1).then(|| self.floats(value)?.first().copied())?
    }
}
