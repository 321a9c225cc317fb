// The graph view. Its entire state is in the URL, so history navigation, reloading and sharing work.
import { buildUrl, createElement, sendRequest } from "./dom.js";
import { Levels } from "./levels.js";

// The labels of each relation, from its source and from its target.
const RELATIONS = {
  hasPrimitive: ["has the primitive", "primitive of"],
  opposedTo: ["opposed to", "opposed to"],
  isA: ["is a", "has the kinds"],
  relatedTo: ["related to", "related to"],
  denotes: ["stands for", "topic"],
  broader: ["narrows", "narrower topics"],
  mergedInto: ["merged into", "merged into it"],
  hasTopic: ["is about", "opinions on it"],
  comparedTo: ["compared with", "opinions that compare with it"],
  hasSubTopic: ["also concerns", "opinions that concern it"],
  hasHolder: ["held by", "holds"],
  extractedFrom: ["found in", "opinions in it"],
  hasCue: ["has the cue", "cue in"],
  via: ["via", "gives its value to"],
};

const [form, browser, details, startSection, errorMessage] = ["find", "browser", "details", "start", "problem"].map((id) =>
  document.getElementById(id),
);
const levels = new Levels(document.getElementById("canvas"), selectNode);
const selectedNodes = {};
let view;
let abortController;

function parseState() {
  const query = new URLSearchParams(location.search);
  const pages = query.getAll("page");
  const openNodes = new Map(query.getAll("open").map((iri, index) => [iri, Number(pages[index] ?? 1)]));
  return { query, openNodes };
}

// The most recently opened node is the selected one.
const getSelectedIri = () => [...parseState().openNodes.keys()].at(-1) ?? view.trail[0];

// Update the URL only after the view has loaded, so that both stay consistent after a failure.
const navigateTo = (query) => loadView(new URLSearchParams(query), { pushHistory: true });

// Opening a node replaces a path view, which remains in the history.
function updateOpenNodes(edit) {
  const { query, openNodes } = parseState();
  if (view.isPath) openNodes.clear();
  edit(openNodes);
  const trail = query.getAll("trail").map((iri) => ["trail", iri]);
  return navigateTo([...trail, ...[...openNodes].flatMap(([iri, page]) => [["open", iri], ["page", page]])]);
}

function selectNode(iri, page = parseState().openNodes.get(iri) ?? 1) {
  return updateOpenNodes((openNodes) => {
    openNodes.delete(iri);
    openNodes.set(iri, page);
  });
}

async function loadView(query = parseState().query, { pushHistory = false } = {}) {
  abortController?.abort();
  abortController = new AbortController();
  errorMessage.hidden = true;
  browser.ariaBusy = true;
  try {
    const isBlank = !(query.has("open") || query.has("trail") || (query.get("from") && query.get("to")));
    view = isBlank ? undefined : await fetchView(query, abortController.signal);
    if (pushHistory) history.pushState(null, "", buildUrl("/browse", query));
  } catch (error) {
    if (error.name === "AbortError") return;
    if (!pushHistory) view = undefined;
    showError(error.message);
  }
  startSection.hidden = Boolean(view);
  browser.hidden = !view;
  drawView();
  if (view) view.isPath ? describePath() : describeNode();
  browser.ariaBusy = false;
}

async function fetchView(query, signal) {
  const payload = await (await sendRequest(buildUrl("/browse.json", query), { signal })).json();
  const namedEdges = payload.edges.map((edge) => ({ ...edge, name: RELATIONS[edge.relation]?.[0] ?? edge.relation }));
  const distinctEdges = new Map(namedEdges.map((edge) => [[...[edge.source, edge.target].sort(), edge.name].join(" "), edge]));
  return { ...payload, edges: [...distinctEdges.values()] };
}

const showError = (message) => Object.assign(errorMessage, { hidden: false, textContent: message.trim() });
const drawView = () => view && levels.draw(view, [...parseState().openNodes.keys()], view.isPath ? null : getSelectedIri());
const renderScore = (node) => node.polarity !== null && createElement("span", { className: `score ${node.tone}` }, node.score);
const renderButton = (text, onclick, className = "") => createElement("button", { type: "button", className, onclick }, text);
const renderLink = (text, path, query, className = "") => createElement("a", { href: buildUrl(path, query), className }, text);

const renderTableLinks = (table) => createElement("p", { className: "tools" }, renderLink("Show the SPARQL", "/query", table), renderLink("CSV", "/table.csv", table));

