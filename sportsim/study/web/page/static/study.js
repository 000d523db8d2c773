// The judge's way through the study. What judges type is only ever set as text.

import { Player } from "./player.js";

const KEYS = { arrowleft: "left", arrowdown: "tie", arrowright: "right" };
const one = (selector) => document.querySelector(selector);
const all = (selector) => [...document.querySelectorAll(selector)];
const player = new Player(all("video"), () => trial && allowVotes(true, "Choose one, or replay them."));
let trial = null; // the pair on screen
let busy = false;

async function ask(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, { ...(body && post), signal: AbortSignal.timeout?.(30000) });
  if (response.status >= 500) throw new Error("The study's server had a problem.");
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

// Sends a request and shows the state that comes back. Every request is safe to send twice.
async function send(path, body) {
  if (busy) return false;
  busy = true;
  one("#problem").hidden = true;
  try {
    await show(await ask(path, body));
    return true;
  } catch (error) {
    const offline = error instanceof TypeError || error.name === "TimeoutError";
    one("#problem span").textContent = offline ? "The study cannot be reached." : error.message;
    one("#retry").onclick = () => (offline ? send(path, body) : send("state"));
    one("#problem").hidden = false;
    return false;
  } finally {
    busy = false;
  }
}

async function show({ judge, done, total, trials }) {
  const view = !judge ? "welcome" : trials.length ? "trial" : "thanks";
  for (const id of ["welcome", "trial", "thanks"]) one(`#${id}`).hidden = id !== view;
  trial = null;
  player.pause();
  if (view === "welcome") for (const form of all("form")) form.reset();
  if (view === "thanks") {
    one("#who").textContent = judge.name && `, ${judge.name}`;
    one("#comment").value = judge.comment;
    one("#sent").textContent = judge.comment && "Your comment is saved.";
  }
  if (view !== "trial") return;

  one("#count").textContent = `${done + 1} of ${total}`;
  Object.assign(one("progress"), { max: total, value: done });
  one("#resume").value = new URL(`?judge=${judge.resume}`, location.href);
  allowVotes(false, "Loading…");
  await player.load(trials[0]);
  trial = { id: trials[0], shown: performance.now(), plays: 0 };
  play();
  if (trials[1]) player.download(trials[1]);
}

function allowVotes(allowed, hint) {
  for (const button of all("[data-choice]")) button.disabled = !allowed;
  one("#hint").textContent = hint;
}

function play() {
  if (!trial) return;
  if (one("[data-choice]").disabled) allowVotes(false, "Watch both clips to the end.");
  trial.plays += 1;
  player.play().catch((error) => {
    if (error.name !== "NotAllowedError") return;
    trial.plays -= 1; // a phone that is saving power plays nothing until it is tapped
    one("#hint").textContent = "Press Replay to start the clips.";
  });
}

function vote(choice) {
  if (!trial || one("[data-choice]").disabled) return;
  const seconds = Math.round(performance.now() - trial.shown) / 1000;
  send("vote", { trial: trial.id, choice, seconds, replays: Math.max(trial.plays - 1, 0) });
}

function onSubmit(selector, action) {
  one(selector).addEventListener("submit", (event) => {
    event.preventDefault();
    action();
  });
}

onSubmit("#welcome", () => send("join", { name: one("#name").value, group: one(":checked").value }));
onSubmit("#thanks", () => send("comment", { comment: one("#comment").value }));
for (const button of all("[data-choice]")) button.onclick = () => vote(button.dataset.choice);
for (const button of all(".leave")) {
  button.onclick = () => confirm("Your answers stay saved. Hand this browser to another judge?") && send("leave", {});
}
one("#again").onclick = play;
one("#open-help").onclick = () => one("#help").showModal();
one("#resume").onfocus = (event) => event.target.select();
document.addEventListener("keydown", (event) => {
  // Alt with an arrow is the browser's back and forward.
  if (!trial || one("#help").open || event.repeat || event.altKey || event.ctrlKey || event.metaKey) return;
  const key = event.key.toLowerCase();
  if (key === "r") play();
  else if (Object.hasOwn(KEYS, key)) vote(KEYS[key]);
  else return;
  event.preventDefault();
});
send("state");
