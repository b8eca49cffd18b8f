// The models and blockers of a scan. src/report/html/records.rs packs the same fields in the same order.

const MODEL_LISTS = ["inputs", "outputs", "written", "needs", "ownKernels", "warnings", "placements", "sizes", "work"];

/** An unreadable model has `nodes` of null, and empty lists. `word` is its path as a word of a shell's command. */
function readModel(reader) {
  const [path, word, bytes, ownBytes] = [reader.text(), reader.text(), reader.number(), reader.number()];
  const [lists, readable] = [{ loading: reader.number() }, reader.number()];
  const facts = readable
    ? { error: "", format: reader.text(), producer: reader.text(), nodes: reader.number() }
    : { error: reader.text(), format: "", producer: "", nodes: null };
  for (const name of MODEL_LISTS) lists[name] = readable && reader.number();
  return Object.assign(facts, { path, word, bytes, ownBytes, lists });
}

const MODELS = unpack(DATA.models, readModel);

const numbersOf = memoised((list) => unpack(list, (reader) => reader.number()));

/** The list that holds a model's placement; the empty list, 0, if there is none. */
function placementList(model, provider, { release, view } = scope) {
  const target = DATA.providers.indexOf(provider) * DATA.releases.length + DATA.releases.indexOf(release);
  return numbersOf(model.lists.placements)[target * VIEWS.length + VIEWS.indexOf(view)] ?? 0;
}

const standing = (model, provider, where) => standingOf(placementList(model, provider, where));

const causeOf = memoised((list) => {
  const reader = new Reader(list);
  return { id: reader.text(), cause: reader.text(), isShape: reader.flag() };
});

function readPlacement(list) {
  const reader = new Reader(list);
  const head = readStanding(reader);
  if (head === UNKNOWN) return null;
  /** What removing a blocker would give. No verdict at all stands for no change. */
  function readOutcome() {
    const verdict = reader.verdict();
    if (!verdict || verdict === "UNKNOWN") return verdict ? UNKNOWN : head;
    return { verdict, supported: reader.number(), partitions: reader.number(), gain: reader.gain() };
  }
  const readBlocker = () => ({ ...causeOf(reader.number()), nodes: reader.number(), without: readOutcome() });
  return {
    ...head,
    sizes: Array.from({ length: head.partitions }, () => reader.number()),
    workShares: reader.counted(() => reader.share()),
    copiedBytes: reader.optional(),
    isFailureFixable: reader.flag(),
    cautions: reader.counted(() => reader.text()),
    blockers: reader.counted(readBlocker),
    unchecked: reader.rest(() => ({ condition: reader.text(), nodes: reader.number() })),
  };
}

/** Each span of releases that treat a model alike, oldest first. It is empty if that is not known. */
const spansOf = memoised((list) =>
  unpack(list, (reader) => ({
    first: reader.number(),
    last: reader.number(),
    loads: reader.text(),
    cause: reader.text(),
    canLower: reader.flag(),
    loadsAtBasic: reader.flag(),
  })),
);

const minorOf = (release) => Number(release.slice(2));

function loadingOf(model, release = scope.release) {
  const minor = minorOf(release);
  return spansOf(model.lists.loading).find(({ first, last }) => first <= minor && minor <= last);
}

const isRefused = (model, release) => loadingOf(model, release)?.loads === "no";

/** Null for a model that has no estimate. */
function workOf(model) {
  const reader = new Reader(model.lists.work);
  if (reader.done) return null;
  return {
    parameters: reader.number(),
    macs: reader.number(),
    largestBytes: reader.number(),
    peakBytes: reader.number(),
    assumed: reader.counted(() => reader.text()),
    heaviest: reader.rest(() => ({ name: reader.text(), share: reader.share() })),
  };
}

const portsOf = (list) => unpack(list, (reader) => ({ name: reader.text(), type: reader.text() }));

const qualified = (domain, operator) => (domain === "ai.onnx" ? operator : `${domain}:${operator}`);

/** The operators in a model's file. */
const writtenIn = (model) =>
  unpack(model.lists.written, (reader) => ({
    name: qualified(reader.text(), reader.text()),
    opset: reader.number(),
    nodes: reader.number(),
  }));

const needGroupOf = memoised((list) => {
  const reader = new Reader(list);
  const [origin, domain, opset] = [reader.text(), reader.text(), reader.number()];
  return reader.rest(() => ({ name: qualified(domain, reader.text()), opset, origin }));
});

/** One entry for each operator, the standard ones first, with the models that have it `inFile` and need it `inBuild`. */
function operatorsOf(models) {
  const operators = new Map();
  function add(model, { name, opset, nodes = 0, origin }) {
    if (!operators.has(name))
      operators.set(name, { name, nodes: 0, opsets: new Set(), origins: new Set(), inFile: [], inBuild: [] });
    const operator = operators.get(name);
    operator.nodes += nodes;
    operator.opsets.add(opset);
    if (origin) operator.origins.add(origin);
    const users = origin ? operator.inBuild : operator.inFile;
    if (users.at(-1) !== model) users.push(model);
  }
  for (const model of models) {
    for (const group of [writtenIn(model), ...numbersOf(model.lists.needs).map(needGroupOf)]) {
      for (const use of group) add(model, use);
    }
  }
  const hasDomain = ({ name }) => name.includes(":");
  return [...operators.values()].sort((a, b) => hasDomain(a) - hasDomain(b) || compareNames(a.name, b.name));
}

const operatorsOfZoo = memoised(() => operatorsOf(MODELS));

/** The causes of fallback over the zoo, the most rewarding first. */
const zooBlockers = memoised(() =>
  unpack(DATA.blockers, (reader) => ({
    provider: reader.text(),
    release: reader.release(),
    view: VIEWS[reader.number()],
    ...causeOf(reader.number()),
    models: reader.number(),
    nodes: reader.number(),
    freedNodes: reader.number(),
    partitions: reader.number(),
    partitionsWithout: reader.number(),
    becomeYes: reader.number(),
    becomeMaybe: reader.number(),
    isFixable: reader.flag(),
  })),
);

/** The ids of the causes that `zooscan fix` has a rewrite for. */
const fixableIds = memoised(() => new Set(zooBlockers().flatMap(({ id, isFixable }) => (isFixable ? [id] : []))));

const GATES = unpack(DATA.gates, (reader) => ({
  gate: reader.text(),
  finding: reader.text(),
  faults: reader.number(),
}));
