//! What `zooscan usability` prints for people.

use super::report::Report;
use crate::provider::{NamedType, Outcome, Placement, ProviderAdvice, Rules, View};
use crate::text::{byte_size, counted};

/// How many causes, and partition sizes, a provider gets at the `info` level.
const CAUSES_SHOWN: usize = 6;
const SIZES_SHOWN: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub(super) enum Level {
    Debug,
    Info,
    Warning,
    Error,
}

pub(super) fn lines(report: &Report, level: Level) -> Vec<String> {
    let usability = &report.usability;
    let graph = if report.optimized { "after BASIC optimisation" } else { "as written" };
    let mut lines = vec![format!("{}, {graph}, under the {} rules", report.model, report.rules.name())];
    for (title, values) in
        [("Dynamic inputs", &usability.dynamic_inputs), ("Dynamic outputs", &usability.dynamic_outputs)]
    {
        let typed = |value: &NamedType| format!("    {}: {}", value.name, value.ty);
        lines.push(format!("  {title}:{}", if values.is_empty() { " none" } else { "" }));
        lines.extend(values.iter().map(typed));
    }
    let (fixed, dynamic) = (usability.fixed_values, usability.dynamic_values);
    lines.push(format!("  Values: {fixed} of fixed shape, {dynamic} of dynamic shape"));
    let assumed = usability.assumed_sizes.join("; ");
    lines.extend((!assumed.is_empty()).then(|| format!("  Assumed for the shares of work: {assumed}")));
    if level > Level::Info {
        lines.truncate(1);
    }
    for advice in &usability.providers {
        lines.extend((level <= Level::Info).then(String::new));
        lines.extend(provider_lines(advice, !usability.dynamic_inputs.is_empty(), report.rules, level));
    }
    lines.extend([String::new(), usability.conclusion.clone()]);
    lines
}

fn provider_lines(advice: &ProviderAdvice, dynamic: bool, rules: Rules, level: Level) -> Vec<String> {
    let ProviderAdvice { target, assessment, partition_nodes, .. } = advice;
    let title = format!("{} in ONNX Runtime {}: {}", target.name, target.ort_version, assessment.verdict(View::AsIs));
    let [Some(as_is), Some(if_fixed)] = View::BOTH.map(|view| assessment.placement(view)) else {
        return vec![format!("{title} (there are no facts for this release)")];
    };
    let mut lines = vec![if dynamic { format!("{title} as is, {} if fixed", if_fixed.verdict) } else { title }];
    for failure in &advice.failures {
        lines.push(format!("  Fails: {}", failure.failure));
        lines.extend(failure.source.iter().map(|source| format!("    Known from {source}")));
    }
    let only_if_fixed = if_fixed.failure.iter().filter(|failure| Some(failure.id()) != as_is.failure_id());
    lines.extend(only_if_fixed.map(|failure| format!("  Fails if fixed: {failure}")));
    lines.extend(as_is.cautions().map(|caution| format!("  Caution: {caution}")));
    let only_if_fixed = if_fixed.cautions.iter().filter(|it| as_is.cautions.iter().all(|told| told.id() != it.id()));
    lines.extend(only_if_fixed.map(|caution| format!("  Caution if fixed: {caution}")));
    if rules == Rules::Checker {
        // Scripts search the checker's output for these words.
        let line = |view, verdict| format!("  Model should perform well with {} {view}: {verdict}", target.name);
        lines.push(line("as is", as_is.verdict));
        lines.extend(dynamic.then(|| line("if modified to have fixed input shapes", if_fixed.verdict)));
    }
    if level > Level::Info {
        return lines;
    }
    // A model that does not load is not placed.
    if as_is.failure.is_none() || as_is.supported_nodes > 0 || !as_is.blockers.is_empty() {
        lines.extend(placement_lines("As is", as_is, partition_nodes.as_deref().unwrap_or_default(), level));
        let heavy = advice.heaviest_on_cpu.iter().map(|it| format!("{} ({}%)", it.node, it.work_percent));
        let heavy = heavy.collect::<Vec<_>>().join(", ");
        lines.extend((!heavy.is_empty()).then(|| format!("    Heaviest on the CPU: {heavy}")));
    }
    if (if_fixed.nodes, &if_fixed.partition_sizes, &if_fixed.blockers)
        != (as_is.nodes, &as_is.partition_sizes, &as_is.blockers)
    {
        lines.extend(placement_lines("If fixed", if_fixed, &[], level));
    }
    if !advice.unchecked.is_empty() {
        lines.push("  Left unchecked:".to_owned());
        lines.extend(advice.unchecked.iter().map(|unchecked| format!("    {}", unchecked.condition)));
    }
    lines.push(format!("  Next step: {}", advice.next_step.words));
    lines.push(format!("  Profile: {}", target.provenance()));
    let assumed = as_is.work.and(target.device).map(|device| device.in_words(target.runs_on_cpu));
    lines.extend(assumed.map(|figures| format!("  Gains are estimates, not measurements. They assume {figures}.")));
    lines
}

