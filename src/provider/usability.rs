//! Everything about one model's fitness for providers, with advice on what to do next.

use serde::Serialize;

use super::{
    Assessment, Blocker, CauseKind, IfFixed, Placement, ProviderRelease, ProviderSet, Refusals, Unchecked, Verdict,
    View,
};
use crate::ir::{GraphId, Model, NodeId, Role, ValueId};

#[derive(Serialize)]
pub(crate) struct Usability {
    pub dynamic_inputs: Vec<NamedType>,
    pub dynamic_outputs: Vec<NamedType>,
    /// Among the inputs and the outputs of nodes.
    pub fixed_values: usize,
    pub dynamic_values: usize,
    pub providers: Vec<ProviderAdvice>,
    /// Whether any verdict, as is or if fixed, is better than NO.
    pub worth_trying: bool,
    pub conclusion: String,
}

#[derive(Serialize)]
pub(crate) struct NamedType {
    pub name: String,
    #[serde(rename = "type")]
    pub ty: String,
}

/// One provider in one release.
#[derive(Serialize)]
pub(crate) struct ProviderAdvice {
    #[serde(flatten)]
    pub target: ProviderRelease,
    pub verdict: Verdict,
    pub fixed_verdict: Verdict,
    /// `None`, as is `if_fixed`, where there are no facts.
    pub as_is: Option<Division>,
    pub if_fixed: Option<Division>,
    pub unchecked: Vec<Unchecked>,
    pub next_step: String,
}

/// A [`Placement`] in full, where a stored one leaves out what is empty.
#[derive(Serialize)]
pub(crate) struct Division {
    pub nodes: u32,
    pub supported_nodes: u32,
    pub subgraph_nodes: u32,
    pub partition_sizes: Vec<u32>,
    pub refused: Refusals,
    pub blockers: Vec<Blocker>,
    /// On request, for the model as it is: the nodes of each partition, as `Conv:stem`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partition_nodes: Option<Vec<Vec<String>>>,
}

impl Usability {
    pub(crate) fn of(model: &Model, if_fixed: IfFixed, judge: &ProviderSet, list_nodes: bool) -> Self {
        let main = &model[GraphId::MAIN];
        let inputs = main.inputs.iter().copied().filter(|&input| model[input].role == Role::Input);
        let values = inputs.clone().chain(model.all_nodes().flat_map(|node| model[node].results()));
        let (fixed, dynamic): (Vec<_>, Vec<_>) = values.partition(|&value| model[value].ty.is_static());
        let assessments = judge.assess(model, if_fixed);
        let fitness = |(index, assessment)| ProviderAdvice::new(model, judge, index, assessment, list_nodes);
        let providers: Vec<_> = assessments.iter().enumerate().map(fitness).collect();
        Self {
            dynamic_inputs: dynamic_among(model, inputs),
            dynamic_outputs: dynamic_among(model, main.outputs().iter().copied()),
            fixed_values: fixed.len(),
            dynamic_values: dynamic.len(),
            worth_trying: providers.iter().any(|fitness| fitness.best_verdict() > Verdict::No),
            conclusion: conclusion(&providers),
            providers,
        }
    }
}

fn dynamic_among(model: &Model, values: impl Iterator<Item = ValueId>) -> Vec<NamedType> {
    let named = |value| NamedType { name: model.value_name(value).into(), ty: model.type_text(model[value].ty) };
    values.filter(|&value| !model[value].ty.is_static()).map(named).collect()
}

impl ProviderAdvice {
    fn new(model: &Model, judge: &ProviderSet, index: usize, assessment: &Assessment, list_nodes: bool) -> Self {
        let placed = judge.place(model, index).ok();
        let label = |&node: &NodeId| {
            let output = model[node].results().next().filter(|_| model[node].name.is_empty());
            let name = output.map_or_else(|| model[node].name.text(), |output| model.value_name(output));
            format!("{}:{name}", model[node].operator.op_type)
        };
        let partitions = placed.as_ref().filter(|_| list_nodes).map(|placed| placed.partitions().iter());
        let partition_nodes = partitions.map(|all| all.map(|nodes| nodes.iter().map(label).collect()).collect());

        let placements = View::BOTH.into_iter().filter_map(|view| assessment.placement(view));
        let skipped = placed.iter().flat_map(|placed| placed.skipped_conditions());
        let mut unchecked: Vec<_> = placements.flat_map(|found| &found.unchecked).chain(skipped).cloned().collect();
        unchecked.sort_by(|a, b| a.condition.cmp(&b.condition));
        unchecked.dedup_by(|a, b| a.condition == b.condition);
        Self {
            target: judge.targets()[index].clone(),
            verdict: assessment.verdict(View::AsIs),
            fixed_verdict: assessment.verdict(View::IfFixed),
            as_is: assessment.placement(View::AsIs).map(|found| Division { partition_nodes, ..found.into() }),
            if_fixed: assessment.placement(View::IfFixed).map(Division::from),
            unchecked,
            next_step: next_step(assessment),
        }
    }

