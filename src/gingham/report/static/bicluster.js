// The page of one bicluster.

const MOST_SETS_OPEN = 10;
const MOST_RELATED = 8;

const biclusterLink = (one) => html("a", { href: `#bicluster-${one.number}` }, `${one.number}. ${one.name}`);
const highlighted = (isFound, content) => (isFound ? html("mark", {}, content) : content);
const section = (title, ...content) => html("section", {}, html("h3", {}, title), content);
const quiet = (...content) => html("p", { class: "quiet" }, content);

function qCell(q) {
  const fill = clamp(-5 * Math.log10(q), 3, 100);
  return html("td", { class: "number meter", style: `--fill:${fill.toFixed()}%` }, qText(q));
}

function testTable(headings, rows) {
  const head = html("tr", {}, headings.map((text, i) => html("th", { class: i > 0 && "number" }, text)));
  return html("table", { class: "tests" }, html("thead", {}, head), rows);
}

const numberCell = (text) => html("td", { class: "number" }, text);
const moreIn = (tests, file) => tests.more > 0 && quiet(`${tests.more.toLocaleString("en")} weaker ones are in ${file}.`);

// Printing shows the folded lines too.
function folding(text, lines, isOpen) {
  const toggle = button(text, () => show(toggle.getAttribute("aria-expanded") === "false"), { class: "fold" });
  const show = (isShown) => {
    toggle.setAttribute("aria-expanded", isShown);
    lines.forEach((line) => line.classList.toggle("folded", !isShown));
  };
  show(isOpen);
  return toggle;
}

function setsSection(one) {
  const { lines, annotated } = one.sets;
  const isFound = (line) => found().sets.has(line.set);
  const rowOf = (line) => {
    const genes = () => one.rows.filter((_, i) => line.holds(i)).map((gene) => html("a", { href: searchLink(geneName(gene)) }, geneName(gene)));
    const facts = html("div", { class: "shared" });
    const toggle = button(`${line.overlap} of ${line.size}`, () => {
      facts.replaceChildren(...(facts.firstChild ? [] : joined(genes())));
      toggle.setAttribute("aria-expanded", Boolean(facts.firstChild));
    }, { class: "fold", "aria-expanded": "false", title: `Show these ${nouns.row}s` });
    const [name, title = name] = data.sets[line.set];
    const named = [html("a", { href: searchLink(name) }, highlighted(isFound(line), title)), title !== name && !name.includes("_") && [" ", html("small", {}, name)]];
    return html("tr", {}, html("td", {}, named, facts), numberCell(toggle), numberCell(rounded(line.fold, 2)), qCell(line.q));
  };
  const groups = new Map();
  lines.forEach((line) => groups.set(line.parent, [...(groups.get(line.parent) ?? []), line]));
  const bodies = [...groups.values()].map(([head, ...similar]) => {
    const [first, rest] = [rowOf(head), similar.map(rowOf)];
    rest.forEach((row) => row.classList.add("similar"));
    if (rest.length) first.querySelector(".shared").before(" ", folding(`${rest.length} similar`, rest, similar.some(isFound)));
    return html("tbody", {}, first, rest);
  });
  const later = bodies.slice(MOST_SETS_OPEN);
  return section(
    ["Gene sets ", html("small", {}, `${lines.length + one.sets.more} significant; ${counted(one.shape[0], "gene")}, ${annotated} annotated`)],
    lines.length ? testTable(["Set", "Shared", "Fold", "q"], bodies) : quiet(`None at q ≤ ${data.significant}.`),
    later.length > 0 && folding(`${later.length} more`, later, later.some((body) => body.querySelector("mark"))),
    moreIn(one.sets, "enrichment.tsv"),
  );
}

function conditionCell(line, text) {
  const isFound = found().conditions.has(conditionKey(line.annotation, line.group));
  const track = trackNamed.get(line.annotation);
  const color = track?.colors[track.groups.indexOf(line.group)];
  const link = html("a", { href: searchLink(conditionName(line)) }, highlighted(isFound, text.split(/(?<=_)/).map((part) => [part, html("wbr")])));
  return html("td", {}, Boolean(color) && html("i", { class: "swatch", style: `background:${color}` }), link);
}

