// Show one slide at a time. The URL fragment holds its number, so a reload returns to it.

const MIN_OUTPUT_FONT_PX = 14;
const main = document.querySelector("main");
const slides = [...main.querySelectorAll("section")];
let slideIndex = 0;

// Reduce the font of each table or listing that is too wide, then of all if they are too high.
function fitOutputs(content) {
  const outputs = [...content.querySelectorAll(".output")];
  const reduceFont = (output) => {
    const size = parseFloat(getComputedStyle(output).fontSize);
    output.style.fontSize = `${Math.max(size - 1, MIN_OUTPUT_FONT_PX)}px`;
    return size > MIN_OUTPUT_FONT_PX;
  };
  for (const output of outputs) {
    while (output.offsetWidth > content.clientWidth && reduceFont(output));
  }
  while (content.scrollHeight > content.clientHeight && outputs.filter(reduceFont).length);
}

function showSlide(index) {
  slideIndex = Math.min(Math.max(index, 0), slides.length - 1);
  slides.forEach((slide, i) => (slide.hidden = i !== slideIndex));
  slides[slideIndex].querySelectorAll(".content").forEach(fitOutputs);
  document.querySelector("#slide-number").textContent = `${slideIndex + 1} / ${slides.length}`;
  history.replaceState(null, "", `#${slideIndex + 1}`);
}

const showSlideOfFragment = () => showSlide((parseInt(location.hash.slice(1)) || 1) - 1);
const showNext = () => showSlide(slideIndex + 1);
const showPrevious = () => showSlide(slideIndex - 1);
const scaleToWindow = () => (main.style.scale = Math.min(innerWidth / 1280, innerHeight / 720));
const toggleFullScreen = () =>
  document.fullscreenElement
    ? document.exitFullscreen()
    : document.documentElement.requestFullscreen();

const KEY_ACTIONS = {
  PageDown: showNext,
  ArrowRight: showNext,
  ArrowDown: showNext,
  " ": showNext,
  PageUp: showPrevious,
  ArrowLeft: showPrevious,
  ArrowUp: showPrevious,
  Home: () => showSlide(0),
  End: () => showSlide(slides.length - 1),
  f: toggleFullScreen,
  F: toggleFullScreen,
  Escape: () => document.activeElement.blur(),
};
// The keys that a focused element keeps, by its type. A remote's PageDown and PageUp always work.
// A button keeps none, because Space on the focused "previous" button would go backward.
const CONTROL_KEYS = {
  range: /^(Arrow|Home|End)/,
  "select-one": /^(Arrow|Home|End| )/,
  checkbox: /^ /,
};

addEventListener("keydown", (event) => {
  const action = KEY_ACTIONS[event.key];
  if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.target.checkVisibility() && CONTROL_KEYS[event.target.type]?.test(event.key)) return;
  event.preventDefault();
  action();
});
const BUTTON_ACTIONS = { previous: showPrevious, next: showNext, "full-screen": toggleFullScreen };
// Firefox activates a focused button when Space is released, even after a canceled keydown.
main.querySelector("nav").addEventListener("keyup", (event) => event.preventDefault());
for (const button of main.querySelectorAll("nav button")) {
  button.addEventListener("click", BUTTON_ACTIONS[button.id]);
}
addEventListener("hashchange", showSlideOfFragment);
addEventListener("resize", scaleToWindow);
scaleToWindow();
showSlideOfFragment();
