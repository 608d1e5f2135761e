// Supply each panel with its prerendered frames. Image elements, unlike fetch, work from file://.

function startPanel(panel) {
  const controls = panel.querySelector(".controls");
  const altTexts = JSON.parse(panel.dataset.altTexts);
  const positions = Object.keys(altTexts).map((key) => key.split("-").map(Number));
  const requests = new Map(); // by position; each holds its image, which keeps it in memory
  let currentIndices;
  let isPreloading = false;

  function requestImage(indices) {
    const key = indices.join("-");
    if (!requests.has(key)) {
      const image = new Image();
      const request = new Promise((resolve) => {
        image.onload = () => resolve(image);
        image.onerror = () => resolve(null);
      });
      Object.assign(image, { src: `${panel.dataset.prefix}${key}.webp`, alt: altTexts[key] });
      requests.set(key, request);
    }
    return requests.get(key);
  }

  async function loadFrame(indices) {
    currentIndices = indices;
    const key = indices.join("-");
    if (requests.has(key) && !(await requests.get(key))) requests.delete(key); // retry a failure
    return (await requestImage(indices)) ?? { error: `(${key}.webp)` };
  }

  // Return the nearest position that is not requested yet, and differs in one control only.
  function findNextPosition() {
    const getSteps = (indices) =>
      indices.map((index, i) => Math.abs(index - currentIndices[i])).filter(Boolean);
    return positions
      .filter((indices) => getSteps(indices).length === 1 && !requests.has(indices.join("-")))
      .sort((a, b) => getSteps(a)[0] - getSteps(b)[0])[0];
  }

  // One request at a time, so that the frame of a move never waits behind a queue.
  async function preloadFrames() {
    if (isPreloading) return;
    isPreloading = true;
    for (let indices; (indices = findNextPosition()); ) await requestImage(indices);
    isPreloading = false;
  }

  connectPanel(controls, panel.querySelector(".frame"), loadFrame);
  for (const type of ["pointerdown", "focusin", "input"]) {
    controls.addEventListener(type, preloadFrames);
  }
  controls.addEventListener("submit", (event) => event.preventDefault());
}

document.querySelectorAll(".panel").forEach(startPanel);
