//! The cost of every node of a model, as often as the node runs.

use std::cell::OnceCell;
use std::num::Saturating;
use std::rc::Rc;

use serde::Serialize;

use super::kernel::Kernel;
use super::shapes::{self, guess, partial, whole};
use super::sized::Sized;
use super::work::{Count, Extent, Site};
use crate::catalog::Op;
use crate::infer::position;
use crate::ir::{Dim, GraphId, Model, NodeId, ValueId};

/// How often a body is taken to run if the model does not say.
const ROUNDS: u64 = 16;
/// A Loop with a higher count is one that its condition ends.
const MOST_ROUNDS: f64 = 1e6;

/// What a node does in one run of the model. A call of a function includes the function's nodes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub(crate) struct NodeCost {
    pub kernel: Kernel,
    /// 0 in a branch that is not taken, and more than 1 in a loop.
    pub runs: u64,
    /// Those that the kernel's rate is for.
    pub elements: u64,
    pub macs: u64,
    /// Read and written.
    pub bytes: u64,
    /// Estimated, on one CPU core.
    pub nanoseconds: u64,
}

impl NodeCost {
    fn add(&mut self, other: Self) {
        self.macs = self.macs.saturating_add(other.macs);
        self.bytes = self.bytes.saturating_add(other.bytes);
        self.nanoseconds = self.nanoseconds.saturating_add(other.nanoseconds);
    }
}

/// The costs of one graph of a model.
#[derive(Clone, Debug, Default)]
pub(crate) struct Costs {
    /// By [`NodeId::index`].
    nodes: Vec<NodeCost>,
    /// By [`ValueId::index`].
    bytes: Vec<u64>,
    total: NodeCost,
    assumes_rounds: bool,
}

impl Costs {
    #[inline]
    pub(crate) fn of(&self, node: NodeId) -> &NodeCost {
        &self.nodes[node.index()]
    }

    /// The size of a value that some node reads or writes.
    #[inline]
    pub(crate) fn bytes(&self, value: ValueId) -> u64 {
        self.bytes[value.index()]
    }

    /// A time as a share of that of all nodes.
    pub(crate) fn thousandths(&self, nanoseconds: u64) -> u16 {
        thousandths(nanoseconds, self.total.nanoseconds)
    }

    /// The multiply-accumulates, bytes and time of all nodes.
    pub(crate) fn total(&self) -> &NodeCost {
        &self.total
    }
}

pub(crate) fn thousandths(part: u64, all: u64) -> u16 {
    (1000.0 * part as f64 / all.max(1) as f64 + 0.5).min(1000.0) as u16
}

/// Costs a model and its edited copies at the same sizes. Nothing is worked out before it is asked for.
pub(crate) struct Estimate<'m, 'a> {
    pub model: &'m Model<'a>,
    found: OnceCell<(Option<Sized<'a>>, Rc<Costs>)>,
}

impl<'m, 'a> Estimate<'m, 'a> {
    /// Takes an inferred model.
    pub(crate) fn new(model: &'m Model<'a>) -> Self {
        Self { model, found: OnceCell::new() }
    }

    fn found(&self) -> &(Option<Sized<'a>>, Rc<Costs>) {
        self.found.get_or_init(|| {
            let sized = Sized::of(self.model);
            let known = sized.as_ref().map_or(self.model, |sized| &sized.model);
            let costs = Rc::new(Walk::over(known, known));
            (sized, costs)
        })
    }

    /// The costs of the model itself, or of a copy of it that was edited since, as by fixing its inputs.
    pub(crate) fn costs(&self, graph: &Model<'a>) -> Rc<Costs> {
        match self.found() {
            (_, costs) if std::ptr::eq(graph, self.model) => costs.clone(),
            (sized, _) => Rc::new(Walk::over(graph, sized.as_ref().map_or(self.model, |sized| &sized.model))),
        }
    }

    /// Each assumption, as `batch=1`.
    pub(crate) fn assumed_sizes(&self) -> Vec<String> {
        let (sized, costs) = self.found();
        let rounds = costs.assumes_rounds.then(|| format!("loop rounds={ROUNDS}"));
        let guesses = sized.iter().filter(|it| it.guesses > 0).map(|it| format!("guessed inner shapes={}", it.guesses));
        sized.iter().flat_map(|it| &it.assumed.listed).cloned().chain(rounds).chain(guesses).collect()
    }
}

struct Walk<'m, 'a> {
    model: &'m Model<'a>,
    /// Has the sizes that `model` lacks, for the values that the two share.
    known: &'m Model<'a>,
    /// By [`ValueId::index`], for those that have been `measured`.
    extents: Vec<Extent<'a>>,
    measured: Vec<bool>,
    costs: Costs,
}

impl<'m, 'a> Walk<'m, 'a> {
    fn over(model: &'m Model<'a>, known: &'m Model<'a>) -> Costs {
        let (nodes, values) = (vec![NodeCost::default(); model.node_limit()], model.value_limit());
        let costs = Costs { nodes, bytes: vec![0; values], ..Costs::default() };
        let (extents, measured) = (vec![Extent::default(); values], vec![false; values]);
        let mut walk = Self { model, known, extents, measured, costs };
        walk.costs.total = walk.graph(GraphId::MAIN, 1);
        walk.costs
    }

