// The address holds all that is shown, as `#view?key=value`, so every view, search and model has a link of its own.

const NEWEST_RELEASE = DATA.releases.at(-1);

/** What verdicts are shown for. It stays as it is when a link does not name it. */
const scope = { release: NEWEST_RELEASE, view: VIEWS[0] };
const route = { name: "", query: new URLSearchParams() };

function address(name, query = {}) {
  const text = new URLSearchParams(query).toString().replaceAll("%2F", "/");
  return `#${name}${text && "?"}${text}`;
}

const link = (name, query, ...children) => html("a", { href: address(name, query) }, children);
const modelLink = (path) => html("a", { href: address("model", { path }), class: "name" }, breakable(path, /[/_]/));
const parameter = (key) => route.query.get(key) ?? "";

/** Changes the address without a new entry in the browser's history. An empty value removes its key. */
function remember(changes) {
  for (const [key, value] of Object.entries(changes)) {
    if (value) route.query.set(key, value);
    else route.query.delete(key);
  }
  history.replaceState(null, "", address(route.name, route.query));
}

function readAddress(views) {
  const [, name, query] = location.hash.match(/^#?([^?]*)\??(.*)$/s);
  route.name = Object.hasOwn(views, name) ? name : Object.keys(views)[0];
  route.query = new URLSearchParams(query);
  if (DATA.releases.includes(parameter("release"))) scope.release = parameter("release");
  if (parameter("release") === "newest") scope.release = NEWEST_RELEASE;
  if (VIEWS.includes(parameter("view"))) scope.view = parameter("view");
}

/** Shows the template's section for the route, if it has one, and the elements that the route's view returns. */
function draw(views) {
  remember({
    release: scope.release !== NEWEST_RELEASE && scope.release,
    view: scope.view !== VIEWS[0] && scope.view,
  });
  for (const control of document.querySelectorAll("[data-scope]")) control.value = scope[control.dataset.scope];
  for (const section of document.querySelectorAll("[data-route]"))
    section.hidden = section.dataset.route !== route.name;
  for (const tab of document.querySelectorAll("nav a")) {
    tab.ariaCurrent = tab.hash === address(route.name === "model" ? "models" : route.name) ? "page" : null;
  }
  fill(document.getElementById("view"), views[route.name]());
}

function wireControls(views) {
  for (const control of document.querySelectorAll("[data-scope]")) {
    control.addEventListener("change", () => {
      scope[control.dataset.scope] = control.value;
      draw(views);
    });
  }
  const theme = document.getElementById("theme");
  theme.addEventListener("change", () => (document.documentElement.style.colorScheme = theme.value));
  document.addEventListener("keydown", (event) => {
    const search = document.querySelector("input[type=search]");
    if (event.key === "/" && search && event.target !== search) {
      event.preventDefault();
      search.focus();
    }
  });
}

/** `views` maps the name of each route to a function that returns its content. The first is the default. */
function start(views) {
  const pageTitle = document.title;
  const show = () => {
    readAddress(views);
    draw(views);
    document.title = route.name === "model" ? `${parameter("path")} · ${pageTitle}` : pageTitle;
  };
  document.documentElement.classList.add("live");
  wireControls(views);
  window.addEventListener("hashchange", () => {
    show();
    window.scrollTo(0, 0);
    [...document.querySelectorAll("h1")].find((title) => !title.closest("[hidden]")).focus({ preventScroll: true });
  });
  show();
}
