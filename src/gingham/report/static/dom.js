// Elements are built from nodes and strings, never from markup, so that a name stays text.

const byId = (id) => document.getElementById(id);
const range = (n) => Array.from({ length: n }, (_, i) => i);
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);
const sum = (values) => values.reduce((a, b) => a + b, 0);
const greatest = (values, least = -Infinity) => values.reduce((a, b) => (b > a ? b : a), least);
const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const capitalised = (text) => text[0].toUpperCase() + text.slice(1);
const rounded = (value, digits = 3) => String(Number(value.toPrecision(digits)));
const qText = (q) => (q < 1e-300 ? "< 1e-300" : q < 0.001 ? q.toExponential(1) : rounded(q, 2));

function mean(values) {
  const known = values.filter(Number.isFinite);
  return sum(known) / known.length;
}

function joined(parts, separator = ", ") {
  return parts.flatMap((part, i) => (i ? [separator, part] : [part]));
}

// A child or an attribute that is false, null or undefined is left out.
function filled(element, attributes, children) {
  const isGiven = (value) => value !== false && value != null;
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element[name] = value;
    else if (isGiven(value)) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (isGiven(child)) element.append(child);
  return element;
}

function html(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function button(text, onclick, attributes = {}) {
  return html("button", { type: "button", onclick, ...attributes }, text);
}

// `choices` are pairs of a value and its text.
function menu(id, text, choices, chosen, choose) {
  const options = choices.map(([value, name]) => html("option", { value, selected: value === chosen && "" }, name));
  return html("label", {}, text, " ", html("select", { id, onchange: (event) => choose(event.target.value) }, options));
}
