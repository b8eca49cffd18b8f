// Builds elements. Nothing in these scripts parses markup, so a name from a model can only ever become a text node.

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

/** Arrays are flattened, and what is null, undefined or false is left out, so that a child can be conditional. */
function fill(element, ...children) {
  const content = document.createDocumentFragment();
  for (const child of children.flat(Infinity)) {
    if ((child ?? false) !== false) content.append(child);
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

/** Rounds down, so that 100% means every node. The small term absorbs the error of the division that gave `share`. */
const formatShare = (share) => (share === null ? NOTHING : `${Math.floor(share * 100 + 1e-9)}%`);

function formatBytes(bytes) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log10(Math.max(bytes, 1)) / 3), units.length - 1);
  const size = bytes / 1000 ** power;
  return `${size.toFixed(power && size < 100 ? 1 : 0)} ${units[power]}`;
}

/** Lets a line break after each character that `marks` matches, rather than inside a word. */
const breakable = (text, marks) => text.split(new RegExp(`(?<=${marks.source})`)).map((part) => [part, html("wbr")]);

const muted = (...children) => html("span", { class: "muted" }, children);
const note = (...children) => html("p", { class: "note" }, children);
const code = (text) => html("code", {}, text);
const bullets = (items) =>
  html(
    "ul",
    { class: "bullets" },
    items.map((item) => html("li", {}, item)),
  );
const chips = (items) =>
  html(
    "ul",
    { class: "chips" },
    items.map((item) => html("li", {}, item)),
  );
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

/** Content that is built when it is first opened. */
function disclosure(summary, content) {
  const details = html("details", {}, html("summary", {}, summary));
  details.addEventListener("toggle", () => details.append(content()), { once: true });
  return details;
}
