"use strict";

function sortKey(cell) {
  return "value" in cell.dataset ? Number(cell.dataset.value) : cell.textContent.toLowerCase();
}

for (const header of document.querySelectorAll(".sortable thead th")) {
  header.addEventListener("click", () => {
    const body = header.closest("table").tBodies[0];
    const direction = header.ariaSort === "ascending" ? -1 : 1;
    for (const other of header.parentNode.cells) other.ariaSort = null;
    header.ariaSort = direction > 0 ? "ascending" : "descending";
    const keyed = [...body.rows].map((row) => [sortKey(row.cells[header.cellIndex]), row]);
    // Undefined scores stay last in both directions.
    keyed.sort(([a], [b]) => Number.isNaN(a) - Number.isNaN(b) || direction * ((a > b) - (a < b)));
    body.append(...keyed.map(([, row]) => row));
  });
}

const entries = [...document.querySelectorAll("[data-card]")].map((row) => {
  const card = document.getElementById(row.dataset.card);
  const lists = [...card.querySelectorAll("textarea")].map((list) => list.value.toLowerCase());
  row.addEventListener("click", () => (location.hash = card.id));
  return { row, card, names: `\n${lists.join("\n")}\n` };
});

function filter() {
  const typed = document.getElementById("search").value.trim().toLowerCase();
  // A search looks in every bicluster, also where only the heads of families are shown.
  const headsOnly = !typed && document.getElementById("heads")?.checked;
  // A whole name wins, so that RPL1 does not bring up RPL10.
  const isWhole = entries.some(({ names }) => names.includes(`\n${typed}\n`));
  const wanted = typed && isWhole ? `\n${typed}\n` : typed;
  for (const { row, card, names } of entries) {
    card.hidden = !names.includes(wanted);
    row.hidden = card.hidden || (headsOnly && row.matches(".relative"));
  }
  document.getElementById("overview").hidden = typed !== "";
  const count = entries.filter(({ row }) => !row.hidden).length;
  document.getElementById("matches").value = typed ? `In ${count} of ${entries.length}` : "";
}

if (entries.length) {
  document.querySelector(".search").addEventListener("input", filter);
  filter();
}

for (const button of document.querySelectorAll(".copy")) {
  button.addEventListener("click", () => {
    button.closest(".members").querySelector("textarea").select();
    // The newer clipboard interface is absent on pages served over plain HTTP.
    button.textContent = document.execCommand("copy") ? "Copied" : "Press Ctrl-C";
    setTimeout(() => (button.textContent = "Copy"), 2000);
  });
}
