// The models that one release of ONNX Runtime treats differently from another. Both pages have this view.

const EFFECT_TONES = new Map([
  ["stops loading", "bad"],
  ["worse", "bad"],
  ["starts loading", "good"],
  ["better", "good"],
]);

/** What going from one release to another does to a model. A provider without facts on either side says nothing. */
function effectsOn({ path, standingIn }, from, to) {
  const pairs = DATA.providers.map((provider) => [provider, standingIn(provider, from), standingIn(provider, to)]);
  const [was, is] = [1, 2].map((side) => pairs.find((pair) => pair[side]?.refusal)?.[side].refusal);
  if (was || is) return was && is ? [] : [{ path, effect: is ? "stops loading" : "starts loading", cause: is ?? was }];
  return pairs
    .filter(([, old, now]) => old && now && rankOf(old) && rankOf(now) && old.verdict !== now.verdict)
    .map(([provider, old, now]) => ({
      path,
      effect: rankOf(now) > rankOf(old) ? "better" : "worse",
      provider,
      old,
      now,
    }));
}

function effectsTable(run, models, from, to) {
  const all = models.flatMap((model) => effectsOn(model, from, to));
  const rows = [...EFFECT_TONES.keys()].flatMap((effect) => all.filter((row) => row.effect === effect));
  const side = (release, pick) => ({
    title: `Under ${release}`,
    cell: (row) => (row.cause ? { span: 2, content: muted(row.cause) } : fullStandingCell(pick(row))),
  });
  const columns = [
    PATH_COLUMN,
    { title: "Effect", plain: true, cell: ({ effect }) => tag(effect, EFFECT_TONES.get(effect)) },
    { ...textColumn("Provider", (row) => row.provider?.name ?? "All"), plain: true },
    side(from, (row) => row.old),
    side(to, (row) => row.now),
  ];
  const filters = [
    { key: "effect", label: "Effect", options: anyOf([...EFFECT_TONES.keys()]) },
    { key: "provider", label: "On provider", options: providerOptions("Any") },
  ];
  const accepts = ({ effect, provider }) =>
    ["", effect].includes(parameter("effect")) && (!provider || providersChosen().includes(provider));
  const lacksFacts = (provider) => [from, to].some((release) => pointOf("", run, release).tally(provider)?.UNKNOWN);
  const silent = DATA.providers.filter(lacksFacts).map(({ name }) => name);
  return [
    silent.length > 0 && note(`Left out, for want of facts on one of these releases: ${silent.join(", ")}.`),
    explorer({
      noun: "difference",
      hint: "Path",
      columns,
      rows,
      words: (row) => row.path,
      filters,
      accepts,
      none: `No model loads or is judged differently under ${from} and ${to}.`,
      subject: ["run", "from", "to"],
    }),
  ];
}

/** `modelsOf(run)` gives each model of a run as its `path` and `standingIn(provider, release)`, if the page holds them. */
function releasesView(modelsOf) {
  const top = heading("From one release to another");
  const run = chosenRun();
  if (!run) return [top, severalReleasesAdvice()];
  const models = modelsOf(run);
  if (!models) return [top, note(`This page does not hold the models of run ${run.label}.`), trendCommand()];
  const [options, content] = [selfNamed(releasesOf(run)), html("div")];
  const chosen = () => [settle("from", options) || options[0][0], settle("to", options) || options.at(-1)[0]];
  const show = () => fill(content, effectsTable(run, models, ...chosen()));
  const choose = (key) => (release) => {
    remember({ [key]: release });
    show();
  };
  const [from, to] = chosen();
  const menus = [menu("From", options, from, choose("from")), menu("To", options, to, choose("to"))];
  const about = note(`The models of run ${run.label}, judged ${VIEW_NAMES[scope.view]}. ${GAIN_NOTE}`);
  return [top, about, html("div", { class: "toolbar" }, menus), show()];
}

const trendCommand = () => [
  note("This writes a page with each model of every run. Give it your history's file:"),
  command("zooscan trend --history zoo.db --out trend"),
];
