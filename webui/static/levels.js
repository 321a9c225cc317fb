// Draws nodes and edges with Cytoscape, in one horizontal band per graph level.
import cytoscape from "./vendor/cytoscape/cytoscape.esm.min.mjs";

const LEVELS = ["Primitives", "Concepts", "Entities", "Topics", "Opinions", "Documents and holders"];
const LEVEL_BY_KIND = { primitive: 0, concept: 1, entity: 2, topic: 3, opinion: 4 };
const MIN_BAND_COUNT = 3;
const SHAPES = { positive: "▲ ", negative: "▼ ", neutral: "" };
const [NODE_HEIGHT, ROW_HEIGHT, GAP, MARGIN, TITLE_HEIGHT, MAX_LABEL_LENGTH, PATH_ROW_HEIGHT] = [26, 56, 14, 16, 26, 28, 84];

const getColour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);
const font = getComputedStyle(document.body).fontFamily;
const measuringContext = Object.assign(document.createElement("canvas").getContext("2d"), { font: `600 13px ${font}` });

function buildStylesheet() {
  const rules = {
    node: { "font-family": font, label: "data(text)", width: "data(width)", height: "data(height)", "z-index-compare": "manual" },
    ".item": {
      shape: "round-rectangle", "font-size": 13, "text-valign": "center", color: getColour("ink"), "border-width": 1, "z-index": 3,
      // Translucent, so that an edge passing behind a node does not appear to end there.
      "background-opacity": 0.7,
    },
    ...Object.fromEntries(
      Object.keys(SHAPES).map((tone) => [
        `.${tone}`,
        { "background-color": getColour(`${tone}-wash`), "border-color": getColour(`${tone}-fill`) },
      ]),
    ),
    ".pinned": { "font-weight": 600, "border-width": 2 },
    ".current": { "outline-width": 2, "outline-offset": 3, "outline-color": getColour("ink") },
    ".band": {
      shape: "rectangle", events: "no", "z-index": 0, "background-color": getColour("page"), "background-opacity": "data(shade)",
      color: getColour("muted"), "font-size": 11, "font-weight": 600, "text-valign": "top", "text-halign": "left",
      "text-margin-x": "data(indent)", "text-margin-y": 22,
    },
    edge: {
      width: 1, "curve-style": "bezier", "target-arrow-shape": "vee", "arrow-scale": 0.8, "z-index-compare": "manual", "z-index": 1,
      "line-color": getColour("edge"), "target-arrow-color": getColour("edge"), opacity: 0.55, events: "no",
    },
    "edge.near": { opacity: 1 },
    "edge.trail": { width: 2, opacity: 1, "line-color": getColour("ink"), "target-arrow-color": getColour("ink"), "z-index": 2 },
    "edge.trail, edge.pointed": {
      label: "data(name)", "font-family": font, "font-size": 11, color: getColour("muted"), opacity: 1,
      "text-background-color": getColour("card"), "text-background-opacity": 1, "text-background-padding": 2,
    },
    "edge[relation = 'via']": { "line-style": "dashed" },
  };
  return Object.entries(rules).map(([selector, style]) => ({ selector, style }));
}

function formatCaption(node) {
  const characters = [...node.label.replace(/\s+/g, " ")];
  const label = characters.length > MAX_LABEL_LENGTH ? `${characters.slice(0, MAX_LABEL_LENGTH - 1).join("")}…` : characters.join("");
  return SHAPES[node.tone] + label;
}

function createNodeElement(node, isPinned) {
  const text = formatCaption(node);
  const classes = ["item", node.tone, ...(isPinned ? ["pinned"] : [])];
  return { classes, data: { id: node.iri, text, width: measuringContext.measureText(text).width + 18, height: NODE_HEIGHT } };
}

const getLevel = (node) => LEVEL_BY_KIND[node.kind] ?? LEVELS.length - 1;

function createBandElement(text, top, width, height, index) {
  const indent = Math.ceil(measuringContext.measureText(text).width * (11 / 13)) + MARGIN;
  const position = { x: width / 2, y: top + height / 2 };
  return { classes: ["band"], data: { id: `band ${index}`, text, width, height, indent, shade: index % 2 }, position };
}

// Lay out a path vertically, one node per row, so that no edge crosses a node. Consecutive nodes of a level share a band.
function arrangePath(nodes, width) {
  const elements = [];
  for (let start = 0, bandCount = 0; start < nodes.length; bandCount++) {
    const nextLevelIndex = nodes.findIndex((node, index) => index > start && getLevel(node) !== getLevel(nodes[start]));
    const end = nextLevelIndex < 0 ? nodes.length : nextLevelIndex;
    elements.push(createBandElement(LEVELS[getLevel(nodes[start])].toUpperCase(), start * PATH_ROW_HEIGHT, width, (end - start) * PATH_ROW_HEIGHT, bandCount));
    start = end;
  }
  const items = nodes.map((node, index) => ({ ...createNodeElement(node, true), position: { x: width / 2, y: (index + 0.55) * PATH_ROW_HEIGHT } }));
  return { elements: [...elements, ...items], height: nodes.length * PATH_ROW_HEIGHT };
}

