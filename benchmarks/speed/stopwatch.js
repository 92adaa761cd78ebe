// Runs in the page, so that the driver's own delays are not counted.
window.stopwatch = { released: 0, painted: 0, moved: 0, held: false, updates: [], sent: 0 };

function afterPaint(note) {
  requestAnimationFrame(() => {
    const channel = new MessageChannel();
    channel.port1.onmessage = () => note(performance.now());
    channel.port2.postMessage(null);
  });
}

addEventListener("pointerup", (event) => (stopwatch.released = event.timeStamp), true);
for (const type of ["pointerdown", "pointermove"]) {
  addEventListener(type, (event) => (stopwatch.moved = event.timeStamp), true);
}

// An update is a painted frame that shows another threshold than the one before it.
let shown = null;
addEventListener("input", ({ target }) => {
  const moved = stopwatch.moved;
  afterPaint((now) => {
    if (target.ariaValueText !== shown) stopwatch.updates.push([now, now - moved]);
    shown = target.ariaValueText;
  });
}, true);

// Chromium's own gesture takes a real mouse's path to the page. Moves sent through DevTools do not:
// they are never merged into one a frame, and at 60 a second they beat against the display.
stopwatch.drag = async (x, y, toX, toY, seconds) => {
  Object.assign(stopwatch, { updates: [], sent: 0 });
  const { gpuBenchmarking: mouse } = chrome;
  const speed = Math.abs(toX - x) / seconds;
  await new Promise((done) => mouse.smoothDrag(x, y, toX, toY, done, mouse.MOUSE_INPUT, speed));
  return [stopwatch.updates, stopwatch.sent];
};
addEventListener("pointerdown", () => (stopwatch.held = true), true);
addEventListener("pointerup", () => (stopwatch.held = false), true);
const { send } = WebSocket.prototype;
WebSocket.prototype.send = function (message) {
  stopwatch.sent += stopwatch.held;
  send.call(this, message);
};

// A page has settled at the paint after its content last changed, or after Python finished.
let waiting = false;
function changed() {
  if (waiting) return;
  waiting = true;
  requestAnimationFrame(() => (waiting = false));
  afterPaint((now) => (stopwatch.painted = now));
}
// What is inside a canvas is for screen readers. What shows is what is drawn on it.
const counts = ({ type, target }) =>
  type === "attributes" ||
  (target.nodeName !== "CANVAS" &&
    target.parentElement?.closest("canvas, [data-testid=stMain]")?.dataset.testid === "stMain");
const observer = new MutationObserver((changes) => changes.some(counts) && changed());
// Streamlit's grid draws the same picture again 100 ms later, which changes nothing.
const { fillText } = CanvasRenderingContext2D.prototype;
CanvasRenderingContext2D.prototype.fillText = function (...text) {
  if (!this.drawing) {
    this.drawing = [this.canvas.width, this.canvas.height];
    queueMicrotask(() => {
      const drawn = this.drawing.join();
      if (drawn !== this.drawn) changed();
      Object.assign(this, { drawn, drawing: null });
    });
  }
  this.drawing.push(...text, this.font, this.fillStyle);
  return fillText.apply(this, text);
};
const watched = { childList: true, characterData: true, attributeFilter: ["data-test-script-state"] };
const watch = () => observer.observe(document, { subtree: true, ...watched });
watch();
// Watching would slow the drag that is being timed.
addEventListener("pointerdown", () => observer.disconnect(), true);
addEventListener("pointerup", watch, true);
