const LISTED = 14; // words
const $ = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");

function unpack(id) {
  const text = atob($(id).textContent), bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));
}

const { width, height, hexagonal, words, allWords, offsets, adjacent, labels, regions } =
  await unpack("facts").json();
const gaps = new Uint8Array(await unpack("cells").arrayBuffer()); // low bytes, then high ones
const items = new Uint16Array(gaps.length / 2);
for (let i = 0; i < items.length; i++) {
  items[i] = (i && items[i - 1]) + gaps[i] + 256 * gaps[items.length + i];
}
const cellsOf = (row) => items.subarray(offsets[row], offsets[row + 1]);
const neighbours = (cell) => adjacent.map((step) => step[cell]).filter((other) => other >= 0);
const rows = new Map(words.map((word, row) => [word, row]));
const holders = labels.map(() => []);
words.forEach((_, row) => cellsOf(row).forEach((cell) => holders[cell].push(row)));

/** Return how many of the cells each word holds. */
function overlaps(cells) {
  const found = new Uint32Array(words.length);
  for (const cell of cells) for (const row of holders[cell]) found[row]++;
  return found;
}

// The drawing, in units of a cell's width.
const pitch = hexagonal ? Math.sqrt(3) / 2 : 1, edge = hexagonal ? 1 / Math.sqrt(3) : 1;
const wide = width + 1, tall = height * pitch + 0.5, scale = 2000 / Math.max(wide, tall);
const canvas = document.querySelector("canvas"), pen = canvas.getContext("2d");
[canvas.width, canvas.height] = [wide * scale, tall * scale];
$("map").style.width = `min(100%, (100vh - 40px) * ${wide / tall})`;
pen.scale(scale, scale);

function centre(cell) {
  const row = Math.floor(cell / width), shift = hexagonal ? (row % 2) / 2 - 0.25 : 0;
  return [(cell % width) + shift + 1, (row + 0.5) * pitch + 0.25];
}

function fill(cells, colour, size) {
  const sides = hexagonal ? 6 : 4, radius = size * (hexagonal ? edge : Math.SQRT1_2);
  pen.fillStyle = colour;
  pen.beginPath();
  for (const cell of cells) {
    const [x, y] = centre(cell);
    for (let corner = 0; corner < sides; corner++) {
      const angle = ((2 * corner + 1) * Math.PI) / sides;
      pen[corner ? "lineTo" : "moveTo"](x + radius * Math.cos(angle), y + radius * Math.sin(angle));
    }
  }
  pen.fill();
}

function place(element, cell) {
  const [x, y] = centre(cell);
  Object.assign(element.style, { left: `${(100 * x) / wide}%`, top: `${(100 * y) / tall}%` });
}

const members = regions.map(() => []), borders = new Path2D();
labels.forEach((label, cell) => {
  members[label].push(cell);
  for (const other of neighbours(cell).filter((other) => labels[other] > label)) {
    const [[x, y], [u, v]] = [centre(cell), centre(other)];
    if (Math.hypot(u - x, v - y) > 1.1) continue; // at a corner, or round the torus
    borders.moveTo((x + u + edge * (v - y)) / 2, (y + v - edge * (u - x)) / 2);
    borders.lineTo((x + u - edge * (v - y)) / 2, (y + v + edge * (u - x)) / 2);
  }
});

function draw(first, second, both) {
  const tone = first.length || second.length ? "0.93 0.035" : "0.86 0.075";
  pen.clearRect(0, 0, wide, tall);
  regions.forEach(({ hue }, label) => fill(members[label], `oklch(${tone} ${hue})`, 1.03));
  Object.assign(pen, { strokeStyle: "#fff", lineWidth: 5 / scale, lineCap: "round" });
  pen.stroke(borders);
  const style = getComputedStyle(document.body);
  for (const [name, cells] of Object.entries({ first, second, both })) {
    fill(cells, style.getPropertyValue(`--${name}`), 0.92);
  }
}

function element(tag, text, more = {}) {
  return Object.assign(document.createElement(tag), { textContent: text, ...more });
}