function effectsSection(one, width) {
  const lines = one.effects?.lines ?? [];
  const rows = lines.map((line) => {
    const effect = `${line.direction.endsWith("survival") ? "HR " : ""}${line.effect} (${line.interval})`;
    return html("tr", {}, conditionCell(line, effectName(line)), numberCell(effect), qCell(line.q));
  });
  const later = rows.slice(MOST_SETS_OPEN);
  return section(
    "Activity",
    lines.length > 0 && testTable([isSignificant(lines[0]) ? "It is" : "Not significant", "Effect (95% interval)", "q"], html("tbody", {}, rows)),
    later.length > 0 && folding(`${later.length} more`, later, later.some((row) => row.querySelector("mark"))),
    lines.length > 0 && moreIn(one.effects, "trait_tests.tsv"),
    one.hasActivity && tracks.length > 0 && activityFigure(one, width),
    one.survival && survivalFigure(one, width),
    one.map && mapFigure(one, width),
  );
}

function membershipsSection({ memberships }) {
  const rows = memberships.lines.map((line) => html("tr", {}, conditionCell(line, conditionName(line)), numberCell(line.finding), qCell(line.q)));
  return section("Annotations of its members", testTable(["Group", "Shared", "q"], html("tbody", {}, rows)), moreIn(memberships, "annotation_tests.tsv"));
}

function scoresSection(one) {
  const list = (names) => html("dl", { class: "scores" }, names.map((name) => [
    html("dt", {}, data.scores[name][0], " ", html("b", {}, one.scores[name])),
    html("dd", {}, data.scores[name][1]),
  ]));
  const leading = data.leadingScores.filter((name) => name in one.scores);
  const others = list(Object.keys(one.scores).filter((name) => !leading.includes(name)));
  return section("Scores", list(leading), folding("More scores", [others], !leading.length), others);
}

function relatedSection(one) {
  const own = new Set(one.rows);
  const sharing = biclusters
    .map((other) => [other, other === one ? 0 : other.rows.filter((gene) => own.has(gene)).length])
    .filter(([, count]) => count)
    .sort(([, a], [, b]) => b - a);
  const family = biclusters.filter((other) => other.head === one.head && other !== one).map((other) => html("li", {}, biclusterLink(other)));
  if (!sharing.length && !family.length && !one.parent) return null;
  const later = family.slice(MOST_RELATED);
  return section(
    "Related biclusters",
    one.parent && html("p", {}, `Its ${nouns.column}s are among those of `, biclusterLink(biclusters[one.parent - 1]), "."),
    family.length > 0 && [
      html("p", {}, one.head === one.number ? `It heads a family of ${family.length + 1}:` : `It is in the family of bicluster ${one.head}:`),
      html("ul", { class: "names" }, family),
      later.length > 0 && folding(`${later.length} more`, later, false),
    ],
    sharing.length > 0 && [
      html("p", {}, `It shares the most ${nouns.row}s with:`),
      html("ul", { class: "names" }, sharing.slice(0, MOST_RELATED).map(([other, count]) => html("li", {}, biclusterLink(other), ` (${count})`))),
    ],
  );
}

// A member has a `name`, and may have a `note` and be `isFound`.
function memberList(kind, heading, members, ...tools) {
  const names = () => [...new Set(members.map(({ name }) => (kind === "columns" ? name : nameAsGiven(name))))].join("\n");
  const items = members.map(({ name, note, isFound }) =>
    html("li", {}, html("a", { href: searchLink(name), tabindex: -1 }, highlighted(isFound, name)), note && [" ", html("small", {}, note)]));
  const title = html("h3", {}, heading, " ", copyButton("Copy", names, { "aria-label": `Copy: ${heading}` }), tools);
  return html("section", { class: `members ${kind}` }, title, html("ol", { class: "names", tabindex: 0, "aria-label": heading }, items));
}

const fraction = (thousandths) => (thousandths == null ? NaN : thousandths / 1000);
const percent = (thousandths) => thousandths != null && `${Math.round(thousandths / 10)}% stable`;

