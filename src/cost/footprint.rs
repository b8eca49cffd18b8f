//! A model's costs in a few figures.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};

use super::costs::{Costs, Estimate};
use super::kernel::Kernel;
use super::shapes::count;
use crate::catalog::{Op, qualified};
use crate::ir::{ElemType, GraphId, Model, Operator, ValueId};
use crate::text::in_thousands;

const HEAVIEST_OPERATORS: usize = 5;

/// How large a model is, and how much one run of it takes. The field names are those of `scan.json`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Footprint {
    pub parameters: u64,
    pub macs: u64,
    /// Of any weight, input or result.
    pub largest_value_bytes: u64,
    /// The most that inputs and results take at one time, if each is freed after its last reader.
    pub peak_bytes: u64,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub assumed_sizes: Vec<String>,
    /// The operators that take most of the estimated time, each with its thousandths of that, the heaviest first.
    #[serde(default)]
    pub heaviest_operators: Vec<(String, u16)>,
}

impl Footprint {
    pub(crate) fn new(estimate: &Estimate, parameters: u64) -> Self {
        let (model, costs) = (estimate.model, &*estimate.costs(estimate.model));
        let mut memory = Memory { model, costs, held: vec![(0, 0); model.value_limit()], now: 0, peak: 0, largest: 0 };
        memory.graph(GraphId::MAIN);
        Self {
            parameters,
            macs: costs.total().macs,
            largest_value_bytes: memory.largest,
            peak_bytes: memory.peak,
            heaviest_operators: heaviest_operators(model, costs),
            assumed_sizes: estimate.assumed_sizes(),
        }
    }

    /// Each figure that differs in `newer`, as `parameters 1,000 -> 1,500 (+50.0%)`.
    pub(crate) fn growth_to(&self, newer: &Self) -> impl Iterator<Item = String> + use<> {
        let figures = |it: &Self| [it.parameters, it.macs, it.peak_bytes];
        let pairs = ["parameters", "MACs", "peak bytes"].into_iter().zip(figures(self).into_iter().zip(figures(newer)));
        pairs.filter(|(_, (old, new))| old != new).map(|(name, (old, new))| {
            let change = (old > 0).then(|| format!(" ({:+.1}%)", 100.0 * (new as f64 / old as f64 - 1.0)));
            format!("{name} {} -> {}{}", in_thousands(old), in_thousands(new), change.unwrap_or_default())
        })
    }
}

fn heaviest_operators(model: &Model, costs: &Costs) -> Vec<(String, u16)> {
    let mut times: Vec<_> = model.operators().iter().map(|&operator| (0_u64, operator)).collect();
    for node in model.all_nodes() {
        let (time, _) = &mut times[model[node].operator.index];
        *time = time.saturating_add(costs.of(node).nanoseconds);
    }
    times.sort_unstable_by_key(|&(time, operator)| (Reverse(time), operator.index));
    let named = |&(time, operator): &(u64, &Operator)| {
        (qualified(&operator.domain.text(), &operator.op_type.text()), costs.thousandths(time))
    };
    times.iter().take(HEAVIEST_OPERATORS).map(named).filter(|&(_, share)| share > 0).collect()
}

/// The elements of a freshly decoded model's weights. Those of type `int64` or `bool` are sizes, indices and masks.
pub(crate) fn parameters(model: &Model) -> u64 {
    let weights = |value: ValueId| {
        let elem = model[value].data.and(model.elem(value))?;
        let elements = count(model.shape(value)?);
        match elem {
            ElemType::Int64 | ElemType::Bool | ElemType::String => None,
            ElemType::Uint8 => Some(unpacked(model, value).unwrap_or(elements)),
            _ => Some(elements),
        }
    };
    (0..model.value_limit()).map(ValueId::at).filter_map(weights).fold(0, u64::saturating_add)
}

/// How many weights are in a matrix that has several in each byte.
fn unpacked(model: &Model, value: ValueId) -> Option<u64> {
    let reader = &model[model.uses(value).next().filter(|reader| reader.input == 1)?.node];
    let size = |name| u64::try_from(reader.int(name)?).ok();
    matches!(reader.op, Op::MsMatMulNBits | Op::MsMatMulBnb4).then(|| Some(size("K")?.saturating_mul(size("N")?)))?
}

/// Follows a run in the graph's order.
struct Memory<'m, 'a> {
    model: &'m Model<'a>,
    costs: &'m Costs,
    /// By [`ValueId::index`]: the bytes that it holds, and how many of its readers have run.
    held: Vec<(u64, usize)>,
    now: u64,
    peak: u64,
    largest: u64,
}

impl Memory<'_, '_> {
    fn graph(&mut self, graph: GraphId) {
        let model = self.model;
        model[graph].inputs.iter().filter(|&&input| !model[input].is_stored()).for_each(|&input| self.hold(input));
        for &id in model[graph].nodes() {
            let (node, cost) = (&model[id], self.costs.of(id));
            node.subgraphs().for_each(|nested| self.graph(nested));
            // What is computed from weights alone, as by DequantizeLinear, is a weight too.
            if cost.runs > 0 && (node.nests || model.operands(id).any(|input| !model[input].constant)) {
                node.results().for_each(|result| self.hold(result));
            }
            let before = self.now;
            for input in model.operands(id) {
                self.held[input.index()].1 += 1;
            }
            for value in model.operands(id).chain(node.results()) {
                self.largest = self.largest.max(if cost.runs > 0 { self.costs.bytes(value) } else { 0 });
                if self.held[value.index()].1 == model[value].use_count() && !model[value].is_graph_output() {
                    self.free(value);
                }
            }
            // A view takes over its input's memory.
            self.peak = self.peak.max(if cost.kernel == Kernel::View { self.now } else { before });
        }
        if graph != GraphId::MAIN {
            let own = model[graph].inputs.iter().chain(model[graph].outputs()).filter(|&&it| model[it].graph == graph);
            own.for_each(|&value| self.free(value));
        }
    }

    fn hold(&mut self, value: ValueId) {
        self.held[value.index()].0 = self.costs.bytes(value);
        self.now = self.now.saturating_add(self.costs.bytes(value));
    }

    fn free(&mut self, value: ValueId) {
        self.now = self.now.saturating_sub(std::mem::take(&mut self.held[value.index()].0));
    }
}
