//! From the names that a user types to the values and nodes of the main graph, and back.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::error::Fault;
use crate::ir::{GraphId, Model, Name, NodeId, ValueId};
use crate::sorting;
use crate::text;

/// Things by name. A name that cannot stand on a line of text is also found under its [`spelt`] form.
struct ByName<'a, T>(FxHashMap<Cow<'a, str>, SmallVec<[T; 1]>>);

impl<'a, T: Copy> ByName<'a, T> {
    fn new(named: impl Iterator<Item = (Name<'a>, T)>) -> Self {
        let (mut table, mut aliases) = (Self(FxHashMap::default()), Vec::new());
        for (name, item) in named.filter(|(name, _)| !name.is_empty()) {
            let (text, spelt) = (name.text(), spelt(name));
            aliases.extend((spelt != text).then_some((spelt, item)));
            table.0.entry(text).or_default().push(item);
        }
        for (alias, item) in aliases {
            table.0.entry(alias).or_insert([item].into());
        }
        table
    }

    fn get(&self, typed: &str) -> &[T] {
        self.0.get(typed).or_else(|| self.0.get(typed.trim())).map_or(&[], |items| items)
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(|name| &**name)
    }
}

pub(super) struct Names<'m, 'a> {
    model: &'m Model<'a>,
    values: ByName<'a, ValueId>,
    nodes: ByName<'a, NodeId>,
}

impl<'m, 'a> Names<'m, 'a> {
    pub fn of(model: &'m Model<'a>) -> Self {
        let values = ByName::new(model.values_of(GraphId::MAIN).map(|value| (model[value].name, value)));
        let nodes = ByName::new(model[GraphId::MAIN].nodes().iter().map(|&node| (model[node].name, node)));
        Self { model, values, nodes }
    }

    pub fn find_value(&self, typed: &str) -> Option<ValueId> {
        self.values.get(typed).last().copied()
    }

    /// Some exporters give several nodes one name.
    pub fn find_nodes(&self, typed: &str) -> &[NodeId] {
        self.nodes.get(typed)
    }

    pub fn value(&self, typed: &str) -> Result<ValueId, Fault> {
        self.find_value(typed).ok_or_else(|| match self.find_nodes(typed).first() {
            Some(&node) => {
                let hint = format!("that is a node, which computes {}", listed(self.model, self.model[node].results()));
                Fault::UnknownName { what: "tensor", name: typed.to_owned(), hint }
            }
            None => self.unknown("tensor", typed, self.values.names().collect()),
        })
    }

    /// Looks in the subgraphs too.
    pub fn value_anywhere(&self, typed: &str) -> Result<ValueId, Fault> {
        self.value(typed).or_else(|fault| {
            let mut values = self.model.graphs().into_iter().flat_map(|graph| self.model.values_of(graph));
            values.find(|&value| self.model[value].name.text() == typed).ok_or(fault)
        })
    }

    pub fn unknown_node(&self, typed: &str) -> Fault {
        self.unknown("node or tensor", typed, self.nodes.names().chain(self.values.names()).collect())
    }

    fn unknown(&self, what: &'static str, typed: &str, mut known: Vec<&str>) -> Fault {
        let (model, name) = (self.model, typed.to_owned());
        let is_typed = |name: Name| !name.is_empty() && name.text() == typed.trim();
        let holds = |&graph: &GraphId| {
            model.values_of(graph).any(|value| is_typed(model[value].name))
                || model[graph].nodes().iter().any(|&node| is_typed(model[node].name))
        };
        if let Some(graph) = model.graphs().into_iter().skip(1).find(holds) {
            return Fault::InsideSubgraph { name, place: place_of(model, graph) };
        }
        sorting::sort(&mut known);
        known.dedup();
        let hint = match &text::suggestions(typed, known)[..] {
            [] => "`zooscan inspect --skip-optimize` lists the names".to_owned(),
            close => format!("did you mean \"{}\"?", close.join("\" or \"")),
        };
        Fault::UnknownName { what, name, hint }
    }
}

/// A name as it can stand on one line of a file or a terminal.
pub(super) fn spelt(name: Name<'_>) -> Cow<'_, str> {
    let text = name.text();
    let shown = text::printable(&text);
    if shown.trim() == text { text } else { shown.trim().to_owned().into() }
}

/// Where a subgraph is: `the then_branch of If node "choose"`.
pub(super) fn place_of(model: &Model, graph: GraphId) -> String {
    let holders = std::iter::successors(Some(graph), |&graph| Some(model[model[graph].parent?].graph));
    let places = holders.filter_map(|graph| {
        let node = model[graph].parent?;
        let attr = model[node].attrs.iter().find(|attr| attr.value.graphs().contains(&graph))?;
        Some(format!("the {} of {}", attr.name, model.describe(node)))
    });
    places.collect::<Vec<_>>().join(", in ")
}

/// The first few of `values` by name, for a message.
pub(super) fn listed(model: &Model, values: impl IntoIterator<Item = ValueId>) -> String {
    const MOST_NAMED: usize = 10;
    let mut values = values.into_iter();
    let named: Vec<_> = values.by_ref().take(MOST_NAMED).map(|v| format!("\"{}\"", spelt(model[v].name))).collect();
    match values.count() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
