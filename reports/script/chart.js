// Small SVG charts over a row of labelled points. The pointer or the arrow keys pick a point, whose figures are spelt
// out above the chart, so nothing has to be read from a colour or a height.

const CHART = { width: 360, left: 46, right: 8, top: 8, axis: 20 };
const PLOT_WIDTH = CHART.width - CHART.left - CHART.right;
const LETTER_WIDTH = 6;
const MOST_LABEL_LETTERS = 10;
const MOST_DOTS = 30;
const WIDEST_COLUMN = 36;
const KNOWN_VERDICTS = BEST_FIRST.filter((verdict) => verdict !== "UNKNOWN");

/** The least round and even number that is no less than `most`, so that the middle line is a whole number too. */
function roundTop(most) {
  const unit = 10 ** Math.max(Math.floor(Math.log10(most)) - 1, 0);
  return [2, 4, 6, 8, 10, 12, 16, 20, 30, 40, 50, 60, 80, 100].map((step) => step * unit).find((top) => top >= most);
}

/** A band of a chart that starts `from` its top edge, with grid lines for values from 0 to `most`. */
function panel(from, height, most, format = formatCount) {
  const y = (value) => CHART.top + from + height * (1 - value / most);
  const grid = [0, most / 2, most].map((value) => [
    svg("line", { class: "grid", x1: CHART.left, x2: CHART.left + PLOT_WIDTH, y1: y(value), y2: y(value) }),
    svg("text", { x: CHART.left - 6, y: y(value) + 3.5, "text-anchor": "end" }, format(value)),
  ]);
  return { y, grid };
}

const pointX = (at, count) => CHART.left + ((at + 0.5) * PLOT_WIDTH) / count;

/** A value of null leaves a gap. */
function line(values, { y }, kind = "") {
  const x = (at) => pointX(at, values.length);
  const has = (at) => (values[at] ?? null) !== null;
  const steps = values.map((value, at) => (has(at) ? `${has(at - 1) ? "L" : "M"}${x(at)} ${y(value)}` : ""));
  const dotted = (at) => has(at) && (values.length <= MOST_DOTS || !has(at + 1));
  const dots = values.map(
    (value, at) => dotted(at) && svg("circle", { class: `dot ${kind}`, cx: x(at), cy: y(value), r: 2.5 }),
  );
  return [svg("path", { class: `line ${kind}`, d: steps.join("") }), dots];
}

/** One column of verdicts for each tally, the best at the bottom, drawn as one path for each verdict. */
function stacks(tallies, { y }) {
  const slot = PLOT_WIDTH / tallies.length;
  const width = tallies.length > MOST_DOTS ? slot : Math.min(slot * 0.7, WIDEST_COLUMN);
  const floors = tallies.map(() => 0);
  const isUnknown = (tally) => tally?.UNKNOWN && tallies.length <= MOST_DOTS;
  const gaps = tallies.map(
    (tally, at) => isUnknown(tally) && svg("text", { x: pointX(at, tallies.length), y: y(0) - 5, class: "gap" }, "?"),
  );
  const columns = KNOWN_VERDICTS.map((verdict) => {
    const boxes = tallies.map((tally, at) => {
      if (!tally?.[verdict]) return "";
      const [bottom, top] = [y(floors[at]), y((floors[at] += tally[verdict]))];
      return `M${pointX(at, tallies.length) - width / 2} ${bottom}V${top}h${width}V${bottom}z`;
    });
    return svg("path", { class: `stack ${verdict.toLowerCase()}`, d: boxes.join("") });
  });
  return [columns, gaps];
}

/** Long labels lose the words that they all start with, and then their middle, so that they still differ. */
function shortened(labels) {
  if (labels.every((label) => label.length <= MOST_LABEL_LETTERS)) return labels;
  const starts = [...labels[0].matchAll(/[-_/ T]/g)].map(({ index }) => labels[0].slice(0, index + 1));
  const shared = starts.findLast((start) => labels.every((label) => label.startsWith(start) && label !== start)) ?? "";
  const half = MOST_LABEL_LETTERS / 2;
  const clip = (text) => (text.length > MOST_LABEL_LETTERS + 1 ? `${text.slice(0, half)}…${text.slice(-half)}` : text);
  const texts = labels.map((label) => label.slice(shared.length));
  return new Set(texts.map(clip)).size === new Set(texts).size ? texts.map(clip) : texts;
}

/** Counted from the last point, which always has its label. */
function axisLabels(labels, y) {
  const texts = shortened(labels);
  const room = (Math.max(...texts.map((text) => text.length)) + 3) * LETTER_WIDTH;
  const every = Math.ceil((labels.length * room) / PLOT_WIDTH);
  return texts.map((text, at) => {
    if ((labels.length - 1 - at) % every) return null;
    const margin = (text.length * LETTER_WIDTH) / 2;
    return svg(
      "text",
      { x: Math.min(pointX(at, labels.length), CHART.width - margin), y, "text-anchor": "middle" },
      text,
    );
  });
}

