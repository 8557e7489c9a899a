"use strict";

const MAPS = JSON.parse(document.getElementById("data").textContent);
const KINDS = {
  cross: { name: "Cross-attention", hint: "Point at a piece of the translation to see its sources." },
  encoder: { name: "Encoder", hint: "Point at a piece of the source to see what it looks at." },
  decoder: { name: "Decoder", hint: "Point at a piece to see which earlier ones it looks at." },
};
const MEAN = 0; // the heads themselves count from 1, as the layers do

const view = { kind: "cross", layer: MAPS.cross.layers, head: MEAN, query: 0 };
const byId = (id) => document.getElementById(id);
const range = (count, first = 0) => Array.from({ length: count }, (_, index) => first + index);
const headName = (head) => (head === MEAN ? "mean of the heads" : `head ${head}`);

// Texts enter the page through textContent alone, so that none is ever read as markup.
function element(tag, textContent = "", properties = {}) {
  return Object.assign(document.createElement(tag), { textContent }, properties);
}

function label(piece) {
  return piece.text.trim() || piece.text.replace(/\n/g, "↵").replace(/\s/g, "␣") || "␣";
}

function pieceElement(tag, piece) {
  const node = element(tag, label(piece));
  node.classList.toggle("marker", piece.marker);
  node.classList.toggle("starts-word", piece.marker || /^\s/.test(piece.text));
  return node;
}

// One head's weights, or the mean of a layer's heads, as rows of queries.
function weights(layer, head) {
  const map = MAPS[view.kind];
  map.bytes ??= atob(map.weights); // 16 bits each, low byte first
  const width = map.keys.length;
  const size = map.queries.length * width;
  const heads = head === MEAN ? range(map.heads, 1) : [head];
  const cells = new Float32Array(size);
  for (const one of heads) {
    const start = 2 * size * ((layer - 1) * map.heads + one - 1);
    for (let cell = 0, at = start; cell < size; cell++, at += 2) {
      const level = map.bytes.charCodeAt(at) + 256 * map.bytes.charCodeAt(at + 1);
      cells[cell] += level / 65535 / heads.length;
    }
  }
  return map.queries.map((_, query) => cells.subarray(query * width, (query + 1) * width));
}

// Most weights are small, and would be almost invisible on a linear scale.
const shade = (weight) => weight ** 0.7;

function paint(canvas, rows) {
  Object.assign(canvas, { width: rows[0].length, height: rows.length });
  const dye = getComputedStyle(canvas).color.match(/\d+/g).map(Number);
  const image = new ImageData(canvas.width, canvas.height);
  rows.forEach((row, query) =>
    row.forEach((weight, key) =>
      image.data.set([...dye, 255 * shade(weight)], 4 * (query * row.length + key)),
    ),
  );
  canvas.getContext("2d").putImageData(image, 0, 0);
}

function choice(text, change) {
  const button = element("button", text, { change });
  button.onclick = () => ("kind" in change ? showKind(change.kind) : showHead(change));
  return button;
}

function showKind(kind) {
  const map = MAPS[kind];
  Object.assign(view, { kind, layer: Math.min(view.layer, map.layers) });
  view.query = Math.min(view.query, map.queries.length - 1);
  const layers = range(map.layers, 1);
  const heads = range(map.heads + 1);
  byId("hint").textContent = KINDS[kind].hint;
  byId("layers").replaceChildren(
    element("span", "Layer"),
    ...layers.map((layer) => choice(layer, { layer })),
  );
  byId("heads").replaceChildren(
    element("span", "Head"),
    ...heads.map((head) => choice(head || "mean", { head })),
  );

  const queries = map.queries.map((piece, query) => {
    const button = pieceElement("button", piece);
    button.onpointerenter = button.onfocus = () => showQuery(query);
    return button;
  });
  byId("queries").replaceChildren(...queries);
  byId("keys").replaceChildren(...map.keys.map((piece) => pieceElement("span", piece)));
  byId("rows").replaceChildren(...map.queries.map((piece) => pieceElement("span", piece)));
  byId("columns").replaceChildren(...map.keys.map((piece) => pieceElement("span", piece)));
  fitPieces();
  layOutMatrix(map);
  layOutOverview(layers, heads);
  showHead({});
}

const wraps = (list) => list.lastChild.offsetTop > list.firstChild.offsetTop + 8;
const anyWraps = () => wraps(byId("queries")) || wraps(byId("keys"));

// The connecting curves are clearest if each text fits on one line, so shrink the font for that.
function fitPieces() {
  const fits = (size) => {
    byId("loom").style.fontSize = `${size}px`;
    return !anyWraps();
  };
  if (![19, 18, 17, 16, 15, 14, 13].some(fits)) fits(16);
}

