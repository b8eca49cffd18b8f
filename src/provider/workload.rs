//! The work in a flattened graph and the values that flow through it, to be divided between a provider and the CPU.

use std::rc::Rc;

use super::device::{Crossings, Percent};
use super::flat_graph::FlatGraph;
use super::partition::{LANES, ON_CPU, Partitions};
use super::profile::Profile;
use super::verdict::MAYBE_FROM;
use super::work::Work;
use crate::catalog::Op;
use crate::cost::Costs;
use crate::ir::{GraphId, NodeId, ValueId};

/// A result of shape arithmetic is no larger: one `int64` for each of 64 axes.
const MOST_SIZE_BYTES: u64 = 512;

/// It is the same for every provider.
pub(super) struct Workload {
    pub costs: Rc<Costs>,
    /// By position: the nanoseconds and the multiply-accumulates.
    work: Vec<[u64; 2]>,
    flows: Vec<Flow>,
    /// The readers of all flows, each flow's side by side.
    readers: Vec<u32>,
    /// The model's own inputs and outputs.
    ends: Crossings,
}

/// A value that must cross if its producer and any of its readers are on different sides.
struct Flow {
    producer: u32,
    /// Where its readers end.
    end: u32,
    crossing: Crossings,
}

/// What falls to the provider under one choice of nodes.
#[derive(Clone, Copy, Default)]
pub(super) struct Part {
    nanoseconds: u64,
    macs: u64,
    crossings: Crossings,
}

impl Part {
    fn add(&mut self, other: &Self) {
        self.nanoseconds = self.nanoseconds.saturating_add(other.nanoseconds);
        self.macs = self.macs.saturating_add(other.macs);
        self.crossings.add(other.crossings);
    }
}

impl Workload {
    pub(super) fn new(flat: &FlatGraph, costs: Rc<Costs>) -> Self {
        let (model, nodes) = (flat.model, &flat.nodes);
        let (mut flows, mut readers) = (Vec::with_capacity(nodes.len()), Vec::with_capacity(2 * nodes.len()));
        // A node in the body of a function has no position of its own.
        let position = |node: NodeId| Some(flat.position(node)).filter(|&at| nodes[at] == node).map(|at| at as u32);
        let reads_only_sizes = |node: NodeId| matches!(model[node].op, Op::Shape | Op::Size);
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
                readers.extend(running.chain(holder).filter_map(position));
                let crossing = Crossings { count: runs, bytes: costs.bytes(value).saturating_mul(runs) };
                flows.push(Flow { producer, end: readers.len() as u32, crossing });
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
        let work = nodes.iter().map(|&node| [costs.of(node).nanoseconds, costs.of(node).macs]).collect();
        Self { costs, work, flows, readers, ends }
    }

    /// Bit N of a node's mask says whether the provider takes it under choice N.
    pub(super) fn divide(&self, masks: &[u8]) -> [Part; LANES] {
        // Most nodes and flows are alike under all choices, and are added up once.
        let (mut parts, mut common) = ([Part::default(); LANES], Part::default());
        let mut add = |mut lanes: u8, part: Part| {
            if lanes == u8::MAX {
                return common.add(&part);
            }
            while lanes != 0 {
                parts[lanes.trailing_zeros() as usize].add(&part);
                lanes &= lanes - 1;
            }
        };
        for (&mask, &[nanoseconds, macs]) in masks.iter().zip(&self.work) {
            add(mask, Part { nanoseconds, macs, ..Part::default() });
        }
        let mut start = 0;
        for flow in &self.flows {
            let (own, readers) = (masks[flow.producer as usize], &self.readers[start..flow.end as usize]);
            let lanes = readers.iter().fold(0, |lanes, &reader| lanes | (masks[reader as usize] ^ own));
            add(lanes, Part { crossings: flow.crossing, ..Part::default() });
            start = flow.end as usize;
        }
        parts.iter_mut().for_each(|part| part.add(&common));
        parts
    }

    pub(super) fn figures(&self, part: &Part, profile: &Profile) -> Work {
        let (all, crossings) =
            (self.costs.total(), if profile.runs_on_cpu { Crossings::default() } else { part.crossings });
        let percent = |part: u64, all: u64| Percent::of((100.0 * part as f64 / all.max(1) as f64).min(100.0));
        Work {
            work_percent: percent(part.nanoseconds, all.nanoseconds),
            mac_percent: percent(part.macs, all.macs),
            copied_bytes: crossings.bytes,
            gain: profile.device.gain(all.nanoseconds, part.nanoseconds, crossings),
        }
    }

    /// The thousandths of the work in each partition that is kept.
    pub(super) fn by_partition(&self, partitions: &Partitions) -> Box<[u16]> {
        let mut times = vec![0_u64; partitions.sizes.len()];
        for (&slot, &[time, _]) in partitions.slots.iter().zip(&self.work).filter(|node| *node.0 != ON_CPU) {
            times[slot as usize] = times[slot as usize].saturating_add(time);
        }
        let kept = times.into_iter().zip(&partitions.sizes).filter(|partition| *partition.1 > 0);
        kept.map(|(time, _)| self.costs.thousandths(time)).collect()
    }

    /// Whether the model's own inputs and outputs would use up the gain even if the provider took every node.
    pub(super) fn is_too_small(&self, profile: &Profile) -> bool {
        let all = self.costs.total().nanoseconds;
        let gain = |crossings| profile.device.gain(all, all, crossings);
        !profile.runs_on_cpu && gain(self.ends) < MAYBE_FROM.min(gain(Crossings::default()))
    }
}
