// The view of trends, along the stored runs and along the releases of ONNX Runtime. Both pages have it.

function readTally(reader) {
  const counts = Object.fromEntries(VERDICTS.map((verdict) => [verdict, reader.number()]));
  return { ...counts, nodes: reader.number(), supported: reader.number() };
}

/** A lane is one provider in one release, with what `readView` reads for each view. */
const unpackLanes = (list, readView) =>
  unpack(list, (reader) => ({
    provider: reader.text(),
    release: reader.release(),
    views: Object.fromEntries(VIEWS.map((view) => [view, readView(reader)])),
  }));

const lanesOf = memoised((list) => unpackLanes(list, readTally));

/** Oldest first. `kernels` maps each release that a run covers to the size of its config. */
const RUNS = unpack(DATA.runs, (reader) => ({
  label: reader.text(),
  started: reader.text(),
  models: reader.number(),
  failures: reader.number(),
  lanes: reader.number(),
  kernels: new Map(reader.counted(() => [reader.release(), reader.number()])),
}));

const releasesOf = (run) => [...run.kernels.keys()];

/** Under the newest release, every run is shown under its own newest, so that an upgrade does not cut the curves. */
const releaseFor = (run) => (scope.release === NEWEST_RELEASE ? releasesOf(run).at(-1) : scope.release);

/** A point of a chart: one run under one release. */
function pointOf(label, run, release) {
  const lanes = lanesOf(run.lanes).filter((lane) => lane.release === release);
  const tally = (provider) => lanes.find((lane) => lane.provider === provider.id)?.views[scope.view] ?? null;
  return { label, run, release, tally, kernels: run.kernels.get(release) ?? null };
}

function tallyColumn(provider) {
  function cell(point) {
    const tally = point.tally(provider);
    if (!tally) return NOTHING;
    if (tally.UNKNOWN && !tally.nodes) return badge("UNKNOWN");
    const counts = [tally.YES, tally.MAYBE, tally.NO].map(formatCount).join(" / ");
    return html("span", { class: "standing" }, counts, muted(formatShare(coverageOf(tally))));
  }
  return { title: provider.name, cell };
}

function providerTrends(label, points, leadingColumns, ...moreCharts) {
  const labels = points.map((point) => point.label);
  const tallies = (provider) => points.map((point) => point.tally(provider));
  const judged = DATA.providers.filter((provider) => tallies(provider).some(Boolean));
  const figures = () =>
    html(
      "div",
      { class: "card" },
      note("For each provider: the models that are YES / MAYBE / NO, and the share of nodes that it takes."),
      plainTable(label, [...leadingColumns, ...judged.map(tallyColumn)], points.toReversed()),
    );
  return [
    chartLegend(),
    html(
      "div",
      { class: "charts" },
      judged.map((provider) => providerChart(provider.name, labels, tallies(provider))),
      moreCharts,
    ),
    disclosure(`${label} as a table`, figures),
  ];
}

function acrossRuns() {
  if (RUNS.length < 2) {
    return note(
      "There is one run so far. Give every scan the same ",
      code("--history FILE"),
      " to follow the zoo over time.",
    );
  }
  const points = RUNS.map((run) => pointOf(run.label, run, releaseFor(run)));
  const labels = points.map((point) => point.label);
  const series = [
    ["Models", "model", ({ run }) => run.models],
    ["Unreadable models", "model", ({ run }) => run.failures],
    ["Kernels in the config", "kernel", ({ kernels }) => kernels],
  ];
  const columns = [
    textColumn("Run", (point) => point.label),
    textColumn("Started", (point) => point.run.started),
    textColumn("Runtime", (point) => point.release ?? NOTHING),
    ...series.map(([title, , count]) => countColumn(title, count)),
  ];
  const releases = [...new Set(points.map((point) => point.release).filter(Boolean))];
  return [
    note(`${counted(points.length, "run")}, judged under ONNX Runtime ${releases.join(", then ")}.`),
    html(
      "div",
      { class: "charts" },
      series.map(([title, noun, count]) => countChart(title, noun, labels, points.map(count))),
    ),
    providerTrends("Runs", points, columns),
  ];
}

function acrossReleases() {
  const candidates = RUNS.filter((run) => releasesOf(run).length > 1);
  if (!candidates.length) {
    return note("Scan with several releases, as in ", code("--ort-version 1.18,1.22,1.32"), ", to compare them here.");
  }
  const content = html("div");
  function show(label) {
    const run = candidates.findLast((candidate) => candidate.label === label);
    const points = releasesOf(run).map((release) => pointOf(release, run, release));
    const kernels = (point) => point.kernels;
    const columns = [textColumn("Runtime", (point) => point.label), countColumn("Kernels in the config", kernels)];
    fill(
      content,
      note(`The ${counted(run.models, "model")} of run ${run.label} under ${counted(points.length, "release")}.`),
      providerTrends(
        "Releases",
        points,
        columns,
        countChart("Kernels in the config", "kernel", releasesOf(run), points.map(kernels)),
      ),
    );
  }
  const options = candidates.map((run) => [run.label, run.label]).reverse();
  show(options[0][0]);
  return [options.length > 1 && html("div", { class: "toolbar" }, menu("Run", options, options[0][0], show)), content];
}

function trendsView() {
  const part = (title, content) => html("section", { class: "part" }, html("h2", {}, title), content);
  return [heading("Trends"), part("Across runs", acrossRuns()), part("Across ONNX Runtime releases", acrossReleases())];
}
