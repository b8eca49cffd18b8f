// Tables. A column is `{ title, cell(row) }`, with `key(row)` to make it sortable, `numeric` to align it, `long` if
// it needs a line of its own on a phone, `plain` if it needs no title there, and `head` for more than a title.
// Only the first rows become elements, so the size of the zoo does not show in the time that a view takes.

const PAGE_ROWS = 100;
const compareNames = new Intl.Collator("en", { numeric: true }).compare;

const textColumn = (title, key) => ({ title, key, cell: key });
const countColumn = (title, key, format = formatCount) => ({
  title,
  key,
  numeric: true,
  cell: (row) => (key(row) === null ? NOTHING : format(key(row))),
});

/** A cell function may return `{ span, content }` to cover the next cells, whose functions are then not called. */
function tableRow(columns, row) {
  const cells = [];
  for (let at = 0; at < columns.length;) {
    const value = columns[at].cell(row);
    const { span = 1, content = value } = value?.span ? value : {};
    // A narrow screen shows each row as a block, in which a cell carries its column's title.
    const { title, numeric, long } = span === 1 ? columns[at] : { long: true };
    const attributes = { class: (numeric && "number") || (long && "long"), colspan: span > 1 && span };
    attributes["data-title"] = at > 0 && !columns[at].plain && title;
    cells.push(at === 0 ? html("th", { scope: "row", ...attributes }, content) : html("td", attributes, content));
    at += span;
  }
  return html("tr", {}, cells);
}

/** Returns the table's `element`, its `headers`, and `show(rows)` to set its rows. */
function pagedTable(label, columns, firstRows = PAGE_ROWS) {
  const headers = columns.map(({ title, numeric, head }) =>
    html("th", { scope: "col", class: (numeric && "number") || (head && "long") }, head ?? title),
  );
  const placeKey = `rows of ${label}`;
  const body = html("tbody");
  const more = html("button", { type: "button", class: "more", click: showMore });
  let rows = [];

  function extend(count) {
    const shown = body.rows.length;
    body.append(...rows.slice(shown, shown + count).map((row) => tableRow(columns, row)));
    const left = rows.length - body.rows.length;
    more.hidden = left === 0;
    more.textContent = left > PAGE_ROWS ? `Show ${PAGE_ROWS} more of ${formatCount(left)}` : `Show ${left} more`;
  }

  function showMore() {
    const first = body.rows.length;
    extend(PAGE_ROWS);
    keepPlace({ [placeKey]: body.rows.length });
    body.rows[first].tabIndex = -1;
    body.rows[first].focus();
  }

  function show(newRows) {
    rows = newRows;
    fill(body);
    extend(place(placeKey) ?? firstRows);
  }

  const grid = html("table", { "aria-label": label }, html("thead", {}, html("tr", {}, headers)), body);
  return { element: html("div", {}, html("div", { class: "scroll" }, grid), more), headers, show };
}

function plainTable(label, columns, rows, firstRows) {
  const table = pagedTable(label, columns, firstRows);
  table.show(rows);
  return table.element;
}

/** Content that is built when it is first opened. `key` tells it from the others in its view. */
function disclosure(summary, content, key = summary) {
  const body = memoised(() => details.appendChild(html("div", {}, content())));
  function toggle() {
    if (details.open) body();
    keepPlace({ [`open ${key}`]: details.open });
  }
  const details = html("details", { open: place(`open ${key}`), toggle }, html("summary", {}, summary));
  if (details.open) body();
  return details;
}

function sortedRows(rows, column, descending) {
  const compare = (a, b) => (typeof a === "string" ? compareNames(a, b) : (a ?? -1) - (b ?? -1));
  const keyed = rows.map((row) => [column.key(row), row]);
  return keyed.sort(([a], [b]) => (descending ? compare(b, a) : compare(a, b))).map(([, row]) => row);
}

/**
 * A table to search, filter and sort, with its state in the address.
 *
 * `words(row)` is the text that a search looks in. `filters` are menus, as `{ key, label, options }`, and `accepts(row)`
 * applies them. `none` says why there are no rows at all. `subject` has the keys of the address that are no filters.
 */
function explorer({ noun, hint, columns, rows, words, filters = [], accepts = () => true, none, subject = [] }) {
  filters.forEach(({ key, options }) => settle(key, options));
  const empty = html("p", { class: "empty" });
  const table = pagedTable(`${noun}s`, columns);
  const status = html("p", { class: "note count", role: "status" });
  const searchable = memoised((row) => words(row).toLowerCase());

  function whyEmpty() {
    if (!rows.length) return none ?? `There are no ${noun}s.`;
    const chosen = ({ key, label, options }) => `${label}: ${options.find(([value]) => value === parameter(key))[1]}`;
    const asked = filters.filter(({ key }) => parameter(key)).map(chosen);
    if (parameter("search")) asked.unshift(`Search: ${parameter("search")}`);
    const unfiltered = [...route.query].filter(([key]) => subject.includes(key));
    const all = link(route.name, unfiltered, `Show all ${noun}s`);
    return [`No ${noun} matches`, asked.length > 0 && ` (${asked.join("; ")})`, ". ", all];
  }

  function update(changes) {
    remember(changes);
    keepPlace({ [`rows of ${noun}s`]: null });
    refresh();
  }

  function refresh() {
    const terms = parameter("search").toLowerCase().split(/\s+/).filter(Boolean);
    const found = rows.filter((row) => terms.every((term) => searchable(row).includes(term)) && accepts(row));
    const column = columns.find(({ title, key }) => key && title === parameter("sort"));
    const order = parameter("order") === "descending" ? "descending" : "ascending";
    table.headers.forEach((header, at) => (header.ariaSort = columns[at] === column ? order : null));
    table.show(column ? sortedRows(found, column, order === "descending") : found);
    table.element.hidden = !found.length;
    fill(empty, !found.length && whyEmpty());
    status.textContent = `${found.length < rows.length ? `${formatCount(found.length)} of ` : ""}${counted(rows.length, noun)}`;
  }

  // Names are first sorted from A, and figures from the largest.
  columns.forEach(({ title, key }, at) => {
    const header = table.headers[at];
    const descends = () => (header.ariaSort ? header.ariaSort === "ascending" : at > 0);
    const click = () => update({ sort: title, order: descends() && "descending" });
    if (key) fill(header, html("button", { type: "button", click }, title));
  });

  const input = () => update({ search: search.value });
  const search = html("input", { type: "search", placeholder: hint, value: parameter("search"), input });
  const menus = filters.map(({ key, label, options }) =>
    menu(label, options, parameter(key), (value) => update({ [key]: value })),
  );
  refresh();
  const searchField = html("label", { class: "field search" }, html("span", {}, "Search"), search);
  return html(
    "section",
    { class: "card" },
    html("div", { class: "toolbar" }, searchField, menus, status),
    table.element,
    empty,
  );
}
