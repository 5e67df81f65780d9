/** Keyboard behavior that Streamlit's widgets lack. */

const RELABEL_KEY = "l";
const TOOLBAR_STEPS = { ArrowLeft: "previousElementSibling", ArrowRight: "nextElementSibling" };

/** Enter in a text field presses the primary button of its container, whose key is `form_*`. */
function submitForm(input) {
  const form = input.closest('[class*="st-key-form_"]');
  // The timeout lets the field commit its value first.
  setTimeout(() => form?.querySelector('[data-testid="stBaseButton-primary"]')?.click());
}

function focusRelabelField(event) {
  const input = document.querySelector('[class*="st-key-relabel_kind"] input');
  if (!input) return;
  event.preventDefault();
  input.focus();
  input.select();
}

function handleKeyDown(event) {
  const { target, key } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (key === "Enter" && target.matches('[data-testid="stTextInput"] input')) {
    submitForm(target);
  } else if (key === RELABEL_KEY && !target.matches("input, textarea")) {
    focusRelabelField(event);
  } else if (key in TOOLBAR_STEPS && target.matches('[role="toolbar"] > button')) {
    target[TOOLBAR_STEPS[key]]?.focus();
  }
}

document.addEventListener("keydown", handleKeyDown, true);