function wrapRows(items, width) {
  const rows = [];
  let usedWidth = Infinity;
  for (const box of items) {
    usedWidth += box.data.width + GAP;
    if (usedWidth > width) {
      rows.push([]);
      usedWidth = box.data.width;
    }
    rows.at(-1).push(box);
  }
  return rows;
}

// Within a band, `pinned` nodes get separate rows in the middle, so that their edges do not overlap.
function arrangeLevels(nodes, pinned, width) {
  const elements = [];
  let top = 0;
  LEVELS.forEach((level, levelIndex) => {
    const items = nodes.filter((node) => getLevel(node) === levelIndex).map((node) => createNodeElement(node, pinned.has(node.iri)));
    if (!items.length && levelIndex >= MIN_BAND_COUNT) return;
    const [pinnedItems, otherItems] = [true, false].map((isPinned) => items.filter((box) => pinned.has(box.data.id) === isPinned));
    const half = pinnedItems.length ? Math.ceil(otherItems.length / 2) : 0;
    const availableWidth = width - 2 * MARGIN;
    const rows = [...wrapRows(otherItems.slice(0, half), availableWidth), ...wrapRows(pinnedItems, 0.6 * availableWidth), ...wrapRows(otherItems.slice(half), availableWidth)];
    rows.forEach((row, index) => {
      const totalWidth = row.reduce((sum, box) => sum + box.data.width, 0);
      const gap = Math.min((availableWidth - totalWidth) / Math.max(row.length - 1, 1), 110);
      let left = (width - totalWidth - gap * (row.length - 1)) / 2;
      for (const box of row) {
        box.position = { x: left + box.data.width / 2, y: top + TITLE_HEIGHT + ROW_HEIGHT * (index + 0.45) };
        left += box.data.width + gap;
      }
    });
    const height = TITLE_HEIGHT + Math.max(ROW_HEIGHT * rows.length + 4, 12);
    const text = level.toUpperCase() + (items.length ? "" : "  ·  none in view");
    const bandCount = elements.filter((element) => element.classes[0] === "band").length;
    elements.push(createBandElement(text, top, width, height, bandCount), ...items);
    top += height;
  });
  return { elements, height: top };
}

export class Levels {
  constructor(container, onSelect) {
    this.container = container;
    // Wheel and touch gestures scroll the page. The buttons zoom, which enables panning by drag.
    this.cy = cytoscape({ container, style: buildStylesheet(), userZoomingEnabled: false, autounselectify: true, boxSelectionEnabled: false });
    this.cy.on("tap", ".item", ({ target }) => onSelect(target.id()));
    this.cy.on("mouseover mouseout", ".item", ({ target, type }) => {
      container.classList.toggle("pointing", type === "mouseover");
      target.connectedEdges().toggleClass("pointed", type === "mouseover" && target.degree() <= 6);
    });
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.cy.style(buildStylesheet()));
  }

  draw({ nodes, edges, trail, isPath }, opened, current) {
    const { cy, container } = this;
    const width = container.clientWidth;
    const { elements, height } = isPath ? arrangePath(nodes, width) : arrangeLevels(nodes, new Set([...trail, ...opened]), width);
    const links = edges.map((edge) => ({
      data: edge,
      classes: [
        trail.includes(edge.source) && trail.includes(edge.target) ? "trail" : "",
        [edge.source, edge.target].includes(current) ? "near" : "",
      ].join(" "),
    }));
    container.style.height = `${height}px`;
    const previousPositions = new Map(cy.$(".item").map((node) => [node.id(), { ...node.position() }]));
    cy.elements().remove();
    cy.add([...elements, ...links]);
    if (current) cy.getElementById(current).addClass("current");
    cy.resize().reset().userPanningEnabled(false);
    if (matchMedia("(prefers-reduced-motion)").matches) return;
    // Animate nodes to their new positions, so that the user can track them.
    for (const node of cy.$(".item").filter((element) => previousPositions.has(element.id()))) {
      const position = { ...node.position() };
      node.position(previousPositions.get(node.id())).animate({ position }, { duration: 220, easing: "ease-out" });
    }
  }

  zoom(factor) {
    const { cy } = this;
    cy.zoom({ level: cy.zoom() * factor, renderedPosition: { x: cy.width() / 2, y: cy.height() / 2 } });
    cy.userPanningEnabled(true);
  }
}
