// The view of trends, along the stored runs and along the releases of ONNX Runtime. Both pages have it.

function readTally(reader) {
  const counts = Object.fromEntries(VERDICTS.map((verdict) => [verdict, reader.number()]));
  return { ...counts, nodes: reader.number(), supported: reader.number(), work: reader.share() };
}

/** A lane is one provider in one release, with what `readView` reads for each view. */
const unpackLanes = (list, readView) =>
  unpack(list, (reader) => ({
    provider: reader.text(),
    release: reader.release(),
    views: Object.fromEntries(VIEWS.map((view) => [view, readView(reader)])),
  }));

const lanesOf = memoised((list) => unpackLanes(list, readTally));

/** Oldest first. `releases` maps each that a run covers to the size of its config and the models that it refuses. */
const RUNS = unpack(DATA.runs, (reader) => ({
  label: reader.text(),
  started: reader.text(),
  rule: reader.text(),
  models: reader.number(),
  failures: reader.number(),
  buildBytes: reader.optional(),
  lanes: reader.number(),
  releases: new Map(reader.counted(() => [reader.release(), { kernels: reader.number(), refused: reader.optional() }])),
}));

const releasesOf = (run) => [...run.releases.keys()];

/** The release under which a run is shown, if it has that. By default an upgrade does not cut the curves. */
function releaseFor(run) {
  if (run.releases.has(scope.release)) return scope.release;
  return scope.release === DEFAULT_SCOPE.release ? releasesOf(run).at(-1) : undefined;
}

/** A point of a chart: one run under one release. */
function pointOf(label, run, release) {
  const lanes = lanesOf(run.lanes).filter((lane) => lane.release === release);
  const tally = (provider) => lanes.find((lane) => lane.provider === provider.id)?.views[scope.view] ?? null;
  return { label, run, release, tally, kernels: null, refused: null, ...run.releases.get(release) };
}

const RULES = { nodes: "counts of nodes", gain: "the estimated gain" };

function runPoints() {
  const points = RUNS.map((run) => pointOf(run.label, run, releaseFor(run)));
  return points.map((point, at) => {
    const before = points[at - 1] ?? point;
    const turns = [
      before.release && point.release && before.release !== point.release && `now under ${point.release}`,
      before.run.rule !== point.run.rule && `verdicts now follow ${RULES[point.run.rule]}`,
    ];
    return { ...point, turn: turns.filter(Boolean).join(" · ") || null };
  });
}

const countSeries = (title, noun, value) => ({ title, value, spell: (count) => counted(count, noun) });
const REFUSED_SERIES = countSeries("Models that do not load", "model", (point) => point.refused);
const KERNELS_SERIES = countSeries("Kernels in the config", "kernel", (point) => point.kernels);
const BYTES_SERIES = {
  title: "Bytes of the build",
  value: (point) => point.run.buildBytes,
  spell: (bytes) => `${formatCount(bytes)} bytes ${DATA.reference_build}`,
  tick: formatBytes,
};

function tallyColumn(provider) {
  function cell(point) {
    const tally = point.tally(provider);
    if (!tally) return NOTHING;
    if (tally.UNKNOWN && !tally.nodes) return muted("no facts");
    const counts = [tally.YES, tally.MAYBE, tally.NO].map(formatCount).join(" / ");
    const work = tally.work !== NOT_KNOWN && `${formatShare(tally.work)} of work, `;
    return [inline(counts), subline(work, `${formatShare(coverageOf(tally))} of nodes`)];
  }
  return { title: provider.name, cell };
}

function trendCharts(label, points, leadingColumns, allSeries) {
  const series = allSeries.filter(({ value }) => points.some((point) => value(point) !== null));
  const judged = DATA.providers.filter((provider) => points.some((point) => point.tally(provider)));
  const columns = [
    ...leadingColumns,
    ...series.map(({ title, value }) => countColumn(title, value)),
    ...judged.map(tallyColumn),
  ];
  const table = () =>
    html(
      "div",
      { class: "card" },
      note(
        "For each provider: the models that are YES / MAYBE / NO, and the shares that it takes.",
        series.includes(BYTES_SERIES) && ` Bytes are ${DATA.reference_build}.`,
      ),
      plainTable(label, columns, points.toReversed()),
    );
  const charts = (all) => html("div", { class: "charts" }, all);
  return [
    charts(series.map((one) => seriesChart(one, points))),
    chartLegend(points),
    charts(judged.map((provider) => providerChart(provider, points))),
    disclosure(`${label} as a table`, table),
  ];
}