function layOutMatrix(map) {
  const longest = Math.max(map.queries.length, map.keys.length);
  const cell = Math.max(11, Math.min(30, Math.floor(380 / longest)));
  const canvas = byId("cells").firstChild;
  byId("matrix").style.setProperty("--cell", `${cell}px`);
  canvas.style.width = `${cell * map.keys.length}px`;
  canvas.style.height = `${cell * map.queries.length}px`;
  canvas.onpointermove = ({ offsetY }) =>
    showQuery(Math.max(0, Math.min(map.queries.length - 1, Math.floor(offsetY / cell))));
}

function layOutOverview(layers, heads) {
  const overview = byId("overview");
  overview.style.gridTemplateColumns = `auto repeat(${heads.length}, minmax(34px, 1fr))`;
  overview.replaceChildren(element("span"), ...heads.map((head) => element("span", head || "mean")));
  for (const layer of layers) {
    overview.append(element("span", layer));
    for (const head of heads) {
      const button = overview.appendChild(choice("", { layer, head }));
      button.title = button.ariaLabel = `Layer ${layer}, ${headName(head)}`;
      paint(button.appendChild(element("canvas")), weights(layer, head));
    }
  }
}

function showHead(change) {
  Object.assign(view, change);
  view.rows = weights(view.layer, view.head);
  for (const button of document.querySelectorAll("button")) {
    if (button.change) {
      button.ariaPressed = Object.entries(button.change).every(([name, to]) => view[name] === to);
    }
  }
  byId("matrix-title").textContent = `Layer ${view.layer}, ${headName(view.head)}`;
  paint(byId("cells").firstChild, view.rows);
  showQuery(view.query);
}

function showQuery(query) {
  view.query = query;
  const map = MAPS[view.kind];
  const row = view.rows[query];
  for (const list of [byId("queries"), byId("rows")]) {
    [...list.children].forEach((node, index) => node.classList.toggle("pointed", index === query));
  }
  [...byId("keys").children].forEach((node, key) => {
    node.style.setProperty("--weight", `${100 * shade(row[key])}%`);
    node.classList.toggle("strong", shade(row[key]) > 0.6);
    node.title = `${(100 * row[key]).toFixed(1)}%`;
  });
  byId("cursor").style.top = `calc(${query} * var(--cell))`;

  const strongest = range(row.length).sort((a, b) => row[b] - row[a]).slice(0, 3);
  const shares = strongest
    .filter((key, rank) => rank === 0 || row[key] >= 0.01)
    .flatMap((key, rank) => [
      rank ? ", " : " looks at ",
      element("b", label(map.keys[key])),
      ` ${Math.round(100 * row[key])}%`,
    ]);
  byId("reading").replaceChildren(element("b", label(map.queries[query])), ...shares);
  drawThreads();
}

function drawThreads() {
  const [queries, keys] = [byId("queries"), byId("keys")].map((list) => [...list.children]);
  const frame = byId("loom").getBoundingClientRect();
  const anchors = (nodes, edge) =>
    nodes
      .map((node) => node.getBoundingClientRect())
      .map((box) => [box.left + box.width / 2 - frame.left, box[edge] - frame.top]);
  const [from, to] = [anchors(queries, "bottom"), anchors(keys, "top")];
  // The other pieces' curves are drawn faintly, but only if the texts are not wrapped.
  const shown = anyWraps() ? [view.query] : range(from.length);

  const threads = [];
  for (const query of shown) {
    const pointed = query === view.query;
    view.rows[query].forEach((weight, key) => {
      if (weight < (pointed ? 0.01 : 0.08)) return;
      const [[x1, y1], [x2, y2]] = [from[query], to[key]];
      const middle = (y1 + y2) / 2;
      const path = document.createElementNS(byId("threads").namespaceURI, "path");
      path.setAttribute("d", `M${x1} ${y1} C${x1} ${middle} ${x2} ${middle} ${x2} ${y2}`);
      path.style.strokeWidth = 0.8 + (pointed ? 14 : 5) * weight;
      path.style.opacity = pointed ? 0.25 + 0.65 * shade(weight) : 0.16 * shade(weight);
      threads.push(path);
    });
  }
  byId("threads").replaceChildren(...threads);
}

byId("kinds").append(...Object.entries(KINDS).map(([kind, { name }]) => choice(name, { kind })));
showKind(view.kind);
window.onresize = () => {
  fitPieces();
  drawThreads();
};
new ResizeObserver(drawThreads).observe(byId("loom"));
matchMedia("(prefers-color-scheme: dark)").onchange = () => showKind(view.kind);
// Keys that are pressed in a frame don't reach the page around it, which may be showing a dialog.
window.onkeydown = ({ key }) => key === "Escape" && parent.postMessage("escape", "*");
