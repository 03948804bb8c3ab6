const chooser = document.getElementById("import-files");
// Refused here, a file that is too large is never sent.
chooser?.addEventListener("change", () => {
  const fits = [...chooser.files].every((file) => file.size <= Number(chooser.dataset.maxBytes));
  chooser.setCustomValidity(fits ? "" : chooser.dataset.tooLarge);
  chooser.reportValidity();
});

const bar = document.getElementById("import-progress");
async function follow() {
  try {
    const reply = await fetch(bar.dataset.url);
    if (reply.redirected) return location.reload(); // Signed out.
    const { state, percent } = await reply.json();
    if (state !== bar.dataset.state) return location.reload();
    bar.value = percent;
  } catch {
    // The server may be restarting, and the work goes on.
  }
  setTimeout(follow, 500);
}
if (bar) follow();
