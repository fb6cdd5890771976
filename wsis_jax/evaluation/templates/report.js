"use strict";
const PAGE = 48;
const byId = (id) => document.getElementById(id);
const classNames = [...byId("class").options].slice(1).map((option) => option.textContent);
const images = [...document.querySelectorAll("script.card")].map((block) => (
  { ...JSON.parse(block.textContent), picture: block.nextElementSibling }
));
// An image ranks by its most extreme object; one without any comes last.
const least = (values) => values.reduce((a, b) => Math.min(a, b), 2);
const RANKS = {
  lowest: (objects) => least(objects.map((object) => object.score)),
  highest: (objects) => least(objects.map((object) => -object.score)),
  iou: (objects) => least(objects.map((object) => object.iou ?? 2)),
  name: () => 0,
};
const names = new Intl.Collator(undefined, { numeric: true });
images.sort((a, b) => names.compare(a.name, b.name));
let chosen = [];
let page = 0;

function add(parent, tag, text = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }));
}

function draw(parent, tag, attributes = {}) {
  const node = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  return node;
}

function addObject(picture, chips, object, index) {
  const [x, y, right, bottom] = object.box;
  const group = draw(picture, "g");
  draw(group, "path", { d: object.path });
  draw(group, "rect", { x, y, width: right - x, height: bottom - y });
  const iou = object.iou === null ? "" : `, IoU ${object.iou.toFixed(2)}`;
  const chip = add(chips, "span", `${classNames[object.class]} ${object.score.toFixed(2)}${iou}`);
  for (const node of [group, chip]) node.style.setProperty("--colour", `hsl(${187 + index * 137.5} 100% 68%)`);
  chip.onmouseenter = () => group.classList.add("picked");
  chip.onmouseleave = () => group.classList.remove("picked");
}

function card(entry) {
  const figure = document.createElement("figure");
  const [width, height] = entry.image.size;
  const picture = draw(figure, "svg", { class: "picture", viewBox: `0 0 ${width} ${height}` });
  draw(picture, "image", { width, height, href: `data:image/jpeg;base64,${entry.image.picture.textContent}` });
  const caption = add(figure, "figcaption");
  add(caption, "b", entry.image.name);
  const chips = Object.assign(add(caption, "div"), { className: "chips" });
  const rank = RANKS[byId("sort").value];
  const objects = [...entry.objects].sort((a, b) => rank([a]) - rank([b]));
  objects.forEach((object, index) => addObject(picture, chips, object, index));
  picture.onclick = () => {
    if (byId("zoom").open) return;
    byId("zoom").replaceChildren(card(entry));
    setTimeout(() => byId("zoom").showModal());
  };
  return figure;
}

function show(number) {
  page = number;
  const shown = chosen.slice(page * PAGE, (page + 1) * PAGE);
  byId("cards").replaceChildren(...shown.map(card));
  const last = page * PAGE + shown.length;
  byId("status").value = shown.length ? `${page * PAGE + 1} to ${last} of ${chosen.length}` : "No image matches";
  byId("previous").disabled = page === 0;
  byId("next").disabled = last >= chosen.length;
}

function choose() {
  const [wanted, text, rank] = [byId("class").value, byId("search").value.toLowerCase(), RANKS[byId("sort").value]];
  chosen = images
    .filter((image) => image.name.toLowerCase().includes(text))
    .map((image) => ({ image, objects: image.objects.filter((object) => !wanted || object.class === +wanted) }))
    .filter((entry) => !wanted || entry.objects.length)
    .map((entry) => ({ ...entry, rank: rank(entry.objects) }))
    .sort((a, b) => a.rank - b.rank);
  show(0);
}

function turn(by) {
  show(page + by);
  window.scrollTo(0, Math.min(window.scrollY, byId("cards").offsetTop - byId("controls").offsetHeight));
}

for (const id of ["sort", "class", "search"]) byId(id).oninput = choose;
byId("masks").oninput = () => document.body.classList.toggle("bare", !byId("masks").checked);
byId("previous").onclick = () => turn(-1);
byId("next").onclick = () => turn(1);
byId("controls").onsubmit = (event) => event.preventDefault();
byId("zoom").onclick = () => byId("zoom").close();
choose();
