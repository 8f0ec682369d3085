// The page: the index, the ranked list, the chosen event and the keys. Users' text is only ever set as text.

const $ = (id) => document.getElementById(id);
const CLOSEUP_S = 20;
const player = new Player([$("plain"), $("magnified")], (index) => {
  $("frame").textContent = player.loop.frames[index];
  drawTrace($("trace"), player.loop, player.bounds, index);
});
let reviews; // one for each video
let view = null; // the open video: {video, review, data, items, shown, chosen, least}

function element(tag, text, properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text }, properties);
}

function warn(message) {
  Object.assign($("warning"), { textContent: message, hidden: false });
}

function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

// Pages

function route() {
  const index = run.videos.length === 1 ? 0 : run.videos.findIndex((video) => `#${video.id}` === location.hash);
  const video = run.videos[index];
  // A page on disk may not fetch, but it may load a script. One that arrives after the reviewer has left is ignored.
  window.adsme = { loaded: (home, data) => home === video?.home && !view && showVideo(video, reviews[index], data) };
  view = null;
  player.open(null);
  $("events").replaceChildren();
  [$("index").hidden, $("video").hidden, $("back").hidden] = [index >= 0, true, index < 0 || run.videos.length === 1];
  if (index < 0) return showIndex();
  [$("title").textContent, $("summary").textContent] = [video.title, "Loading…"];
  const onerror = () => warn("The report folder, which belongs beside this page, is missing.");
  document.head.append(element("script", "", { src: `report/${video.home}/data.js`, onerror }));
}

function showIndex() {
  const total = (part) => run.videos.reduce((sum, video) => sum + part(video), 0);
  $("title").textContent = counted(run.videos.length, "video");
  $("summary").textContent = `${counted(total((video) => video.events.length), "event")} in ${clock(total((video) => video.seconds), 0)}`;
  const rows = run.videos.map((video, index) => {
    const [row, name] = [element("tr"), element("td")];
    const counts = ["accepted", "rejected", "undecided"].map((verdict) => reviews[index].count(verdict));
    name.append(element("a", video.title, { href: `#${video.id}` }), element("div", video.notes.join("; "), { className: "faint" }));
    row.append(name, ...[clock(video.seconds, 0), video.events.length, ...counts].map((text) => element("td", text)));
    return row;
  });
  $("index").querySelector("tbody").replaceChildren(...rows);
}

function showVideo(video, review, data) {
  data.curves = Uint8Array.from(atob(data.curves), (character) => character.charCodeAt(0));
  const items = data.candidates.map((found) => ({ found })).sort((a, b) => b.found.score - a.found.score);
  for (const decision of review.all) {
    const shared = (item) => (item.found && !item.decision ? sharedFrames(item.found, decision) : 0);
    const match = items.reduce((best, item) => (shared(item) > shared(best) ? item : best), {});
    if (match.found) match.decision = decision;
    else items.push({ decision }); // on something that this run did not find
  }
  view = { video, review, data, items };
  $("video").hidden = false;
  $("notes").replaceChildren(...video.notes.map((note) => element("p", note, { className: "note" })));
  $("subject").value = review.subject;
  $("weaker").value = 0;
  $("closeup").hidden = video.seconds <= 3 * CLOSEUP_S;
  showList();
}

function showList() {
  const { video, data, items } = view;
  view.least = video.threshold - ($("weaker").value / 100) * (video.threshold - data.floor);
  view.shown = items.filter((item) => item.decision || item.found.score > view.least);
  $("least").textContent = `over ${view.least.toFixed(1)}`;
  for (const item of view.shown) {
    item.row ??= element("li", "", { onclick: () => choose(item) });
    fillRow(item);
  }
  $("events").replaceChildren(...view.shown.map((item) => item.row));
  $("nothing").textContent = items.length
    ? `No event passed the threshold. The slider shows ${counted(items.length, "weaker candidate")}.`
    : "No event was found, and no weaker candidate.";
  const open = view.shown.find((item) => !item.decision) || view.shown[0];
  choose(view.shown.includes(view.chosen) ? view.chosen : open);
}

