// Sends what the user does to the server, one thing at a time, and shows what comes back.

import { Drawing, colourOf } from "./drawing.js";

const element = (id) => document.getElementById(id);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const address = () => new URLSearchParams(location.hash.slice(1));

const drawing = new Drawing(element("drawing"), click);
const usedNames = new Set();
let names = []; // of the photos
let index = 0;
let work; // undefined while no photo is open
let selectedNumber;
let isNameTyped = false; // and not yet sent
let queue = Promise.resolve();
let waiting = 0;

const selected = () => work?.objects.find(({ number }) => number === selectedNumber);

function tell(text, isProblem = false) {
  element("message").textContent = text;
  element("message").classList.toggle("problem", isProblem);
}

async function ask(path, body) {
  const headers = { Authorization: `Bearer ${address().get("token")}` };
  if (body) headers["Content-Type"] = "application/json";
  const options = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) };
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server has stopped. Run the same command again to go on from here.");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response.headers.get("Content-Type") === "image/jpeg" ? response.blob() : response.json();
}

// Each task sees the results of those before it, however quickly the user goes on.
function inTurn(task) {
  if (waiting++ === 0) tell("");
  element("stage").ariaBusy = true;
  queue = queue
    .then(task)
    .catch((error) => tell(error.message, true))
    .finally(() => {
      element("stage").ariaBusy = --waiting > 0;
      show();
    });
}

// Buttons are reused: one that went away between a press and its release would lose the click.
function showList(objects) {
  const list = element("objects");
  while (list.children.length > objects.length) list.lastChild.remove();
  objects.forEach((object, place) => {
    const button = list.children[place] ?? list.appendChild(document.createElement("button"));
    button.textContent = object.name || `Object ${object.number}`;
    button.ariaPressed = object === selected();
    button.style.setProperty("--colour", colourOf(object));
    button.onclick = pressed(() => (selectedNumber = object.number));
  });
}

function pressed(command) {
  return (event) => {
    if (event.detail) event.currentTarget.blur(); // or Enter would press it again
    inTurn(command);
  };
}

function show() {
  const [object, objects] = [selected(), work?.objects ?? []];
  drawing.show(work, object);
  showList(objects);
  element("total").textContent = objects.length;
  element("hint").textContent = object
    ? "Click outside the object to add a part, or inside it to take one away."
    : "Click an object to select it. Scroll to zoom, and drag to move.";
  for (const id of ["shrink", "grow", "delete", "done"]) element(id).disabled = !object;
  element("name").disabled = !object && !(isNameTyped && waiting);
  element("undo").disabled = !work?.canUndo;
  element("redo").disabled = !work?.canRedo;
  element("previous").disabled = index === 0;
  element("next").disabled = index >= names.length - 1;
  isNameTyped &&= !element("name").disabled;
  if (!isNameTyped) element("name").value = object?.name ?? "";
  for (const { name } of objects) {
    if (name && !usedNames.has(name)) element("names").append(new Option(name, name));
    usedNames.add(name);
  }
}

function markBegun(photo) {
  element("photos").options[photo].text = `● ${names[photo]}`;
}

async function open(wanted) {
  index = Math.min(Math.max(wanted, 0), names.length - 1);
  work = selectedNumber = undefined;
  drawing.clear();
  show();
  history.replaceState(null, "", `#token=${address().get("token")}&photo=${index + 1}`);
  document.title = `${names[index]} · figureground`;
  element("photos").selectedIndex = index;
  element("place").textContent = `Photo ${index + 1} of ${names.length}`;
  const described = await ask(`/photos/${index}`);
  drawing.setPhoto(await ask(`/photos/${index}/picture`), described.shape);
  work = described;
  if (work.hasChanged) tell("This photo has changed since it was labelled. Check its objects.", true);
}

async function start() {
  const overview = await ask("/photos");
  names = overview.names;
  element("photos").replaceChildren();
  for (const name of names) element("photos").append(new Option(name));
  overview.begun.forEach(markBegun);
  await open((parseInt(address().get("photo")) || overview.latest + 1) - 1);
}

async function edit(action, details) {
  if (!work || (!selected() && !["click", "undo", "redo"].includes(action))) return;
  work = await ask(`/photos/${index}`, { action, object: selected()?.number, ...details });
  selectedNumber = work.changed;
  if (work.changed) markBegun(index);
}

function click(row, column, under) {
  const seen = index;
  inTurn(() => {
    if (index !== seen) return;
    if (!selected() && under) return void (selectedNumber = under);
    return edit("click", { click: [row, column, !selected() || under !== selectedNumber] });
  });
}

function sendName() {
  if (!isNameTyped) return;
  const name = element("name").value;
  isNameTyped = false;
  inTurn(() => edit("name", { name }));
}

async function save(as) {
  tell("Saving…");
  const photo = element("only").checked ? index : undefined;
  const { path, objects, problems } = await ask("/save", { as, photo });
  const outcome = objects ? `Saved ${counted(objects, "object")} to ${path}` : "Nothing to save.";
  tell([outcome, ...problems].join("\n"), problems.length > 0);
}

const commands = {
  previous: () => index > 0 && open(index - 1),
  next: () => index < names.length - 1 && open(index + 1),
  done: () => (selectedNumber = undefined),
};
for (const action of ["shrink", "grow", "delete", "undo", "redo"]) commands[action] = () => edit(action);
for (const as of ["cutouts", "coco"]) commands[as] = () => save(as);

const KEYS = {
  ArrowLeft: "previous",
  ArrowRight: "next",
  Enter: "done",
  Escape: "done",
  Delete: "delete",
  Backspace: "delete",
  "-": "shrink",
  "+": "grow",
  "=": "grow",
};
const CONTROL_KEYS = { z: "undo", Z: "redo", y: "redo" };

for (const [id, command] of Object.entries(commands)) element(id).onclick = pressed(command);

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (target === element("name")) {
    if (event.isComposing || !["Enter", "Escape"].includes(key)) return;
    isNameTyped &&= key === "Enter";
    target.blur();
    return inTurn(commands.done);
  }
  if (event.altKey || target.matches("select") || (key === "Enter" && target.matches("button"))) return;
  const isControl = event.ctrlKey || event.metaKey;
  const command = (isControl ? CONTROL_KEYS : KEYS)[key];
  if (command) {
    event.preventDefault();
    inTurn(commands[command]);
  } else if (/^\p{L}$/u.test(key) && !isControl && (selected() || waiting)) {
    element("name").disabled = false; // the click that selects may still be under way
    element("name").focus(); // the letter then starts a name
    element("name").select();
  }
});

element("name").addEventListener("input", () => (isNameTyped = true));
element("name").addEventListener("blur", sendName);
element("photos").addEventListener("change", ({ target }) => {
  const wanted = target.selectedIndex;
  inTurn(() => open(wanted));
});
addEventListener("beforeunload", (event) => (waiting > 0 || isNameTyped) && event.preventDefault());
addEventListener("hashchange", () => inTurn(start)); // a restarted server has a new token
inTurn(start);
