/** Sends an event to the Python handler of the same name in the view that contains `element`. */
export function emitEvent(element, name, value) {
  element.dispatchEvent(new CustomEvent("dashcam-event", { bubbles: true, detail: { name, value } }));
}

/** Matches if the page has the one-column layout of style.css. */
export const narrowScreen = matchMedia("(max-width: 640px)");
