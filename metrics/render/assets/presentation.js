// Selects the presentation's screen, group column and trade sentence. The state is in the markup,
// and the listeners are on the window, so panels can be remounted at any time.
window.thresholdLabPresentation ??= (() => {
  const STEPS = { PageDown: 1, PageUp: -1, ArrowRight: 1, ArrowLeft: -1 };
  // The app's own widgets, which keep their keys.
  const WIDGETS = "input:not([type=range]), textarea, select, [role=dialog], [role=listbox], [role=radiogroup]";
  const findAll = (selector) => [...document.querySelectorAll(selector)];
  const findSelected = (selector, state) => findAll(selector).findIndex((each) => each.getAttribute(state) === "true");
  const getScreen = () => findSelected(".pr-step", "aria-current");

  function selectButton(selector, state, index) {
    const buttons = findAll(selector);
    if (!buttons[index]) return false;
    buttons.forEach((button, each) => button.setAttribute(state, each === index));
    return true;
  }

  function showChild(parent, index) {
    [...parent.children].forEach((child, each) => (child.hidden = each !== index));
  }

  const selectScreen = (index) => selectButton(".pr-step", "aria-current", index);

  function selectAttribute(index) {
    if (!selectButton(".pr-tab", "aria-pressed", index)) return;
    for (const choices of findAll(".pr-choices")) showChild(choices, index);
  }

  // Makes the selected pin, if there is one, the baseline of the trade. Call before a move.
  function recordBaseline() {
    const index = findSelected(".pr-pin", "aria-pressed");
    if (index >= 0) showChild(document.querySelector(".pr-trades"), index);
  }

  function toggleFullscreen() {
    document.fullscreenElement ? document.exitFullscreen() : document.documentElement.requestFullscreen?.();
  }

  function handleClick({ target }) {
    const button = target.closest?.("button");
    if (button?.matches(".pr-step")) selectScreen(Number(button.value));
    if (button?.matches(".pr-tab")) selectAttribute(findAll(".pr-tab").indexOf(button));
    if (button?.matches(".pr-pin[aria-pressed=false]")) recordBaseline();
    if (button?.matches(".pr-fullscreen")) toggleFullscreen();
  }

  function handleKey(event) {
    const { key, target, shiftKey } = event;
    if (getScreen() < 0 || event.altKey || event.ctrlKey || event.metaKey || target.closest?.(WIDGETS)) return;
    // A focused slider keeps its keys, except the two that a clicker sends.
    if (target.type === "range" && !key.startsWith("Page") && key !== "f") return recordBaseline();
    if (key in STEPS) selectScreen(getScreen() + STEPS[key]);
    else if (key === "f") toggleFullscreen();
    else if (key !== "ArrowUp" && key !== "ArrowDown") return;
    else if (getScreen() === 1) selectAttribute(findSelected(".pr-tab", "aria-pressed") + (key === "ArrowUp" ? -1 : 1));
    else document.querySelector(".pr-screen [type=range]")?.dispatchEvent(new KeyboardEvent("keydown", { key, shiftKey }));
    event.preventDefault();
    event.stopPropagation();
  }

  function handlePointerDown({ target }) {
    if (!target.matches?.(".pr-screen [type=range]")) return;
    recordBaseline();
    // After a drag the arrow keys must step screens again. A touch focuses the input after pointerup.
    window.addEventListener("pointerup", () => setTimeout(() => target.blur()), { once: true });
  }

  window.addEventListener("click", handleClick, true);
  window.addEventListener("keydown", handleKey, true);
  window.addEventListener("pointerdown", handlePointerDown, true);
  document.documentElement.toggleAttribute("data-can-fullscreen", Boolean(document.fullscreenEnabled));
  return true;
})();
