// Name completion for a text field, as an ARIA combobox. Selecting a node dispatches a "chosen" event with it.
import { buildUrl, createElement, sendRequest } from "./dom.js";

export function attachCompletion(input, inputIndex) {
  const list = createElement("ul", { id: `completions-${inputIndex}`, role: "listbox", ariaLabel: "Suggestions", hidden: true });
  const kind = input.dataset.complete;
  let nodes = [];
  let activeIndex = -1;
  let abortController;
  input.closest(".complete").append(list);
  Object.assign(input, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: false });
  input.setAttribute("aria-controls", list.id);

  function showSuggestions(suggestions) {
    nodes = suggestions;
    list.replaceChildren(
      ...nodes.map((node, index) =>
        createElement(
          "li",
          { id: `${list.id}-${index}`, role: "option", onclick: () => selectNode(node) },
          createElement("bdi", {}, node.label),
          !kind && createElement("span", { className: "muted" }, node.note),
        ),
      ),
    );
    list.hidden = !nodes.length;
    input.ariaExpanded = !list.hidden;
    activateOption(-1);
  }

  function activateOption(index) {
    activeIndex = index;
    [...list.children].forEach((option, optionIndex) => (option.ariaSelected = optionIndex === index));
    input.setAttribute("aria-activedescendant", list.children[index]?.id ?? "");
  }

  function closeSuggestions() {
    abortController?.abort();
    showSuggestions([]);
  }

  function selectNode(node) {
    input.value = node.label;
    closeSuggestions();
    input.dispatchEvent(new CustomEvent("chosen", { detail: node, bubbles: true }));
  }

  async function fetchSuggestions() {
    abortController?.abort();
    abortController = new AbortController();
    const url = buildUrl("/search", { q: input.value, ...(kind && { kind }) });
    try {
      showSuggestions(await (await sendRequest(url, { signal: abortController.signal })).json());
    } catch (error) {
      // The field remains usable without suggestions.
      if (error.name !== "AbortError") showSuggestions([]);
    }
  }

  input.addEventListener("input", fetchSuggestions);
  input.addEventListener("click", fetchSuggestions);
  input.addEventListener("blur", closeSuggestions);
  input.form.addEventListener("submit", closeSuggestions);
  list.addEventListener("mousedown", (event) => event.preventDefault());
  input.addEventListener("keydown", (event) => {
    if (event.key === "ArrowDown") nodes.length ? activateOption((activeIndex + 1) % nodes.length) : fetchSuggestions();
    else if (event.key === "ArrowUp" && nodes.length) activateOption((activeIndex > 0 ? activeIndex : nodes.length) - 1);
    else if (event.key === "Enter" && activeIndex >= 0) selectNode(nodes[activeIndex]);
    else if (event.key === "Escape" && nodes.length) closeSuggestions();
    else return;
    event.preventDefault();
  });
}
