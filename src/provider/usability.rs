//! Everything about how providers suit one model, with advice on what to do next.

use rustc_hash::FxHashSet;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::{
    Assessment, Blocker, CauseKind, IfFixed, Placement, ProviderRelease, ProviderSet, Unchecked, Verdict, View,
};
use crate::catalog::Releases;
use crate::ir::{GraphId, Model, NodeId, Role, ValueId};
use crate::loadable::Loading;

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
pub(crate) struct ProviderAdvice {
    pub target: ProviderRelease,
    pub assessment: Assessment,
    /// On request, for the model as it is: the nodes of each partition, as `Conv:stem`.
    pub partition_nodes: Option<Vec<Vec<String>>>,
    /// Those of both views, and those that the checker's rules pass over.
    pub unchecked: Vec<Unchecked>,
    pub next_step: String,
}

impl Usability {
    /// `model` is the graph of the newest release that is asked about.
    pub(crate) fn of(model: &Model) -> Self {
        let main = &model[GraphId::MAIN];
        let inputs = main.inputs.iter().copied().filter(|&input| model[input].role == Role::Input);
        let values = inputs.clone().chain(model.all_nodes().flat_map(|node| model[node].results()));
        let (fixed, dynamic): (Vec<_>, Vec<_>) = values.partition(|&value| model[value].ty.is_static());
        Self {
            dynamic_inputs: dynamic_among(model, inputs),
            dynamic_outputs: dynamic_among(model, main.outputs().iter().copied()),
            fixed_values: fixed.len(),
            dynamic_values: dynamic.len(),
            worth_trying: false,
            conclusion: String::new(),
            providers: Vec::new(),
        }
    }

    /// Adds the advice for the `wanted` releases that give the model this graph.
    pub(crate) fn advise<'a>(
        &mut self,
        (model, if_fixed): (&Model<'a>, IfFixed<'_, 'a>),
        (set, wanted): (&ProviderSet, Releases),
        loading: &Loading,
        list_nodes: bool,
    ) {
        for mut assessment in set.assess(model, if_fixed, wanted) {
            let index = set.index_of(&assessment).expect("an assessment is for one of the targets");
            loading.refusal(assessment.ort_version).inspect(|cause| assessment.refuse(cause));
            let remedy = |view, blocker: &Blocker| {
                let remedy = set.remedy(model, (view == View::IfFixed).then_some(if_fixed), index, blocker.id());
                remedy.expect("screening a model again gives the same causes")
            };
            let next_step = next_step(&assessment, remedy);
            self.providers.push(ProviderAdvice::new(model, set, index, assessment, next_step, list_nodes));
        }
        set.put_in_order(&mut self.providers, |advice| &advice.assessment);
        self.worth_trying = self.providers.iter().any(|advice| advice.best_verdict() > Verdict::No);
        self.conclusion = conclusion(&self.providers);
    }
}

fn dynamic_among(model: &Model, values: impl Iterator<Item = ValueId>) -> Vec<NamedType> {
    let named = |value| NamedType { name: model.value_name(value).into(), ty: model.type_text(model[value].ty) };
    values.filter(|&value| !model[value].ty.is_static()).map(named).collect()
}

impl ProviderAdvice {
    fn new(
        model: &Model,
        set: &ProviderSet,
        index: usize,
        assessment: Assessment,
        next_step: String,
        list_nodes: bool,
    ) -> Self {
        let assignment = set.place(model, index).ok();
        let label = |&node: &NodeId| {
            let output = model[node].results().next().filter(|_| model[node].name.is_empty());
            let name = output.map_or_else(|| model[node].name.text(), |output| model.value_name(output));
            format!("{}:{name}", model[node].operator.op_type)
        };
        let partitions = assignment.as_ref().filter(|_| list_nodes).map(|assignment| assignment.partitions().iter());
        let partition_nodes = partitions.map(|all| all.map(|nodes| nodes.iter().map(label).collect()).collect());

        let placements = View::BOTH.into_iter().filter_map(|view| assessment.placement(view));
        let skipped = assignment.iter().flat_map(|assignment| &assignment.skipped);
        let all = placements.flat_map(|found| &found.unchecked).chain(skipped);
        let mut seen = FxHashSet::default();
        let mut unchecked: Vec<_> = all.filter(|unchecked| seen.insert(unchecked.condition.id())).cloned().collect();
        unchecked.sort_by(|a, b| a.condition.cmp(&b.condition));
        Self { target: set.targets()[index].clone(), assessment, partition_nodes, unchecked, next_step }
    }

    fn best_verdict(&self) -> Verdict {
        self.assessment.verdict(View::AsIs).max(self.assessment.verdict(View::IfFixed))
    }

