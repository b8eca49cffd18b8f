// The view of one model: its verdicts, and for each provider the partitions and what keeps the other nodes on the CPU.

const FIRST_BLOCKERS = 5;
const FIRST_PORTS = 4;
const FIRST_OPERATORS = 15;
const MOST_LISTED_SIZES = 24;

function verdictsCard(model) {
  const column = (title, view) => ({
    title,
    cell: (provider) => standingCell(standing(model, provider, { ...scope, view })),
  });
  const columns = [
    textColumn("Provider", (provider) => provider.name),
    column("As is", "as_is"),
    column("If input shapes are fixed", "if_fixed"),
  ];
  return card(["Verdicts", muted(`ONNX Runtime ${scope.release}`)], plainTable("Verdicts", columns, DATA.providers));
}

function releasesCard(model) {
  const standingIn = (release, provider) => standing(model, provider, { ...scope, release });
  return DATA.releases.length > 1 && card("Across ONNX Runtime releases", releasesTable(DATA.releases, standingIn));
}

function portsCard(model) {
  function table(noun, list) {
    const columns = [
      { title: noun, cell: (port) => code(port.name) },
      { title: "Type and shape", cell: (port) => code(port.type) },
    ];
    return list > 0 && html("div", { class: "ports" }, plainTable(`${noun}s`, columns, portsOf(list), FIRST_PORTS));
  }
  return card("Inputs and outputs", table("Input", model.lists.inputs), table("Output", model.lists.outputs));
}

/** The partitions to scale, and then the nodes that stay on the CPU. */
function partitionBar({ sizes, nodes, supported }) {
  const part = (kind, size, title) => html("span", { class: kind, style: `flex-grow: ${size}`, title });
  const parts = sizes.map((size) => part("device", size, `Partition of ${counted(size, "node")}`));
  const cpu = nodes > supported && part("cpu", nodes - supported, `${counted(nodes - supported, "node")} on the CPU`);
  const crowded = sizes.length > MOST_LISTED_SIZES ? " crowded" : "";
  return html("div", { class: `bar partitions${crowded}`, "aria-hidden": "true" }, parts, cpu);
}

function partitionWords({ sizes, nodes, supported }) {
  const listed = sizes.slice(0, MOST_LISTED_SIZES).join(", ") + (sizes.length > MOST_LISTED_SIZES ? ", …" : "");
  const taken = `Takes ${formatCount(supported)} of ${counted(nodes, "node")}`;
  const split = sizes.length ? ` in ${counted(sizes.length, "partition")}` : "";
  const rest = nodes > supported ? `; the CPU runs ${formatCount(nodes - supported)}` : "";
  return note(taken, split, sizes.length > 1 && ` (${listed})`, rest, ".");
}

function effectCell(placement, without) {
  if (without.verdict === "UNKNOWN") return muted("not worked out");
  if (without.supported === placement.supported) return muted("no change: its nodes have other causes too");
  const outcome = `${formatShare(without.supported / placement.nodes)} in ${counted(without.partitions, "partition")}`;
  return html("span", { class: "standing" }, badge(without.verdict), outcome);
}

function placementCard(model, provider) {
  const placement = readPlacement(placementList(model, provider));
  const title = [provider.name, " ", badge(placement?.verdict ?? "UNKNOWN")];
  if (!placement) return card(title, note(`There are no facts about this provider in ONNX Runtime ${scope.release}.`));
  const { blockers, unchecked } = placement;
  const columns = [
    textColumn("Why nodes stay on the CPU", (blocker) => blocker.cause),
    countColumn("Nodes", (blocker) => blocker.nodes),
    { title: "Without this cause", cell: (blocker) => effectCell(placement, blocker.without) },
  ];
  const conditions = () =>
    bullets(unchecked.map(({ condition, nodes }) => [condition, " ", muted(counted(nodes, "node"))]));
  const reasons = blockers.length > 0 && plainTable(`Blockers on ${provider.name}`, columns, blockers, FIRST_BLOCKERS);
  return card(
    title,
    partitionBar(placement),
    partitionWords(placement),
    reasons && html("div", { class: "reasons" }, reasons),
    unchecked.length > 0 && disclosure(`${counted(unchecked.length, "condition")} left unchecked`, conditions),
  );
}

function buildCards(model) {
  const columns = [
    ...OPERATOR_COLUMNS,
    { title: "Why the build needs it", cell: ({ origins }) => [...origins].join("; ") || NOTHING },
  ];
  const operators = operatorsOf([model]).sort((a, b) => b.nodes - a.nodes);
  const cost = textsOf(model.lists.ownKernels);
  const shed = `Without this model the build would shed ${counted(cost.length, "kernel")}.`;
  return [
    card(
      "Own kernels",
      cost.length ? [note(shed), chips(cost)] : note("Other models need every kernel that this one needs."),
    ),
    card("Operators", plainTable("Operators", columns, operators, FIRST_OPERATORS)),
  ];
}

function findingsCards(model) {
  const alert = (title, content) => html("section", { class: "card alert" }, html("h2", {}, title), content);
  const warnings = textsOf(model.lists.warnings);
  const changes = allChanges().filter((change) => change.paths.includes(model.path));
  return [
    model.error && alert("This model cannot be read", html("p", {}, model.error)),
    changes.length > 0 && card("Since the run before", plainTable("Changes", [KIND_COLUMN, DETAIL_COLUMN], changes)),
    warnings.length > 0 && card("Warnings", bullets(warnings)),
  ];
}

function modelView() {
  const model = MODELS.find(({ path }) => path === parameter("path"));
  if (!model) return missingModel();
  const facts = [
    model.format.toUpperCase(),
    formatBytes(model.bytes),
    !model.error && `${counted(model.nodes, "node")} as written`,
    model.producer,
  ];
  const top = [heading(model.path), note(facts.filter(Boolean).join(" · ")), findingsCards(model)];
  if (model.error) return top;
  return [
    top,
    html("div", { class: "pair" }, verdictsCard(model), portsCard(model)),
    releasesCard(model),
    html(
      "h2",
      { class: "divider" },
      `Partitions and reasons, ${scope.view === "as_is" ? "as is" : "if input shapes are fixed"}`,
    ),
    DATA.providers.map((provider) => placementCard(model, provider)),
    html("h2", { class: "divider" }, "What it needs from the build"),
    buildCards(model),
  ];
}
