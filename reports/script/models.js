// The table of models.

const standingAs = (view, model, provider) => standing(model, provider, { release: scope.release, view });
const gainsIfFixed = (model, provider) =>
  rankOf(standingAs("if_fixed", model, provider)) > rankOf(standingAs("as_is", model, provider));
const onChosenProvider = (holds) => (model) => providersChosen().some((provider) => holds(model, provider));

const STATUSES = {
  unreadable: ["Unreadable", (model) => model.error],
  refused: ["Not loading", (model) => isRefused(model)],
  fails: ["A provider fails", onChosenProvider((model, provider) => providerFails(standing(model, provider)))],
  changed: ["Changed since the run before", (model) => changedPaths().has(model.path)],
  fixable: ["Better if shapes are fixed", onChosenProvider(gainsIfFixed)],
  costly: ["With kernels of their own", (model) => model.lists.ownKernels],
  warned: ["With warnings", (model) => model.lists.warnings],
};

const blockerIdsOf = memoised((list) => readPlacement(list)?.blockers.map((blocker) => blocker.id) ?? []);

const usersOf = memoised((name) => {
  const { inFile = [], inBuild = [] } = operatorsOfZoo().find((operator) => operator.name === name) ?? {};
  return { file: new Set(inFile), build: new Set(inBuild), "": new Set([...inFile, ...inBuild]) };
});

function passesFilters(model) {
  const [status, verdict, fixed, blocker, operator] = ["status", "verdict", "fixed", "blocker", "operator"].map(
    parameter,
  );
  const suits = (provider) =>
    (!verdict || standing(model, provider).verdict === verdict) &&
    (!fixed || standingAs("if_fixed", model, provider).verdict === fixed) &&
    (!blocker || blockerIdsOf(placementList(model, provider)).includes(blocker));
  return (
    (!status || STATUSES[status][1](model)) &&
    (!operator || usersOf(operator)[parameter("in")].has(model)) &&
    (!(verdict || fixed || blocker) || (!model.error && providersChosen().some(suits)))
  );
}

const OWN_KERNELS_COLUMN = countColumn("Own kernels", (model) =>
  model.error ? null : numbersOf(model.lists.ownKernels).length,
);

/** Says what a link from a blocker or an operator has narrowed the table to. */
function narrowing() {
  const uses = { file: "have in their file", build: "need from the build", "": "have or need" };
  const use = uses[settle("in", selfNamed(["file", "build"]))];
  const says = { blocker: "Only models with the blocker ", operator: `Only models that ${use} ` };
  const key = Object.keys(says).find(parameter);
  const isLinked = ({ id }) => id === parameter("blocker");
  const subject = (key === "blocker" && zooBlockers().find(isLinked)?.cause) || parameter(key);
  return key && note(says[key], html("b", {}, subject), ". ", link("models", {}, "Show all models"));
}

/** The verdict in the chosen view, and below it that of the other view if it differs. */
function bothVerdictsCell(chosen, model, provider) {
  const view = VIEWS.find((view) => view !== scope.view);
  const { verdict } = standingAs(view, model, provider);
  return [standingCell(chosen), verdict !== chosen.verdict && subline(inline(VIEW_NAMES[view], badge(verdict)))];
}

function modelsView() {
  const verdicts = standingColumns(standing, (model) => model.error, bothVerdictsCell);
  const refusal = (model) => ({
    span: verdicts.length,
    content: [tag("does not load", "bad"), " ", muted(loadingOf(model).cause)],
  });
  const columns = [
    PATH_COLUMN,
    countColumn("Size", (model) => model.bytes, formatBytes),
    countColumn("Nodes", (model) => model.nodes),
    OWN_KERNELS_COLUMN,
    ...verdicts.map((it) => ({ ...it, cell: (model) => (isRefused(model) ? refusal(model) : it.cell(model)) })),
  ];
  const statuses = Object.entries(STATUSES).map(([key, [text]]) => [key, text]);
  const filters = [
    { key: "verdict", label: "Verdict", options: anyOf(BEST_FIRST) },
    { key: "fixed", label: "If fixed", options: anyOf(BEST_FIRST) },
    { key: "provider", label: "On provider", options: providerOptions("Any") },
    { key: "status", label: "Show", options: [["", "All models"], ...statuses] },
  ];
  const words = (model) => `${model.path} ${model.error}`;
  return [
    heading("Models"),
    narrowing() ??
      note(
        "Beside each verdict is the estimated share of the work that the provider takes; cut into many partitions, even a large share is NO. ",
        "Own kernels are those that no other model needs.",
      ),
    explorer({ noun: "model", hint: "Path or error", columns, rows: MODELS, words, filters, accepts: passesFilters }),
  ];
}
