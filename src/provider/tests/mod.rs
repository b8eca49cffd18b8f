//! Tests of the whole module, through [`ProviderSet`].

mod advice;
mod conditions;
mod failures;
mod ids;
mod partitions;
mod profiles;
mod rounds;

use super::profile::Profile;
use super::*;
use crate::infer::{self, InferenceMode};
use crate::ir::Model;
use crate::testing;

/// The set for `nnapi`, or for `nnapi@1.24`.
fn provider_set(target: &str, rules: Rules) -> ProviderSet {
    let (provider, releases) = target.split_once('@').unwrap_or((target, "1.32"));
    let releases = parse_releases(releases).unwrap();
    ProviderSet::new(&ProviderChoice { providers: vec![provider.to_owned()], releases, rules }).unwrap()
}

/// The set for a profile given as text.
fn custom_set(source: &str) -> ProviderSet {
    ProviderSet::of_text(source).unwrap()
}

fn model(text: &str) -> Model<'static> {
    let mut model = testing::model(text);
    infer::run(&mut model, InferenceMode::Runtime);
    model
}

fn placement(set: &ProviderSet, text: &str) -> Placement {
    placement_of(set, &model(text))
}

fn placement_of(set: &ProviderSet, model: &Model) -> Placement {
    set.assess(model, IfFixed::Optimised(None), crate::catalog::Releases::ALL)[0].placement(View::AsIs).unwrap().clone()
}

/// The placement under `nnapi`, or under `nnapi@1.24`.
fn under(target: &str, text: &str) -> Placement {
    placement(&provider_set(target, Rules::Provider), text)
}

/// The lines of a table of cases that are neither blank nor comments.
fn cases(table: &str) -> impl Iterator<Item = &str> {
    table.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
}

/// The id, the sentence and the nodes of each unchecked condition.
fn unchecked(placement: &Placement) -> Vec<(&str, &str, u32)> {
    placement.unchecked.iter().map(|row| (row.condition.id().as_str(), row.condition.sentence(), row.nodes)).collect()
}

/// Why the node named `probe` stays on the CPU.
fn fallback(set: &ProviderSet, model: &Model) -> Option<String> {
    let node = model.all_nodes().find(|&node| model[node].name.0 == b"probe").unwrap();
    set.place(model, 0).unwrap().fallback(node).map(str::to_owned)
}

/// A model of one node, named `probe`, from the one-line form that `tools/probe_providers.py` describes.
fn one_node(probe: &str) -> Model<'static> {
    let mut words = probe.split_whitespace();
    let (operator, opset) = words.next().and_then(|head| head.rsplit_once('-')).unwrap();
    let mut text = match operator.split_once(':') {
        Some((domain, _)) => format!("opset 21; opset {domain} {opset}\n"),
        None => format!("opset {opset}\n"),
    };
    let (mut inputs, mut attributes, mut result) = (Vec::new(), Vec::new(), "1");
    for word in words {
        let (head, values) = word.split_once('=').map_or((word, None), |(head, values)| (head, Some(values)));
        match (word.strip_prefix("->"), values) {
            (Some(outputs), _) => result = outputs,
            _ if word == "_" => inputs.push(word.to_owned()),
            (_, Some(value)) if !head.contains('[') => attributes.push(format!("{head}={}", attribute(value))),
            _ => inputs.push(input(&mut text, &format!("in{}", inputs.len()), head, values)),
        }
    }
    let outputs: Vec<_> = (0..result.parse().unwrap_or(1)).map(|index| format!("out{index}")).collect();
    let (operator, attributes, inputs) = (operator.replace(':', "."), attributes.join(","), inputs.join(","));
    text += &format!("{} = {operator}<{attributes}>({inputs}) as probe\n", outputs.join(","));
    let outputs = match result.strip_prefix("q:") {
        Some(elem) => vec![quantiser(&mut text, "QuantizeLinear", "out0", elem)],
        None => outputs,
    };
    model(&outputs.iter().fold(text, |text, output| format!("{text}output {output}\n")))
}

fn attribute(value: &str) -> String {
    match value.strip_prefix('[').and_then(|list| list.strip_suffix(']')) {
        Some(list) => format!("[{}]", list.split(',').map(attribute).collect::<Vec<_>>().join(",")),
        None if value.parse::<f64>().is_ok() => value.to_owned(),
        None => format!("\"{value}\""),
    }
}

/// Declares an input or constant, and returns the name by which the node reads it.
fn input(text: &mut String, name: &str, word: &str, values: Option<&str>) -> String {
    let ty = word.trim_start_matches("q:");
    let (elem, sizes) = ty.trim_end_matches(']').split_once('[').unwrap();
    *text += &match values {
        None => format!("input {name}: {ty}\n"),
        Some(values) => {
            let count = sizes.split_terminator(',').map(|size| size.parse::<usize>().unwrap()).product();
            let values: Vec<_> = values.split(',').cycle().take(count).collect();
            format!("const {name}: {ty} = {{{}}}\n", values.join(","))
        }
    };
    if ty == word { name.to_owned() } else { quantiser(text, "DequantizeLinear", name, elem) }
}

fn quantiser(text: &mut String, op: &str, source: &str, elem: &str) -> String {
    *text += &format!("const {source}_s: float[] = {{0.00390625}}; const {source}_z: {elem}[] = {{0}}\n");
    *text += &format!("{source}_q = {op}({source}, {source}_s, {source}_z)\n");
    format!("{source}_q")
}
