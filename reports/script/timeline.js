// The page of `zooscan trend`: the charts, and each model's own history. src/report/html/timeline.rs packs its data.

const EVENT_TONES = { unreadable: "bad", repaired: "good" };

/** Each view names the list that holds its standing. */
const stepLanesOf = memoised((list) => unpackLanes(list, (reader) => reader.number()));

/** A step without an event only has other releases or providers than the one before. */
const readStep = (reader) => ({
  at: reader.number(),
  event: reader.text(),
  error: reader.text(),
  nodes: reader.number(),
  lanes: reader.number(),
});

const TIMELINES = unpack(DATA.models, (reader) => ({ path: reader.text(), steps: unpack(reader.number(), readStep) }));

/** Null where the step has no verdict for that provider and release. */
function standingAt(step, provider, release = releaseFor(RUNS[step.at])) {
  const lane = stepLanesOf(step.lanes).find((each) => each.provider === provider.id && each.release === release);
  return lane ? standingOf(lane.views[scope.view]) : null;
}

function modelsOfRun(run) {
  const at = RUNS.indexOf(run);
  const state = ({ path, steps }) => {
    const step = steps.findLast((step) => step.at <= at);
    return step ? [{ path, standingIn: (provider, release) => standingAt(step, provider, release) }] : [];
  };
  return TIMELINES.length > 0 && TIMELINES.flatMap(state);
}

const eventTag = ({ event }) => (event ? tag(event, EVENT_TONES[event]) : NOTHING);
const eventsOf = (model) => model.steps.filter((step) => step.event);
const latest = (model) => model.steps.at(-1);

/** The release that was really judged and a column for each provider, for rows from which `stepOf` takes a step. */
function stepColumns(stepOf, cell) {
  const judged = (step) => (step.lanes ? (releaseFor(RUNS[step.at]) ?? `not judged under ${scope.release}`) : NOTHING);
  const standingIn = (row, provider) => standingAt(stepOf(row), provider);
  return [
    textColumn("Runtime", (row) => judged(stepOf(row))),
    ...standingColumns(standingIn, (row) => stepOf(row).error, cell),
  ];
}

const STATES = {
  unreadable: ["Unreadable", (step) => step.error],
  refused: ["Not loading", (step) => DATA.providers.some((provider) => standingAt(step, provider)?.refusal)],
  removed: ["Removed", (step) => step.event === "removed"],
};

const onlySummaries = () => [
  heading("This page has no models"),
  note(
    "A pipeline's trend holds only the totals of each run. ",
    html("a", { href: "index.html#models" }, "The latest run's models"),
  ),
  trendCommand(),
];

function timelinesView() {
  if (!TIMELINES.length) return onlySummaries();
  const lastEvent = (model) => eventsOf(model).at(-1);
  const columns = [
    PATH_COLUMN,
    countColumn("Changes", (model) => eventsOf(model).filter((step) => step.event !== "present").length),
    {
      title: "Latest",
      key: (model) => lastEvent(model).at,
      cell: (model) => [eventTag(lastEvent(model)), " ", muted(RUNS[lastEvent(model).at].label)],
    },
    ...stepColumns(latest),
  ];
  const events = ["added", "changed", "rejudged", "removed", "repaired", "unreadable"];
  const states = Object.entries(STATES).map(([key, [text]]) => [key, text]);
  const filters = [
    { key: "status", label: "Is now", options: [["", "Any"], ...states] },
    { key: "event", label: "Has been", options: anyOf(events) },
  ];
  const isEvent = ({ event, error }) => ["", event, error && "unreadable"].includes(parameter("event"));
  const accepts = (model) => model.steps.some(isEvent) && (STATES[parameter("status")]?.[1](latest(model)) ?? true);
  const words = (model) => model.path;
  return [
    heading("Models"),
    note(
      "Each model with its latest verdicts, and the share of its work that each provider takes. Its name leads to its history.",
    ),
    explorer({ noun: "model", hint: "Path", columns, rows: TIMELINES, words, filters, accepts }),
  ];
}

function timelineView() {
  if (!TIMELINES.length) return onlySummaries();
  const model = TIMELINES.find(({ path }) => path === parameter("path"));
  if (!model) return missingModel();
  const columns = [
    textColumn("From run", (step) => RUNS[step.at].label),
    { title: "Event", plain: true, cell: eventTag },
    countColumn("Nodes", (step) => (step.lanes ? step.nodes : null)),
    ...stepColumns((step) => step, fullStandingCell),
  ];
  const shown = (step) => JSON.stringify([releaseFor(RUNS[step.at]), DATA.providers.map((it) => standingAt(step, it))]);
  const steps = model.steps.filter((step, at) => step.event || shown(step) !== shown(model.steps[at - 1]));
  const several = model.steps.findLast((step) => step.lanes && RUNS[step.at].releases.size > 1);
  const byRelease = (run) =>
    card(
      ["Across ONNX Runtime releases", muted(`from run ${run.label}`)],
      releasesTable(releasesOf(run), (release, provider) => standingAt(several, provider, release)),
    );
  return [
    heading(model.path),
    note(
      "A row holds until the row above it. A model is rejudged when options, profiles or an upgrade change its figures.",
    ),
    card("Across runs", note(GAIN_NOTE), plainTable("History", columns, steps.toReversed())),
    several && byRelease(RUNS[several.at]),
  ];
}

start({
  trends: () => trendsView(modelsOfRun),
  releases: () => releasesView(modelsOfRun),
  models: timelinesView,
  model: timelineView,
});