    fn graph(&mut self, graph: GraphId, runs: u64) -> NodeCost {
        let mut total = NodeCost::default();
        for &node in self.model[graph].nodes() {
            let mut cost = self.node(node, runs);
            if let Some(body) = self.model[node].body.filter(|_| self.model[node].op == Op::Custom) {
                cost = NodeCost { runs, ..self.graph(body, runs) };
            } else if self.model[node].nests {
                total.add(self.subgraphs(node, runs));
            }
            self.costs.nodes[node.index()] = cost;
            total.add(cost);
        }
        total
    }

    fn node(&mut self, id: NodeId, runs: u64) -> NodeCost {
        let (node, inputs) = (&self.model[id], self.model.inputs(id));
        let (read, bytes_read) = self.measure_all(inputs, None);
        let (written, bytes_written) = self.measure_all(node.outputs, Some(id));
        let work = Site { node, inputs, extents: &self.extents, read, written }.work();
        let bytes = match work.kernel {
            Kernel::View => Saturating(0),
            _ if work.selects => bytes_read.min(bytes_written) + bytes_written,
            _ => bytes_read + bytes_written,
        };
        let time = if node.op == Op::Constant { 0 } else { work.kernel.nanoseconds(work.elements.0, work.macs.0) };
        let [elements, macs, bytes] = [work.elements, work.macs, bytes].map(|each| each.0.saturating_mul(runs));
        NodeCost { kernel: work.kernel, runs, elements, macs, bytes, nanoseconds: time.saturating_mul(runs) }
    }

    /// The elements and the bytes of all these values.
    fn measure_all(&mut self, values: &[Option<ValueId>], producer: Option<NodeId>) -> (Count, Count) {
        let (mut elements, mut bytes) = (Saturating(0), Saturating(0));
        for &value in values.iter().flatten() {
            let at = value.index();
            if !std::mem::replace(&mut self.measured[at], true) {
                let shape = whole(self.model, value).unwrap_or_else(|| self.open_shape(value, producer));
                let count = shapes::count(shape);
                self.extents[at] = Extent { shape, count: Saturating(count) };
                self.costs.bytes[at] = shapes::bytes(self.model.elem(value), count);
            }
            elements += self.extents[at].count;
            bytes += self.costs.bytes[at];
        }
        (elements, bytes)
    }

    /// The shape of a value of which `model` does not know every size.
    fn open_shape(&self, value: ValueId, producer: Option<NodeId>) -> &'a [Dim] {
        let own = partial(self.model, value);
        let agree = |(own, known): (&Dim, &Dim)| own.known().is_none() || own == known;
        let fits = |known: &&[Dim]| own.is_none_or(|own| own.len() == known.len() && own.iter().zip(*known).all(agree));
        let shared = self.shared(value).and_then(|value| whole(self.known, value)).filter(fits);
        let guessed = |node| {
            let input =
                |index| self.model.input(node, index).map_or(&[][..], |input| self.extents[input.index()].shape);
            guess(self.model, node, own, &input)
        };
        shared.or_else(|| producer.map(guessed)).or(own).unwrap_or_default()
    }

    fn shared(&self, value: ValueId) -> Option<ValueId> {
        (value.index() < self.known.value_limit()).then_some(value)
    }

    /// The number in a node's input, if the sizes decide it.
    fn scalar(&self, node: NodeId, index: usize) -> Option<f64> {
        let input = self.model.input(node, index)?;
        self.model.scalar(input).or_else(|| self.known.scalar(self.shared(input)?))
    }

    fn subgraphs(&mut self, id: NodeId, runs: u64) -> NodeCost {
        let node = &self.model[id];
        if let (Op::If, Some(then), Some(otherwise)) =
            (node.op, node.subgraph("then_branch"), node.subgraph("else_branch"))
        {
            let [first, second] = [then, otherwise].map(|branch| self.graph(branch, runs));
            let holds = self.scalar(id, 0).map_or(first.nanoseconds >= second.nanoseconds, |flag| flag != 0.0);
            self.never_runs(if holds { otherwise } else { then });
            return if holds { first } else { second };
        }
        let mut total = NodeCost::default();
        for body in node.subgraphs() {
            let rounds = self.rounds(id);
            self.costs.assumes_rounds |= rounds.is_none();
            total.add(self.graph(body, runs.saturating_mul(rounds.unwrap_or(ROUNDS))));
        }
        total
    }

    fn rounds(&self, id: NodeId) -> Option<u64> {
        let node = &self.model[id];
        match node.op {
            Op::Loop if self.scalar(id, 1) == Some(0.0) => Some(0),
            Op::Loop => self.scalar(id, 0).filter(|&count| count <= MOST_ROUNDS).map(|count| count as u64),
            Op::Scan => {
                let shape = self.extents[self.model.operands(id).last()?.index()].shape;
                let axis = node.ints("scan_input_axes").and_then(<[i64]>::last).copied().unwrap_or(0);
                // The first version has a batch axis before the sequence's.
                let axes = if node.since() < 9 { 0..2 } else { position(axis, shape.len()).map(|at| at..at + 1)? };
                shape.get(axes).map(shapes::count)
            }
            _ => None,
        }
    }

    fn never_runs(&mut self, graph: GraphId) {
        for &node in self.model[graph].nodes() {
            let cost = &mut self.costs.nodes[node.index()];
            *cost = NodeCost { kernel: cost.kernel, ..NodeCost::default() };
            self.model[node].nested().for_each(|nested| self.never_runs(nested));
        }
    }
}
