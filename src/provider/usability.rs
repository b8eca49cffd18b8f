//! Everything about how providers suit one model, with advice on what to do next.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::advice::{Adviser, Failure, Step, runs_on_cpu};
use super::assessment::loads_at_basic;
use super::device::Decimal;
use super::partitioner::Partitioner;
use super::{
    Assessment, Blocker, IfFixed, Percent, ProviderRelease, ProviderSet, Reason, Rules, Unchecked, Verdict, View,
};
use crate::catalog::Releases;
use crate::cost::Estimate;
use crate::ir::{GraphId, Model, NodeId, Role, ValueId};
use crate::loadable::{Loading, Loads};

/// How many of the nodes that a provider leaves are named.
const HEAVIEST_NODES: usize = 3;

#[derive(Serialize)]
pub(crate) struct Usability {
    pub dynamic_inputs: Vec<NamedType>,
    pub dynamic_outputs: Vec<NamedType>,
    /// Among the inputs and the outputs of nodes.
    pub fixed_values: usize,
    pub dynamic_values: usize,
    /// What the shares of work rest on, as `batch=1`.
    pub assumed_sizes: Vec<String>,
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

/// A node that stays on the CPU.
#[derive(Serialize)]
pub(crate) struct HeavyNode {
    /// As `Conv:stem`.
    pub node: String,
    pub work_percent: Percent,
    pub fallback: String,
}

/// One provider in one release.
pub(crate) struct ProviderAdvice {
    pub target: ProviderRelease,
    pub assessment: Assessment,
    /// On request, for the model as it is: the nodes of each partition, as `Conv:stem`.
    pub partition_nodes: Option<Vec<Vec<String>>>,
    /// For the model as it is, the heaviest first.
    pub heaviest_on_cpu: Vec<HeavyNode>,
    /// Every way in which the session would fail for the model as it is.
    pub failures: Vec<Failure>,
    /// Those of both views, and those that the checker's rules pass over.
    pub unchecked: Vec<Unchecked>,
    pub next_step: Step,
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
            assumed_sizes: Estimate::new(model).assumed_sizes(),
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
            let target = set.index_of(&assessment).expect("an assessment is for one of the targets");
            assessment.heed(loading, set.rules());
            let adviser = Adviser { graphs: (model, if_fixed), set, target, loading };
            self.providers.push(ProviderAdvice::new(&adviser, assessment, list_nodes));
        }
        set.put_in_order(&mut self.providers, |advice| &advice.assessment);
        self.worth_trying = self.providers.iter().any(|advice| advice.best_verdict() > Verdict::No);
        self.conclusion = conclusion(&self.providers, loading);
    }
}

fn dynamic_among(model: &Model, values: impl Iterator<Item = ValueId>) -> Vec<NamedType> {
    let named = |value| NamedType { name: model.value_name(value).into(), ty: model.type_text(model[value].ty) };
    values.filter(|&value| !model[value].ty.is_static()).map(named).collect()
}

