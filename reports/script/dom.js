// Builds elements. Nothing in these scripts parses markup, so a name from a model can only ever become a text node.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

/** Arrays are flattened, and what is null, undefined, false or empty is left out, so that a child can be conditional. */
function fill(element, ...children) {
  const content = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) {
    if (child || child === 0) content.append(child);
  }
  element.replaceChildren(content);
  return element;
}

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if ((value ?? false) !== false) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** `html("a", { href, click: handler }, "text")`. */
const html = (tag, attributes = {}, ...children) => build(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => build(document.createElementNS(SVG_NAMESPACE, tag), attributes, children);

const NOTHING = "–";
const formatCount = new Intl.NumberFormat("en").format;
const counted = (count, noun) => `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Rounds down, so that 100% means all. The small term absorbs the error of the division that gave `share`. */
const formatShare = (share) => (share === null ? NOTHING : `${Math.floor(share * 100 + 1e-9)}%`);

const formatGain = (gain) => (gain === null ? NOTHING : gain.toFixed(2));

function scaled(number, units) {
  const power = Math.min(Math.floor(Math.log10(Math.max(number, 1)) / 3), units.length - 1);
  const size = number / 1000 ** power;
  return `${size.toFixed(power && size < 100 ? 1 : 0)} ${units[power]}`.trim();
}

const formatBytes = (bytes) => scaled(bytes, ["B", "kB", "MB", "GB", "TB"]);
const formatAmount = (amount) => scaled(amount, ["", "k", "M", "G", "T", "P"]);

/** `1 model becomes`, `2 models become`. */
const modelsThat = (count, verb) => `${counted(count, "model")} ${verb}${count === 1 ? "s" : ""}`;

/** Lets a line break after each character that `marks` matches, rather than inside a word. */
const breakable = (text, marks) => text.split(new RegExp(`(?<=${marks.source})`)).map((part) => [part, html("wbr")]);

const muted = (...children) => html("span", { class: "muted" }, children);
const note = (...children) => html("p", { class: "note" }, children);
const code = (text) => html("code", {}, text);
function listOf(kind, items) {
  const rows = items.map((item) => html("li", {}, item));
  return html("ul", { class: kind }, rows);
}
const bullets = (items) => listOf("bullets", items);
const chips = (items) => listOf("chips", items);
const heading = (...children) => html("h1", { tabindex: -1 }, children);
const card = (title, ...children) => html("section", { class: "card" }, html("h2", {}, title), children);
const badge = (verdict) => html("span", { class: `verdict ${verdict.toLowerCase()}` }, verdict);
const tag = (word, tone = "") => html("span", { class: `tag ${tone}` }, word);

/** A labelled menu of `[value, text]` options. */
function menu(label, options, chosen, choose) {
  const items = options.map(([value, text]) => html("option", { value, selected: value === chosen }, text));
  const select = html("select", { "aria-label": label, change: () => choose(select.value) }, items);
  return html("label", { class: "field" }, html("span", {}, label), select);
}

/** A bar as long as `share` of its room. */
const meter = (share) =>
  html("span", { class: "meter", "aria-hidden": "true" }, html("span", { style: `width: ${share * 100}%` }));

/** A row of `[name, value]` figures. */
const figures = (pairs) =>
  html(
    "dl",
    { class: "figures" },
    pairs.filter(Boolean).map(([name, value]) => html("div", {}, html("dt", {}, name), html("dd", {}, value))),
  );

/** A command with a button that copies it. Whatever came from a model or a user must be quoted for the shell already. */
function command(...words) {
  const parts = words
    .filter(Boolean)
    .join(" ")
    .split(/(--[a-z_-]+)/);
  const text = code(parts.map((part, at) => (at % 2 ? html("span", { class: "flag" }, part) : part)));
  // The Clipboard API is absent from pages that come over plain HTTP, as a CI server's often do.
  function click() {
    getSelection().selectAllChildren(text);
    if (document.execCommand("copy")) button.textContent = "Copied";
  }
  const blur = () => (button.textContent = "Copy");
  const button = html("button", { type: "button", "aria-live": "polite", click, blur }, "Copy");
  return html("div", { class: "command" }, text, button);
}
