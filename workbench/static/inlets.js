// What only the browser can do: take a dropped file or pasted cells, and move the focus.

function takeFiles(files) {
  const inlet = [...document.querySelectorAll(".inlet.drops")].pop();
  if (inlet && files.length) getElement(inlet).$refs.qRef.addFiles(files);
}

// As a file, cells pass the socket's limit on the size of a message, and are read as any other table is.
const takeCells = (text) => takeFiles([new File([text], "pasted.txt")]);

async function pasteCells() {
  const text = await navigator.clipboard.readText().catch(() => "");
  if (text.trim()) takeCells(text);
  else Quasar.Notify.create("Copy the cells with their headers, then press Ctrl+V on this page.");
}

document.addEventListener("paste", (event) => {
  if (event.target.closest("input, textarea") || !document.querySelector(".dropzone, .grid")) return;
  const text = event.clipboardData.getData("text/plain");
  if (text.trim().includes("\n")) takeCells(text);
  else takeFiles([...event.clipboardData.files]);
});

for (const kind of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(kind, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dragging", kind === "dragover");
    if (kind === "drop") takeFiles([...event.dataTransfer.files]);
  });
}

const soon = (act) => setTimeout(act, 50);

let lastColumn;
document.addEventListener("focusin", ({ target }) => {
  if (!target.closest(".q-menu")) lastColumn = target.closest("[data-column]")?.dataset.column;
});

// When the control in focus has gone with the part that it was in: its column's new button, or the one that leads on.
function keepFocus() {
  soon(() => {
    if (document.activeElement !== document.body) return;
    const same = [...document.querySelectorAll("[data-column]")].find((chip) => chip.dataset.column === lastColumn);
    (same ?? document.querySelector(".first:not([disabled])"))?.focus({ preventScroll: true });
  });
}

function showChosen() {
  soon(() => document.querySelector(".entry.chosen, .shelf .q-tab--active")?.scrollIntoView({ block: "nearest" }));
}

function showArrived() {
  soon(() => document.querySelector(".arrived")?.scrollIntoView({ behavior: "smooth", block: "nearest" }));
}
