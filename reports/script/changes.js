// What changed since the run before. A change has a `kind`, the `paths` of its models, and `words()` to describe it. One
// that holds only in some `release` or `view` has that too.

/** The kinds of change with their tones, the most pressing first. */
const KINDS = new Map([
  ["unreadable", "bad"],
  ["stopped loading", "bad"],
  ["verdict worse", "bad"],
  ["kernel gained", ""],
  ["started loading", "good"],
  ["verdict better", "good"],
  ["verdict moved", ""],
  ["kernel lost", ""],
  ["added", ""],
  ["removed", ""],
  ["renamed", ""],
  ["changed", ""],
  ["readable again", "good"],
]);

function readModelChange(reader) {
  const [kind, path, detail] = [reader.text(), reader.text(), reader.text()];
  return { kind, paths: [path], text: detail, words: () => detail };
}

function readLoadChange(reader) {
  const [kind, path, release, text] = [reader.text(), reader.text(), reader.release(), reader.text()];
  return { kind, paths: [path], release, text, words: () => text };
}

function readKernelChange(reader) {
  const [kind, kernel] = [reader.text(), reader.text()];
  return { kind, paths: textsOf(reader.number()), text: kernel, words: () => code(kernel) };
}

/** One change for each view in which the verdict moved. */
function readVerdictChanges(reader) {
  const [path, provider, before, release] = [reader.text(), reader.text(), reader.release(), reader.release()];
  const moves = VIEWS.map((view) => ({ view, from: reader.verdict(), to: reader.verdict() }));
  const [cause, detail] = [reader.text(), reader.text()];
  const releases = before === release ? release : `${before} → ${release}`;
  function change({ view, from, to }) {
    const fell = VERDICTS.indexOf(to) < VERDICTS.indexOf(from);
    const kind = [from, to].includes("UNKNOWN") ? "verdict moved" : fell ? "verdict worse" : "verdict better";
    const words = () => [
      html("b", {}, providerName(provider)),
      ` ${releases}, ${VIEW_NAMES[view]}: `,
      verdictMove(from, to),
      html("span", { class: "detail" }, ` because ${cause}`, subline(detail)),
    ];
    const text = [provider, providerName(provider), releases, from, to, cause, detail].join(" ");
    return { kind, paths: [path], release, view, text, words };
  }
  return moves.filter(({ from, to }) => from !== to).map(change);
}

const allChanges = memoised(() => {
  if (!DATA.changes) return [];
  const { models, loading, verdicts, kernels } = DATA.changes;
  const all = [
    ...unpack(models, readModelChange),
    ...unpack(loading, readLoadChange),
    ...unpack(verdicts, readVerdictChanges).flat(),
    ...unpack(kernels, readKernelChange),
  ];
  return [...KINDS.keys()].flatMap((kind) => all.filter((change) => change.kind === kind));
});

const isInScope = ({ release = scope.release, view = scope.view }) => release === scope.release && view === scope.view;
const changedPaths = memoised(() => new Set(allChanges().flatMap((change) => change.paths)));
const presentPaths = memoised(() => new Set(MODELS.map((model) => model.path)));

const KIND_COLUMN = { title: "Change", cell: ({ kind }) => tag(kind, KINDS.get(kind)) };
const DETAIL_COLUMN = { title: "Detail", long: true, plain: true, cell: (change) => change.words() };

/** A model that has been removed has no view to link to. */
function changedModels({ kind, paths, text }) {
  const name = (path) => (presentPaths().has(path) ? modelLink(path) : html("span", { class: "name" }, path));
  const all = () => plainTable(`Models of ${text}`, [{ title: "Model", cell: name }], paths);
  return paths.length === 1 ? name(paths[0]) : disclosure(counted(paths.length, "model"), all, `${kind} ${text}`);
}

const CHANGE_COLUMNS = [
  KIND_COLUMN,
  { title: "Model", long: true, plain: true, key: ({ paths }) => paths[0] ?? "", cell: changedModels },
  DETAIL_COLUMN,
];

/** The template has spelt which run this one is compared with, and how the options differ. */
function changesView() {
  if (!DATA.changes) return null;
  const filters = [{ key: "kind", label: "Kind", options: anyOf([...KINDS.keys()]) }];
  const showsAll = settle("under", [["all", "all"]]);
  const rows = showsAll ? allChanges() : allChanges().filter(isInScope);
  const [here, left] = [`${scope.release}, ${VIEW_NAMES[scope.view]}`, allChanges().length - rows.length];
  const others = link("changes", { under: "all" }, `${formatCount(left)} more under other releases or shapes`);
  return [
    left > 0 && note(`These are the changes under ${here}. `, others),
    showsAll && note("These are the changes under all releases and shapes. ", link("changes", {}, `Only ${here}`)),
    explorer({
      noun: "change",
      hint: "Model, verdict, kernel or cause",
      columns: CHANGE_COLUMNS,
      rows,
      words: (change) => `${change.kind} ${change.paths.join(" ")} ${change.text}`,
      filters,
      accepts: (change) => ["", change.kind].includes(parameter("kind")),
      none: `No model, verdict or kernel changed${left > 0 ? ` under ${here}` : ""}.`,
      subject: ["under"],
    }),
  ];
}