    /// A placement with objects for its blockers, and without what stands beside it.
    fn spelt_out(&self, view: View) -> Option<Value> {
        let placement = self.assessment.placement(view)?;
        let object = |Blocker { cause, kind, nodes, without }: &Blocker| {
            let (cause, id) = cause.parts();
            json!({"cause": cause, "id": id, "kind": kind, "nodes": nodes, "without": without})
        };
        let mut fields = json!({
            "nodes": placement.nodes,
            "supported_nodes": placement.supported_nodes,
            "subgraph_nodes": placement.subgraph_nodes,
            "partition_sizes": placement.partition_sizes,
            "refused": placement.refused,
            "blockers": Vec::from_iter(placement.blockers.iter().map(object)),
        });
        if let (Some(nodes), View::AsIs) = (&self.partition_nodes, view) {
            fields["partition_nodes"] = json!(nodes);
        }
        Some(fields)
    }
}

impl Serialize for ProviderAdvice {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Fields<'a> {
            #[serde(flatten)]
            target: &'a ProviderRelease,
            verdict: Verdict,
            fixed_verdict: Verdict,
            as_is: Option<Value>,
            if_fixed: Option<Value>,
            unchecked: Value,
            next_step: &'a str,
        }
        let object = |Unchecked { condition, nodes }: &Unchecked| {
            let (condition, id) = condition.parts();
            json!({"condition": condition, "id": id, "nodes": nodes})
        };
        let [verdict, fixed_verdict] = View::BOTH.map(|view| self.assessment.verdict(view));
        let [as_is, if_fixed] = View::BOTH.map(|view| self.spelt_out(view));
        let (target, next_step, unchecked) =
            (&self.target, &*self.next_step, self.unchecked.iter().map(object).collect());
        Fields { target, verdict, fixed_verdict, as_is, if_fixed, unchecked, next_step }.serialize(serializer)
    }
}

/// `remedy` says how to be rid of a blocker in one view.
fn next_step(assessment: &Assessment, remedy: impl Fn(View, &Blocker) -> String) -> String {
    let (Some(as_is), Some(fixed)) = (assessment.placement(View::AsIs), assessment.placement(View::IfFixed)) else {
        return "Choose another --ort-version, or give a profile of your own with --provider.".to_owned();
    };
    // Removing a dynamic shape is no step of its own: the fixed view shows what really comes of that.
    let cure = |placement: &Placement| {
        let mut blockers = placement.blockers.iter().filter(|blocker| blocker.kind != CauseKind::DynamicShape);
        blockers.find_map(|blocker| {
            Some((blocker.clone(), blocker.without.filter(|then| then.verdict > placement.verdict)?))
        })
    };
    let first = if fixed.verdict > as_is.verdict { "Fix the input shapes, and" } else { "With fixed input shapes," };
    match (cure(as_is), cure(fixed)) {
        _ if as_is.nodes == 0 => "None: no node is left to place.".to_owned(),
        _ if as_is.verdict == Verdict::Yes => "Measure it on a device.".to_owned(),
        _ if fixed.verdict == Verdict::Yes => FIX_SHAPES.to_owned() + " That makes it YES.",
        (Some((blocker, then)), _) if then.verdict > fixed.verdict => {
            let mut step = remedy(View::AsIs, &blocker);
            step[..1].make_ascii_uppercase();
            format!("{step}. That gives {}.", then.summary())
        }
        (_, Some((blocker, then))) => {
            format!("{first} {}. That gives {}.", remedy(View::IfFixed, &blocker), then.summary())
        }
        _ if fixed.verdict > as_is.verdict => format!("{FIX_SHAPES} That makes it {}.", fixed.verdict),
        _ if as_is.verdict == Verdict::Maybe => "Measure it on a device, beside the CPU alone.".to_owned(),
        _ => "Stay on the CPU: no single change lifts the verdict.".to_owned(),
    }
}

const FIX_SHAPES: &str = "Fix the input shapes, by exporting again or with onnxruntime.tools.make_dynamic_shape_fixed.";

fn conclusion(providers: &[ProviderAdvice]) -> String {
    let several_releases = providers.iter().any(|advice| advice.target.ort_version != providers[0].target.ort_version);
    let describe = |advice: &ProviderAdvice| {
        let release = if several_releases { format!(" {}", advice.target.ort_version) } else { String::new() };
        let condition = if advice.best_verdict() > advice.assessment.verdict(View::AsIs) { " if fixed" } else { "" };
        format!("{}{release} ({}{condition})", advice.target.name, advice.best_verdict())
    };
    let mut worthy: Vec<_> = providers.iter().filter(|advice| advice.best_verdict() > Verdict::No).collect();
    worthy.sort_by_key(|advice| std::cmp::Reverse((advice.best_verdict(), advice.assessment.verdict(View::AsIs))));
    let known: Vec<_> = providers.iter().filter_map(|advice| advice.assessment.placement(View::AsIs)).collect();
    match known.first() {
        None => "There are no facts about these providers in that release, so nothing can be said.".to_owned(),
        Some(placement) if placement.nodes == 0 => "No provider is worth trying: there is nothing to place.".to_owned(),
        Some(_) if worthy.is_empty() => "No provider is worth trying; use the CPU.".to_owned(),
        Some(_) => format!("Worth trying: {}.", worthy.into_iter().map(describe).collect::<Vec<_>>().join(", ")),
    }
}
