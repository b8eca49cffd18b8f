//! What `inspect` prints for people: a line a node, with subgraphs indented under theirs.

use std::fmt::{self, Display, Formatter};

use crate::catalog::Domain;
use crate::cost::NodeCost;
use crate::ir::{GraphId, NodeId, ValueId};
use crate::model::Inspection;
use crate::text::{byte_size, counted, in_thousands, printable};

impl Display for Inspection<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let model = &self.model;
        let opsets: Vec<_> = model.opsets.iter().map(|(domain, version)| format!("{domain} {version}")).collect();
        let nodes = counted(model.all_nodes().count(), "node");
        line(f, 0, &format!("{nodes}; IR version {}; opsets: {}", model.ir_version, opsets.join(", ")))?;
        if let [name, version] = model.producer
            && !name.is_empty()
        {
            line(f, 0, format!("made by {name} {version}").trim_end())?;
        }
        writeln!(f)?;
        self.write_graph(f, GraphId::MAIN, 0)?;
        self.write_footprint(f)?;
        if let Some(assignment) = &self.assignment {
            let taken: usize = assignment.partitions().iter().map(Vec::len).sum();
            writeln!(
                f,
                "\nThe provider takes {taken} of {nodes}, in {}.",
                counted(assignment.partitions().len(), "partition")
            )?;
        }
        if let Some(trace) = &self.trace {
            writeln!(f, "\n{}", if trace.fired.is_empty() { "No rewrite fired." } else { "Rewrites that fired:" })?;
            trace.fired.iter().try_for_each(|(rewrite, count)| writeln!(f, "{count:>7}  {rewrite}"))?;
        }
        Ok(())
    }
}

impl Inspection<'_> {
    fn write_footprint(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let footprint = &self.footprint;
        let [parameters, macs] = [footprint.parameters, footprint.macs].map(in_thousands);
        let [largest, peak] = [footprint.largest_value_bytes, footprint.peak_bytes].map(byte_size);
        let time = self.costs.total().nanoseconds as f64 / 1e6;
        writeln!(
            f,
            "\nParameters: {parameters}. Multiply-accumulates: {macs}. Estimated time on one CPU core: {time:.2} ms."
        )?;
        writeln!(f, "Largest value: {largest}. Peak activation memory: {peak}.")?;
        match footprint.assumed_sizes.is_empty() {
            true => Ok(()),
            false => line(f, 0, &format!("Assumed for these figures: {}", footprint.assumed_sizes.join("; "))),
        }
    }

    /// `2.4% of the time, 115,605,504 MACs, 9.6 MB`.
    fn cost(&self, node: NodeId) -> String {
        let &NodeCost { runs, macs, bytes, nanoseconds, .. } = self.costs.of(node);
        let share = 100.0 * nanoseconds as f64 / self.costs.total().nanoseconds.max(1) as f64;
        let parts = [
            Some(if runs == 0 { "does not run".to_owned() } else { format!("{share:.1}% of the time") }),
            (macs > 0).then(|| format!("{} MACs", in_thousands(macs))),
            (bytes > 0).then(|| byte_size(bytes)),
            (runs > 1).then(|| format!("in {runs} runs")),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
    }

    fn write_graph(&self, f: &mut Formatter<'_>, graph: GraphId, depth: usize) -> fmt::Result {
        let graph = &self.model[graph];
        graph.inputs.iter().try_for_each(|&input| line(f, depth, &format!("input {}", self.typed(input))))?;
        graph.nodes().iter().try_for_each(|&node| self.write_node(f, node, depth + 1))?;
        graph.outputs().iter().try_for_each(|&output| line(f, depth, &format!("output {}", self.typed(output))))
    }

    fn write_node(&self, f: &mut Formatter<'_>, id: NodeId, depth: usize) -> fmt::Result {
        let node = &self.model[id];
        let outputs: Vec<_> = node.results().map(|output| self.typed(output)).collect();
        let inputs: Vec<_> = self.model.inputs(id).iter().map(|&input| self.operand(input)).collect();
        let operator = match node.operator.domain.0 == Domain::Onnx.name().as_bytes() {
            true => node.operator.op_type.to_string(),
            false => format!("{}.{}", node.operator.domain, node.operator.op_type),
        };
        line(f, depth, &format!("{} = {operator}({})  # {}", outputs.join(", "), inputs.join(", "), self.cost(id)))?;
        if let Some(reason) = self.fallback(id) {
            line(f, depth + 2, &format!("on the CPU: {reason}"))?;
        }
        for attr in node.attrs {
            for &graph in attr.value.graphs() {
                line(f, depth + 1, &format!("{}:", attr.name))?;
                self.write_graph(f, graph, depth + 2)?;
            }
        }
        Ok(())
    }

    fn typed(&self, value: ValueId) -> String {
        format!("{}: {}", self.model.value_name(value), self.model.type_text(self.model[value].ty))
    }

    /// An initializer has no line of its own, so its type stands where it is used.
    fn operand(&self, input: Option<ValueId>) -> String {
        match input.map(|value| (value, &self.model[value])) {
            Some((_, value)) if value.constant && value.producer.is_none() => {
                format!("const {}", self.model.type_text(value.ty))
            }
            Some((value, _)) => self.model.value_name(value).into_owned(),
            None => "_".to_owned(),
        }
    }
}

fn line(f: &mut Formatter<'_>, depth: usize, text: &str) -> fmt::Result {
    writeln!(f, "{:indent$}{}", "", printable(text), indent = 2 * depth)
}
