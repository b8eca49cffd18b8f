// Which releases load which models, as a grid.

/** Each answer with its mark and its words, the gravest first. */
const LOADS = {
  no: ["✕", "Does not load"],
  needs_library: ["L", "Needs a custom library"],
  needs_provider: ["P", "Needs a provider"],
  needs_weights: ["W", "Needs its weights"],
  unknown: ["?", "Not judged"],
  yes: ["✓", "Loads"],
};

const spanName = ({ first, last }) => (first === last ? `1.${first}` : `1.${first}–1.${last}`);
const loadMark = (loads) => html("span", { class: `load ${loads}` }, LOADS[loads][0]);
const gravity = (model) => Object.keys(LOADS).indexOf(loadingOf(model)?.loads ?? "unknown");
const refusedSpans = (model) => spansOf(model.lists.loading).filter(({ loads }) => loads === "no");

/** A cell for each release. The scanned ones stand out. */
function releaseStrip(attributes, content) {
  const kind = (release) => (release === scope.release ? "chosen" : DATA.releases.includes(release) && "scanned");
  const cell = (release) => html("span", { class: kind(release) }, content(release));
  return html("span", { class: "strip", role: "img", ...attributes }, DATA.grid_releases.map(cell));
}

const stripHead = () =>
  releaseStrip({ "aria-label": `Releases ${DATA.grid_releases[0]} to ${DATA.grid_releases.at(-1)}` }, (release) => [
    html("i", {}, "1"),
    release.slice(1),
  ]);

function loadingStrip(model) {
  const words = spansOf(model.lists.loading).map((span) => `${spanName(span)}: ${LOADS[span.loads][1]}`);
  return releaseStrip({ "aria-label": words.join("; ") }, (release) => loadMark(loadingOf(model, release).loads));
}

const obstacleLine = (span) => html("div", {}, html("b", {}, spanName(span)), " ", span.cause);
const obstaclesOf = (model) => spansOf(model.lists.loading).filter(({ cause }) => cause);

/** That of the chosen release, or else of the newest that has one. The model's own view has all. */
function mainObstacle(model) {
  const span = loadingOf(model).cause ? loadingOf(model) : obstaclesOf(model).at(-1);
  return span && obstacleLine(span);
}

function loadingLegend() {
  const entries = Object.entries(LOADS).map(([loads, [, words]]) => html("li", {}, loadMark(loads), words));
  return html("ul", { class: "legend" }, entries.reverse());
}

const loadingCard = (model) =>
  model.lists.loading > 0 &&
  card(
    "Loading",
    stripHead(),
    loadingStrip(model),
    html("div", { class: "obstacles" }, obstaclesOf(model).map(obstacleLine)),
  );

function loadingView() {
  const judged = MODELS.filter((model) => model.lists.loading);
  const lastRefusal = (model) => refusedSpans(model).at(-1)?.last ?? 0;
  const rows = sortedRows(judged, { key: (model) => gravity(model) * 100 - lastRefusal(model) });
  const columns = [
    PATH_COLUMN,
    { title: "Releases", head: stripHead(), long: true, plain: true, cell: loadingStrip },
    { title: "Cause", long: true, plain: true, cell: mainObstacle },
  ];
  const options = [
    ["", "All models"],
    ["not_everywhere", "Refused by a scanned release"],
    ...Object.entries(LOADS).map(([loads, [, words]]) => [loads, `${words} on ${scope.release}`]),
  ];
  const accepts = (model) =>
    parameter("loads") === "not_everywhere"
      ? DATA.releases.some((release) => isRefused(model, release))
      : ["", loadingOf(model).loads].includes(parameter("loads"));
  const words = (model) => [model.path, ...spansOf(model.lists.loading).map(({ cause }) => cause)].join(" ");
  const filters = [{ key: "loads", label: "Show", options }];
  const unreadable = MODELS.filter((model) => model.error && !model.lists.loading).length;
  return [
    heading("Loading"),
    note(
      "Whether each release of ONNX Runtime loads each model on the CPU. The scanned releases are in bold. ",
      unreadable > 0 && [
        link("models", { status: "unreadable" }, counted(unreadable, "file")),
        " cannot be read at all.",
      ],
    ),
    loadingLegend(),
    html(
      "div",
      { class: "loading" },
      explorer({ noun: "model", hint: "Path or cause", columns, rows, words, filters, accepts }),
    ),
  ];
}
