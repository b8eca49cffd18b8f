//! The work in a flattened graph and the values that flow through it, to be divided between a provider and the CPU.

use std::rc::Rc;

use smallvec::SmallVec;

use super::device::{Crossings, Percent};
use super::flat_graph::FlatGraph;
use super::lanes::{LANES, Mask, lanes_of};
use super::partition::Partitions;
use super::profile::Profile;
use super::verdict::MAYBE_FROM;
use super::work::Work;
use crate::catalog::Op;
use crate::cost::{self, Costs};
use crate::ir::{GraphId, NodeId, ValueId};

/// A result of shape arithmetic is no larger: one `int64` for each of 64 axes.
const MOST_SIZE_BYTES: u64 = 512;

/// Two amounts that are added side by side. Each is kept so low that those of all nodes can be.
type Pair = [u64; 2];

fn add(sum: &mut Pair, other: &Pair) {
    *sum = [sum[0].wrapping_add(other[0]), sum[1].wrapping_add(other[1])];
}

/// For each lane, the sum of the amounts whose masks have its bit.
#[inline]
fn by_lane<'p>(masks: &[Mask], amounts: impl Iterator<Item = &'p Pair>) -> [Pair; LANES] {
    // Most amounts count in all lanes or in none. So all lanes are first taken to be like lane 0.
    let (mut common, mut differences) = ([0; 2], [[0; 2]; LANES]);
    for (&mask, amount) in masks.iter().zip(amounts) {
        let in_first = u64::from(mask & 1).wrapping_neg();
        add(&mut common, &amount.map(|number| number & in_first));
        for lane in lanes_of(mask ^ in_first as Mask) {
            add(&mut differences[lane], &amount.map(|number| (number ^ in_first).wrapping_sub(in_first)));
        }
    }
    differences.iter_mut().for_each(|difference| add(difference, &common));
    differences
}

/// It is the same for every provider.
pub(super) struct Workload {
    /// By position: the nanoseconds and the multiply-accumulates.
    work: Vec<Pair>,
    total: Pair,
    flows: Vec<Flow>,
    /// Each further reader of a flow, after the index of that.
    other_readers: Vec<(u32, u32)>,
    /// The model's own inputs and outputs.
    ends: Crossings,
    pub costs: Rc<Costs>,
}

/// A value that must cross if its producer and any of its readers are on different sides.
struct Flow {
    producer: u32,
    reader: u32,
    /// How often, and the bytes in all.
    crossing: Pair,
}

/// What falls to the provider under one choice of nodes.
#[derive(Clone, Copy, Default)]
pub(super) struct Part {
    work: Pair,
    crossings: Pair,
}

