// What to do next, for one model and for the zoo. A step has `words`, and often a `command`. Every word of a command that
// comes from a model or a user was quoted for the shell when the page was written.

const FIRST_STEPS = 3;
const WHERE_TO_RUN = "Run commands in the folder where the models' paths start.";

/** The flags for the sizes that the scan was given, and those that would fix all sizes as the estimates assume them. */
function sizeFlags(model, fixesShapes) {
  const [given = "", assumed = ""] = textsOf(model.lists.sizes);
  return [given, fixesShapes && assumed];
}

const targetFlags = (provider) => [provider && `--provider ${provider.word}`, `--ort-version ${scope.release}`];
const explainCommand = (model, provider) => [
  "zooscan usability",
  model.word,
  ...targetFlags(provider),
  ...sizeFlags(model),
];

/** Only an ONNX file can be fixed. */
const fixCommand = (model, provider, fixesShapes) =>
  model.format === "onnx"
    ? ["zooscan fix", model.word, "fixed.onnx", ...targetFlags(provider), ...sizeFlags(model, fixesShapes)]
    : explainCommand(model, provider);

function loadingStep(model) {
  if (loadingOf(model).loadsAtBasic)
    return { words: "Make the session at the basic level of optimisation.", command: explainCommand(model) };
  if (loadingOf(model).canLower && model.format === "onnx")
    return { words: `Lower its versions to those of ${scope.release}.`, command: fixCommand(model) };
  const later = DATA.grid_releases.find((it) => minorOf(it) > minorOf(scope.release) && !isRefused(model, it));
  const words = later ? `Move to ${later}, or export it again.` : "Export it again without that cause.";
  return { words, command: ["zooscan inspect", model.word, ...targetFlags()] };
}

/**
 * The single change that lifts the verdict most, in the order of `next_step` in src/provider/advice.rs. That can place
 * the model again, so where the page lacks a verdict it gives the command that shows it.
 */
function providerStep(model, provider) {
  const [asIs, fixed] = VIEWS.map((view) => readPlacement(placementList(model, provider, { ...scope, view })));
  const gives = (words, { verdict }) => [words, ": ", badge(verdict)];
  const fixShapes = () => ({
    words: [gives("Fix the shapes", fixed), muted(" Check the sizes in the command.")],
    command: fixCommand(model, provider, true),
  });
  const cure = (placement) => placement.blockers.find((it) => !it.isShape && rankOf(it.without) > rankOf(placement));
  const remove = (start, { id, cause, without }, fixesShapes) => ({
    words: gives(`${start} the cause “${cause}”`, without),
    command: fixableIds().has(id) ? fixCommand(model, provider, fixesShapes) : explainCommand(model, provider),
  });
  if (asIs.verdict === "YES") return { words: "Measure it on a device." };
  if (fixed.verdict === "YES") return fixShapes();
  if (asIs.failure) {
    if (asIs.isFailureFixable) return { words: "Rewrite what it fails on.", command: fixCommand(model, provider) };
    return { words: "See the way round the failure.", command: explainCommand(model, provider) };
  }
  if (asIs.nodes === 0) return { words: "None: no node is left to place." };
  if (cure(asIs) && rankOf(cure(asIs).without) > rankOf(fixed)) return remove("Clear", cure(asIs), false);
  if (cure(fixed)) return remove("Fix the shapes, and clear", cure(fixed), true);
  if (rankOf(fixed) > rankOf(asIs)) return fixShapes();
  if (asIs.verdict === "MAYBE") return { words: "Measure it on a device, beside the CPU alone." };
  if (fixed.failure)
    return { words: "It would fail with fixed shapes; see the way round.", command: explainCommand(model, provider) };
  if (!fixed.blockers.some(({ id }) => fixableIds().has(id))) return { words: "No single change lifts the verdict." };
  return {
    words: "No single change lifts the verdict, but several rewrites together may.",
    command: fixCommand(model, provider, true),
  };
}

const stepElement = (step) => [html("p", {}, step.words), step.command && command(...step.command)];

function refusalStep() {
  const refused = MODELS.filter((model) => isRefused(model));
  const model = refused.find((model) => loadingOf(model).canLower) ?? refused[0];
  if (!model) return null;
  const { words, command } = loadingStep(model);
  return { words: [html("b", {}, "Make ", modelLink(model.path), " load. "), words], command };
}

