//! The text that describes an operator's body, and the choice of its steps for one node.
//!
//! ```text
//! inputs X bias                          the body's names for the node's inputs; `outputs` likewise
//! default alpha f:1.5                    for an attribute that the node leaves out
//! fact input1 no yes                     something that the body depends on, and the values that it is known for
//! input1=yes&opset=18,19 | Add Z X,bias  a step: when it applies, its operator, outputs, inputs and attributes
//! | loop/Neg a b                         a step that always applies, in the subgraph `loop`
//! ```
//!
//! Alternative conditions are separated by spaces, and `-` is an empty list of names. A fact is `opset`, `elemN` or
//! `rankN` (of input N), `inputN` or `outputN` (whether it is given), `grouped` (whether query heads share keys) or an
//! attribute. A value that is not listed counts as `-` if it is negative, or else as `*`.
//!
//! A value is `i:1`, `f:0.5`, `s:text`, `is:1,2`, `fs:1,2`, `@name` (the node's attribute), `g:name:inputs:outputs`
//! (a subgraph) or `t:type:sizes:elements`. A tensor's elements may be `@name`, or `?` where they are computed from an
//! attribute; its sizes may be `n`, for a list of any length. `@channels` is that size of the node's input or weights.

use std::borrow::Cow;

use crate::ir::{AttrValue, Data, Dim, ElemType, Model, NodeId, Tensor, Type};

const ANY: &str = "*";
const NEGATIVE: &str = "-";

/// One node of a body.
pub(super) struct Step<'a> {
    /// Empty for the body itself.
    pub graph: &'a str,
    pub op_type: &'a str,
    pub outputs: &'a str,
    pub inputs: &'a str,
    /// Separated by spaces.
    pub attrs: &'a str,
}

#[derive(Default)]
pub(super) struct Recipe<'a> {
    pub inputs: &'a str,
    pub outputs: &'a str,
    /// A subgraph's steps come after the step that holds it.
    pub steps: Vec<Step<'a>>,
    defaults: Vec<(&'a str, &'a str)>,
}

/// The names in a list. An empty one is an omitted input or output.
pub(super) fn names(list: &str) -> impl Iterator<Item = &str> {
    list.split(',').filter(|&name| name != "-")
}

impl<'a> Recipe<'a> {
    /// `None` if no step suits the node.
    pub(super) fn for_node(model: &Model<'a>, node: NodeId, text: &'a str) -> Option<Self> {
        let mut recipe = Self::default();
        let mut facts = Vec::new();
        for line in text.lines() {
            if let Some((guard, step)) = line.split_once('|') {
                if holds(guard, &facts) {
                    recipe.steps.push(Step::parse(step.trim_ascii_start())?);
                }
                continue;
            }
            match line.split_once(' ')? {
                ("inputs", names) => recipe.inputs = names,
                ("outputs", names) => recipe.outputs = names,
                ("default", default) => recipe.defaults.push(default.split_once(' ')?),
                (_, fact) => {
                    let (name, listed) = fact.split_once(' ')?;
                    let actual = recipe.fact(model, node, name);
                    let sign = if actual.starts_with(NEGATIVE) { NEGATIVE } else { ANY };
                    let find = |wanted: &str| listed.split(' ').find(|&value| value == wanted);
                    facts.push((name, find(&actual).or_else(|| find(sign)).or_else(|| find(ANY))?));
                }
            }
        }
        recipe.steps.sort_by_key(|step| step.graph.len());
        (!recipe.steps.is_empty()).then_some(recipe)
    }

