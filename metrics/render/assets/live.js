// Looks up values that Python prepared for each slider stop, and draws them. No statistics here.
// Every panel on a page follows one threshold, held by this object.
const thresholdLab = (window.thresholdLab ??= (() => {
  const [KEY_PAUSE_MS, REST_MS] = [200, 120];
  const panels = new Map();
  const lab = { value: null, origin: "", locked: false, dragging: false, report: () => {} };
  // Text in the threshold box that is not committed yet. It outlives a remount of the box.
  lab.draft = null;
  let [pending, isMounting] = [null, false];

  function flush() {
    if (pending === null) return;
    clearTimeout(pending);
    pending = null;
    lab.report();
  }

  lab.hasUnreportedMove = () => pending !== null || lab.dragging;

  // Accepts a decimal comma, except in a form such as "1,000", which has two readings.
  function parseThreshold(draft) {
    const text = draft.trim().replace("−", "-");
    if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(text)) {
      return { error: `${text} is ambiguous. Type ${text.replace(",", "")} or ${text.replace(",", ".")}.` };
    }
    const value = Number(text.replace(",", "."));
    return Number.isFinite(value) ? { value } : { error: `${text} is not a number. Type one such as 0.25.` };
  }

  // Reports the draft and any pending move now. Returns false if the draft is not a number.
  lab.commit = () => {
    const { draft } = lab;
    lab.draft = null;
    const { value = lab.value, error } = draft?.trim() ? parseThreshold(draft) : {};
    if (move(value)) reportAfter(0);
    flush();
    if (draft !== null) lab.draw();
    if (error) {
      const box = document.querySelector(".tl-typed");
      box?.setCustomValidity(error);
      box?.reportValidity();
    }
    return !error;
  };

  function reportAfter(delay) {
    clearTimeout(pending);
    pending = setTimeout(flush, delay);
  }

  lab.draw = (wanted) => {
    for (const [root, panel] of panels) root.isConnected ? panel.draw(wanted) : lab.unmount(root);
  };

  // A pointer can move several times in a frame. The slider and the counts follow each move, what
  // else is in sight is drawn once a frame, and the remainder when the pointer rests.
  let [frame, resting] = [null, null];
  function drawInDrag() {
    lab.draw((block) => block.leads);
    frame ??= requestAnimationFrame(() => {
      frame = null;
      lab.draw((block) => block.inSight);
    });
    clearTimeout(resting);
    resting = setTimeout(lab.draw, REST_MS);
  }

  // Sets the threshold from outside, which overrides anything not yet reported.
  lab.set = (value) => {
    clearTimeout(pending);
    pending = null;
    lab.value = value;
    lab.draw();
  };

  function move(value) {
    if (lab.locked || value === lab.value) return false;
    lab.value = value;
    lab.origin = "";
    lab.dragging ? drawInDrag() : lab.draw();
    return true;
  }

  function nearest(size, distance) {
    let best = -1;
    for (let index = 0, least = Infinity; index < size; index++) {
      const apart = distance(index);
      if (apart < least) [best, least] = [index, apart];
    }
    return best;
  }

  function writer(element, target) {
    if (target === "text") {
      const node = element.firstChild ?? element.appendChild(new Text());
      return (word) => (node.data = word);
    }
    const [, property] = target.split("style.");
    if (property) return (word) => element.style.setProperty(property, word);
    return (word) => element.setAttribute(target, word);
  }

  // Each target's value is its pieces joined: a number is a slot, and a string is constant text.
  function bind(element) {
    return Object.entries(JSON.parse(element.dataset.live)).map(([target, pieces]) => {
      return { target, pieces, write: writer(element, target), word: null };
    });
  }

  function decode({ codes, width, words, stops }) {
    const text = atob(codes);
    const bytes = new Uint8Array(text.length);
    for (let index = 0; index < text.length; index++) bytes[index] = text.charCodeAt(index);
    const table = new (width === 2 ? Uint16Array : Uint32Array)(bytes.buffer);
    const slots = table.length / stops.length;
    return (index, pieces) =>
      pieces.reduce((word, piece) => word + (typeof piece === "number" ? words[table[index * slots + piece]] : piece), "");
  }

  function show(bindings, wordAt, index) {
    for (const binding of bindings) {
      const word = wordAt(index, binding.pieces);
      if (word !== binding.word) binding.write((binding.word = word));
    }
  }

  // Rows and cards, each of which knows whether it is in sight.
  function inBlocks(root, elements) {
    const blocks = new Map();
    for (const element of elements) {
      const holder = element.closest("tr, .tl-forest-row, .tl-card") ?? root;
      const leads = holder.closest(".tl-slider, .tl-matrix") !== null;
      if (!blocks.has(holder)) blocks.set(holder, { bindings: [], inSight: true, leads });
      blocks.get(holder).bindings.push(...bind(element));
    }
    const sight = new IntersectionObserver((changes) => {
      for (const { target, isIntersecting, boundingClientRect } of changes) {
        // A hidden block may be waiting for the very value that shows it.
        blocks.get(target).inSight = isIntersecting || !boundingClientRect.height;
      }
    });
    for (const holder of blocks.keys()) sight.observe(holder);
    return [[...blocks.values()], sight];
  }

  function wireSlider(range, stops, current) {
    const values = JSON.parse(range.dataset.values);
    const leap = Math.max(Math.round(stops.length / 20), 1);
    const keys = { ArrowRight: 1, ArrowUp: 1, ArrowLeft: -1, ArrowDown: -1 };
    Object.assign(keys, { PageUp: leap, PageDown: -leap, End: Infinity, Home: -Infinity });
    let moved = false;
    range.oninput = () => {
      const held = range.valueAsNumber;
      const index = nearest(stops.length, (each) => Math.abs(values[each] - held));
      moved = move(stops[index]) || moved;
      range.value = values[index];
      if (!lab.dragging) reportAfter(KEY_PAUSE_MS);
    };
    range.onpointerdown = () => {
      lab.commit();
      [lab.dragging, moved] = [true, false];
      const release = () => {
        ends.abort();
        lab.dragging = false;
        lab.draw();
        if (moved) reportAfter(0);
      };
      const ends = new AbortController();
      // The page around the panel listens to every move, and has no use for these.
      for (const type of ["pointermove", "mousemove"]) {
        const stop = (event) => event.stopPropagation();
        window.addEventListener(type, stop, { capture: true, signal: ends.signal });
      }
      for (const end of ["pointerup", "pointercancel"]) {
        window.addEventListener(end, release, { signal: ends.signal });
      }
    };
    range.onkeydown = (event) => {
      if (!(event.key in keys)) return;
      event.preventDefault();
      const index = current() + keys[event.key] * (event.shiftKey ? 10 : 1);
      move(stops[Math.min(Math.max(index, 0), stops.length - 1)]);
      reportAfter(KEY_PAUSE_MS);
    };
    range.onblur = flush;
    return (index) => (range.value = values[index]);
  }

  // Returns a function that shows the threshold in the box, unless the user is typing there.
  function wireBox(box, stops) {
    box.oninput = () => {
      box.setCustomValidity("");
      lab.draft = box.value;
    };
    box.onblur = () => isMounting || lab.commit();
    box.onkeydown = (event) => {
      if (event.key === "Enter") lab.commit();
      if (event.key === "Escape") {
        lab.draft = null;
        lab.draw();
      }
      if (event.key !== "ArrowUp" && event.key !== "ArrowDown") return;
      event.preventDefault();
      if (lab.draft !== null && !lab.commit()) return;
      const next =
        event.key === "ArrowUp"
          ? stops.find((stop) => stop > lab.value)
          : stops.findLast((stop) => stop < lab.value);
      if (move(next ?? lab.value)) reportAfter(KEY_PAUSE_MS);
    };
    return () => {
      const text = lab.draft ?? String(lab.value ?? "");
      if (box.value === text) return;
      box.value = text;
      box.setCustomValidity("");
    };
  }

  function wireProbe(probe, stops, wordAt) {
    const area = probe.parentElement;
    const bindings = [...probe.querySelectorAll("[data-live]")].flatMap(bind);
    const ghost = probe.firstElementChild;
    const along = (target) => {
      const found = ghost.dataset.live && bind(ghost).find((each) => each.target === target);
      const fixed = ghost.getAttribute(target) ?? ghost.style.getPropertyValue(target.replace("style.", ""));
      return stops.map((_, index) => (found ? wordAt(index, found.pieces) : fixed));
    };
    const [xs, ys, shown] = ["style.--x", "style.--y", "data-shown"].map(along);
    const pointed = ({ clientX, clientY }) => {
      const box = area.getBoundingClientRect();
      const [x, y] = [clientX - box.left, box.bottom - clientY];
      return nearest(stops.length, (index) =>
        shown[index] === "no"
          ? Infinity
          : Math.hypot(xs[index] * box.width - x, ys[index] ? ys[index] * box.height - y : 0),
      );
    };
    area.onpointermove = (event) => show(bindings, wordAt, Math.max(pointed(event), 0));
    area.onclick = (event) => {
      const index = pointed(event);
      if (index >= 0 && move(stops[index])) reportAfter(0);
    };
  }

  lab.mount = (root, packed) => {
    const { stops } = packed;
    const wordAt = decode(packed);
    const indexOf = new Map(stops.map((stop, index) => [stop, index]));
    const focused = root.contains(document.activeElement) && document.activeElement.type;
    lab.unmount(root);
    // Replacing a focused box blurs it, which must not commit a half-typed number.
    isMounting = true;
    root.innerHTML = packed.html;
    isMounting = false;
    const all = (selector) => [...root.querySelectorAll(selector)];
    const live = all("[data-live]:not([data-probe] *)");
    const [blocks, sight] = inBlocks(root, live);
    const [inputs, origins] = [all("input"), all("[data-origin]")];
    let index = 0;

    const placeThumbs = all("input[type=range]").map((r) => wireSlider(r, stops, () => index));
    for (const probe of all("[data-probe]")) wireProbe(probe, stops, wordAt);
    const fillBoxes = all(".tl-typed").map((box) => wireBox(box, stops));
    for (const button of all("[data-goto]")) {
      button.onclick = () => move(Number(button.dataset.goto)) && reportAfter(0);
    }

    const draw = (wanted = () => true) => {
      // A threshold between stops has no values here until Python sends them.
      const ready = indexOf.has(lab.value);
      root.classList.toggle("tl-waiting", !ready && stops.length > 0);
      for (const fillBox of fillBoxes) fillBox();
      if (!ready) return;
      index = indexOf.get(lab.value);
      for (const block of blocks) if (wanted(block)) show(block.bindings, wordAt, index);
      for (const place of placeThumbs) place(index);
      for (const input of inputs) if (input.disabled !== lab.locked) input.disabled = lab.locked;
      for (const chip of origins) if (chip.textContent !== lab.origin) chip.textContent = lab.origin;
    };
    panels.set(root, { draw, sight });
    draw();
    if (focused) inputs.find((input) => input.type === focused)?.focus();
  };

  lab.unmount = (root) => {
    panels.get(root)?.sight.disconnect();
    panels.delete(root);
  };
  return lab;
})());
