//! A model flattened for partitioning: the work that every provider would otherwise repeat.
//!
//! Nodes are numbered by *position*: graph after graph, each in topological order.

use std::cell::{OnceCell, RefCell};
use std::ops::{Deref, Range};
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::operands::{OperandTable, State};
use super::units::Units;
use crate::ir::{GraphId, Model, NodeId, ValueId};

pub(super) struct FlatGraph<'m, 'a> {
    pub model: &'m Model<'a>,
    /// It does not borrow the model, and so can be kept beside it.
    pub layout: Rc<Layout<'a>>,
}

pub(super) struct Layout<'a> {
    pub nodes: Vec<NodeId>,
    pub links: Links,
    pub operands: OperandTable,
    /// By [`NodeId::index`].
    positions: Vec<u32>,
    later: Box<Later<'a>>,
}

impl<'a> Deref for FlatGraph<'_, 'a> {
    type Target = Layout<'a>;

    #[inline]
    fn deref(&self) -> &Layout<'a> {
        &self.layout
    }
}

/// What is worked out when a provider first asks for it.
#[derive(Default)]
struct Later<'a> {
    units: OnceCell<Option<Units>>,
    constant_nodes: OnceCell<Vec<u32>>,
    numbers: RefCell<FxHashMap<ValueId, Option<&'a [f64]>>>,
}

/// Which nodes read from which.
pub(super) struct Links {
    /// The positions of each graph's nodes, the main graph's first.
    pub graphs: Vec<Range<usize>>,
    producers: Vec<u32>,
    /// Where each node's part of `producers` starts, and where the last one ends.
    starts: Vec<u32>,
}

impl<'m, 'a> FlatGraph<'m, 'a> {
    pub(super) fn new(model: &'m Model<'a>) -> Self {
        let (mut nodes, mut graphs) = (Vec::with_capacity(model[GraphId::MAIN].nodes().len()), Vec::new());
        for graph in model.graphs() {
            let start = nodes.len();
            nodes.extend(model[graph].nodes().iter().filter(|&&node| model[node].alive));
            graphs.push(start..nodes.len());
        }
        let mut positions = vec![0; model.node_limit()];
        (0..).zip(&nodes).for_each(|(position, node): (u32, &NodeId)| positions[node.index()] = position);
        let (links, operands) = (Links::new(model, &nodes, &positions, graphs), OperandTable::new(model, &nodes));
        Self { model, layout: Rc::new(Layout { nodes, links, operands, positions, later: Box::default() }) }
    }

    pub(super) fn position(&self, node: NodeId) -> usize {
        self.positions[node.index()] as usize
    }

    pub(super) fn main_nodes(&self) -> usize {
        self.links.graphs[0].end
    }

    /// The elements of a small constant. Reading them takes room in the model's arena, so each is read only once.
    pub(super) fn numbers(&self, value: ValueId) -> Option<&'a [f64]> {
        *self.later.numbers.borrow_mut().entry(value).or_insert_with(|| self.model.floats(value))
    }

    /// The positions of the nodes whose results depend on constants alone.
    pub(super) fn constant_nodes(&self) -> &[u32] {
        self.later.constant_nodes.get_or_init(|| {
            let mut holds = vec![false; self.nodes.len()];
            for position in 0..self.nodes.len() {
                let (operands, inputs) = self.operands.of(position);
                holds[position] = self.links.producers(position).iter().all(|&producer| holds[producer as usize])
                    && operands[..inputs].iter().flatten().all(|it| it.is(State::Constant) || it.is(State::Computed));
            }
            (0..).zip(holds).filter(|node| node.1).map(|node| node.0).collect()
        })
    }

    /// The operands as a provider sees them, and by position the middles of the units, if it `has_units` and any exist.
    pub(super) fn seen(&self, has_units: bool) -> (&OperandTable, &[Option<u32>]) {
        let units = if has_units { self.units() } else { None };
        units.map_or((&self.operands, &[]), |units| (&units.operands, &units.middles))
    }

    /// The quantised units, if the model has any.
    pub(super) fn units(&self) -> Option<&Units> {
        self.later.units.get_or_init(|| Units::find(self.model, &self.nodes, &self.positions, &self.operands)).as_ref()
    }
}

impl Links {
    fn new(model: &Model, nodes: &[NodeId], positions: &[u32], graphs: Vec<Range<usize>>) -> Self {
        let (producers, starts) = (Vec::with_capacity(2 * nodes.len()), Vec::with_capacity(nodes.len() + 1));
        let mut links = Self { graphs, producers, starts };
        links.starts.push(0);
        for &node in nodes {
            let mut link = |value: ValueId| {
                let local = model[value].producer.filter(|_| model[value].graph == model[node].graph);
                links.producers.extend(local.map(|producer| positions[producer.index()]));
            };
            model.operands(node).for_each(&mut link);
            if model[node].nests {
                model.captures(node).into_iter().for_each(link);
            }
            links.starts.push(links.producers.len() as u32);
        }
        links
    }

    /// [`Self::producers`] for each of these positions.
    #[inline]
    pub(super) fn producers_of_each(&self, positions: Range<usize>) -> impl Iterator<Item = &[u32]> {
        let bounds = self.starts[positions.start..=positions.end].windows(2);
        bounds.map(|bounds| &self.producers[bounds[0] as usize..bounds[1] as usize])
    }

    /// The positions of the nodes in the same graph that a node, or its subgraphs, read from.
    #[inline]
    pub(super) fn producers(&self, position: usize) -> &[u32] {
        &self.producers[self.starts[position] as usize..self.starts[position + 1] as usize]
    }
}
