// The view of one model: whether it loads, its verdicts, where its time goes, each provider's part, and its needs.

const FIRST_PORTS = 4;
const FIRST_OPERATORS = 15;

function verdictsCard(model) {
  const column = (title, view) => ({ title, cell: (provider) => standingCell(standingAs(view, model, provider)) });
  const columns = [
    textColumn("Provider", (provider) => provider.name),
    column("As is", "as_is"),
    column("If input shapes are fixed", "if_fixed"),
  ];
  const title = ["Verdicts", " ", muted(`ONNX Runtime ${scope.release}, with the share of the work`)];
  return card(title, plainTable("Verdicts", columns, DATA.providers));
}

function releasesCard(model) {
  const standingIn = (release, provider) => standing(model, provider, { ...scope, release });
  return DATA.releases.length > 1 && card("Across ONNX Runtime releases", releasesTable(DATA.releases, standingIn));
}

function portsCard(model) {
  function table(noun, list) {
    const columns = [
      { title: noun, cell: (port) => code(port.name) },
      { title: "Type and shape", long: true, plain: true, cell: (port) => code(port.type) },
    ];
    return list > 0 && html("div", { class: "ports" }, plainTable(`${noun}s`, columns, portsOf(list), FIRST_PORTS));
  }
  return card("Inputs and outputs", table("Input", model.lists.inputs), table("Output", model.lists.outputs));
}

function timeCard(model) {
  const work = workOf(model);
  if (!work) return null;
  const rest = 1 - work.heaviest.reduce((sum, { share }) => sum + share, 0);
  const shares =
    work.heaviest.length && rest >= 0.01 ? [...work.heaviest, { name: "All others", share: rest }] : work.heaviest;
  const row = ({ name, share }) =>
    html("li", {}, html("span", { class: "name" }, name), meter(share), html("span", {}, formatShare(share)));
  return card(
    ["Where its time goes", " ", muted("estimated, on the CPU")],
    html("ul", { class: "shares", "aria-label": "Time by operator" }, shares.map(row)),
    figures([
      ["Parameters", formatAmount(work.parameters)],
      ["Multiply-accumulates", formatAmount(work.macs)],
      ["Peak memory", formatBytes(work.peakBytes)],
      ["Largest value", formatBytes(work.largestBytes)],
    ]),
    work.assumed.length > 0 && html("small", {}, `Assumed: ${work.assumed.join(", ")}`),
  );
}

function buildCards(model) {
  const columns = [
    ...OPERATOR_COLUMNS,
    { title: "Why the build needs it", long: true, cell: ({ origins }) => [...origins].join("; ") || NOTHING },
  ];
  const operators = operatorsOf([model]).sort((a, b) => b.nodes - a.nodes);
  const own = textsOf(model.lists.ownKernels);
  const shed = `${counted(own.length, "kernel")}: ${formatBytes(model.ownBytes)} ${DATA.reference_build}`;
  const cost = own.length
    ? [note(`Without this model the build would shed ${shed}.`), chips(own)]
    : note("Without this model the build would have the same kernels.");
  return [card("Own kernels", cost), card("Operators", plainTable("Operators", columns, operators, FIRST_OPERATORS))];
}

function findingsCards(model) {
  const alert = (title, ...content) => html("section", { class: "card alert" }, html("h2", {}, title), content);
  const warnings = textsOf(model.lists.warnings);
  const changes = allChanges().filter((change) => isInScope(change) && change.paths.includes(model.path));
  const refusal = () => [
    html("p", {}, loadingOf(model).cause),
    html("div", { class: "step" }, stepElement(loadingStep(model))),
  ];
  return [
    model.error ? alert("This model cannot be read", html("p", {}, model.error)) : null,
    isRefused(model) && alert(`ONNX Runtime ${scope.release} does not load this model`, refusal()),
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
  if (model.error) return [top, loadingCard(model)];
  const divider = (title) => html("h2", { class: "divider" }, title);
  return [
    top,
    html("div", { class: "pair" }, verdictsCard(model), timeCard(model), loadingCard(model), portsCard(model)),
    releasesCard(model),
    !isRefused(model) && [
      divider(`Next steps and partitions, ${scope.view === "as_is" ? "as is" : "if input shapes are fixed"}`),
      note("Each green block is a partition, and the grey rest stays on the CPU. ", GAIN_NOTE, " ", WHERE_TO_RUN),
      DATA.providers.map((provider) => placementCard(model, provider)),
    ],
    divider("What it needs from the build"),
    buildCards(model),
  ];
}
