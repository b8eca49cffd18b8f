// The page of `zooscan trend`: the charts, and each model's own history. src/report/html/timeline.rs packs its data.

const EVENT_TONES = { unreadable: "bad", repaired: "good" };

/** Each view names the list that holds its standing. */
const stepLanesOf = memoised((list) => unpackLanes(list, (reader) => reader.number()));

const readStep = (reader) => ({
  run: RUNS[reader.number()],
  event: reader.text(),
  error: reader.text(),
  nodes: reader.number(),
  lanes: reader.number(),
});

const TIMELINES = unpack(DATA.models, (reader) => ({ path: reader.text(), steps: unpack(reader.number(), readStep) }));

/** Null where the step has no verdict for that provider and release. */
function standingAt(step, provider, release = releaseFor(step.run)) {
  const lane = stepLanesOf(step.lanes).find((each) => each.provider === provider.id && each.release === release);
  return lane ? standingOf(lane.views[scope.view]) : null;
}

const eventTag = ({ event }) => tag(event, EVENT_TONES[event]);

/** A column for each provider, for rows from which `stepOf` takes a step. */
const stepColumns = (stepOf) =>
  standingColumns(
    (row, provider) => standingAt(stepOf(row), provider),
    (row) => stepOf(row).error,
  );

function timelinesView() {
  const latest = (model) => model.steps.at(-1);
  const columns = [
    PATH_COLUMN,
    countColumn("Changes", (model) => model.steps.filter((step) => step.event !== "present").length),
    {
      title: "Latest",
      key: (model) => RUNS.indexOf(latest(model).run),
      cell: (model) => [eventTag(latest(model)), " ", muted(latest(model).run.label)],
    },
    ...stepColumns(latest),
  ];
  const events = [...new Set(TIMELINES.flatMap((model) => model.steps.map((step) => step.event)))].sort();
  const filters = [
    { key: "event", label: "Has been", options: [["", "Any"], ...events.map((event) => [event, event])] },
  ];
  const accepts = (model) => model.steps.some((step) => ["", step.event].includes(parameter("event")));
  const words = (model) => model.path;
  return [
    heading("Models"),
    note("Every model that any run has, with its latest verdicts. A model's name leads to its history."),
    explorer({ noun: "model", hint: "Path", columns, rows: TIMELINES, words, filters, accepts }),
  ];
}

function timelineView() {
  const model = TIMELINES.find(({ path }) => path === parameter("path"));
  if (!model) return missingModel();
  const columns = [
    textColumn("From run", (step) => step.run.label),
    { title: "Event", cell: eventTag },
    textColumn("Runtime", (step) => releaseFor(step.run) ?? NOTHING),
    countColumn("Nodes", (step) => (step.lanes ? step.nodes : null)),
    ...stepColumns((step) => step),
  ];
  const several = model.steps.findLast((step) => step.lanes && step.run.kernels.size > 1);
  const byRelease = () =>
    releasesTable(releasesOf(several.run), (release, provider) => standingAt(several, provider, release));
  return [
    heading(model.path),
    note(
      "A row holds until the row above it. A model is rejudged when other releases, options or profiles change its figures.",
    ),
    card("Across runs", plainTable("History", columns, model.steps.toReversed())),
    several && card(["Across ONNX Runtime releases", muted(`from run ${several.run.label}`)], byRelease()),
  ];
}

start({ trends: trendsView, models: timelinesView, model: timelineView });
