// What every figure shares. A drawing is an SVG that needs no style sheet, so it can be saved.

const FONT = "Arial, Helvetica, sans-serif";
const LINE = 12; // pixels from one name to the next
const [INK, QUIET] = ["#1c2430", "#5b6675"];
const SAVED_WIDTH = 680; // 180 mm
const ruler = html("canvas").getContext("2d");

function textWidth(text, size = 10) {
  ruler.font = `${size}px ${FONT}`;
  return ruler.measureText(text).width;
}

function label(text, x, y, attributes = {}) {
  // XML has no place for control characters.
  return svg("text", { x: rounded(x, 6), y: rounded(y, 6), ...attributes }, text.replace(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, " "));
}

// The end of a name stays, since names often differ only there.
function fitted(text, room) {
  const letters = [...text];
  let [cut, kept] = [text, letters.length];
  while (kept > 2 && textWidth(cut) > room + 0.01) {
    kept = Math.min(kept - 1, Math.floor((kept * room) / textWidth(cut)) + 1);
    const end = Math.ceil(kept / 3);
    cut = `${letters.slice(0, kept - end).join("")}…${letters.slice(-end).join("")}`;
  }
  return cut;
}

// A drawing grows downwards: each part is added at `y`, and moves it on.
class Drawing {
  constructor(width) {
    this.width = Math.ceil(width);
    this.y = 2;
    this.parts = [];
  }

  add(...parts) {
    this.parts.push(parts);
  }

  paragraph(text, size, attributes = {}) {
    const lines = [];
    for (const word of text.split(" ")) {
      const longer = `${lines.at(-1)} ${word}`;
      if (lines.length && 1.1 * textWidth(longer, size) < this.width) lines[lines.length - 1] = longer;
      else lines.push(word);
    }
    for (const line of lines) this.add(label(line, 2, (this.y += size + 3) - 3, { "font-size": size, ...attributes }));
    this.y += 6;
  }

  // A key has a `text` and its `colors`: one, or a ramp that starts at `low`.
  legend(keys, heading) {
    let x = 2;
    for (const { text, colors = [], low = "" } of heading ? [{ text: heading }, ...keys] : keys) {
      const step = colors.length > 1 ? 2 : 9;
      const before = (low ? textWidth(low) + 3 : 0) + step * colors.length + 3 * Boolean(colors.length);
      const shown = fitted(text, this.width - before - 6);
      const size = before + textWidth(shown) * (colors.length ? 1 : 1.1);
      if (x > 2 && x + size > this.width - 2) [x, this.y] = [2, this.y + 14];
      const left = x + before - 3 - step * colors.length;
      this.add(
        low !== "" && label(low, x, this.y + 9),
        colors.map((fill, i) => svg("rect", { x: left + step * i, y: this.y + 1, width: step, height: 9, fill, "shape-rendering": "crispEdges" })),
        label(shown, x + before, this.y + 9, { "font-weight": !colors.length && "bold" }),
      );
      x += size + 10;
    }
    this.y += 16;
  }

  finish(description) {
    const [width, height] = [this.width, Math.ceil(this.y + 2)];
    const style = { "font-family": FONT, "font-size": 10, fill: INK };
    const paper = svg("rect", { width, height, fill: "#fff" });
    return svg("svg", { width, height, viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": description, ...style }, paper, this.parts);
  }
}

function rampKey({ low, high, label, shades }) {
  return { low: String(low), colors: shades, text: `${high}  ${label}` };
}

function shadeOf({ low, high, shades }, value) {
  if (!Number.isFinite(value)) return data.colors.missing;
  return shades[clamp(Math.floor(((value - low) / (high - low)) * shades.length), 0, shades.length - 1)];
}

// `draw({width, allNames, title})` gives an SVG. A saved one has its title and all its names.
function figure({ file, title, draw, width, allNames = false, controls = [] }) {
  const whole = () => draw({ width: SAVED_WIDTH, allNames: true, title });
  const tools = [
    button("SVG", () => save(`${file}.svg`, svgBlob(whole())), { "aria-label": `Save ${file} as SVG` }),
    button("PNG", async () => save(`${file}.png`, await pngBlob(whole())), { "aria-label": `Save ${file} as PNG` }),
  ];
  const sheet = html("div", { class: "sheet" }, draw({ width, allNames }));
  return html("figure", { "data-file": file }, html("p", { class: "controls" }, controls, html("span", { class: "saving" }, tools)), sheet);
}

// `describe(x, y)` gives the lines that tell of a point of the drawing, or nothing.
function explainOnPointing(drawing, describe) {
  const tip = byId("tip");
  drawing.onpointermove = drawing.onpointerdown = ({ clientX, clientY }) => {
    const box = drawing.getBoundingClientRect();
    const zoom = drawing.viewBox.baseVal.width / box.width;
    const lines = describe((clientX - box.left) * zoom, (clientY - box.top) * zoom);
    tip.hidden = !lines;
    if (!lines) return;
    tip.replaceChildren(...lines.map((line, i) => html(i ? "div" : "b", {}, line)));
    const right = document.documentElement.clientWidth - tip.offsetWidth - 4;
    const above = clientY - tip.offsetHeight - 14;
    tip.style.transform = `translate(${clamp(clientX + 14, 4, right)}px, ${above > 0 ? above : clientY + 24}px)`;
  };
  // A finger leaves as soon as it has tapped.
  drawing.onpointerleave = (event) => (tip.hidden ||= event.pointerType !== "touch");
}