fn placement_lines(view: &str, placement: &Placement, partition_nodes: &[Vec<String>], level: Level) -> Vec<String> {
    let Placement { verdict, nodes, supported_nodes, subgraph_nodes, partition_sizes, refused, blockers, .. } =
        placement;
    if *nodes == 0 {
        return vec![format!("  {view}: there is nothing to place, so {verdict}")];
    }
    let limit = |usual: usize| if level == Level::Debug { usize::MAX } else { usual };
    let mut sizes: Vec<_> = partition_sizes.iter().take(limit(SIZES_SHOWN)).map(u32::to_string).collect();
    sizes.extend((sizes.len() < partition_sizes.len()).then(|| "...".to_owned()));
    let sizes = if sizes.is_empty() { String::new() } else { format!(" [{}]", sizes.join(", ")) };
    let (share, partitions) = (u64::from(*supported_nodes) * 100 / u64::from(*nodes), partition_sizes.len());
    let (all, partitions) = (counted(*nodes as usize, "node"), counted(partitions, "partition"));
    let mut lines = vec![format!("  {view}: {supported_nodes} of {all} ({share}%) in {partitions}{sizes}")];
    if let Some(work) = placement.work.filter(|_| *supported_nodes > 0) {
        let (share, macs, copied) = (work.work_percent, work.mac_percent, byte_size(work.copied_bytes));
        lines.push(format!(
            "    Work: {share}% of the time, {macs}% of the MACs; {copied} copied; estimated gain {}",
            work.gain
        ));
    }
    for (number, members) in (1..).zip(partition_nodes) {
        lines.push(format!("    Partition {number}: {}", members.join(", ")));
    }
    if *subgraph_nodes > 0 {
        lines.push(format!("    In subgraphs: {}", counted(*subgraph_nodes as usize, "node")));
    }
    let kinds = [(refused.operator, "operator"), (refused.dynamic_shape, "dynamic shape"), (refused.rank, "rank")];
    let kinds = kinds.into_iter().chain([(refused.other, "other conditions")]).filter(|kind| kind.0 > 0);
    let kinds: Vec<_> = kinds.map(|(count, kind)| format!("{count} for {kind}")).collect();
    if !kinds.is_empty() {
        lines.push(format!("    Refused: {}", kinds.join(", ")));
    }
    for blocker in blockers.iter().take(limit(CAUSES_SHOWN)) {
        let helps =
            |then: &Outcome| then.supported_nodes > *supported_nodes || then.partitions < placement.partitions();
        let effect = blocker.without.filter(helps);
        let effect = effect.map(|then| format!(" (without it: {})", then.summary())).unwrap_or_default();
        lines.push(format!("    {:>5}  {}{effect}", blocker.nodes, blocker.cause));
    }
    if let Some(more @ 1..) = blockers.len().checked_sub(limit(CAUSES_SHOWN)) {
        lines.push(format!("           and {} (--log-level debug lists all)", counted(more, "more cause")));
    }
    lines
}
