//! The model as it would be written, and the one place where plans change it.
//!
//! Its types are never inferred: they are what the file would declare, so that a copy is judged as the file would be.

use rustc_hash::FxHashMap;

use super::site::{Found, MALFORMED, Plan, Site, Step, Term, Why, require};
use crate::catalog::Op;
use crate::ir::{Attr, AttrValue, Data, Dim, GraphId, Model, Name, NodeId, Role, Tensor, Type, ValueId};
use crate::model::infer_as_written;
use crate::write::{Original, raw_elements, reshaped};

/// From here on, arithmetic broadcasts as NumPy does.
const OLDEST_OPSET: u32 = 7;
/// A shorter constant of a function is written again for each call.
const LEAST_SHARED_BYTES: usize = 256;

#[derive(Clone)]
pub(super) struct Draft<'a> {
    pub model: Model<'a>,
    /// The constants that rewrites have added, so that equal ones are written once.
    constants: FxHashMap<(Type<'a>, &'a [u8]), ValueId>,
    /// The large constants of inlined functions, by the address of their bytes, so that each is written once.
    weights: FxHashMap<usize, ValueId>,
    /// What replaced nodes read, which may now be needed no more.
    released: Vec<ValueId>,
}

/// A plan that has been checked.
pub(super) struct Edit<'a> {
    node: NodeId,
    plan: Plan,
    steps: Vec<Step<'a>>,
}

impl<'a> Edit<'a> {
    /// Asks a rewrite for its plan, and checks what holds for all of them.
    pub fn find(at: Site<'_, 'a>, find: &dyn Fn(&Site<'_, 'a>) -> Found) -> Result<Self, Why> {
        let plan = find(&at)?;
        let Site { model, id, node, opset, .. } = at;
        let steps = at.into_steps();
        if let Plan::Replace(results) = &plan {
            require(model.opsets.imported(b"").is_some(), "the model does not import the standard operators")?;
            require(opset >= OLDEST_OPSET, "the model's opset is older than 7")?;
            require(node.op != Op::Custom && !node.nests, MALFORMED)?;
            let is_given = |(index, output): (usize, &Option<ValueId>)| {
                output.is_none_or(|it| !model[it].is_used()) || results.get(index).is_some_and(|&it| it != Term::Absent)
            };
            require(node.outputs.iter().enumerate().all(is_given), "another of its outputs is used")?;
            for step in &steps {
                let Step::Node(op, _, attrs) = step else { continue };
                require(op.schema(opset).is_some(), "the model's opset lacks an operator of the replacement")?;
                require(attrs.iter().all(is_plain), "it has an attribute that cannot be copied")?;
            }
        }
        Ok(Self { node: id, plan, steps })
    }

    /// Whether one node becomes several.
    pub fn adds_nodes(&self) -> bool {
        self.steps.iter().filter(|step| matches!(step, Step::Node(..))).count() > 1
    }
}

fn is_plain(attr: &Attr) -> bool {
    use AttrValue::*;
    matches!(attr.value, Int(_) | Float(_) | String(_) | Ints(_) | Floats(_))
}

impl<'a> Draft<'a> {
    pub fn new(model: Model<'a>) -> Self {
        Self { model, constants: FxHashMap::default(), weights: FxHashMap::default(), released: Vec::new() }
    }