/** `6 runs: 4 judged under ONNX Runtime 1.22; 2 not judged under 1.22`. */
function whatWasJudged(points) {
  const releases = [...new Set(points.map((point) => point.release))];
  const words = (release) => (release ? "judged" : "not judged") + ` under ONNX Runtime ${release ?? scope.release}`;
  if (releases.length === 1) return `${counted(points.length, "run")}, ${words(releases[0])}.`;
  const count = (release) => points.filter((point) => point.release === release).length;
  return `${counted(points.length, "run")}: ${releases.map((it) => `${count(it)} ${words(it)}`).join("; ")}.`;
}

function acrossRuns() {
  if (DATA.is_group) return note(wholeZooLink("#trends"), " follows the runs. This page has only the latest.");
  if (RUNS.length < 2) {
    const advice = ["Give every scan the same ", code("--history FILE"), " to follow the zoo over time."];
    return note("There is one run so far. ", advice);
  }
  const points = runPoints();
  const series = [
    countSeries("Models", "model", ({ run }) => run.models),
    countSeries("Unreadable models", "model", ({ run }) => run.failures),
    REFUSED_SERIES,
    KERNELS_SERIES,
    BYTES_SERIES,
  ];
  const columns = [
    textColumn("Run", (point) => point.label),
    textColumn("Started", (point) => point.run.started),
    textColumn("Runtime", (point) => point.release ?? NOTHING),
  ];
  return [note(whatWasJudged(points)), trendCharts("Runs", points, columns, series)];
}

const wholeZooLink = (hash) => html("a", { href: `../index.html${hash}` }, "The whole zoo's page");
const RUNS_OF_RELEASES = RUNS.filter((run) => run.releases.size > 1).reverse();

/** The run with several releases that the address names, or else the latest. */
function chosenRun() {
  const label = settle("run", selfNamed(RUNS_OF_RELEASES.map((run) => run.label)));
  return RUNS_OF_RELEASES.find((run) => run.label === label) ?? RUNS_OF_RELEASES[0];
}

const severalReleasesAdvice = () =>
  note("Scan with several releases, as in ", code("--ort-version 1.18,1.22,1.32"), ", to compare them here.");

/** `modelsOf(run)` gives the models of a run, if the page holds them. */
function acrossReleases(modelsOf) {
  if (!RUNS_OF_RELEASES.length) return severalReleasesAdvice();
  const content = html("div");
  function show() {
    const run = chosenRun();
    const releases = releasesOf(run);
    const points = releases.map((release) => pointOf(release, run, release));
    const question = `Which models does ${releases.at(-1)} help or hurt, against ${releases[0]}?`;
    fill(
      content,
      note(
        `The ${counted(run.models, "model")} of run ${run.label} under ${counted(points.length, "release")}. `,
        modelsOf(run) && link("releases", { run: run.label }, question),
      ),
      trendCharts(
        "Releases",
        points,
        [textColumn("Runtime", (point) => point.label)],
        [REFUSED_SERIES, KERNELS_SERIES],
      ),
    );
  }
  function choose(run) {
    remember({ run });
    show();
  }
  show();
  const options = selfNamed(RUNS_OF_RELEASES.map((run) => run.label));
  const runs = options.length > 1 && menu("Run", options, chosenRun().label, choose);
  return [runs && html("div", { class: "toolbar" }, runs), content];
}

function trendsView(modelsOf) {
  const part = (title, content) => html("section", { class: "part" }, html("h2", {}, title), content);
  return [
    heading("Trends"),
    part("Across runs", acrossRuns()),
    part("Across ONNX Runtime releases", acrossReleases(modelsOf)),
  ];
}