    fn best_verdict(&self) -> Verdict {
        self.verdict.max(self.fixed_verdict)
    }
}

impl From<&Placement> for Division {
    fn from(placement: &Placement) -> Self {
        let Placement { nodes, supported_nodes, subgraph_nodes, partition_sizes, refused, blockers, .. } =
            placement.clone();
        Self { nodes, supported_nodes, subgraph_nodes, partition_sizes, refused, blockers, partition_nodes: None }
    }
}

fn next_step(assessment: &Assessment) -> String {
    let (Some(as_is), Some(fixed)) = (assessment.placement(View::AsIs), assessment.placement(View::IfFixed)) else {
        return "Choose another --ort-version, or give a profile of your own with --provider.".to_owned();
    };
    // Removing a dynamic shape is no step of its own: the fixed view shows what really comes of that.
    let cure = |placement: &Placement| {
        let mut blockers = placement.blockers.iter().filter(|blocker| blocker.kind != CauseKind::DynamicShape);
        blockers.find_map(|blocker| {
            Some((blocker.cause.clone(), blocker.without.filter(|then| then.verdict > placement.verdict)?))
        })
    };
    let first = if fixed.verdict > as_is.verdict { "Fix the input shapes, and" } else { "With fixed input shapes," };
    match (cure(as_is), cure(fixed)) {
        _ if as_is.nodes == 0 => "None: no node is left to place.".to_owned(),
        _ if as_is.verdict == Verdict::Yes => "Measure it on a device.".to_owned(),
        _ if fixed.verdict == Verdict::Yes => FIX_SHAPES.to_owned() + " That makes it YES.",
        (Some((cause, then)), _) if then.verdict > fixed.verdict => format!("Remove \"{cause}\": {}.", then.summary()),
        (_, Some((cause, then))) => format!("{first} remove \"{cause}\": {}.", then.summary()),
        _ if fixed.verdict > as_is.verdict => format!("{FIX_SHAPES} That makes it {}.", fixed.verdict),
        _ if as_is.verdict == Verdict::Maybe => "Measure it on a device, beside the CPU alone.".to_owned(),
        _ => "Stay on the CPU: no single change lifts the verdict.".to_owned(),
    }
}

const FIX_SHAPES: &str = "Fix the input shapes, by exporting again or with onnxruntime.tools.make_dynamic_shape_fixed.";

fn conclusion(providers: &[ProviderAdvice]) -> String {
    let several_releases =
        providers.iter().any(|fitness| fitness.target.ort_version != providers[0].target.ort_version);
    let describe = |fitness: &ProviderAdvice| {
        let release = if several_releases { format!(" {}", fitness.target.ort_version) } else { String::new() };
        let condition = if fitness.fixed_verdict > fitness.verdict { " if fixed" } else { "" };
        format!("{}{release} ({}{condition})", fitness.target.name, fitness.best_verdict())
    };
    let mut worthy: Vec<_> = providers.iter().filter(|fitness| fitness.best_verdict() > Verdict::No).collect();
    worthy.sort_by_key(|fitness| std::cmp::Reverse((fitness.best_verdict(), fitness.verdict)));
    let known: Vec<_> = providers.iter().filter_map(|fitness| fitness.as_is.as_ref()).collect();
    match known.first() {
        None => "There are no facts about these providers in that release, so nothing can be said.".to_owned(),
        Some(division) if division.nodes == 0 => "No provider is worth trying: there is nothing to place.".to_owned(),
        Some(_) if worthy.is_empty() => "No provider is worth trying; use the CPU.".to_owned(),
        Some(_) => format!("Worth trying: {}.", worthy.into_iter().map(describe).collect::<Vec<_>>().join(", ")),
    }
}
