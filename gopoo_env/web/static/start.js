// Loads the page. It imports nothing else, so it can say when any other file fails to come.

const PATIENCE = 15_000; // ms

const failure = document.getElementById("failure");
document.getElementById("retry").onclick = () => location.reload();

const timer = setTimeout(() => (failure.hidden = false), PATIENCE);
try {
  await import("./main.js");
  failure.hidden = true;
} catch (error) {
  failure.hidden = false;
  console.error(error);
}
clearTimeout(timer);