function geneSections(one) {
  const members = one.rows.map((gene, i) => ({
    name: geneName(gene),
    isFound: found().genes.has(gene),
    isReversed: one.isReversed(i),
    note: [one.weights && fraction(one.weights[i]).toFixed(2).replace("-", "−"), percent(one.rowStability?.[i])].filter(Boolean).join(", "),
  }));
  const [same, reversed] = [false, true].map((side) => members.filter((member) => member.isReversed === side));
  const byWeight = one.weights ? ", by weight" : "";
  return [
    same.length > 0 && memberList("rows", `${counted(same.length, nouns.row)}${byWeight}`, same),
    reversed.length > 0 && memberList("reversed", `${counted(reversed.length, `reversed ${nouns.row}`)}${byWeight}`, reversed),
    reversed.length > 0 && quiet(`The reversed ${nouns.row}s go down where the activity goes up.`),
    members.length < one.shape[0] && quiet(`These are the first of its ${counted(one.shape[0], nouns.row)}. members.tsv has all.`),
  ];
}

function sampleSection(one) {
  if (!areAllSamplesListed) return quiet(`Its ${counted(one.shape[1], nouns.column)} are listed in members.tsv.`);
  const members = range(data.nListed).filter(one.holds).map((sample, i) => (
    { name: data.samples[sample], isFound: found().samples.has(sample), note: percent(one.columnStability?.[i]) }));
  return memberList("columns", counted(members.length, nouns.column), members);
}

function saveGenes(one) {
  const columns = [
    [nouns.row, (i) => data.genes[one.rows[i]]],
    data.symbols && ["symbol", (i) => data.symbols[one.rows[i]]],
    ["sign", (i) => (one.isReversed(i) ? -1 : 1)],
    one.weights && ["weight", (i) => fraction(one.weights[i])],
    one.rowStability && ["stability", (i) => fraction(one.rowStability[i])],
  ].filter(Boolean);
  const name = `bicluster-${one.number}-${one.rows.length < one.shape[0] ? "hub-" : ""}${nouns.row}s`;
  saveTable(name, [columns.map(([heading]) => heading), ...one.rows.map((_, i) => columns.map(([, cell]) => cell(i)))]);
}

function saveSamples(one) {
  const lines = range(data.nListed).map((sample) => [data.samples[sample], Number(one.holds(sample)), Number(one.activity(sample).toFixed(3))]);
  saveTable(`bicluster-${one.number}-${nouns.column}s`, [[nouns.column, "member", "activity"], ...lines].map((cells) => cells.slice(0, 2 + one.hasActivity)));
}

function saveScores(one) {
  const lines = Object.entries(one.scores).map(([name, text]) => [name, Number(text.replace(/[,<]/g, ""))]);
  saveTable(`bicluster-${one.number}-scores`, [["score", "value"], ...lines]);
}

function biclusterPage(one, width) {
  const place = listedNumbers.indexOf(one.number);
  const step = (id, text, number) => place >= 0 && number && html("a", { id, href: `#bicluster-${number}` }, text);
  const isWide = width > 860;
  const [main, aside] = isWide ? [0.6 * (width - 32), 0.4 * (width - 32)] : [width, width];
  return html("article", { id: `bicluster-${one.number}`, class: "card", tabindex: -1 },
    html("p", { class: "controls" },
      html("a", { id: "back", href: `#biclusters?at=${one.number}` }, "← Back to the table"),
      step("previous", "Previous", listedNumbers[place - 1]),
      step("following", "Next", listedNumbers[place + 1]),
      html("span", { class: "saving" },
        button(`${capitalised(nouns.row)}s as TSV`, () => saveGenes(one)),
        areAllSamplesListed && button(`${capitalised(nouns.column)}s as TSV`, () => saveSamples(one)),
        button("Scores as TSV", () => saveScores(one)),
        button("Print", () => print()))),
    html("p", { class: "quiet" }, `Bicluster ${one.number} of ${biclusters.length}: ${counted(one.shape[0], nouns.row)} × ${counted(one.shape[1], nouns.column)}`, html("span", { class: "printed" }, `. ${pageTitle}`)),
    html("h1", {}, one.title),
    html("p", { class: "prose" }, one.description),
    html("div", { class: isWide && "halves" },
      html("div", {}, closeupFigure(one, main), geneSections(one), sampleSection(one)),
      html("div", {},
        one.sets && setsSection(one),
        Boolean(one.effects || one.map || (one.hasActivity && tracks.length)) && effectsSection(one, aside),
        one.memberships && membershipsSection(one),
        scoresSection(one),
        relatedSection(one))));
}
