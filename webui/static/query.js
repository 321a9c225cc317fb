// YASGUI's editor and result viewer, restricted to this server.
import { buildUrl, createElement, renderError } from "./dom.js";

const { Yasqe, Yasr } = Yasgui;
const ROWS_PER_BATCH = 200;
const LOCAL_NAME = /^(\w|%\w\w)([\w-]|%\w\w)*$/;
const MAX_URL_LENGTH = 6000;
const DEBOUNCE_MILLISECONDS = 300;
const editor = document.getElementById("editor");
const results = document.getElementById("results");
const form = document.getElementById("run");
const [runButton, downloadButton] = form.querySelectorAll("button");
const { sparql, prefixes, base } = JSON.parse(editor.dataset.settings);

// Format `iri` in SPARQL syntax, so that it can be pasted into a query. The store's base IRI is included but collapsed.
function formatIri(iri) {
  const [prefix, namespace] = Object.entries(prefixes).find(([, candidate]) => iri.startsWith(candidate)) ?? [];
  if (namespace && LOCAL_NAME.test(iri.slice(namespace.length))) return [`${prefix}:${iri.slice(namespace.length)}`];
  if (!iri.startsWith(base)) return [`<${iri}>`];
  return [createElement("span", { className: "base" }, `<${base}`), `${iri.slice(base.length)}>`];
}

// Round only the fraction of `number`: to four decimal places, or to four significant digits if it is below 1.
function roundNumber(number) {
  const value = Number(number);
  if (!/\.\d{5}/.test(number)) return number;
  return String(Number(Math.abs(value) < 1 ? value.toPrecision(4) : value.toFixed(4)));
}

function renderCell(term) {
  if (!term) return createElement("td");
  if (term.type === "uri") {
    return createElement("td", {}, createElement("a", { href: buildUrl("/node", { iri: term.value }), title: term.value }, ...formatIri(term.value)));
  }
  const isNumeric = /#(double|float|decimal|integer)$/.test(term.datatype ?? "");
  const text = isNumeric ? roundNumber(term.value) : term.value;
  return createElement("td", { className: isNumeric ? "number" : "", dir: "auto", title: text === term.value ? "" : term.value }, text);
}

// YASGUI's table plugin needs inline styles, links IRIs to external sites, and interpolates {{braces}} in user text.
class Table {
  label = "Table";
  priority = 10;

  constructor(yasr) {
    this.yasr = yasr;
  }

  getIcon = () => createElement("span");
  canHandleResults = () => this.yasr.results?.getVariables()?.length > 0;

  draw() {
    const result = this.yasr.results;
    const names = result.getVariables();
    const isJson = result.getType() === "json";
    const rows = isJson ? JSON.parse(result.getOriginalResponseAsString()).results.bindings : result.getBindings();
    const body = createElement("tbody");
    const moreButton = createElement("button", { type: "button" }, "Show more rows");
    moreButton.onclick = () => {
      const nextRows = rows.slice(body.rows.length, body.rows.length + ROWS_PER_BATCH);
      body.append(...nextRows.map((row) => createElement("tr", {}, ...names.map((name) => renderCell(row[name])))));
      moreButton.hidden = body.rows.length === rows.length;
    };
    moreButton.onclick();
    const head = createElement("thead", {}, createElement("tr", {}, ...names.map((name) => createElement("th", {}, name))));
    const table = createElement("div", { className: "scroll", tabIndex: 0 }, createElement("table", {}, head, body));
    this.yasr.resultsEl.append(rows.length ? table : createElement("p", { className: "none" }, "No rows."), moreButton);
  }
}
Yasr.registerPlugin("table", Table);

// The default completers query external sites or use different prefixes.
Yasqe.forkAutocompleter("prefixes", {
  name: "own-prefixes",
  persistenceId: null,
  get: () => Object.entries(prefixes).map(([prefix, iri]) => `${prefix}: <${iri}>`),
});

const yasqe = new Yasqe(editor, {
  value: new URLSearchParams(location.hash.slice(1)).get("query") ?? sparql,
  requestConfig: { endpoint: `${document.body.dataset.root}/sparql` },
  persistenceId: null,
  // The editor's grammar rejects LATERAL and undeclared prefixes, which the server accepts.
  syntaxErrorCheck: false,
  showQueryButton: false,
  createShareableLink: null,
  consumeShareLink: null,
  screenReaderLabel: "SPARQL query",
  editorHeight: "21rem",
  autocompleters: (Yasqe.defaults.autocompleters = ["variables", "own-prefixes"]),
});
const yasr = new Yasr(results, { persistenceId: null, errorRenderers: [async ({ text }) => renderError({ message: text })] });

// Mirror the editor in the URL, so that history navigation, reloading and sharing preserve an unexecuted query.
const examples = document.querySelector("[name=example]");
const initialState = { url: location.pathname + location.search, example: examples.value };
let debounceTimer;
function saveQueryToUrl() {
  clearTimeout(debounceTimer);
  const query = yasqe.getValue();
  const url = buildUrl("/query", { query });
  // Servers limit the URL length, so put a long query in the fragment, which is not sent.
  const editedUrl = url.length < MAX_URL_LENGTH ? url : url.replace("?", "#");
  history.replaceState(null, "", query === sparql ? initialState.url : editedUrl);
}
yasqe.on("change", () => {
  examples.value = yasqe.getValue() === sparql ? initialState.example : "";
  clearTimeout(debounceTimer);
  debounceTimer = setTimeout(saveQueryToUrl, DEBOUNCE_MILLISECONDS);
});
yasqe.on("blur", saveQueryToUrl);

yasqe.on("query", () => {
  results.ariaBusy = true;
  form.query.value = yasqe.getValue();
  saveQueryToUrl();
});
yasqe.on("queryResponse", (_, response, milliseconds) => {
  if (response.name === "AbortError") return;
  results.ariaBusy = false;
  downloadButton.disabled = response instanceof Error;
  yasr.setResponse(response, milliseconds);
  downloadButton.textContent = downloadButton.disabled || /sparql-results/.test(yasr.results.getContentType()) ? "Download CSV" : "Download Turtle";
});
// The response handler has already displayed any error.
runButton.onclick = () => yasqe.query().catch(() => {});
runButton.onclick();
