// The table of biclusters, filtered and sorted as the address says.

const table = byId("summary");
const tableRows = new Map([...(table?.tBodies[0].rows ?? [])].map((row) => [Number(row.dataset.number), row]));
let listedNumbers; // in the order of the table, also those past its end

function showTable() {
  const { query, hits } = found();
  const header = byId(`sort-${state.get("sort")}`)?.parentNode;
  const direction = state.has("down") ? -1 : 1;
  let rows = [...tableRows].filter(([number, row]) => (query ? hits.has(number) : state.has("all") || row.matches(".main")));
  if (query) rows.sort(([a], [b]) => hits.get(b).nTerms - hits.get(a).nTerms || hits.get(b).strength - hits.get(a).strength || a - b);
  rows = rows.map(([, row]) => row);
  if (header) rows = sortedRows(rows, header.cellIndex, direction);
  markSorted(table, header, direction);
  table.classList.toggle("by-family", !header && !query);
  listedNumbers = rows.map((row) => Number(row.dataset.number));
  const shown = state.has("long") ? rows : rows.slice(0, Number(table.dataset.most));
  byId("long").hidden = shown.length === rows.length;
  byId("long").textContent = `Show all ${rows.length.toLocaleString("en")}`;
  for (const row of shown) {
    const hit = hits.get(Number(row.dataset.number));
    const reasons = hit ? [someOf(hit.genes), ...hit.texts].filter(Boolean) : [];
    row.querySelector(".reasons")?.remove();
    if (reasons.length) row.cells[1].append(html("div", { class: "reasons" }, joined(reasons.map((text) => html("mark", {}, text)), " ")));
    row.hidden = false;
  }
  table.tBodies[0].replaceChildren(...shown);
  table.hidden = !rows.length;
  byId("answer").replaceChildren(...answers(found()).map((sentence) => html("p", {}, sentence)));
  byId("matches").value = query
    ? `${rows.length} of ${counted(biclusters.length, "bicluster")}${rows.length > 1 && !header ? ", the best match first" : ""}`
    : rows.length < biclusters.length ? `The ${rows.length} main ones of ${biclusters.length}` : "";
  if (byId("all")) [byId("all").checked, byId("all").parentNode.hidden] = [state.has("all"), Boolean(query)];
}

// A third click restores the first order.
function sortBy(key) {
  const isSame = state.get("sort") === key;
  change(isSame && state.has("down") ? { sort: "", down: "" } : { sort: key, down: isSame ? 1 : "" });
}

table?.addEventListener("click", ({ target }) => {
  const [header, row] = [target.closest("th"), target.closest("[data-number]")];
  if (header) sortBy(header.firstChild.dataset.sort);
  else if (row && !target.closest("a") && getSelection().isCollapsed) row.querySelector("a").click();
});
byId("long")?.addEventListener("click", () => change({ long: 1 }));
byId("all")?.addEventListener("change", ({ target }) => change({ all: target.checked ? 1 : "" }));
