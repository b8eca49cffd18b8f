// The build: its bytes by model and over time. The template has spelt its size and its config.

const FIRST_COSTS = 8;
const CONFIG_TEXT = document.getElementById("config-text");

function costsCard() {
  const costly = MODELS.filter((model) => model.lists.ownKernels).sort((a, b) => b.ownBytes - a.ownBytes);
  const columns = [
    PATH_COLUMN,
    countColumn("Own bytes", (model) => model.ownBytes, formatBytes),
    { title: "To scale", long: true, plain: true, cell: (model) => meter(model.ownBytes / (costly[0].ownBytes || 1)) },
    { title: "Own kernels", long: true, plain: true, cell: (model) => chips(textsOf(model.lists.ownKernels)) },
  ];
  return card(
    "What each model costs",
    note(
      `What the build would shed without the model, ${DATA.reference_build}. Kernels that models share are in no row.`,
    ),
    costly.length
      ? html("div", { class: "costs" }, plainTable("Own kernels", columns, costly, FIRST_COSTS))
      : html("p", {}, "No model has a kernel of its own."),
  );
}

function buildView() {
  const points = RUNS.map((run) => pointOf(run.label, run, releasesOf(run).at(-1)));
  const charts = [BYTES_SERIES, KERNELS_SERIES].map((series) => seriesChart(series, points));
  fill(CONFIG_TEXT, breakable(CONFIG_TEXT.textContent, /,/));
  fill(document.getElementById("bytes"), RUNS.length > 1 && html("div", { class: "charts" }, charts), costsCard());
  return null;
}

document.getElementById("download").addEventListener("click", ({ target }) => {
  const file = new Blob([CONFIG_TEXT.textContent], { type: "text/plain" });
  html("a", { href: URL.createObjectURL(file), download: target.dataset.file }).click();
});
