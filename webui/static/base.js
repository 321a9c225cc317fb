// Behaviour shared by all pages: lazily loaded panels, completion, dialogs and forms that modify the store.
import { attachCompletion } from "./complete.js";
import { createElement, fetchFragment } from "./dom.js";

const DEBOUNCE_MILLISECONDS = 600;
const forEachElement = (selector, callback) => document.querySelectorAll(selector).forEach(callback);

forEachElement("[data-load]", async (placeholder) => placeholder.replaceWith(await fetchFragment(placeholder.dataset.load)));
forEachElement("[data-complete]", attachCompletion);
forEachElement("[data-back]", (button) => (button.onclick = () => history.back()));
forEachElement("[data-opens]", (button) => (button.onclick = () => document.getElementById(button.dataset.opens).showModal()));

forEachElement(".slider", (slider) => {
  slider.oninput = ({ target }) => [...slider.children].forEach((input) => input !== target && (input.value = target.value));
});

forEachElement(".ask textarea", (field) => {
  field.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    field.form.requestSubmit();
  };
});

// Omit empty fields to keep the shareable URL short.
forEachElement(".filters", (form) => {
  form.onformdata = ({ formData }) => [...formData].forEach(([name, value]) => value || formData.delete(name));
});

// Show a busy indicator, because a change can take seconds or block on an ingest.
forEachElement("form.change, form[enctype]", (form) => form.addEventListener("submit", ({ submitter }) => submitter?.classList.add("working")));
addEventListener("pageshow", () => forEachElement(".working", (button) => button.classList.remove("working")));

// After a change the server redirects to the same page; restore the scroll position on it.
forEachElement("form.change", (form) => form.addEventListener("submit", () => sessionStorage.setItem("scrollPosition", JSON.stringify([location.pathname, scrollY]))));
const [path, top] = JSON.parse(sessionStorage.getItem("scrollPosition")) ?? [];
sessionStorage.removeItem("scrollPosition");
if (path === location.pathname) scrollTo({ top });

forEachElement("[data-previews]", (button) => {
  const { form } = button;
  const flips = form.querySelector(".flips");
  let debounceTimer;
  async function loadPreview() {
    if (!form.checkValidity()) return flips.replaceChildren();
    const loadingMessage = createElement("p", { className: "loading" }, "Scoring the stored documents again…");
    flips.replaceChildren(loadingMessage);
    const body = new URLSearchParams(new FormData(form));
    loadingMessage.replaceWith(await fetchFragment(form.dataset.preview, { method: "POST", body }));
  }
  // Replace the preview when the form values change, because it is stale.
  function schedulePreview({ target }) {
    if (!flips.hasChildNodes() || target.name === "note") return;
    flips.replaceChildren(createElement("p", { className: "loading" }, "Waiting for the new values…"));
    clearTimeout(debounceTimer);
    debounceTimer = setTimeout(loadPreview, DEBOUNCE_MILLISECONDS);
  }
  form.addEventListener("input", schedulePreview);
  form.addEventListener("chosen", schedulePreview);
  form.addEventListener("submit", () => clearTimeout(debounceTimer));
  form.closest("dialog")?.addEventListener("close", () => flips.replaceChildren());
  button.onclick = () => form.reportValidity() && loadPreview();
});