impl Workload {
    pub(super) fn new(flat: &FlatGraph, costs: Rc<Costs>) -> Self {
        let (model, nodes) = (flat.model, &flat.nodes);
        let (mut flows, mut readers) = (Vec::with_capacity(nodes.len()), Vec::new());
        // A node in the body of a function has no position of its own.
        let position = |node: NodeId| Some(flat.position(node)).filter(|&at| nodes[at] == node).map(|at| at as u32);
        let reads_only_sizes = |node: NodeId| matches!(model[node].op, Op::Shape | Op::Size);
        let most = u64::MAX / (nodes.len() + model.value_limit()).max(1) as u64;
        let mut is_size = vec![false; model.value_limit()];
        for (producer, &node) in (0..).zip(nodes) {
            let is_shape_arithmetic = !model[node].nests
                && model.operands(node).all(|input| is_size[input.index()] || model[input].constant)
                && model[node].results().all(|result| costs.bytes(result) <= MOST_SIZE_BYTES);
            if is_shape_arithmetic || reads_only_sizes(node) || model[node].op == Op::Constant {
                model[node].results().for_each(|result| is_size[result.index()] = true);
                continue;
            }
            let mut flow = |value: ValueId, runs: u64| {
                let all = model.uses(value).map(|reader| reader.node);
                let running = all.filter(|&reader| costs.of(reader).runs > 0 && !reads_only_sizes(reader));
                // The node that holds a subgraph reads its outputs.
                let holder = model[model[value].graph].parent.filter(|_| model[value].is_graph_output());
                let mut first = None;
                let index = flows.len() as u32;
                running.chain(holder).filter_map(position).for_each(|reader| match first {
                    Some(_) => readers.push((index, reader)),
                    None => first = Some(reader),
                });
                let crossing = [runs, costs.bytes(value).saturating_mul(runs)].map(|amount| amount.min(most));
                flows.extend(first.map(|reader| Flow { producer, reader, crossing }));
            };
            model[node].results().for_each(|result| flow(result, costs.of(node).runs));
            for body in model[node].subgraphs().map(|body| &model[body]) {
                let runs = body.nodes().first().map_or(0, |&first| costs.of(first).runs);
                body.inputs.iter().for_each(|&input| flow(input, runs));
            }
        }
        let (main, mut ends) = (&model[GraphId::MAIN], Crossings::default());
        for &value in main.inputs.iter().chain(main.outputs()).filter(|&&value| !model[value].is_stored()) {
            ends.add(Crossings { count: 1, bytes: costs.bytes(value) });
        }
        let work_of = |&node: &NodeId| [costs.of(node).nanoseconds, costs.of(node).macs].map(|amount| amount.min(most));
        let (work, mut total): (Vec<_>, _) = (nodes.iter().map(work_of).collect(), [0; 2]);
        work.iter().for_each(|work| add(&mut total, work));
        Self { work, total, flows, other_readers: readers, ends, costs }
    }

    /// Bit N of a node's mask says whether the provider takes it under choice N.
    pub(super) fn divide(&self, masks: &[Mask]) -> [Part; LANES] {
        let apart = |a: u32, b: u32| masks[a as usize] ^ masks[b as usize];
        let mut crossed: Vec<_> = self.flows.iter().map(|flow| apart(flow.producer, flow.reader)).collect();
        for &(flow, reader) in &self.other_readers {
            crossed[flow as usize] |= apart(self.flows[flow as usize].producer, reader);
        }
        let work = by_lane(masks, self.work.iter());
        let crossings = by_lane(&crossed, self.flows.iter().map(|flow| &flow.crossing));
        std::array::from_fn(|lane| Part { work: work[lane], crossings: crossings[lane] })
    }

    pub(super) fn figures(&self, part: &Part, profile: &Profile) -> Work {
        let [count, bytes] = if profile.runs_on_cpu { [0; 2] } else { part.crossings };
        let [work_percent, mac_percent] =
            [0, 1].map(|at| Percent::of(100.0 * part.work[at] as f64 / self.total[at].max(1) as f64));
        let gain = profile.device.gain(self.total[0], part.work[0], Crossings { count, bytes });
        Work { work_percent, mac_percent, copied_bytes: bytes, gain }
    }

    /// The thousandths of the work in each partition.
    pub(super) fn by_partition(&self, partitions: &Partitions) -> Box<[u16]> {
        // The last is the CPU's.
        let mut times = SmallVec::<[u64; 64]>::from_elem(0, partitions.sizes.len() + 1);
        let times = &mut times[..];
        for (&slot, &[time, _]) in partitions.slots.iter().zip(&self.work) {
            times[(slot as usize).min(partitions.sizes.len())] += time;
        }
        times[..partitions.sizes.len()].iter().map(|&time| cost::thousandths(time, self.total[0])).collect()
    }

    /// Whether the model's own inputs and outputs would use up the gain even if the provider took every node.
    pub(super) fn is_too_small(&self, profile: &Profile) -> bool {
        let all = self.total[0];
        let gain = |crossings| profile.device.gain(all, all, crossings);
        !profile.runs_on_cpu && gain(self.ends) < MAYBE_FROM.min(gain(Crossings::default()))
    }
}
