
const element = (id) => document.getElementById(id);
const { scenes, views } = JSON.parse(element("data").textContent);
const rows = [...element("queries").children];
const viewer = new Viewer(element("canvas"));
let chosen = null;
let loaded = { scene: null, cloud: null };

function choose(row) {
  chosen?.classList.remove("chosen");
  chosen = row;
  row.classList.add("chosen");
  element("detail").replaceChildren(...[".text", ".more"].map((part) => row.querySelector(part).cloneNode(true)));
  const { scene, boxes } = views[row.dataset.view];
  if (scene !== loaded.scene) loaded = { scene, cloud: scene && new Cloud(scenes[scene]) };
  viewer.show(loaded.cloud, boxes);
  element("cut").value = viewer.cut;
}

function filter() {
  const words = element("search").value.toLowerCase();
  for (const row of rows) {
    row.hidden = !row.matches(element("filter").value) || !row.textContent.toLowerCase().includes(words);
  }
  const first = rows.find((row) => !row.hidden);
  if (first && chosen.hidden) choose(first);
}

element("queries").addEventListener("focusin", ({ target }) => target.matches("li") && choose(target));
document.addEventListener("keydown", (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step || event.target.matches("select, input[type=range]")) return;
  event.preventDefault();
  const listed = rows.filter((row) => !row.hidden);
  listed[listed.indexOf(chosen) + step]?.focus();
});
element("search").addEventListener("input", filter);
element("filter").addEventListener("change", filter);
element("cut").addEventListener("input", ({ target }) => {
  viewer.cut = Number(target.value);
  viewer.redraw();
});
element("whole").addEventListener("click", () => viewer.frame(false));
element("close").addEventListener("click", () => viewer.frame(true));
if (rows.length) choose(rows[0]);
