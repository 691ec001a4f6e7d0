"use strict";
// A file may not be fetched, but it may be framed. The copy in the frame posts its parts back.
const COPY = "fuzzbridge-copy";
const all = (selector, under = document) => [...under.querySelectorAll(selector)];
const byId = id => document.getElementById(id);
const partsOf = () => all("body > [id], tbody").map(node => [node.id, node.outerHTML]);
const table = document.querySelector("table");
let sources, natural, sorting = null, silences = 0;

function arrange() {
  const words = byId("words").value.toLowerCase().split(/\s+/);
  const marks = byId("marks").value.split(" ").filter(Boolean);
  const rows = natural.map(byId);
  for (const row of rows) {
    const name = row.querySelector("code").textContent.toLowerCase();
    const isMarked = !marks.length || row.dataset.marks.split(" ").some(m => marks.includes(m));
    row.hidden = !(isMarked && words.every(word => name.includes(word)));
  }
  const shown = rows.filter(row => !row.hidden).length;
  byId("shown").textContent = `${shown.toLocaleString("en")} of ${rows.length.toLocaleString("en")}`;
  if (sorting) {
    const keys = new Map(rows.map(row => [row, keyOf(row.rows[0].cells[sorting.column])]));
    const { compare } = new Intl.Collator("en", { numeric: true });
    const order = (a, b) => (typeof a === "number" ? a - b : compare(a, b));
    rows.sort((a, b) => sorting.sign * order(keys.get(a), keys.get(b)));
  }
  // Moving a row costs its focus and a layout, so those in place stay.
  let previous = table.tHead;
  for (const row of rows) {
    if (previous.nextElementSibling !== row) previous.after(row);
    previous = row;
  }
}

function keyOf(cell) {
  const { order } = cell.dataset;
  return order === undefined ? (cell.querySelector("code") ?? cell).textContent : Number(order);
}

function sortBy(heading) {
  const column = heading.cellIndex;
  sorting = { column, sign: sorting?.column === column ? -sorting.sign : column < 2 ? 1 : -1 };
  for (const each of all("th")) each.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", sorting.sign > 0 ? "ascending" : "descending");
  arrange();
}

function keepingPlace(change) {
  const isInView = node => node.getBoundingClientRect().bottom > 0 && node.offsetHeight;
  const landmarks = "header, .finding, #change, #chart, #controls, tbody";
  const landmark = scrollY ? all(landmarks).find(isInView) : null;
  const top = landmark?.getBoundingClientRect().top;
  const opened = all("details[id]").map(node => [node.id, node.open]);
  const focused = document.activeElement.closest("details[id]");
  change();
  for (const [id, open] of opened) if (byId(id)) byId(id).open = open;
  if (focused) byId(focused.id)?.querySelector("summary").focus({ preventScroll: true });
  const now = landmark && byId(landmark.id);
  if (now?.offsetHeight) scrollBy(0, now.getBoundingClientRect().top - top);
}

function takeIn({ parts, title, refresh }) {
  const changed = parts.filter(([id, source]) => sources.get(id) !== source);
  silences = changed.length ? 0 : silences + 1;
  keepingPlace(() => {
    const ids = new Set(parts.map(([id]) => id));
    for (const id of natural) if (!ids.has(id)) byId(id).remove();
    for (const [id, source] of changed) {
      if (byId(id)) byId(id).outerHTML = source;
      else table.insertAdjacentHTML("beforeend", source);
    }
    natural = [...ids].filter(id => byId(id).parentNode === table);
    arrange();
  });
  sources = new Map(parts);
  document.title = title;
  document.body.dataset.refresh = refresh;
  const state = document.querySelector(".running");
  if (state && silences * refresh > 60) state.textContent = "No news for over a minute";
}

function refreshSoon() {
  const seconds = Number(document.body.dataset.refresh);
  if (!seconds) return;
  setTimeout(() => {
    document.querySelector("iframe")?.remove();
    if (!Number(document.body.dataset.refresh)) return;
    // New text would take away what the reader is about to copy.
    if (document.hidden || !getSelection().isCollapsed) return refreshSoon();
    const src = `${location.href.split(/[?#]/)[0]}?${Date.now()}`;
    const frame = Object.assign(document.createElement("iframe"), { name: COPY, hidden: true, src });
    frame.addEventListener("load", refreshSoon, { once: true });
    document.body.append(frame);
  }, 1000 * seconds);
}

if (window.name === COPY) {
  const news = { parts: partsOf(), title: document.title, refresh: document.body.dataset.refresh };
  parent.postMessage(news, location.protocol === "file:" ? "*" : location.origin);
} else {
  sources = new Map(partsOf());
  natural = all("tbody").map(row => row.id);
  byId("controls").hidden = false;
  byId("controls").addEventListener("input", arrange);
  for (const button of all("th button")) button.onclick = () => sortBy(button.parentNode);
  addEventListener("message", ({ source, data }) => {
    if (source && source === document.querySelector("iframe")?.contentWindow) takeIn(data);
  });
  arrange();
  refreshSoon();
}
