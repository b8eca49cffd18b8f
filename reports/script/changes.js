// What changed since the run before. A change has a `kind`, the `paths` of its models, and `words()` to describe it.

/** The kinds of change with their tones, the most pressing first. */
const KINDS = new Map([
  ["unreadable", "bad"],
  ["verdict worse", "bad"],
  ["kernel gained", ""],
  ["verdict better", "good"],
  ["verdict moved", ""],
  ["kernel lost", ""],
  ["added", ""],
  ["removed", ""],
  ["changed", ""],
  ["readable again", "good"],
]);

function readModelChange(reader) {
  const [kind, path, detail] = [reader.text(), reader.text(), reader.text()];
  return { kind, paths: [path], text: detail, words: () => detail };
}

function readKernelChange(reader) {
  const [kind, kernel] = [reader.text(), reader.text()];
  return { kind, paths: textsOf(reader.number()), text: kernel, words: () => code(kernel) };
}

function readVerdictChange(reader) {
  const [path, isWorse, provider] = [reader.text(), reader.number(), providerName(reader.text())];
  const releases = new Set([reader.release(), reader.release()]);
  const [asIs, ifFixed] = VIEWS.map(() => [reader.verdict(), reader.verdict()]);
  const [cause, detail] = [reader.text(), reader.text()];
  const move = ([from, to]) =>
    html("span", { class: "standing" }, from === to ? "still" : [badge(from), "→"], badge(to));
  const words = () => [
    html("b", {}, provider),
    DATA.releases.length > 1 || releases.size > 1 ? ` ${[...releases].join(" → ")} ` : " ",
    move(asIs),
    String(ifFixed) !== String(asIs) && [", if fixed ", move(ifFixed)],
    ` because ${cause}`,
    html("div", { class: "muted detail" }, detail),
  ];
  const kind = isWorse ? "verdict worse" : asIs.includes("UNKNOWN") ? "verdict moved" : "verdict better";
  return { kind, paths: [path], text: `${provider} ${cause} ${detail}`, words };
}

const allChanges = memoised(() => {
  const { models, verdicts, kernels } = DATA.changes;
  const all = [
    ...unpack(models, readModelChange),
    ...unpack(verdicts, readVerdictChange),
    ...unpack(kernels, readKernelChange),
  ];
  return [...KINDS.keys()].flatMap((kind) => all.filter((change) => change.kind === kind));
});

const changedPaths = memoised(() => new Set(allChanges().flatMap((change) => change.paths)));
const presentPaths = memoised(() => new Set(MODELS.map((model) => model.path)));

const KIND_COLUMN = { title: "Change", cell: ({ kind }) => tag(kind, KINDS.get(kind)) };
const DETAIL_COLUMN = { title: "Detail", cell: (change) => change.words() };

/** A model that has been removed has no view to link to. */
function changedModels({ paths }) {
  const name = (path) => (presentPaths().has(path) ? modelLink(path) : html("span", { class: "name" }, path));
  const all = () => plainTable("Models", [{ title: "Model", cell: name }], paths);
  return paths.length === 1 ? name(paths[0]) : disclosure(counted(paths.length, "model"), all);
}

const CHANGE_COLUMNS = [
  KIND_COLUMN,
  { title: "Model", key: ({ paths }) => paths[0] ?? "", cell: changedModels },
  DETAIL_COLUMN,
];

function changesView() {
  const rows = allChanges();
  const kinds = [...new Set(rows.map((change) => change.kind))];
  const filters = [{ key: "kind", label: "Kind", options: [["", "Any"], ...kinds.map((kind) => [kind, kind])] }];
  const words = (change) => `${change.kind} ${change.paths.join(" ")} ${change.text}`;
  const accepts = (change) => ["", change.kind].includes(parameter("kind"));
  return [
    heading("Changes since the run before"),
    explorer({
      noun: "change",
      hint: "Model, kernel or cause",
      columns: CHANGE_COLUMNS,
      rows,
      words,
      filters,
      accepts,
    }),
  ];
}
