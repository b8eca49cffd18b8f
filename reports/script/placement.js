// One model on one provider: what to do, where the partitions cut it, and what keeps the other nodes on the CPU.

const FIRST_BLOCKERS = 5;
const MOST_LISTED_SIZES = 24;
const BAR_WIDTH = 1000;

/** The partitions to scale, in running order and in two shades, so that hundreds still make a picture. The rest is the CPU's. */
function partitionBar(title, shares, taken) {
  const scale = (BAR_WIDTH * taken) / (shares.reduce((sum, share) => sum + share, 0) || 1);
  let start = 0;
  const boxes = shares.map((share) => `M${start} 0V1H${(start += share * scale)}V0z`);
  const shade = (kind, parity) => svg("path", { class: kind, d: boxes.filter((_, at) => at % 2 === parity).join("") });
  const frame = { viewBox: `0 0 ${BAR_WIDTH} 1`, preserveAspectRatio: "none", "aria-hidden": "true" };
  const picture = svg("svg", frame, shade("even", 0), shade("odd", 1));
  return html("div", { class: "partitions" }, muted(title), picture, html("span", {}, formatShare(taken)));
}

function partitionWords({ sizes, nodes, supported }) {
  const listed = sizes.slice(0, MOST_LISTED_SIZES).join(", ") + (sizes.length > MOST_LISTED_SIZES ? ", …" : "");
  const taken = `Takes ${formatCount(supported)} of ${counted(nodes, "node")}`;
  const split = sizes.length ? ` in ${counted(sizes.length, "partition")}` : "";
  const rest = nodes > supported ? `; the CPU runs ${formatCount(nodes - supported)}` : "";
  return [taken, split, sizes.length > 1 && ` (${listed})`, rest, "."];
}

function partitions(placement, { device }) {
  const { sizes, workShares, work, copiedBytes, failure } = placement;
  const gain = failure ? NOT_KNOWN : placement.gain;
  const copies = copiedBytes > 0 && `, with ${formatBytes(copiedBytes)} copied in each run`;
  return [
    work !== NOT_KNOWN && partitionBar("Work", workShares.some(Boolean) ? workShares : [1], work),
    partitionBar("Nodes", sizes, coverageOf(placement) ?? 0),
    note(
      partitionWords(placement),
      gain !== NOT_KNOWN && [` Estimated gain ${formatGain(gain)}`, copies, device && `. That assumes ${device}`, "."],
    ),
  ];
}

function effectCell(placement, without) {
  if (without.verdict === "UNKNOWN") return muted("not worked out");
  if (without.supported === placement.supported) return muted("no change: its nodes have other causes too");
  const gain = without.gain !== NOT_KNOWN && `estimated gain ${formatGain(without.gain)}, `;
  return html(
    "span",
    { class: "effects" },
    badge(without.verdict),
    " ",
    muted(gain, counted(without.partitions, "partition")),
  );
}

const causeCell = ({ id, cause }) => [cause, fixableIds().has(id) && [" ", tag("fix has a rewrite", "info")]];

function placementCard(model, provider) {
  const placement = readPlacement(placementList(model, provider));
  const title = [provider.name, " ", badge(placement?.verdict ?? "UNKNOWN")];
  if (!placement) return card(title, note(`There are no facts about this provider in ONNX Runtime ${scope.release}.`));
  const { blockers, unchecked, failure, cautions } = placement;
  const columns = [
    { title: "Why nodes stay on the CPU", cell: causeCell },
    countColumn("Nodes", (blocker) => blocker.nodes),
    { title: "Without this cause", cell: (blocker) => effectCell(placement, blocker.without) },
  ];
  const conditions = () =>
    bullets(unchecked.map(({ condition, nodes }) => [condition, " ", muted(counted(nodes, "node"))]));
  const reasons = blockers.length > 0 && plainTable(`Blockers on ${provider.name}`, columns, blockers, FIRST_BLOCKERS);
  return card(
    [title, " ", muted(basisOf(provider, scope.release))],
    failure && html("p", {}, tag("the session fails", "bad"), " ", failure),
    html("div", { class: "step" }, stepElement(providerStep(model, provider))),
    cautions.map((caution) => html("p", {}, tag("caution", "fair"), " ", caution)),
    partitions(placement, provider),
    reasons && html("div", { class: "reasons" }, reasons),
    unchecked.length > 0 &&
      disclosure(`${counted(unchecked.length, "condition")} left unchecked`, conditions, provider.id),
  );
}