/**
 * `marks` fill a plot of `height`; `describe(at)` gives the figures of one point. A point has a `label`, and a `turn` if
 * it was judged in another way than the point before.
 */
function chart({ title, points, height, marks, describe }) {
  const labels = points.map((point) => point.label);
  const slot = PLOT_WIDTH / labels.length;
  const cursor = svg("rect", { class: "cursor", y: 0, width: Math.max(slot, 1), height: CHART.top + height });
  const readout = html("p", { class: "readout", "aria-live": "polite" });
  const last = labels.length - 1;
  let picked;

  function pick(at) {
    picked = Math.min(Math.max(at, 0), last);
    cursor.setAttribute("x", CHART.left + picked * slot);
    fill(
      readout,
      html("b", {}, labels[picked]),
      " ",
      describe(picked),
      points[picked].turn && ` · ${points[picked].turn}`,
    );
  }

  function keydown(event) {
    const next = { ArrowLeft: picked - 1, ArrowRight: picked + 1, Home: 0, End: last }[event.key];
    if (next === undefined || event.altKey) return;
    event.preventDefault();
    pick(next);
  }

  function pointermove({ clientX }) {
    const box = picture.getBoundingClientRect();
    pick(Math.floor((((clientX - box.left) * CHART.width) / box.width - CHART.left) / slot));
  }

  const bottom = CHART.top + height + CHART.axis;
  const frame = { viewBox: `0 0 ${CHART.width} ${bottom}`, tabindex: 0, role: "img" };
  const usage = { "aria-label": `${title}; the arrow keys pick a point`, keydown, pointermove };
  // A finger leaves as soon as it is lifted, and its point must stay.
  const touch = { pointerdown: pointermove, pointerleave: ({ pointerType }) => pointerType === "mouse" && pick(last) };
  const turns = points.map(
    ({ turn }, at) => turn && svg("path", { class: "turn", d: `M${CHART.left + at * slot} 0v${CHART.top + height}` }),
  );
  const picture = svg("svg", { ...frame, ...usage, ...touch }, cursor, marks, turns, axisLabels(labels, bottom - 4));
  pick(last);
  return html("figure", { class: "card chart" }, html("figcaption", {}, html("h3", {}, title), readout), picture);
}

/** A series has a `title`, the `value(point)` or null, `spell(value)` for it in words, and perhaps `tick(value)`. */
function seriesChart({ title, value, spell, tick }, points) {
  const [height, values] = [70, points.map(value)];
  const band = panel(0, height, roundTop(Math.max(...values)), tick);
  const describe = (at) => (values[at] === null ? "not judged" : spell(values[at]));
  return chart({ title, points, height, marks: [band.grid, line(values, band)], describe });
}

/** Verdicts as columns, and below them the shares that the provider takes. A tally of null was not judged. */
function providerChart(provider, points) {
  const [columns, gap, curve] = [90, 20, 48];
  const tallies = points.map((point) => point.tally(provider));
  const models = (tally) => VERDICTS.reduce((sum, verdict) => sum + (tally?.[verdict] ?? 0), 0);
  const upper = panel(0, columns, roundTop(Math.max(...tallies.map(models))));
  const lower = panel(columns + gap, curve, 1, formatShare);
  const coverage = tallies.map((tally) => tally && coverageOf(tally));
  const work = tallies.map((tally) => tally && tally.work);
  const marks = [upper.grid, lower.grid, stacks(tallies, upper), line(coverage, lower, "nodes"), line(work, lower)];

  function describe(at) {
    if (!tallies[at]) return "not judged";
    const found = KNOWN_VERDICTS.filter((verdict) => tallies[at][verdict]);
    const parts = [
      ...found.map((verdict) => `${formatCount(tallies[at][verdict])} ${verdict}`),
      tallies[at].UNKNOWN && "zooscan has no facts for this release",
      work[at] !== null && `${formatShare(work[at])} of work`,
      coverage[at] !== null && `${formatShare(coverage[at])} of nodes`,
      !tallies[at].UNKNOWN && points[at].run === RUNS.at(-1) && basisOf(provider, points[at].release),
    ];
    return parts.filter(Boolean).join(" · ") || "no models";
  }

  return chart({ title: provider.name, points, height: columns + gap + curve, marks, describe });
}

function chartLegend(points) {
  const entry = (mark, text) => html("li", {}, svg("svg", { viewBox: "0 0 14 14", "aria-hidden": "true" }, mark), text);
  const swatch = (verdict) => svg("rect", { class: `stack ${verdict.toLowerCase()}`, width: 14, height: 14 });
  const curve = (kind, text) => entry(svg("path", { class: `line ${kind}`, d: "M0 10L14 4" }), text);
  return html(
    "ul",
    { class: "legend" },
    KNOWN_VERDICTS.map((verdict) => entry(swatch(verdict), verdict)),
    html("li", {}, html("b", {}, "? "), "No facts for the release"),
    curve("", "Work taken, mean of the models"),
    curve("nodes", "Nodes taken"),
    points.some((point) => point.turn) &&
      entry(svg("path", { class: "turn", d: "M7 0v14" }), "The release or the rule changed"),
  );
}
