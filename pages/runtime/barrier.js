// Makes every action see the edits made before it. Streamlit sends an edit and the click after it
// independently: a page change drops the edit, and a button runs the callback or serves the file
// of the previous run. So a click that follows an edit is held until Python has acknowledged the
// edit and redrawn the page, and is then dispatched again.
function createBarrier(lab, sendReport) {
  const ACKNOWLEDGEMENT_TIMEOUT_MS = 10_000;
  const CHECKABLE = "input[type=checkbox], input[type=radio]";
  // A click on one of these is an action, and also an edit that later actions must see.
  const TOGGLES = `${CHECKABLE}, label:has(${CHECKABLE}), button[aria-pressed], button[aria-checked]`;
  const ACTIONS = `button, a[href], ${TOGGLES}`;
  // These edit a value or open a file dialog, and read no other state.
  const EXEMPT = ".tl, [data-testid=stNumberInput], [data-testid=stFileUploader]";
  const FORM = "[data-testid=stForm]";
  const heldEvents = [];
  let [sequence, acknowledged] = [0, 0];
  let [isWaiting, editedField, lastActivity] = [false, null, 0];

  // If Streamlit drops these attributes, actions wait for the acknowledgement only.
  const getAppState = () => document.querySelector(".stApp")?.dataset ?? {};
  const isRunning = () => /running|rerunRequested/.test(getAppState().testScriptState);
  const isConnected = () => (getAppState().testConnectionState ?? "CONNECTED") === "CONNECTED";

  function report() {
    sendReport(++sequence);
    startWaiting();
  }

  function startWaiting() {
    lastActivity = performance.now();
    if (!isWaiting) requestAnimationFrame(releaseWhenSettled);
    isWaiting = true;
  }

  function releaseWhenSettled() {
    const isAcknowledged = acknowledged === sequence;
    if (isRunning()) lastActivity = performance.now();
    // A page that fails before it mounts the cursor never acknowledges.
    const timedOut = performance.now() - lastActivity > ACKNOWLEDGEMENT_TIMEOUT_MS;
    // A link needs nothing from the page that it leaves, however slow that page is.
    const isLeaving = heldEvents[0]?.isLink;
    if (timedOut || !isConnected() || (isAcknowledged && (isLeaving || !isRunning()))) {
      isWaiting = false;
      for (const { replay } of heldEvents.splice(0)) replay();
    } else requestAnimationFrame(releaseWhenSettled);
  }

  // A button whose label holds a number is replaced when that number changes.
  function createLocator(element) {
    const getLabel = (each) => each.textContent.replace(/[-−]?\d[\d.,]*/g, "");
    const [label, { tagName }] = [getLabel(element), element];
    const findAll = () => [...document.querySelectorAll(tagName)].filter((each) => getLabel(each) === label);
    const before = findAll();
    return () => {
      if (element.isConnected) return element;
      const after = findAll();
      return after.length === before.length ? after[before.indexOf(element)] : undefined;
    };
  }

  function cancelEvent(event) {
    event.preventDefault();
    event.stopImmediatePropagation();
  }

  function holdEvent(event, element) {
    cancelEvent(event);
    const locate = createLocator(element);
    // React Aria, which draws Streamlit's toggles, sends its own click if a press gets none. So
    // the press is cancelled, and replayed as assistive tools click: on the control, with no pointer.
    element.dispatchEvent(new PointerEvent("pointercancel", { bubbles: true }));
    const { type, ctrlKey, metaKey, shiftKey } = event;
    const copy =
      type === "click"
        ? new MouseEvent(type, { bubbles: true, cancelable: true, ctrlKey, metaKey, shiftKey })
        : new KeyboardEvent(type, event);
    const replay = () => {
      const target = locate();
      (target?.control ?? target)?.dispatchEvent(copy);
    };
    heldEvents.push({ replay, isLink: element.matches("a") });
  }

  // The report is queued in the same task as Streamlit's own commit, so one message holds both.
  function reportEditedField() {
    if (editedField) report();
    editedField = null;
  }

  const findAction = ({ target }) => (target.closest?.(EXEMPT) ? null : target.closest?.(ACTIONS));
  const listen = (type, listener) => window.addEventListener(type, listener, true);

  listen("input", ({ target }) => {
    const isIgnored = target.closest(`.tl, ${FORM}, ${CHECKABLE}, [role=combobox], [type=file]`);
    if (!isIgnored) editedField = target;
  });
  listen("focusout", reportEditedField);
  listen("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.matches("input")) return;
    if (event.target.closest(FORM) && isWaiting) holdEvent(event, event.target);
    else reportEditedField();
  });
  // Keeps the focus in the field until the click, so that no rerun moves the button mid-press.
  listen("mousedown", (event) => {
    if (findAction(event) && (editedField || lab.draft !== null)) event.preventDefault();
  });
  listen("click", (event) => {
    const action = findAction(event);
    if (!action) return;
    if (!lab.commit()) return cancelEvent(event);
    editedField?.blur();
    reportEditedField();
    // A rerun replaces the file behind a download button, whatever started that rerun.
    const isDownload = action.closest("[data-testid=stDownloadButton]");
    if (isDownload && isRunning() && isConnected()) startWaiting();
    if (isWaiting) holdEvent(event, action);
    else if (action.matches(TOGGLES)) report();
  });

  // Streamlit does not rerun when it reconnects. Edits made offline would not arrive, and after a
  // server restart the page would go on showing data that is gone.
  new MutationObserver(() => isConnected() && report()).observe(document.body, {
    subtree: true,
    attributeFilter: ["data-test-connection-state"],
  });

  return {
    report,
    // Records Python's acknowledgement, and returns whether it covers every report.
    acknowledge: (latest) => (acknowledged = latest) === sequence,
  };
}

// A number input drops a typed comma, so "0,25" would become 25. Where the comma cannot separate
// thousands, it is a decimal comma.
function insertDecimalPoint(event) {
  const { target, data } = event;
  if (target.type !== "number" || !data?.includes(",")) return;
  const isBelowOne = Number(target.value + data.split(",")[0]) === 0;
  if (isBelowOne || parseFloat(target.max) < 1000) {
    event.preventDefault();
    document.execCommand("insertText", false, data.replace(",", "."));
  }
}
