// The page of one scan. The template has spelt the answer and the config; this adds what depends on the reader.

const FIRST_CHANGES = 5;
const FIRST_ROWS = 8;
const CONFIG_TEXT = document.getElementById("config-text");

function latestChanges() {
  const changes = allChanges();
  const first = plainTable("Changes", CHANGE_COLUMNS, changes.slice(0, FIRST_CHANGES));
  const rest =
    changes.length > FIRST_CHANGES && html("p", {}, link("changes", {}, `All ${counted(changes.length, "change")}`));
  return changes.length > 0 && [first, rest];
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
    textColumn("Why nodes stay on the CPU", (blocker) => blocker.cause),
    textColumn("Provider", (blocker) => providerName(blocker.provider)),
    { title: "Models", numeric: true, cell: modelsWith },
    countColumn("Nodes", (blocker) => blocker.nodes),
    { title: "Without this cause", cell: blockerEffect },
  ];
  const inScope = zooBlockers().filter(({ release, view }) => release === scope.release && view === scope.view);
  if (!inScope.length) return card("Top blockers", note("No node is refused."));
  const table = pagedTable("Top blockers", columns, FIRST_ROWS);
  function show(provider) {
    remember({ provider });
    table.show(inScope.filter((blocker) => ["", blocker.provider].includes(provider)));
  }
  show(parameter("provider"));
  const choice = menu("Provider", providerOptions("All"), parameter("provider"), show);
  const top = html("div", { class: "toolbar spread" }, html("h2", {}, "Top blockers"), choice);
  return html("section", { class: "card" }, top, table.element);
}

function overviewView() {
  for (const table of document.querySelectorAll("[data-release]")) {
    table.hidden = table.dataset.release !== scope.release || table.dataset.view !== scope.view;
  }
  const slot = document.getElementById("latest-changes");
  if (slot) fill(slot, latestChanges());
  return blockersCard();
}

function configView() {
  fill(CONFIG_TEXT, breakable(CONFIG_TEXT.textContent, /,/));
  const costly = sortedRows(
    MODELS.filter((model) => model.lists.ownKernels),
    OWN_KERNELS_COLUMN,
    true,
  );
  const kernels = { title: "Kernels", cell: (model) => chips(textsOf(model.lists.ownKernels)) };
  const table = plainTable("Own kernels", [PATH_COLUMN, OWN_KERNELS_COLUMN, kernels], costly, FIRST_ROWS);
  return (
    costly.length > 0 && card("What each model costs", note("The kernels that the build would shed without it."), table)
  );
}

function downloadConfig() {
  const file = new Blob([CONFIG_TEXT.textContent], { type: "text/plain" });
  html("a", { href: URL.createObjectURL(file), download: "required_operators.config" }).click();
}

document.getElementById("download").addEventListener("click", downloadConfig);
start({
  overview: overviewView,
  changes: changesView,
  trends: trendsView,
  models: modelsView,
  model: modelView,
  operators: operatorsView,
  config: configView,
});
