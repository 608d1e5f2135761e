// Mark an answer with the rules that site/exercises.py derives from `cl.check`.

// Return a letter in lowercase, or a number, which is NaN if `text` is not one.
function parseAnswer(text, isLetter) {
  text = text.normalize("NFKC").replace("−", "-").trim();
  if (isLetter) return text.replace(/["'“”‘’().\s]/g, "").toLowerCase();
  return text.endsWith("%") ? Number(text.slice(0, -1) || NaN) / 100 : Number(text || NaN);
}

function getFeedback({ rules, defaultHint, correct, incorrect, notNumber }, text) {
  const answer = parseAnswer(text, typeof rules[0][0] === "string");
  if (Number.isNaN(answer)) return notNumber;
  const [, , hint = defaultHint] =
    rules.find(
      ([value, tolerance]) => value === answer || Math.abs(answer - value) <= tolerance + 1e-12,
    ) ?? [];
  return hint === null ? correct : incorrect.replace("{hint}", () => hint);
}

for (const form of document.querySelectorAll(".exercise")) {
  const [input, output] = form.querySelectorAll("input, output");
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    output.value = getFeedback(JSON.parse(form.dataset.marking), input.value);
  });
  input.addEventListener("input", () => (output.value = ""));
}