    /// A copy with the shapes that follow from the inputs and the constants. Declared ones may be stale, and are set
    /// aside. Exporters give one name to different sizes, so with the names kept it is no ground for a rewrite.
    pub fn derived(&self, keeps_names: bool) -> Model<'a> {
        let (mut model, arena) = (self.model.clone(), self.model.arena);
        let unnamed = |dim: &Dim| dim.known().map_or(Dim::Unknown, Dim::Known);
        for id in (0..model.value_limit()).map(ValueId::at) {
            let value = model[id];
            let is_fed = value.producer.is_none() && value.graph == GraphId::MAIN;
            model[id].ty = match is_fed {
                _ if value.constant => continue,
                true if keeps_names => continue,
                true => {
                    reshaped(arena, value.ty, &|shape| Some(arena.alloc_slice_fill_iter(shape.iter().map(unnamed))))
                }
                false => reshaped(arena, value.ty, &|_| None),
            };
        }
        infer_as_written(&mut model);
        model
    }

    /// Makes an edit that was found in `derived`. [`Self::finish`] must follow a batch of them.
    pub fn apply(&mut self, edit: Edit<'a>, derived: &Model<'a>, original: &Original<'a>) {
        let model = &mut self.model;
        match edit.plan {
            Plan::Replace(results) => self.replace(edit.node, edit.steps, &results),
            Plan::Freeze(inputs) => {
                for input in inputs {
                    let default = original.stored_tensor(model, input);
                    if let Some(Tensor { ty, data }) = default.filter(|_| model[input].role == Role::DefaultedInput) {
                        model[input].ty = ty;
                        model.make_constant(input, data);
                    }
                }
            }
            Plan::Declare(values) => values.into_iter().for_each(|value| model[value].ty = derived[value].ty),
            Plan::Inline => self.inline(edit.node),
        }
    }

    fn replace(&mut self, id: NodeId, steps: Vec<Step<'a>>, results: &[Term]) {
        let old = self.model[id];
        self.released.extend(self.model.operands(id));
        self.model.remove_node(id);
        let outputs = || old.outputs.iter().zip(results).filter_map(|(&output, &result)| Some((output?, result)));
        let mut heirs = FxHashMap::default();
        outputs().for_each(|(output, result)| _ = heirs.entry(result).or_insert(output));
        let stem = old.results().next().map_or(Name::default(), |output| self.model[output].name);
        let mut made: Vec<ValueId> = Vec::new();
        let value_of = |term, made: &[ValueId]| match term {
            Term::Value(value) => Some(value),
            Term::Step(index) => Some(made[index]),
            Term::Absent => None,
        };
        for (index, step) in steps.into_iter().enumerate() {
            let value = match step {
                Step::Constant(tensor) => self.constant(tensor),
                Step::Node(op, inputs, attrs) => {
                    let heir = heirs.get(&Term::Step(index)).copied();
                    let output = heir.unwrap_or_else(|| {
                        let name = self.model.arena.alloc_slice_copy(&[stem.0, b"/", op.name().as_bytes()].concat());
                        self.model.add_value(old.graph, Name(name), Type::UNKNOWN)
                    });
                    let inputs: Vec<_> = inputs.into_iter().map(|term| value_of(term, &made)).collect();
                    self.model.add_node(op, &inputs, &attrs, output);
                    output
                }
            };
            made.push(value);
        }
        // Every value keeps its name and its readers, so no other node changes. The runtime removes such an Identity.
        for (output, result) in outputs() {
            if let Some(value) = value_of(result, &made).filter(|&value| value != output) {
                self.model.add_node(Op::Identity, &[Some(value)], &[], output);
            }
        }
        // No two nodes of a graph may have one name, so only one takes that of the old node.
        if let Some(heir) = old.results().find_map(|output| self.model[output].producer) {
            self.model[heir].name = old.name;
        }
        self.released.extend(made);
    }

    /// Always in the main graph: below IR version 4 it must be an input too, which a subgraph could not have.
    fn constant(&mut self, Tensor { ty, data }: Tensor<'a>) -> ValueId {
        let model = &mut self.model;
        let bytes = ty.elem().and_then(|elem| raw_elements(model, elem, data)).unwrap_or_default();
        let tensor = Tensor { ty, data: Data::Raw(bytes) };
        *self.constants.entry((ty, bytes)).or_insert_with(|| model.add_constant(GraphId::MAIN, Name(b"fixed"), tensor))
    }

    /// Replaces a call by its body, and so too the calls in that.
    fn inline(&mut self, call: NodeId) {
        let (model, mut pending) = (&mut self.model, vec![call]);
        self.released.extend(model.operands(call));
        while let Some(id) = pending.pop() {
            // Each call's nodes have the same names.
            model[id].name = Name::default();
            let node = model[id];
            if let Some(output) = node.output(0).filter(|_| node.op == Op::Constant)
                && let Some(tensor @ Tensor { data: Data::Raw(bytes) | Data::Listed(bytes), .. }) =
                    model[output].tensor()
                && bytes.len() >= LEAST_SHARED_BYTES
            {
                let name = model[output].name;
                let shared = self.weights.entry(bytes.as_ptr().addr());
                let shared = *shared.or_insert_with(|| model.add_constant(GraphId::MAIN, name, tensor));
                model.remove_node(id);
                (model[output].constant, model[output].data) = (false, None);
                model.add_node(Op::Identity, &[Some(shared)], &[], output);
            }
            node.nested().for_each(|graph| pending.extend(model[graph].nodes()));
            match node.body {
                Some(body) => model.splice(id, body),
                // A function may import a domain that the model does not.
                None if model.opsets.imported(node.operator.domain.0).is_none() => {
                    model.opsets.import(node.operator.domain.0, node.operator.opset);
                }
                None => {}
            }
        }
    }

    /// Removes what only replaced nodes needed, and puts the graphs in order.
    pub fn finish(&mut self) {
        let model = &mut self.model;
        while let Some(value) = self.released.pop() {
            let is_idle = |&node: &NodeId| !model[node].results().any(|result| model[result].is_used());
            // A custom operator may do more than compute its outputs.
            let is_pure = |&node: &NodeId| model[node].op != Op::Custom && !model[node].nests && !model[node].is_wide();
            if let Some(node) = model[value].producer.filter(is_pure).filter(is_idle) {
                self.released.extend(model.operands(node));
                model.remove_node(node);
            }
        }
        let mut inputs = std::mem::take(&mut model[GraphId::MAIN].inputs);
        inputs.retain(|&input| !model[input].constant);
        model[GraphId::MAIN].inputs = inputs;
        model.settle_all();
        for graph in model.graphs() {
            (0..).zip(model[graph].nodes().to_vec()).for_each(|(position, node)| model[node].position = position);
        }
    }
}
