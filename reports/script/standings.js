// How both pages show models and their verdicts. A standing is a verdict with its work, nodes and partitions.

const PATH_COLUMN = { title: "Model", key: (model) => model.path, cell: (model) => modelLink(model.path) };
const VIEW_NAMES = { as_is: "as is", if_fixed: "if fixed" };
const GAIN_NOTE =
  "Work and gain are estimates from shapes and assumed device figures. Gain is not a measured speed-up.";

/** How far a profile can be trusted for a release. */
const BASES = {
  compared: "compared with the real provider",
  read: "read from the sources, not compared",
  estimated: "estimated from other releases",
};

const basisOf = (provider, release) => BASES[new Map(provider.bases).get(release)];
const providerName = (id) => DATA.providers.find((provider) => provider.id === id)?.name ?? id;
const providerOptions = (anyText) => [["", anyText], ...DATA.providers.map(({ id, name }) => [id, name])];
const providersChosen = () => DATA.providers.filter(({ id }) => ["", id].includes(parameter("provider")));
const inline = (...children) => html("span", { class: "standing" }, children);
const subline = (...children) => html("small", { class: "subline" }, children);
const verdictMove = (from, to) => inline(from === to ? "still" : [badge(from), "→"], badge(to));

/** A verdict with the share that it rests on. Null stands for no verdict. */
function standingCell(standing) {
  if (!standing) return NOTHING;
  if (standing.verdict === "UNKNOWN") return badge(standing.verdict);
  if (standing.failure) return inline(badge(standing.verdict), tag(standing.isRefused ? "no load" : "fails", "bad"));
  const share =
    standing.work === NOT_KNOWN ? `${formatShare(coverageOf(standing))} of nodes` : formatShare(standing.work);
  return inline(badge(standing.verdict), muted(share));
}

/** The same, with all of its figures below it. */
function fullStandingCell(standing) {
  if (!standing || standing.verdict === "UNKNOWN" || standing.isRefused) return standingCell(standing);
  const { supported, nodes, partitions, gain } = standing;
  const split = `${formatCount(supported)} of ${counted(nodes, "node")}, ${counted(partitions, "partition")}`;
  const estimate = gain !== NOT_KNOWN && !standing.failure && `, estimated gain ${formatGain(gain)}`;
  return [standingCell(standing), subline(split, estimate)];
}

/** Sorts by verdict, and equal verdicts by their share. */
const standingRank = (standing) => standing && rankOf(standing) * 2 + (standing.work ?? coverageOf(standing));

/** A column for each provider. A row with an error shows that across all of them. */
function standingColumns(standingIn, errorIn = () => "", cell = standingCell) {
  const failure = (row) => ({
    span: DATA.providers.length,
    content: [tag("cannot be read", "bad"), " ", muted(errorIn(row))],
  });
  return DATA.providers.map((provider) => ({
    title: provider.name,
    key: (row) => (errorIn(row) ? null : standingRank(standingIn(row, provider))),
    cell: (row) => (errorIn(row) ? failure(row) : cell(standingIn(row, provider), row, provider)),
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
