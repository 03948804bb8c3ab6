// The count in the menu and the title, and a chime and a desktop alert when it grows.

import { byId, h } from "../chat/dom.js";

const title = document.title;
let last;

function chime() {
  const audio = new AudioContext();
  const tone = new OscillatorNode(audio, { frequency: 880 });
  tone.connect(new GainNode(audio, { gain: 0.08 })).connect(audio.destination);
  tone.start();
  tone.stop(audio.currentTime + 0.15);
  setTimeout(() => audio.close(), 1000);
}

export function showQueue(queue, words, isOnDuty) {
  const count = queue.waiting + queue.mine;
  document.title = count ? `(${count}) ${title}` : title;
  byId("queue-count")?.remove();
  if (count) document.querySelector(`#nav-sidebar-apps a[href="${words.queue}"]`)?.append(h("b", { id: "queue-count" }, count));

  const hasGrown = last && (queue.waiting > last.waiting || queue.approvals > last.approvals || (document.hidden && queue.mine > last.mine));
  last = queue;
  if (!hasGrown || !isOnDuty) return;
  chime();
  if (window.Notification?.permission === "granted") new Notification(words.alert, { tag: "csagent" });
}

const notify = byId("notify");
if (notify && window.Notification?.permission === "default") {
  notify.hidden = false;
  notify.addEventListener("click", () => Notification.requestPermission().then(() => (notify.hidden = true)));
}
