// Keeps an admin page live. The socket only says that something changed; the server draws everything.

import { byId, remembered, uuid } from "../chat/dom.js";
import { showQueue } from "./alerts.js";

const words = byId("live").dataset;
const conversation = byId("conversation")?.dataset;
const away = remembered("localStorage", "away");

let socket, nextPage, sentReply;
let refreshing = null;
let isOutdated = false;

function connect() {
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/desk/`);
  socket.onopen = greet;
  socket.onmessage = ({ data }) => receive(JSON.parse(data));
  socket.onclose = () => {
    delete document.body.dataset.connected;
    setTimeout(connect, 3000);
  };
}

function greet() {
  send({ type: "hello", on_duty: !away.get(), language: words.language, conversation: conversation?.id, after: Number(conversation?.seq ?? 0) });
}

function send(frame) {
  const isOpen = socket.readyState === WebSocket.OPEN;
  if (isOpen) socket.send(JSON.stringify(frame));
  showError(isOpen ? "" : words.offline);
}

function showError(message) {
  if (byId("desk-error")) Object.assign(byId("desk-error"), { textContent: message, hidden: !message });
}

function receive(frame) {
  document.body.dataset.connected = "";
  if (frame.type === "queue") showQueue(frame, words, !away.get());
  if (frame.type === "error") showError(frame.message);
  if (frame.did === "claim" && nextPage) return location.assign(nextPage);
  if (frame.did === "reply" && byId("reply")?.elements.text.value === sentReply?.text) {
    byId("reply").reset();
    sentReply = undefined;
  }
  if (document.querySelector("[data-live]")) refresh();
}

/** One fetch at a time, and one more if news came meanwhile. */
function refresh() {
  isOutdated = true;
  refreshing ??= (async () => {
    while (isOutdated) {
      isOutdated = false;
      await redraw().catch(console.error);
    }
    refreshing = null;
  })();
}

/** Replaces only the parts whose version has changed, so that open steps and typed text stay. */
async function redraw() {
  const page = new DOMParser().parseFromString(await (await fetch(location.pathname)).text(), "text/html");
  for (const fresh of page.querySelectorAll("[data-live]")) {
    const region = byId(fresh.id);
    const followsEnd = region.scrollHeight - region.scrollTop - region.clientHeight < 80;
    const parts = [...fresh.children].map((part) => {
      const old = byId(part.id);
      return old && old.dataset.version === part.dataset.version ? old : part;
    });
    [...region.children].filter((old) => !parts.includes(old)).forEach((old) => old.remove());
    parts.forEach((part, index) => region.children[index] === part || region.insertBefore(part, region.children[index]));
    if (followsEnd) region.scrollTop = region.scrollHeight;
  }
}

document.addEventListener("click", ({ target }) => {
  if (!target.dataset.send) return;
  nextPage = target.dataset.then;
  send({ type: target.dataset.send, conversation: target.dataset.conversation });
});

document.addEventListener("submit", (event) => {
  if (event.target.id !== "reply") return;
  event.preventDefault();
  // The text stays in the box until it is stored, and sending it again keeps its id.
  const text = event.target.elements.text.value;
  if (sentReply?.text !== text) sentReply = { id: uuid(), text };
  send({ type: "reply", conversation: conversation.id, ...sentReply });
});

document.addEventListener("keydown", (event) => {
  const isTyping = event.shiftKey || event.isComposing || event.keyCode === 229;
  if (event.key !== "Enter" || isTyping || !event.target.matches("#reply textarea")) return;
  event.preventDefault();
  byId("reply").requestSubmit();
});

if (byId("duty")) {
  byId("duty").checked = !away.get();
  byId("duty").addEventListener("change", ({ target }) => {
    away.set(!target.checked);
    greet();
  });
}
window.addEventListener("storage", ({ key }) => key === "csagent.away" && greet());

if (byId("takeover")?.dataset.version.startsWith("agent") === false) byId("transcript").scrollTop = byId("transcript").scrollHeight;
connect();
