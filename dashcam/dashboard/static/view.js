/**
 * The component behind `show_view`. It displays server-rendered HTML, and passes `properties` to
 * the `update` method of the first element.
 *
 * A click on `[data-select]` or `[data-page]` emits the event of that name.
 */
import { emitEvent } from "./events.js";
import "./elements.js";
import "./keyboard.js";
import "./live.js";
import "./map.js";

function handleClick(event) {
  const target = event.target.closest("[data-select], [data-page], [data-scroll-to]");
  const { select, page, scrollTo } = target?.dataset ?? {};
  if (page) emitEvent(target, "page", page);
  if (select) emitEvent(target, "select", select);
  const scrollTarget = scrollTo ?? (select && ".st-key-details");
  if (scrollTarget) scrollIntoView(document.querySelector(scrollTarget));
}

/** Scrolls only if the top of `element` is outside the upper two thirds of the window. */
function scrollIntoView(element) {
  const top = element?.getBoundingClientRect().top;
  if (top < 0 || top > (innerHeight * 2) / 3) element.scrollIntoView({ block: "start" });
}

function handlePageInput({ target }) {
  if (!target.matches(".pagination input") || !target.value || !target.checkValidity()) return;
  emitEvent(target, "page", String(target.value - 1));
}

function createRoot(parentElement) {
  const root = parentElement.appendChild(document.createElement("div"));
  root.className = "dashcam-view";
  root.addEventListener("click", handleClick);
  root.addEventListener("change", handlePageInput);
  root.addEventListener("dashcam-event", ({ detail }) => root.sendEvent(detail.name, detail.value));
  return root;
}

/** Replaces the content, and moves the keyboard focus to the control at the same index. */
function replaceContent(root, html) {
  const listControls = () => [...root.querySelectorAll("button, input")];
  const focusIndex = listControls().indexOf(document.activeElement);
  root.innerHTML = html;
  root.html = html;
  listControls()[focusIndex]?.focus({ preventScroll: true });
}

export function renderView({ parentElement, data, setTriggerValue }) {
  const root = parentElement.querySelector(".dashcam-view") ?? createRoot(parentElement);
  root.sendEvent = setTriggerValue;
  if (root.html !== data.html) replaceContent(root, data.html);
  if (!data.properties) return;
  root.firstElementChild.update?.(data.properties);
  for (const button of root.querySelectorAll("[data-select]")) {
    button.ariaPressed = button.dataset.select === data.properties.selectedId;
  }
}