function describePath() {
  const nodes = new Map(view.nodes.map((node) => [node.iri, node]));
  const renderNodeButton = (iri) => renderButton(nodes.get(iri).label, () => selectNode(iri), "quiet");
  const [from, to] = [view.trail[0], view.trail.at(-1)];
  const steps = view.edges.map((edge) => createElement("li", {}, renderNodeButton(edge.source), createElement("span", { className: "muted" }, ` ${edge.name} `), renderNodeButton(edge.target)));
  details.replaceChildren(
    createElement("p", { className: "kind" }, "path"),
    createElement("h2", {}, createElement("bdi", {}, nodes.get(from).label), " to ", createElement("bdi", {}, nodes.get(to).label)),
    createElement("ol", { className: "steps" }, ...steps),
    renderTableLinks({ table: "path", from, to }),
  );
}

function describeNode() {
  const nodes = new Map(view.nodes.map((node) => [node.iri, node]));
  const node = nodes.get(getSelectedIri());
  const { iri } = node;
  const page = parseState().openNodes.get(iri);
  const groups = Map.groupBy(
    view.edges.filter((edge) => edge.source === iri || edge.target === iri),
    (edge) => RELATIONS[edge.relation]?.[Number(edge.source !== iri)] ?? edge.relation,
  );
  const renderNodeList = (title, iris) => [
    createElement("h3", {}, title),
    createElement(
      "ul",
      {},
      ...iris.map((nodeIri) => createElement("li", {}, renderButton(nodes.get(nodeIri).label, () => selectNode(nodeIri), "quiet"), renderScore(nodes.get(nodeIri)))),
    ),
  ];
  const otherOpenIris = [...parseState().openNodes.keys()].filter((nodeIri) => nodeIri !== iri);
  const hadFocus = details.contains(document.activeElement);
  details.replaceChildren(
    createElement("p", { className: "kind" }, node.kind),
    createElement("h2", { tabIndex: -1 }, createElement("bdi", {}, node.label), " ", renderScore(node)),
    createElement(
      "div",
      { className: "actions" },
      renderLink("Its page", "/node", { iri }, "button"),
      node.kind === "topic" && renderLink("Quotes", "/quotes", { topic: node.label }, "button"),
      node.document && renderLink("Explain", "/explain", { document: node.document }, "button"),
      page ? renderButton("Close", () => updateOpenNodes((openNodes) => openNodes.delete(iri))) : renderButton("Open its links", () => selectNode(iri)),
      page > 1 && renderButton("Previous links", () => selectNode(iri, page - 1)),
      node.more && renderButton("Next links", () => selectNode(iri, page + 1)),
    ),
    ...(view.trail.length > 1 ? renderNodeList("the path", view.trail) : []),
    ...[...groups].flatMap(([title, edges]) => renderNodeList(title, edges.map((edge) => (edge.source === iri ? edge.target : edge.source)))),
    ...(otherOpenIris.length ? renderNodeList("also open", otherOpenIris) : []),
    renderTableLinks({ table: "links", iri }),
  );
  if (hadFocus) details.querySelector("h2").focus({ preventScroll: true });
}

// Resolve a typed name that was not selected from the suggestions to its best completion.
async function resolveIri({ name, value }) {
  if (selectedNodes[name]?.label === value) return selectedNodes[name].iri;
  if (/^(https?|urn):\S+$/.test(value)) return value;
  const [best] = await (await sendRequest(buildUrl("/search", { q: value }))).json();
  if (!best) throw new Error(`Nothing in the graph has a name that starts with “${value}”.`);
  return best.iri;
}

form.addEventListener("chosen", ({ target, detail }) => {
  selectedNodes[target.name] = detail;
  form.requestSubmit();
});
form.onsubmit = async (event) => {
  event.preventDefault();
  try {
    const [from, to] = await Promise.all([resolveIri(form.from), form.to.value.trim() && resolveIri(form.to)]);
    navigateTo(to && to !== from ? { from, to } : { open: from });
  } catch (error) {
    showError(error.message);
  }
};
document.querySelectorAll("[data-zoom]").forEach((button) => (button.onclick = () => levels.zoom(Number(button.dataset.zoom))));
document.getElementById("reset").onclick = drawView;
addEventListener("resize", drawView);
addEventListener("popstate", () => loadView());
// The server builds its name index on first use; trigger that before the first keystroke.
sendRequest(buildUrl("/search", { q: "a" })).catch(() => {});
loadView();
