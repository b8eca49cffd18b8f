// The page of one scan. The template has spelt what fails, the verdicts and the config; this adds the rest.

const FIRST_CHANGES = 4;
const FIRST_ROWS = 8;
const FINDING_TONES = { failed: "bad", passed: "good", accepted: "fair", skipped: "" };

function latestChanges() {
  const row = (change) =>
    html("li", {}, KIND_COLUMN.cell(change), " ", html("div", {}, changedModels(change), subline(change.words())));
  const changes = allChanges().filter(isInScope);
  const oneOfEachKind = changes.filter((change, at) => change.kind !== changes[at - 1]?.kind);
  const chosen = [...new Set([...oneOfEachKind, ...changes.slice(0, FIRST_CHANGES)])].slice(0, FIRST_CHANGES);
  const first = changes.filter((change) => chosen.includes(change));
  const all = link("changes", first.length ? {} : { under: "all" }, "All changes");
  return allChanges().length > 0 && [html("ul", { class: "rows" }, first.map(row)), html("p", {}, all)];
}

function blockerEffect({ becomeYes, becomeMaybe, partitions, partitionsWithout, freedNodes }) {
  const rise = (count, verdict) =>
    count > 0 && [html("span", { class: "standing" }, `+${formatCount(count)}`, badge(verdict)), " "];
  const fewer =
    partitions !== partitionsWithout && `${formatCount(partitions)} → ${counted(partitionsWithout, "partition")}`;
  const gained = freedNodes > 0 && `${counted(freedNodes, "more node")} taken`;
  const rest = muted(fewer || gained || "no change: its nodes have other causes too");
  return html("span", { class: "effects" }, rise(becomeYes, "YES"), rise(becomeMaybe, "MAYBE"), rest);
}

function blockersCard() {
  const modelsWith = ({ provider, id, models }) => link("models", { provider, blocker: id }, formatCount(models));
  const columns = [
    { title: "Why nodes stay on the CPU", cell: causeCell },
    textColumn("Provider", (blocker) => providerName(blocker.provider)),
    { title: "Models", numeric: true, cell: modelsWith },
    countColumn("Nodes", (blocker) => blocker.nodes),
    { title: "Without this cause", long: true, cell: blockerEffect },
  ];
  const inScope = zooBlockers().filter(isInScope);
  if (!inScope.length) return card("Top blockers", note("No node is refused."));
  const table = pagedTable("Top blockers", columns, FIRST_ROWS);
  const show = (provider) => table.show(inScope.filter((blocker) => ["", blocker.provider].includes(provider)));
  function choose(provider) {
    remember({ provider });
    show(provider);
  }
  show(settle("provider", providerOptions("All")));
  const choice = menu("Provider", providerOptions("All"), parameter("provider"), choose);
  const top = html("div", { class: "toolbar spread" }, html("h2", {}, "Top blockers"), choice);
  return html("section", { class: "card" }, top, table.element);
}

function overviewView() {
  fill(document.getElementById("latest-changes"), latestChanges());
  fill(document.getElementById("next-steps"), nextSteps());
  return blockersCard();
}

function gatesView() {
  const faultsOf = (gate) => (gate.faults ? textsOf(gate.faults) : [""]).map((fault) => ({ ...gate, fault }));
  const findings = Object.keys(FINDING_TONES);
  const rows = findings.flatMap((finding) => GATES.filter((gate) => gate.finding === finding).flatMap(faultsOf));
  const columns = [
    { title: "Finding", cell: ({ finding }) => tag(finding, FINDING_TONES[finding]) },
    { ...textColumn("Gate", (row) => row.gate), long: true, plain: true },
    { ...textColumn("Fault", (row) => row.fault), long: true, plain: true },
  ];
  return [
    heading("Gates"),
    note("A gate is judged for the whole run, whatever the menus above say."),
    explorer({
      noun: "finding",
      hint: "Gate, model or cause",
      columns,
      rows,
      words: ({ gate, fault }) => `${gate} ${fault}`,
      filters: [{ key: "finding", label: "Finding", options: anyOf(findings) }],
      accepts: ({ finding }) => ["", finding].includes(parameter("finding")),
      none: "This run has no gates. A pipeline file sets them.",
    }),
  ];
}

/** Of all runs, this page holds the models of its own. */
const modelsOfRun = (run) =>
  run === RUNS[DATA.run] &&
  MODELS.map((model) => ({
    path: model.path,
    standingIn: (provider, release) => standing(model, provider, { release, view: scope.view }),
  }));

for (const spelt of document.querySelectorAll("code.command")) spelt.replaceWith(command(spelt.textContent));
start({
  overview: overviewView,
  gates: gatesView,
  changes: changesView,
  loading: loadingView,
  trends: () => trendsView(modelsOfRun),
  releases: () => releasesView(modelsOfRun),
  models: modelsView,
  model: modelView,
  operators: operatorsView,
  config: buildView,
});