function fillRow({ row, found, decision }) {
  const when = found ? clock(found.apex_s) : `#${decision.onset}`;
  const what = [found ? found.movement : "from an earlier review", (decision || found).emotion].filter(Boolean).join(", ");
  const mark = { accepted: "✓", rejected: "✕", undecided: "…" }[decision?.verdict] || "";
  row.className = [decision?.verdict, found && found.score <= view.video.threshold && "weak"].filter(Boolean).join(" ");
  row.replaceChildren(...[found?.score.toFixed(1) ?? "", when, what, mark].map((text) => element("span", text)));
}

// The chosen event

function stateOf({ found, decision }) {
  if (decision) return decision;
  return { onset: found.onset, apex: found.apex, offset: found.offset, verdict: "undecided", emotion: "", note: "" };
}

function choose(item) {
  view.chosen?.row.removeAttribute("aria-current");
  view.chosen = item;
  [$("chosen").hidden, $("nothing").hidden] = [!item, Boolean(item)];
  if (item) {
    const list = $("events");
    const top = item.row.offsetTop - list.firstChild.offsetTop;
    list.scrollTop = Math.max(Math.min(list.scrollTop, top), top + item.row.offsetHeight - list.clientHeight);
    item.row.setAttribute("aria-current", "true");
    [$("emotion").value, $("note").value] = [stateOf(item).emotion, stateOf(item).note];
    $("emotion").placeholder = item.found?.emotion || "";
    player.paused = false;
  }
  refresh();
}

function refresh() {
  const { video, review, data, chosen } = view;
  const verdicts = ["accepted", "rejected", "undecided"].map((verdict) => `${review.count(verdict)} ${verdict}`).join(", ");
  $("summary").textContent = `${counted(video.events.length, "event")} in ${clock(video.seconds, 0)} · ${verdicts}`;
  drawTimelines();
  if (!chosen) return player.open(null);
  const [state, { found }] = [stateOf(chosen), chosen];
  $("movement").textContent = found ? found.movement : "From an earlier review";
  Object.assign($("verdict"), { className: state.verdict, textContent: state.verdict === "undecided" ? "" : `· ${state.verdict}` });
  [$("onset").textContent, $("offset").textContent, $("frame").textContent] = [state.onset, state.offset, ""];
  $("facts").textContent = found ? describe(found, state, data.spans) : "";
  surface($("trace"));
  player.open(found?.loop, `report/${video.home}`, state);
}

function describe(found, state, spans) {
  const during = Object.keys(REASONS).filter((name) => spans[name].some(([a, b]) => a <= found.offset_s && b >= found.onset_s));
  return [
    `Score ${found.score.toFixed(1)} at ${clock(found.apex_s, 2)}`,
    `${Math.round(1000 * ((state.offset - state.onset) / view.video.stride + 1) * view.video.interval)} ms`,
    found.regions,
    found.loop && `moved about ${Math.max(...found.loop.trace).toFixed(1)}% of the distance between the eyes`,
    during.length && `during: ${during.join(", ")}`,
  ].filter(Boolean).join(" · ");
}

function windowOf(canvas) {
  const { video, chosen } = view;
  if (canvas === $("overview")) return [0, video.seconds];
  const start = Math.max(0, Math.min((chosen?.found?.apex_s ?? 0) - CLOSEUP_S / 2, video.seconds - CLOSEUP_S));
  return [start, start + CLOSEUP_S];
}

function drawTimelines() {
  for (const canvas of [$("overview"), $("closeup")].filter(({ hidden }) => view && !hidden)) {
    drawTimeline(canvas, view, windowOf(canvas), canvas === $("overview"));
  }
}

function chooseNearest({ target, offsetX }) {
  const [start, end] = windowOf(target);
  const away = ({ found }) => (found ? Math.abs(found.apex_s - start - ((end - start) * offsetX) / target.clientWidth) : Infinity);
  if (view.shown.length) choose(view.shown.reduce((best, item) => (away(item) < away(best) ? item : best)));
}

// What the reviewer can do

function decide(changes) {
  const item = view.chosen;
  const before = stateOf(item);
  const after = { ...before, ...changes };
  if (after.apex !== null) after.apex = Math.max(after.onset, Math.min(after.offset, after.apex));
  view.review.replace(before, after);
  item.decision = after.verdict === "undone" ? undefined : after;
  if (item.found || item.decision) return fillRow(item);
  view.items.splice(view.items.indexOf(item), 1);
}

