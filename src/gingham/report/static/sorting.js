// Tables sort by what they show. Empty cells stay last in both directions.

const collator = new Intl.Collator("en", { numeric: true });

function sortedRows(rows, column, direction) {
  const keyed = rows.map((row) => {
    const cell = row.cells[column];
    const key = "value" in cell.dataset ? Number(cell.dataset.value) : cell.textContent.trim();
    return { row, key, isEmpty: key === "" || Number.isNaN(key) };
  });
  const compare = (a, b) => (typeof a === "number" ? (a > b) - (a < b) : collator.compare(a, b));
  keyed.sort((a, b) => a.isEmpty - b.isEmpty || direction * compare(a.key, b.key));
  return keyed.map(({ row }) => row);
}

function markSorted(table, sorted, direction) {
  for (const header of table.tHead.rows[0].cells) {
    if (header !== sorted) header.removeAttribute("aria-sort");
    else header.setAttribute("aria-sort", direction > 0 ? "ascending" : "descending");
  }
}