    fn fact(&self, model: &Model<'a>, node: NodeId, name: &str) -> Cow<'a, str> {
        let index = |prefix| name.strip_prefix(prefix)?.parse::<usize>().ok();
        let given = |is_given| Some(if is_given { "yes" } else { "no" }.into());
        let value = match name {
            "opset" => Some(model[node].operator.opset.to_string().into()),
            "grouped" => given(model[node].int("q_num_heads") != model[node].int("kv_num_heads")),
            _ if let Some(index) = index("input") => given(model.input(node, index).is_some()),
            _ if let Some(index) = index("output") => given(model[node].output(index).is_some()),
            _ if let Some(index) = index("elem") => {
                model.input(node, index).and_then(|input| model.elem(input)).map(|elem| elem.name().into())
            }
            _ if let Some(index) = index("rank") => {
                model.input(node, index).and_then(|input| model[input].ty.rank()).map(|rank| rank.to_string().into())
            }
            _ => self.attr(model, node, name).map(|value| match value {
                AttrValue::Int(number) => number.to_string().into(),
                AttrValue::Float(number) => number.to_string().into(),
                AttrValue::String(text) => String::from_utf8_lossy(text),
                _ => ANY.into(),
            }),
        };
        value.unwrap_or("absent".into())
    }

    fn attr(&self, model: &Model<'a>, node: NodeId, name: &str) -> Option<AttrValue<'a>> {
        let default = || self.value(model, node, self.defaults.iter().find(|default| default.0 == name)?.1);
        let size = |input, axis: usize| model.shape(model.input(node, input)?)?.get(axis)?.known();
        match name {
            "channels" => size(0, 1).or_else(|| size(1, 0)).map(AttrValue::Int),
            _ => model[node].attr(name).or_else(default),
        }
    }

    /// Reads any value but a subgraph. `None` for a reference to an attribute that has no value.
    pub(super) fn value(&self, model: &Model<'a>, node: NodeId, text: &'a str) -> Option<AttrValue<'a>> {
        if let Some(name) = text.strip_prefix('@') {
            return self.attr(model, node, name);
        }
        Some(match text.split_once(':')? {
            ("i", number) => AttrValue::Int(number.parse().ok()?),
            ("f", number) => AttrValue::Float(number.parse().ok()?),
            ("is", list) => AttrValue::Ints(model.arena.alloc_slice_copy(&numbers(list)?)),
            ("fs", list) => AttrValue::Floats(model.arena.alloc_slice_copy(&numbers(list)?)),
            ("t", tensor) => AttrValue::Tensor(model.arena.alloc(self.tensor(model, node, tensor)?)),
            (_, text) => AttrValue::String(text.as_bytes()),
        })
    }

    fn tensor(&self, model: &Model<'a>, node: NodeId, text: &'a str) -> Option<Tensor<'a>> {
        let (elem, rest) = text.split_once(':')?;
        let (sizes, elements) = rest.split_once(':')?;
        let elem = ElemType::from_name(elem).or_else(|| ElemType::from_name(&self.fact(model, node, elem)));
        let ints = |list: &[i64]| &*model.arena.alloc_slice_fill_iter(list.iter().copied().map(Dim::Known));
        let floats = |list: &[f64]| Data::Floats(model.arena.alloc_slice_copy(list));
        let is_float = elem.is_some_and(ElemType::is_float);
        let data = match elements.strip_prefix('@').and_then(|name| self.attr(model, node, name)) {
            Some(AttrValue::Int(number)) if !is_float => Data::Ints(ints(&[number])),
            Some(AttrValue::Ints(list)) if !is_float => Data::Ints(ints(list)),
            Some(AttrValue::Float(number)) if is_float => floats(&[number.into()]),
            _ if is_float => numbers(elements).map_or(Data::Derived, |list| floats(&list)),
            _ => numbers(elements).map_or(Data::Derived, |list| Data::Ints(ints(&list))),
        };
        let shape = match data {
            Data::Ints(list) if sizes == "n" || sizes == "1" => Some(ints(&[list.len() as i64])),
            Data::Floats(list) if sizes == "n" => Some(ints(&[list.len() as i64])),
            _ => numbers(sizes).map(|sizes| ints(&sizes)),
        };
        Some(Tensor { ty: Type::Tensor(elem, shape), data })
    }
}

impl<'a> Step<'a> {
    fn parse(text: &'a str) -> Option<Self> {
        let mut words = text.splitn(4, ' ');
        let operator = words.next()?;
        let (graph, op_type) = operator.rsplit_once('/').unwrap_or(("", operator));
        Some(Self { graph, op_type, outputs: words.next()?, inputs: words.next()?, attrs: words.next().unwrap_or("") })
    }
}

fn holds(guard: &str, facts: &[(&str, &str)]) -> bool {
    let is_met = |condition: &str| {
        let (name, allowed) = condition.split_once('=').unwrap_or_default();
        facts.iter().any(|&(fact, value)| fact == name && allowed.split(',').any(|listed| listed == value))
    };
    guard.is_empty() || guard.split_whitespace().any(|alternative| alternative.split('&').all(is_met))
}

fn numbers<T: std::str::FromStr>(list: &str) -> Option<Vec<T>> {
    list.split_terminator(',').map(|number| number.parse().ok()).collect()
}
