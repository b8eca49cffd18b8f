// The table of models, and that of operators.

const providerOptions = (anyText) => [["", anyText], ...DATA.providers.map(({ id, name }) => [id, name])];
const providersChosen = () => DATA.providers.filter(({ id }) => ["", id].includes(parameter("provider")));

function gainsIfFixed(model, provider) {
  const [asIs, ifFixed] = VIEWS.map((view) => VERDICTS.indexOf(standing(model, provider, { ...scope, view }).verdict));
  return ifFixed > asIs;
}

const STATUSES = {
  unreadable: ["Unreadable", (model) => model.error],
  changed: ["Changed since the run before", (model) => changedPaths().has(model.path)],
  fixable: [
    "Better if shapes are fixed",
    (model) => providersChosen().some((provider) => gainsIfFixed(model, provider)),
  ],
  costly: ["With kernels of their own", (model) => model.lists.ownKernels],
  warned: ["With warnings", (model) => model.lists.warnings],
};

const blockerIdsOf = memoised((list) => readPlacement(list)?.blockers.map((blocker) => blocker.id) ?? []);
const usersOf = memoised((name) => new Set(operatorsOfZoo().find((operator) => operator.name === name)?.models));

function passesFilters(model) {
  const [status, verdict, blocker, operator] = ["status", "verdict", "blocker", "operator"].map(parameter);
  const suits = (provider) =>
    (!verdict || standing(model, provider).verdict === verdict) &&
    (!blocker || blockerIdsOf(placementList(model, provider)).includes(blocker));
  return (
    (!Object.hasOwn(STATUSES, status) || STATUSES[status][1](model)) &&
    (!operator || usersOf(operator).has(model)) &&
    (!(verdict || blocker) || (!model.error && providersChosen().some(suits)))
  );
}

const OWN_KERNELS_COLUMN = countColumn("Own kernels", (model) =>
  model.error ? null : numbersOf(model.lists.ownKernels).length,
);

/** Says what a link from a blocker or an operator has narrowed the table to. */
function narrowing() {
  const says = { blocker: "Only models with the blocker ", operator: "Only models that have or need " };
  const key = Object.keys(says).find(parameter);
  const isLinked = ({ id, provider }) => id === parameter("blocker") && ["", provider].includes(parameter("provider"));
  const subject = (key === "blocker" && zooBlockers().find(isLinked)?.cause) || parameter(key);
  return key && note(says[key], html("b", {}, subject), ". ", link("models", {}, "Show all models"));
}

function modelsView() {
  const columns = [
    PATH_COLUMN,
    { title: "Size", numeric: true, key: (model) => model.bytes, cell: (model) => formatBytes(model.bytes) },
    countColumn("Nodes", (model) => model.nodes),
    OWN_KERNELS_COLUMN,
    ...standingColumns(standing, (model) => model.error),
  ];
  const statuses = Object.entries(STATUSES).map(([key, [text]]) => [key, text]);
  const filters = [
    { key: "verdict", label: "Verdict", options: [["", "Any"], ...BEST_FIRST.map((verdict) => [verdict, verdict])] },
    { key: "provider", label: "On provider", options: providerOptions("Any") },
    { key: "status", label: "Show", options: [["", "All models"], ...statuses] },
  ];
  const words = (model) => `${model.path} ${model.error}`;
  return [
    heading("Models"),
    narrowing() ??
      note(
        "Beside each verdict is the share of nodes that the provider takes; split into many partitions, even a large share is NO. ",
        "Own kernels are those that no other model needs.",
      ),
    explorer({ noun: "model", hint: "Path or error", columns, rows: MODELS, words, filters, accepts: passesFilters }),
  ];
}

const OPERATOR_COLUMNS = [
  { title: "Operator", key: ({ name }) => name, cell: ({ name }) => link("models", { operator: name }, name) },
  { title: "Opsets", cell: ({ opsets }) => [...opsets].sort((a, b) => a - b).join(", ") },
  countColumn("Nodes as written", (operator) => operator.nodes),
];

const MOST_NAMED_USERS = 2;

function usersCell({ name, models }) {
  const left = models.length - MOST_NAMED_USERS;
  const named = models.slice(0, MOST_NAMED_USERS).map((model, at) => [at > 0 && ", ", modelLink(model.path)]);
  return [named, left > 0 && [" and ", link("models", { operator: name }, `${formatCount(left)} more`)]];
}

function operatorsView() {
  const users = [countColumn("Models", ({ models }) => models.length), { title: "Needed by", cell: usersCell }];
  const columns = [...OPERATOR_COLUMNS, ...users];
  const words = (operator) => operator.name;
  return [
    heading("Operators"),
    note("An operator with no nodes is in no file: the runtime may create it while it loads a model."),
    explorer({ noun: "operator", hint: "Operator or domain", columns, rows: operatorsOfZoo(), words }),
  ];
}
