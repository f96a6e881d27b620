for (const header of document.querySelectorAll(".sortable thead th")) {
  header.addEventListener("click", () => {
    const table = header.closest("table");
    const direction = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    markSorted(table, header, direction);
    table.tBodies[0].append(...sortedRows([...table.tBodies[0].rows], header.cellIndex, direction));
  });
}
