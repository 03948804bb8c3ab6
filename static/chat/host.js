// The shop's page, when the chat is inside its widget.

const origins = document.body.dataset.origins?.split(" ");
export const isEmbedded = Boolean(origins);

let isShown = true;
let awaitingToken = [];

export const isVisible = () => isShown && !document.hidden;

/** These messages hold nothing private, and only the shop's origins can frame this page. */
export const tellHost = (type) => isEmbedded && parent.postMessage({ type }, "*");

export function tokenFromHost() {
  tellHost("token");
  return new Promise((resolve, reject) => awaitingToken.push({ resolve, reject }));
}

window.addEventListener("message", ({ source, origin, data }) => {
  if (source !== parent || !origins?.includes(origin)) return;
  if (data.type === "token") {
    awaitingToken.forEach(({ resolve, reject }) => (data.token === undefined ? reject() : resolve(data.token)));
    awaitingToken = [];
  } else if (data.type === "shown") {
    isShown = data.shown;
    document.dispatchEvent(new Event("visibilitychange"));
  }
});
