// What the page gives back: text for the clipboard, and files.

const MOST_PIXELS = 16e6; // of a canvas, on phones
const LONGEST_SIDE = 16000;

function copyButton(label, text, attributes = {}) {
  return button(label, (event) => copy(text(), event.target, label), attributes);
}

function copy(text, source, label) {
  // The newer clipboard interface is absent on pages served over plain HTTP.
  const area = html("textarea", { class: "offstage", readonly: "" }, text);
  document.body.append(area);
  area.select();
  source.textContent = document.execCommand("copy") ? "Copied" : "Could not copy";
  area.remove();
  source.focus({ preventScroll: true });
  setTimeout(() => (source.textContent = label), 1500);
}

function save(name, blob) {
  const href = URL.createObjectURL(blob);
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

// Text gets the quote that keeps a spreadsheet from running it, as in gingham's other tables.
function tsvCell(cell) {
  if (typeof cell !== "string") return Number.isFinite(cell) ? cell : "";
  const inert = /^\s*[=+@-]/.test(cell) ? `'${cell}` : cell;
  return /["\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}

function saveTable(name, lines) {
  const text = lines.map((cells) => `${cells.map(tsvCell).join("\t")}\n`).join("");
  save(`${name}.tsv`, new Blob([text], { type: "text/tab-separated-values" }));
}

function svgBlob(drawing) {
  return new Blob([new XMLSerializer().serializeToString(drawing)], { type: "image/svg+xml" });
}

async function pngBlob(drawing) {
  const [width, height] = ["width", "height"].map((side) => Number(drawing.getAttribute(side)));
  const zoom = Math.min(3, Math.sqrt(MOST_PIXELS / width / height), LONGEST_SIDE / Math.max(width, height));
  const canvas = html("canvas", { width: Math.floor(zoom * width), height: Math.floor(zoom * height) });
  const image = html("img", { src: URL.createObjectURL(svgBlob(drawing)) });
  await image.decode();
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return new Promise((resolve) => canvas.toBlob(resolve));
}