impl ProviderAdvice {
    fn new(adviser: &Adviser, assessment: Assessment, list_nodes: bool) -> Self {
        let Adviser { graphs, set, target, .. } = *adviser;
        let assign = |partitioner: Partitioner| {
            let (model, costs) = (partitioner.model(), &partitioner.workload().costs);
            let assignment = partitioner.assignment();
            let label = |&node: &NodeId| {
                let output = model[node].results().next().filter(|_| model[node].name.is_empty());
                let name = output.map_or_else(|| model[node].name.text(), |output| model.value_name(output));
                format!("{}:{name}", model[node].operator.op_type)
            };
            let names = || assignment.partitions().iter().map(|nodes| nodes.iter().map(label).collect()).collect();
            let mut left: Vec<_> =
                model.all_nodes().filter_map(|node| Some((node, assignment.fallback(node)?))).collect();
            left.sort_by_key(|&(node, _)| Reverse(costs.of(node).nanoseconds));
            let heavy = left.into_iter().take(HEAVIEST_NODES).map(|(node, fallback)| HeavyNode {
                node: label(&node),
                work_percent: Decimal(costs.thousandths(costs.of(node).nanoseconds).into()),
                fallback: fallback.to_owned(),
            });
            let heavy: Vec<_> = heavy.filter(|node| node.work_percent.0 > 0).collect();
            ((list_nodes.then(names), heavy), assignment)
        };
        let release = assessment.ort_version;
        let is_loaded = adviser.loading.on(release) != Loads::No || loads_at_basic(adviser.loading, release);
        let has_figures = is_loaded || set.rules() == Rules::Checker;
        let (nodes, assignment) =
            has_figures.then(|| set.again(graphs, View::AsIs, target, assign).ok()).flatten().unzip();
        let (partition_nodes, heaviest_on_cpu) = nodes.unwrap_or_else(|| (list_nodes.then(Vec::new), Vec::new()));

        let mut seen = FxHashSet::default();
        let first = assessment.placement(View::AsIs).and_then(|placement| placement.failure.as_ref());
        let all = first.into_iter().chain(assignment.iter().flat_map(|it| &it.failures).map(|failure| &failure.1));
        let failures =
            all.filter(|failure| seen.insert(failure.id())).map(|failure| adviser.failure(failure)).collect();

        let placements = View::BOTH.into_iter().filter_map(|view| assessment.placement(view));
        let skipped = assignment.iter().flat_map(|assignment| &assignment.skipped);
        let all = placements.flat_map(|found| &found.unchecked).chain(skipped);
        let mut seen = FxHashSet::default();
        let mut unchecked: Vec<_> = all.filter(|unchecked| seen.insert(unchecked.condition.id())).cloned().collect();
        unchecked.sort_by(|a, b| a.condition.cmp(&b.condition));
        let (target, next_step) = (set.targets()[target].clone(), adviser.next_step(&assessment));
        Self { target, assessment, partition_nodes, heaviest_on_cpu, failures, unchecked, next_step }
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
        let caution = |caution: &Reason| json!({"caution": caution.sentence(), "id": caution.id()});
        let mut fields = json!({
            "failure": placement.failure(),
            "failure_id": placement.failure_id(),
            "cautions": Vec::from_iter(placement.cautions.iter().map(caution)),
            "nodes": placement.nodes,
            "supported_nodes": placement.supported_nodes,
            "subgraph_nodes": placement.subgraph_nodes,
            "partition_sizes": placement.partition_sizes,
            "work_percent": placement.work.map(|work| work.work_percent),
            "mac_percent": placement.work.map(|work| work.mac_percent),
            "copied_bytes": placement.work.map(|work| work.copied_bytes),
            "gain": placement.work.map(|work| work.gain),
            "refused": placement.refused,
            "blockers": Vec::from_iter(placement.blockers.iter().map(object)),
        });
        if let (Some(nodes), View::AsIs) = (&self.partition_nodes, view) {
            fields["partition_nodes"] = json!(nodes);
        }
        if view == View::AsIs {
            fields["heaviest_on_cpu"] = json!(self.heaviest_on_cpu);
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
            failure: Option<&'a str>,
            failures: &'a [Failure],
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
            (&self.target, &*self.next_step.words, self.unchecked.iter().map(object).collect());
        let (failure, failures) = (self.failures.first().map(|first| &*first.failure), &self.failures[..]);
        Fields { target, failure, failures, verdict, fixed_verdict, as_is, if_fixed, unchecked, next_step }
            .serialize(serializer)
    }
}

fn conclusion(providers: &[ProviderAdvice], loading: &Loading) -> String {
    let several_releases = providers.iter().any(|advice| advice.target.ort_version != providers[0].target.ort_version);
    let list = |verdict: fn(&ProviderAdvice) -> Verdict| {
        let mut worthy: Vec<_> = providers.iter().filter(|advice| verdict(advice) > Verdict::No).collect();
        worthy.sort_by_key(|advice| Reverse((verdict(advice), advice.assessment.verdict(View::AsIs))));
        let describe = |advice: &ProviderAdvice| {
            let release = if several_releases { format!(" {}", advice.target.ort_version) } else { String::new() };
            let condition =
                if advice.best_verdict() > advice.assessment.verdict(View::AsIs) { " if fixed" } else { "" };
            format!("{}{release} ({}{condition})", advice.target.name, verdict(advice))
        };
        Some(worthy.into_iter().map(describe).collect::<Vec<_>>().join(", ")).filter(|list| !list.is_empty())
    };
    if let Some(worthy) = list(ProviderAdvice::best_verdict) {
        return format!("Worth trying: {worthy}.");
    }
    if let Some(worthy) = list(|advice| advice.next_step.gives) {
        return format!("Worth trying after the next step: {worthy}.");
    }
    let releases = || providers.iter().map(|advice| advice.target.ort_version);
    if releases().all(|release| !runs_on_cpu(loading, release)) {
        let cause = releases().max().and_then(|release| loading.cause(release)).unwrap_or_default();
        return format!("No provider is worth trying, and the CPU alone cannot load the model: {cause}.");
    }
    let mut known = providers.iter().filter_map(|advice| advice.assessment.placement(View::AsIs));
    match known.next() {
        None => "There are no facts about these providers in that release, so nothing can be said.",
        Some(placement) if placement.nodes == 0 => "No provider is worth trying: there is nothing to place.",
        Some(_) => "No provider is worth trying; use the CPU.",
    }
    .to_owned()
}
