//! Node lists: the input tensor, the nodes and the output tensor, one name a line.

use rustc_hash::FxHashSet;

use super::error::Fault;
use super::names::{Names, spelt};
use crate::ir::{GraphId, Model, NodeId, Role, ValueId};
use crate::text::numbered_lines;

pub(super) struct NodeList {
    pub input: ValueId,
    pub nodes: Vec<NodeId>,
    pub output: ValueId,
}

impl NodeList {
    pub fn read(text: &str, model: &Model, names: &Names) -> Result<Self, Fault> {
        let is_name = |line: &str| names.find_value(line).is_some() || !names.find_nodes(line).is_empty();
        let is_comment = |line: &str| line.trim_start().starts_with('#') && !is_name(line);
        let lines: Vec<_> =
            numbered_lines(text).filter(|(_, line)| !line.trim().is_empty() && !is_comment(line)).collect();
        let [first, ref middle @ .., last] = lines[..] else { return Err(Fault::ShortList) };
        let on_line = |line, fault| Fault::OnLine { line, fault: Box::new(fault) };
        let tensor = |(line, name)| names.value(name).map_err(|fault| on_line(line, fault));
        let input = tensor(first)?;
        let (mut nodes, mut seen) = (Vec::new(), FxHashSet::default());
        for &(line, name) in middle {
            // A node and another node's output may share a name, and then a full list has it twice.
            let is_repeat = !seen.insert(name);
            match (names.find_nodes(name), names.find_value(name)) {
                ([], None) => return Err(on_line(line, names.unknown_node(name))),
                (named @ [_, ..], _) if !is_repeat => nodes.extend(named),
                (_, value) => nodes.extend(value.and_then(|value| model[value].producer)),
            }
        }
        let output = tensor(last)?;
        nodes.extend(model[output].producer);
        Ok(Self { input, nodes, output })
    }
}

/// The list that selects the whole of a model as written. A node without a name of its own goes by its first output.
pub(super) fn write(model: &Model) -> Result<String, Fault> {
    let main = &model[GraphId::MAIN];
    let input = main.inputs.iter().find(|&&input| model[input].role == Role::Input).or(main.inputs.first());
    let (Some(&input), Some(&output)) = (input, main.outputs().first()) else { return Err(Fault::NoEnds) };
    let names = Names::of(model);
    let nodes = main.nodes().iter().flat_map(|&node| {
        let name = spelt(model[node].name);
        if names.find_nodes(&name) == [node] && !name.is_empty() {
            return vec![name];
        }
        let Some(result) = model[node].results().next().map(|result| spelt(model[result].name)) else { return vec![] };
        // The first mention of a name goes to the nodes that have it, and those that share one never mention it.
        let mentions = if names.find_nodes(&result).len() > 1 { 2 } else { 1 };
        vec![result; mentions]
    });
    let lines = [spelt(model[input].name)].into_iter().chain(nodes).chain([spelt(model[output].name)]);
    Ok(lines.map(|line| line.into_owned() + "\n").collect())
}
