// File selection, column role highlighting, ingest progress polling and the export form.
import { renderError, sendRequest } from "./dom.js";

const POLL_INTERVAL_MILLISECONDS = 300;

function markColumns(form) {
  const roles = new Map([...form.querySelectorAll(".roles select, .ticks :checked")].map(({ name, value }) => [value, name]));
  const firstCheckbox = form.querySelector(".ticks input");
  firstCheckbox.setCustomValidity(form.querySelector(".ticks :checked") ? "" : "Tick at least one column.");
  for (const header of form.querySelectorAll("[data-header]")) {
    const role = roles.get(header.dataset.header);
    header.querySelector(".role").textContent = role ?? "";
    for (const { cells } of header.closest("table").rows) {
      const { dataset } = cells[header.cellIndex];
      role ? (dataset.role = role) : delete dataset.role;
    }
  }
}

async function pollProgress(progressBar) {
  try {
    const { state, doing, done, total } = await (await sendRequest(progressBar.dataset.watch)).json();
    if (state !== "running") return location.reload();
    total ? Object.assign(progressBar, { max: total, value: done }) : progressBar.removeAttribute("value");
    const count = total ? `: ${done.toLocaleString("en")} of ${total.toLocaleString("en")}` : "…";
    document.getElementById("doing").textContent = doing + count;
    setTimeout(pollProgress, POLL_INTERVAL_MILLISECONDS, progressBar);
  } catch (error) {
    progressBar.replaceWith(renderError(error));
  }
}

document.querySelectorAll(".drop").forEach((dropZone) => {
  dropZone.onchange = ({ target }) => {
    if (target.files.length) dropZone.querySelector("b").textContent = target.files[0].name;
  };
});
document.querySelectorAll("#export").forEach(({ scope, source, personal }) => {
  scope.onchange = () => {
    source.disabled = personal.disabled = scope.value !== "opinions";
    personal.checked = scope.value === "everything";
  };
});
document.querySelectorAll("#columns").forEach((form) => {
  form.onchange = () => markColumns(form);
  markColumns(form);
});
document.querySelectorAll("[data-watch]").forEach(pollProgress);
