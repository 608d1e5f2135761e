// Load the panels from the server, and poll it, so that a stopped server is reported at once.

const POLL_INTERVAL_MS = 1000;
const token = new URLSearchParams(location.search).get("token");

async function fetchJson(path, indices = []) {
  const query = new URLSearchParams([["token", token], ...indices.map((i) => ["index", i])]);
  const response = await fetch(`${path}?${query}`);
  if (!response.ok) throw new Error(`${path} returned status ${response.status}.`);
  return response.json();
}

async function runPanel(frame) {
  const path = `/panels/${frame.dataset.name}`;
  const controls = frame.previousElementSibling;
  let update;
  while (true) {
    try {
      if (update) {
        await fetchJson("/status");
        if (frame.dataset.state === "stopped") update();
      } else {
        const { html, error } = await fetchJson(path);
        if (error) return setPanelState(frame, "failed", error);
        controls.innerHTML = html;
        update = connectPanel(controls, frame, (indices) => fetchJson(`${path}/frame`, indices));
      }
    } catch {
      setPanelState(frame, "stopped");
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_INTERVAL_MS));
  }
}

document.querySelectorAll(".frame").forEach(runPanel);