function step(by) {
  choose(view.shown[view.shown.indexOf(view.chosen) + by] || view.chosen);
}

function judge(verdict) {
  decide({ verdict });
  step(1);
}

function move(end, by) {
  const [{ onset, offset }, [first, last]] = [stateOf(view.chosen), view.video.frames];
  // Where frames are named by their milliseconds, the next number is that of the nearest picture.
  const rough = (end === "onset" ? onset : offset) + by * view.video.stride;
  const near = view.chosen.found?.loop?.frames.find((frame) => Math.abs(frame - rough) < view.video.stride / 2) ?? Math.round(rough);
  const frame = end === "onset" ? Math.max(first, Math.min(offset, near)) : Math.min(last, Math.max(onset, near));
  decide({ [end]: frame });
  refresh();
}

function undo() {
  decide({ verdict: "undone" });
  showList();
}

function toggle(setting) {
  player[setting] = !player[setting];
  player.show();
}

function save() {
  reviews.filter((review) => !review.unkept).forEach((review) => review.reload());
  const href = URL.createObjectURL(new Blob([manifestOf(reviews)], { type: "text/csv" }));
  element("a", "", { href, download: "review.csv" }).click();
}

// Each action: its button, its keys, and what it does.
const ACTIONS = [
  ["accept", ["a"], () => judge("accepted")],
  ["reject", ["r"], () => judge("rejected")],
  ["undo", ["u"], undo],
  ["next", ["j", "arrowdown"], () => step(1)],
  ["previous", ["k", "arrowup"], () => step(-1)],
  ["onset-earlier", ["q"], () => move("onset", -1)],
  ["onset-later", ["w"], () => move("onset", 1)],
  ["offset-earlier", ["o"], () => move("offset", -1)],
  ["offset-later", ["p"], () => move("offset", 1)],
  ["pause", [" "], () => toggle("paused")],
  ["marks", ["m"], () => toggle("marks")],
  [null, ["arrowleft"], () => player.hold(player.index - 1)],
  [null, ["arrowright"], () => player.hold(player.index + 1)],
  [null, ["l"], () => $("emotion").focus()],
  [null, ["n"], () => $("note").focus()],
];

function onKey(event) {
  const [key, { target }] = [(event.key || "").toLowerCase(), event];
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (target.matches("input:not([type=range])")) {
    if (key === "enter" || key === "escape") target.blur();
    return;
  }
  const ownKey = target.matches("input, select") ? key.startsWith("arrow") : target.matches("button:focus-visible") && key === " ";
  const action = key === "s" ? save : view?.chosen && ACTIONS.find(([, keys]) => keys.includes(key))?.[2];
  if (ownKey || !action) return;
  event.preventDefault();
  action();
}

for (const [id, , action] of ACTIONS.filter(([id]) => id)) {
  $(id).onclick = ({ detail }) => {
    if (detail) $(id).blur(); // after a mouse click, Space is for pausing
    action();
  };
}
for (const id of ["emotion", "note"]) $(id).oninput = () => decide({ [id]: $(id).value.trim() });
$("subject").oninput = () => view.review.change(() => (view.review.kept.subject = $("subject").value.trim()));
$("speed").onchange = () => (player.speed = Number($("speed").value));
$("weaker").oninput = showList;
$("overview").onclick = $("closeup").onclick = chooseNearest;
const legend = { score: COLOURS.score, "threshold and events": COLOURS.event, ...REASONS, unscored: COLOURS.unscored };
for (const [name, colour] of Object.entries(legend)) {
  $("legend").appendChild(element("span", name)).prepend(element("i", "", { style: `background: ${colour}` }));
}
$("legend").append(element("span", "bottom rows: the face's 16 blocks from brow to chin, darker where less likely", { className: "faint" }));
openDecisions(run.videos).then((opened) => {
  reviews = opened;
  $("save").onclick = save;
  addEventListener("keydown", onKey);
  addEventListener("resize", drawTimelines);
  addEventListener("hashchange", route);
  route();
});
