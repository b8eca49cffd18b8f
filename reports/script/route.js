// The address alone decides what is shown, as `#view?key=value`, so every view, search and model has a link of its own.
// The reader's place in a view is kept with the browser's entry for it, so that Back and a reload return there.

/** The release under which each run of a trend is shown under its own newest. */
const NEWEST = "newest";
const DEFAULT_SCOPE = { release: DATA.release ?? NEWEST, view: VIEWS[0] };
const SCROLL_PAUSE_MS = 150;

/** What verdicts are shown for. Every link carries it on. */
const scope = { ...DEFAULT_SCOPE };
const route = { name: "", query: new URLSearchParams(), notices: [] };

function spell(name, query) {
  const text = query.toString().replaceAll("%2F", "/");
  return `#${name}${text && "?"}${text}`;
}

/** The address of a view, in the present scope unless `query` names another. */
function address(name, query = {}) {
  const all = new URLSearchParams(query);
  for (const [key, usual] of Object.entries(DEFAULT_SCOPE)) {
    const value = all.get(key) ?? scope[key];
    if (value === usual) all.delete(key);
    else all.set(key, value);
  }
  return spell(name, all);
}

const split = (hash) => hash.match(/^#?([^?]*)\??(.*)$/s).slice(1);
const link = (name, query, ...children) => html("a", { href: address(name, query) }, children);
const modelLink = (path) => html("a", { href: address("model", { path }), class: "name" }, breakable(path, /[/_]/));
const parameter = (key) => route.query.get(key) ?? "";
const selfNamed = (values) => values.map((value) => [value, value]);
const anyOf = (values) => [["", "Any"], ...selfNamed(values)];

const place = (key) => history.state?.[key];
const keepPlace = (changes) => history.replaceState({ ...history.state, ...changes }, "");

/** Changes the address without a new entry in the browser's history. An empty value removes its key. */
function remember(changes) {
  for (const [key, value] of Object.entries(changes)) {
    if (value) route.query.set(key, value);
    else route.query.delete(key);
  }
  history.replaceState(history.state, "", spell(route.name, route.query));
}

/** Returns the one of `[value, text]` options that a key names, in any case. If it names none, the reader is told. */
function settle(key, options) {
  const typed = parameter(key);
  const plain = (text) => text.toLowerCase().replace(/executionprovider$|[-_ ]/g, "");
  const isMeant = (option) => option.some((text) => plain(text) === plain(typed));
  const [value] = options.find(([value]) => value === typed) ?? options.find(isMeant) ?? [""];
  if (typed && !value && !options.some(isMeant)) {
    const known = options.flatMap(([value]) => value || []).join(", ") || "none";
    route.notices.push(`This page has no ${key} “${typed}”, so that part of the address is ignored. It has: ${known}.`);
  }
  if (value) route.query.set(key, value);
  else route.query.delete(key);
  return value;
}

function readAddress(views) {
  const [name, query] = split(location.hash);
  const isKnown = Object.hasOwn(views, name);
  route.name = isKnown ? name : Object.keys(views)[0];
  route.query = new URLSearchParams(query);
  route.notices = name && !isKnown ? [`This page has no view “${name}”.`] : [];
  if (parameter("release") === NEWEST && DATA.release) route.query.set("release", DATA.releases.at(-1));
  scope.release = settle("release", selfNamed([...DATA.releases, ...(DATA.release ? [] : [NEWEST])]));
  scope.release ||= DEFAULT_SCOPE.release;
  scope.view = settle("view", selfNamed(VIEWS)) || DEFAULT_SCOPE.view;
}

/** The links that the template has spelt, each with its view and query. */
const SPELT_LINKS = [...document.querySelectorAll("a[href^='#']")].map((anchor) => [anchor, split(anchor.hash)]);
const PAGE_TITLE = document.title;

/** The tab under which a view without one stands. */
const TABS = { model: "models", gates: "overview", releases: "trends" };

/** Shows the template's sections for the address, and the elements that its view returns. */
function draw(views) {
  readAddress(views);
  for (const control of document.querySelectorAll("[data-scope]")) control.value = scope[control.dataset.scope];
  for (const section of document.querySelectorAll("[data-route]"))
    section.hidden = section.dataset.route !== route.name;
  for (const section of document.querySelectorAll("[data-release]"))
    section.hidden = section.dataset.release !== scope.release || section.dataset.view !== scope.view;
  for (const [anchor, [name, query]] of SPELT_LINKS) {
    anchor.href = address(name, query);
    if (anchor.matches("nav a")) anchor.ariaCurrent = name === (TABS[route.name] ?? route.name) ? "page" : null;
  }
  fill(document.getElementById("view"), views[route.name]());
  fill(
    document.getElementById("notices"),
    route.notices.map((text) => html("p", { class: "notice" }, text)),
  );
  document.title = route.name === "model" ? `${parameter("path")} · ${PAGE_TITLE}` : PAGE_TITLE;
}

/** Puts the reader where they left this entry of the history, or else at its heading. */
function returnToPlace() {
  const isShown = (element) => !element.closest("[hidden]");
  const followed = [...document.querySelectorAll("main a")].find((it) => it.hash === place("link") && isShown(it));
  (followed ?? [...document.querySelectorAll("h1")].find(isShown)).focus({ preventScroll: true });
  scrollTo(0, place("scroll") ?? 0);
}

function watchPlace() {
  let timer;
  history.scrollRestoration = "manual";
  addEventListener("scroll", () => {
    clearTimeout(timer);
    timer = setTimeout(() => keepPlace({ scroll: scrollY }), SCROLL_PAUSE_MS);
  });
  addEventListener("click", ({ target }) => {
    if (target.closest("a")) keepPlace({ scroll: scrollY, link: target.closest("a").hash });
  });
}

function wireTheme() {
  const theme = document.getElementById("theme");
  const apply = () => (document.documentElement.style.colorScheme = theme.value);
  theme.addEventListener("change", apply);
  try {
    theme.value = localStorage.getItem("zooscan theme") ?? "";
    theme.addEventListener("change", () => localStorage.setItem("zooscan theme", theme.value));
  } catch {
    // A sandboxed page has no storage, and keeps its theme only while it is open.
  }
  apply();
}

/** `views` maps the name of each route to a function that returns its content. The first is the default. */
function start(views) {
  document.documentElement.classList.add("live");
  for (const control of document.querySelectorAll("[data-scope]")) {
    control.addEventListener("change", () => {
      route.query.set(control.dataset.scope, control.value);
      history.pushState(history.state, "", address(route.name, route.query));
      draw(views);
    });
  }
  document.addEventListener("keydown", (event) => {
    const search = document.querySelector("input[type=search]");
    if (event.key === "/" && search && event.target !== search) {
      event.preventDefault();
      search.focus();
    }
  });
  addEventListener("hashchange", () => {
    draw(views);
    returnToPlace();
  });
  wireTheme();
  watchPlace();
  draw(views);
  scrollTo(0, place("scroll") ?? 0);
}
