// Small SVG charts over a row of labelled points. The pointer or the arrow keys pick a point, whose figures are spelt
// out above the chart, so nothing has to be read from a colour or a height.

const CHART = { width: 360, left: 40, right: 8, top: 8, axis: 20 };
const PLOT_WIDTH = CHART.width - CHART.left - CHART.right;
const LETTER_WIDTH = 6;
const MOST_LABEL_LETTERS = 10;
const MOST_DOTS = 30;
const WIDEST_COLUMN = 36;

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
function line(values, { y }) {
  const x = (at) => pointX(at, values.length);
  const has = (at) => (values[at] ?? null) !== null;
  const steps = values.map((value, at) => (has(at) ? `${has(at - 1) ? "L" : "M"}${x(at)} ${y(value)}` : ""));
  const dotted = (at) => has(at) && (values.length <= MOST_DOTS || !has(at + 1));
  const dots = values.map(
    (value, at) => dotted(at) && svg("circle", { class: "dot", cx: x(at), cy: y(value), r: 2.5 }),
  );
  return [svg("path", { class: "line", d: steps.join("") }), dots];
}

/** One column of verdicts for each tally, the best at the bottom, drawn as one path for each verdict. */
function stacks(tallies, { y }) {
  const slot = PLOT_WIDTH / tallies.length;
  const width = tallies.length > MOST_DOTS ? slot : Math.min(slot * 0.7, WIDEST_COLUMN);
  const floors = tallies.map(() => 0);
  return BEST_FIRST.map((verdict) => {
    const boxes = tallies.map((tally, at) => {
      if (!tally?.[verdict]) return "";
      const [bottom, top] = [y(floors[at]), y((floors[at] += tally[verdict]))];
      return `M${pointX(at, tallies.length) - width / 2} ${bottom}V${top}h${width}V${bottom}z`;
    });
    return svg("path", { class: `stack ${verdict.toLowerCase()}`, d: boxes.join("") });
  });
}

/** Counted from the last point, which always has its label. */
function axisLabels(labels, y) {
  const texts = labels.map((label) =>
    label.length > MOST_LABEL_LETTERS ? `${label.slice(0, MOST_LABEL_LETTERS)}…` : label,
  );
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

/** `marks` fill a plot of `height`; `describe(at)` gives the figures of one point. */
function chart({ title, labels, height, marks, describe }) {
  const slot = PLOT_WIDTH / labels.length;
  const cursor = svg("rect", { class: "cursor", y: 0, width: Math.max(slot, 1), height: CHART.top + height });
  const readout = html("p", { class: "readout", "aria-live": "polite" });
  const last = labels.length - 1;
  let picked;

  function pick(at) {
    picked = Math.min(Math.max(at, 0), last);
    cursor.setAttribute("x", CHART.left + picked * slot);
    fill(readout, html("b", {}, labels[picked]), " ", describe(picked));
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
  const picture = svg(
    "svg",
    { ...frame, ...usage, pointerleave: () => pick(last) },
    cursor,
    marks,
    axisLabels(labels, bottom - 4),
  );
  pick(last);
  return html("figure", { class: "card chart" }, html("figcaption", {}, html("h3", {}, title), readout), picture);
}

function countChart(title, noun, labels, counts) {
  const height = 70;
  const band = panel(0, height, roundTop(Math.max(...counts)));
  const describe = (at) => (counts[at] === null ? "not judged" : counted(counts[at], noun));
  return chart({ title, labels, height, marks: [band.grid, line(counts, band)], describe });
}

/** Verdicts as columns, and below them the share of nodes that the provider takes. A tally of null was not judged. */
function providerChart(title, labels, tallies) {
  const [columns, gap, curve] = [90, 20, 48];
  const models = (tally) => VERDICTS.reduce((sum, verdict) => sum + (tally?.[verdict] ?? 0), 0);
  const upper = panel(0, columns, roundTop(Math.max(...tallies.map(models))));
  const lower = panel(columns + gap, curve, 1, formatShare);
  const coverage = tallies.map((tally) => tally && coverageOf(tally));
  const marks = [upper.grid, lower.grid, stacks(tallies, upper), line(coverage, lower)];

  function describe(at) {
    if (!tallies[at]) return "not judged";
    const found = BEST_FIRST.filter((verdict) => tallies[at][verdict]);
    const parts = found.map((verdict) => `${formatCount(tallies[at][verdict])} ${verdict}`);
    if (coverage[at] !== null) parts.push(`${formatShare(coverage[at])} of nodes`);
    return parts.join(" · ") || "no models";
  }

  return chart({ title, labels, height: columns + gap + curve, marks, describe });
}

function chartLegend() {
  const entry = (mark, text) => html("li", {}, svg("svg", { viewBox: "0 0 14 14", "aria-hidden": "true" }, mark), text);
  const swatch = (verdict) => svg("rect", { class: `stack ${verdict.toLowerCase()}`, width: 14, height: 14 });
  const curve = entry(svg("path", { class: "line", d: "M0 10L14 4" }), "Nodes that the provider takes");
  return html(
    "ul",
    { class: "legend" },
    BEST_FIRST.map((verdict) => entry(swatch(verdict), verdict)),
    curve,
  );
}
