// Keep a panel's image in step with its controls, whatever the source of the images.

// A shorter delay would make the message flicker during a drag.
const COMPUTING_DELAY_MS = 400;

function setPanelState(frame, state, detail = "") {
  frame.dataset.state = state;
  frame.querySelector("p").textContent = state === "live" ? "" : `${messages[state]} ${detail}`;
}

// loadFrame(indices) resolves to {src, alt} or {error}, and rejects if its source is unreachable.
// Returns a function that loads the image for the current values.
function connectPanel(controls, frame, loadFrame) {
  const inputs = [...controls.querySelectorAll("input, select")];
  const image = frame.querySelector("img");
  const getIndices = () =>
    inputs.map((input) => Number(input.type === "checkbox" ? input.checked : input.value));
  let isLoading = false;

  async function update() {
    for (const input of inputs.filter((input) => input.type === "range")) {
      const readout = JSON.parse(input.dataset.readouts)[input.value];
      input.nextElementSibling.textContent = input.ariaValueText = readout;
    }
    // One request at a time: a fast drag skips values, and the loop ends on the last one.
    if (isLoading) return;
    isLoading = true;
    frame.ariaBusy = "true";
    let indices, timer;
    try {
      do {
        indices = getIndices();
        if (frame.dataset.state === "live") {
          timer = setTimeout(setPanelState, COMPUTING_DELAY_MS, frame, "computing");
        }
        const { src, alt, error } = await loadFrame(indices);
        clearTimeout(timer);
        if (error) {
          setPanelState(frame, "failed", error);
        } else {
          Object.assign(image, { src, alt });
          const isCurrent = String(indices) === String(getIndices());
          if (isCurrent) setPanelState(frame, "live");
        }
      } while (String(indices) !== String(getIndices()));
    } catch {
      clearTimeout(timer);
      setPanelState(frame, "stopped");
    }
    isLoading = false;
    frame.ariaBusy = "false";
  }

  controls.addEventListener("input", update);
  update();
  return update;
}
