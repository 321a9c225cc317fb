// User text enters the page only as a text node or as HTML that the server's templates have escaped.

export function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(Boolean));
  return element;
}

export const buildUrl = (path, state) => `${document.body.dataset.root}${path}?${new URLSearchParams(state)}`;

export const renderError = (error) => createElement("p", { className: "problem", role: "alert" }, error.message.trim());

export async function sendRequest(url, options) {
  const response = await fetch(url, options).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The server does not answer. Is it still running?");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export async function fetchFragment(url, options) {
  try {
    return createElement("template", { innerHTML: await (await sendRequest(url, options)).text() }).content;
  } catch (error) {
    return renderError(error);
  }
}