/** Name the regions, the larger first, wherever there is room. */
function name() {
  const taken = [], page = canvas.getBoundingClientRect();
  $("names").replaceChildren();
  for (const label of [...regions.keys()].sort((a, b) => members[b].length - members[a].length)) {
    const [main = "", other = ""] = regions[label].names;
    const tag = $("names").appendChild(element("div", other, { className: "name" }));
    tag.prepend(element("b", main));
    place(tag, regions[label].cell);
    const { left, right } = tag.getBoundingClientRect();
    tag.style.marginLeft = `${Math.max(0, page.left - left) + Math.min(0, page.right - right)}px`;
    const fits = ["0", "-1.2em", "1.2em"].some((nudge) => {
      tag.style.marginTop = nudge;
      const a = tag.getBoundingClientRect();
      return taken.every(
        (b) => b.left > a.right || b.right < a.left || b.top > a.bottom || b.bottom < a.top,
      );
    });
    if (fits) taken.push(tag.getBoundingClientRect());
    else tag.remove();
  }
}

/** List the best of the `candidates`, the more frequent first in a tie. */
function list(id, candidates, score) {
  const best = candidates.sort((a, b) => score(b) - score(a) || a - b).slice(0, LISTED);
  const choose = (word) => {
    $($("first").value ? "second" : "first").value = word;
    search();
  };
  $(id).replaceChildren(
    ...best.map((row) => element("button", words[row], { onclick: () => choose(words[row]) })),
  );
}

function search() {
  const typed = [$("first").value.trim(), $("second").value.trim()];
  const found = typed.map((word) => rows.get(word) ?? rows.get(word.normalize("NFKC").toLowerCase()));
  const [first, second] = found.map((row) => (row === undefined ? [] : [...cellsOf(row)]));
  const both = first.filter(Set.prototype.has, new Set(second));
  draw(first, second, both);

  const unknown = typed.find((word, i) => word && found[i] === undefined);
  const pair = !found.includes(undefined), cells = pair ? both : [...first, ...second];
  const cosine = both.length / Math.sqrt(Math.max(1, first.length * second.length));
  let status = cells.length ? `${count(cells.length)} cells.` : "";
  if (pair) status = `${count(both.length)} shared cells, in black. Cosine ${cosine.toFixed(2)}.`;
  if (unknown) status = `“${unknown}” is not among these ${count(words.length)} words.`;
  $("status").textContent = status;

  const shared = overlaps(cells);
  const near = [...words.keys()].filter((row) => shared[row] && !found.includes(row));
  $("near-title").textContent = near.length ? (pair ? "In the shared cells" : "Nearest words") : "";
  list("near", near, (row) => shared[row] / Math.sqrt(offsets[row + 1] - offsets[row]));
  history.replaceState(null, "", `#${new URLSearchParams({ first: typed[0], second: typed[1] })}`);
}

function point({ offsetX, offsetY }) {
  const x = (offsetX / canvas.clientWidth) * wide, y = (offsetY / canvas.clientHeight) * tall;
  const clamp = (value, size) => Math.min(size - 1, Math.max(0, Math.round(value)));
  const row = clamp((y - 0.25) / pitch - 0.5, height);
  const cell = row * width + clamp(x - centre(row * width)[0], width);
  const around = overlaps(neighbours(cell));
  $("pointer").hidden = false;
  place($("pointer"), cell);
  $("cell-title").textContent = `Cell ${cell}, in: ${regions[labels[cell]].names.join(", ")}`;
  list("cell", [...holders[cell]], (word) => around[word]);
}

let held = false;
canvas.onpointermove = (event) => held || point(event);
canvas.onclick = (event) => {
  held = !held;
  point(event);
};
for (const id of ["first", "second"]) {
  $(id).value = new URLSearchParams(location.hash.slice(1)).get(id) ?? "";
  $(id).oninput = search;
}
const part = words.length < allWords ? `the ${count(words.length)} most frequent of ` : "";
$("about").textContent = `${width}×${height} cells, and ${part}${count(allWords)} words.`;
new ResizeObserver(name).observe(canvas);
search();
