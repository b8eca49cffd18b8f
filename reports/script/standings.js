// How both pages show models and their verdicts. A standing is a verdict with its nodes and partitions.

const PATH_COLUMN = { title: "Model", key: (model) => model.path, cell: (model) => modelLink(model.path) };

const providerName = (id) => DATA.providers.find((provider) => provider.id === id)?.name ?? id;

/** A verdict with the share of nodes that it rests on. Null stands for no verdict. */
function standingCell(standing) {
  if (!standing) return NOTHING;
  if (standing.verdict === "UNKNOWN") return badge(standing.verdict);
  const nodes = `${formatCount(standing.supported)} of ${counted(standing.nodes, "node")}`;
  const title = `${nodes} in ${counted(standing.partitions, "partition")}`;
  return html("span", { class: "standing", title }, badge(standing.verdict), muted(formatShare(coverageOf(standing))));
}

/** Sorts by verdict, and equal verdicts by coverage. */
const standingRank = (standing) => standing && VERDICTS.indexOf(standing.verdict) * 2 + coverageOf(standing);

/** A column for each provider. A row with an error shows that across all of them. */
function standingColumns(standingIn, errorIn = () => "") {
  const failure = (row) => ({
    span: DATA.providers.length,
    content: [tag("cannot be read", "bad"), " ", muted(errorIn(row))],
  });
  return DATA.providers.map((provider) => ({
    title: provider.name,
    key: (row) => (errorIn(row) ? null : standingRank(standingIn(row, provider))),
    cell: (row) => (errorIn(row) ? failure(row) : standingCell(standingIn(row, provider))),
  }));
}

function releasesTable(releases, standingIn) {
  const columns = [textColumn("Runtime", (release) => release), ...standingColumns(standingIn)];
  return plainTable("Verdicts by release", columns, releases.toReversed());
}

const missingModel = () => [
  heading("No such model"),
  note(`This report has no model “${parameter("path")}”. `, link("models", {}, "Show all models")),
];