function otherReleaseStep() {
  const release = DATA.releases.findLast((it) => MODELS.some((model) => isRefused(model, it) && !isRefused(model)));
  const title = html("b", {}, `If you ship ${release}, start there. `);
  return release && { words: [title, link("overview", { release }, `What fails on ${release}`)] };
}

function unreadableStep() {
  const model = MODELS.find((model) => model.error);
  const words = () => [html("b", {}, "Replace or exclude ", modelLink(model.path), ". "), "Then check it:"];
  return model && { words: words(), command: ["zooscan inspect", model.word] };
}

function failureStep() {
  for (const model of MODELS) {
    const provider = DATA.providers.find((provider) => providerFails(standing(model, provider)));
    if (!provider) continue;
    const { words, command } = providerStep(model, provider);
    return {
      words: [html("b", {}, `Keep ${provider.name} from failing on `, modelLink(model.path), ". "), words],
      command,
    };
  }
  return null;
}

/** A change that makes `count` models YES, with the command for one of them. */
function gainStep(title, count, provider, query, command) {
  const models = link("models", { provider: provider.id, ...query }, modelsThat(count, "become"));
  const words = [
    html("b", {}, `${title}. `),
    models,
    " ",
    badge("YES"),
    ` on ${provider.name}`,
    count > 1 ? ", such as:" : ":",
  ];
  return { count, words, command };
}

function shapesStep() {
  const becomesYes = (provider) => (model) =>
    gainsIfFixed(model, provider) && standingAs("if_fixed", model, provider).verdict === "YES";
  const gains = DATA.providers.map((provider) => ({ provider, models: MODELS.filter(becomesYes(provider)) }));
  const [{ provider, models } = { models: [] }] = gains.sort((a, b) => b.models.length - a.models.length);
  const query = { status: "fixable", fixed: "YES", view: "as_is" };
  return (
    models.length && gainStep("Fix the shapes", models.length, provider, query, fixCommand(models[0], provider, true))
  );
}

function rewriteStep() {
  const blocker = zooBlockers().find((blocker) => isInScope(blocker) && blocker.isFixable && blocker.becomeYes);
  if (!blocker) return null;
  const provider = DATA.providers.find(({ id }) => id === blocker.provider);
  const isCure = ({ id, without }) => id === blocker.id && without.verdict === "YES";
  const isCured = (placement) => placement && placement.verdict !== "YES" && placement.blockers.some(isCure);
  const model = MODELS.find((model) => isCured(readPlacement(placementList(model, provider))));
  const command = fixCommand(model, provider, scope.view === "if_fixed");
  return gainStep(`Rewrite ${blocker.id.split("/")[0]}`, blocker.becomeYes, provider, { blocker: blocker.id }, command);
}

function gateStep() {
  if (!GATES.some(({ finding }) => finding === "failed")) return null;
  const words = [html("b", {}, "Mend ", link("gates", { finding: "failed" }, "what the gates found"), ". ")];
  if (!DATA.accept) return { words };
  return {
    words: [words, "If the changes are intended, accept them, in the pipeline's folder:"],
    command: [DATA.accept],
  };
}

const planStep = () =>
  MODELS.length > 1 &&
  !DATA.is_group && {
    words: [html("b", {}, "Shrink the build. "), "This lists the changes that save most:"],
    command: ["zooscan config plan .", ...targetFlags()],
  };

/** What fails comes first, and then what gains most. */
function nextSteps() {
  const gains = [shapesStep(), rewriteStep()].filter(Boolean).sort((a, b) => b.count - a.count);
  const steps = [gateStep(), unreadableStep(), refusalStep(), otherReleaseStep(), failureStep(), ...gains, planStep()];
  const items = steps.filter(Boolean).map((step) => html("li", {}, stepElement(step)));
  if (!items.length) return note("Measure the providers that say YES on a device.");
  const later = items.splice(FIRST_STEPS);
  const rest = () => html("ol", { class: "steps", start: FIRST_STEPS + 1 }, later);
  return [
    html("ol", { class: "steps" }, items),
    html("small", {}, WHERE_TO_RUN),
    later.length > 0 && disclosure(counted(later.length, "more step"), rest, "steps"),
  ];
}
