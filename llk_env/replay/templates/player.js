// <llk-replay data-game="..."> shows a game as `page.data_of` describes it.
customElements.get("llk-replay") || customElements.define("llk-replay", (() => {
  const CELL = 200, RING = 0.8, PLAY_MILLISECONDS = 700, LEGIBLE_PIXELS = 10;
  const KEYS = { Home: "first", ArrowLeft: "back", ArrowRight: "next", End: "last", p: "play", m: "mistake", t: "reveal", z: "enlarge" };
  const CROSS = "M-18-18 18 18M18-18-18 18", TICK = "M-22 2-7 18 22-16";

  let touched = {}; // the replay of a report that was last opened or used, and how far the page was then scrolled

  // Finds the replay of a report that hears the keys: the one most in view, unless the reader has just chosen another.
  function inView() {
    const shown = [...document.querySelectorAll("details.game llk-replay")].filter((each) => each.isOpen).map((replay) => {
      const { top, bottom, height } = replay.getBoundingClientRect();
      return { replay, share: (Math.min(bottom, innerHeight) - Math.max(top, 0)) / Math.min(height, innerHeight) };
    }).filter(({ share }) => share > 0).sort((one, other) => other.share - one.share);
    const chosen = shown.find(({ replay, share }) => replay === touched.replay && (share > 0.5 || scrollY === touched.scrollY));
    return (chosen ?? shown[0])?.replay;
  }

  function draw(parent, name, attributes) {
    const element = document.createElementNS(parent.namespaceURI, name);
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
    return parent.appendChild(element);
  }

  // Sets an element's text, so that no line breaks inside a cell such as (3, 11).
  function write(element, text) {
    element.replaceChildren(...text.split(/(\(\d+, \d+\))/).map((part, place) => (
      place % 2 ? Object.assign(document.createElement("span"), { className: "llk-cell", textContent: part }) : part
    )));
  }

  const inTwos = (flat = []) => flat.flatMap((first, at) => (at % 2 ? [] : [[first, flat[at + 1]]]));
  const endsOf = (path) => [path[0], path[path.length - 1]];
  const named = (path) => endsOf(path).map(([row, col]) => `(${row}, ${col})`).join(" and ");

  // For the start and after each step: the tile on each cell, and which cells lie face down.
  function framesOf(game) {
    const tiles = [], cols = game.shape[1], down = new Set();
    const deal = (board) => board.map((kind) => (kind ? tiles.push({ kind }) - 1 : null));
    const boards = [deal(game.board)];
    for (const step of game.steps) {
      const before = boards[boards.length - 1], after = [...before];
      if (step.path) for (const [row, col] of endsOf(inTwos(step.path))) after[row * cols + col] = null;
      for (const [from] of inTwos(step.falls)) after[from] = null;
      for (const [from, to] of inTwos(step.falls)) after[to] = before[from];
      boards.push(step.board ? deal(step.board) : after);
    }
    const frames = boards.map((cells, at) => {
      for (const cell of game.turned?.[at] ?? []) down.delete(cell) || down.add(cell);
      return { cells, down: new Set(down) };
    });
    return { tiles, frames };
  }

  // All that is shown follows from `state`, which only `update` changes.
  return class extends HTMLElement {
    connectedCallback() {
      // Toggling does not bubble, so it is caught on its way down.
      this.listening = new AbortController();
      const { signal } = this.listening;
      document.addEventListener("toggle", () => this.follow(true), { capture: true, signal });
      document.addEventListener("keydown", (event) => this.hearFromPage(event), { signal });
      this.follow(false);
      if (!this.hasAttribute("alone")) return;
      // Going back changes the address, and may put old values into the slider and the switch.
      for (const type of ["hashchange", "pageshow"]) addEventListener(type, () => this.update(this.fromAddress()), { signal });
    }

    // A replay is built when it is first opened, and stops playing when it is closed.
    follow(byTheReader) {
      const wasOpen = this.isOpen;
      this.isOpen = !this.closest("details:not([open])");
      if (this.isOpen && !this.game) this.build();
      if (this.isOpen && !wasOpen && byTheReader) touched = { replay: this, scrollY };
      if (!this.isOpen && this.state?.isPlaying) this.update({ isPlaying: false });
    }

    build() {
      const game = (this.game = JSON.parse(this.dataset.game));
      Object.assign(this, framesOf(game));
      this.replaceChildren(this.getRootNode().querySelector("template.llk-player").content.cloneNode(true));
      this.tabIndex = 0;
      this.setAttribute("role", "group");
      this.setAttribute("aria-label", game.title);
      this.part("title").textContent = game.title;
      this.part("verdict").textContent = game.verdict;
      this.part("rules").textContent = game.rules;
      this.classList.toggle("llk-framed", window !== window.top);
      this.querySelector("[data-do=mistake]").hidden = !game.mistake;
      this.part("controls").hidden = this.part("move").hidden = !game.steps.length;
      this.part("reveal").hidden = !game.turned;
      this.slider = this.querySelector("[type=range]");
      this.slider.max = game.steps.length;
      this.reveal = this.querySelector("[type=checkbox]");
      this.drawGrid();
      this.listen();
      this.update({ isEnlarged: false, ...this.fromAddress() });
    }

    disconnectedCallback() {
      this.listening.abort();
      if (this.state?.isPlaying) this.update({ isPlaying: false });
    }

    // An address such as #3-1a2b3c-up has the step, the game that it belongs to, and whether the tiles are up.
    fromAddress() {
      const { id, steps, opens_at } = this.game;
      const found = this.hasAttribute("alone") && location.hash.match(new RegExp(`^#(\\d+)(?:-${id})?(-up)?$`));
      return { at: found ? Math.min(Number(found[1]), steps.length) : opens_at, isRevealed: Boolean(found?.[2]), isPlaying: false };
    }

    update(changes) {
      const before = this.state, { at, isRevealed, isPlaying, isEnlarged } = (this.state = { ...before, ...changes });
      this.slider.value = this.dataset.at = at;
      this.reveal.checked = isRevealed;
      this.querySelector("[data-do=play]").setAttribute("aria-pressed", isPlaying);
      this.part("enlarge").setAttribute("aria-pressed", isEnlarged);
      this.classList.toggle("llk-enlarged", isEnlarged);
      this.part("marks").classList.toggle("llk-waiting", Boolean(before) && before.at !== at);
      this.drawStep();
      clearTimeout(this.timer);
      if (isPlaying) this.timer = setTimeout(() => this.update({ at: at + 1, isPlaying: at + 1 < this.game.steps.length }), PLAY_MILLISECONDS);
      if (this.hasAttribute("alone")) {
        try {
          history.replaceState(null, "", `#${at}-${this.game.id}${isRevealed ? "-up" : ""}`);
        } catch {} // Some frames have no address of their own.
      }
    }

    part(name) {
      return this.querySelector(`.llk-${name}`);
    }

    listen() {
      // In a notebook, a replay hears only the keys that are typed in it. In a report, Home and End otherwise scroll the page.
      this.addEventListener("keydown", (event) => (!this.closest("details.game") || inView() === this) && this.hear(event));
      for (const type of ["focusin", "click"]) this.addEventListener(type, () => (touched = { replay: this, scrollY }));
      this.slider.addEventListener("input", () => this.update({ at: Number(this.slider.value), isPlaying: false }));
      this.reveal.addEventListener("change", () => this.update({ isRevealed: this.reveal.checked }));
      for (const button of this.querySelectorAll("[data-do]")) {
        button.addEventListener("click", () => this.act(button.dataset.do));
      }
      new ResizeObserver(() => {
        this.part("enlarge").hidden = !this.state.isEnlarged && this.part("window").clientWidth >= Math.floor(this.legibleWidth);
      }).observe(this.part("board"));
    }

    hearFromPage(event) {
      const isInTurn = this.isOpen && !["Home", "End"].includes(event.key) && inView() === this;
      if (this.hasAttribute("alone") || isInTurn) this.hear(event);
    }

    hear(event) {
      const action = KEYS[event.key.length > 1 ? event.key : event.key.toLowerCase()];
      if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
      event.preventDefault();
      event.stopImmediatePropagation(); // or the page, or another replay, would take the key too
      this.act(action);
    }

    act(action) {
      const { at, isRevealed, isPlaying, isEnlarged } = this.state, last = this.game.steps.length;
      if (action === "reveal") return this.update({ isRevealed: Boolean(this.game.turned) && !isRevealed });
      if (action === "enlarge") return this.part("enlarge").hidden || this.update({ isEnlarged: !isEnlarged });
      if (action === "play") return this.update({ at: at === last ? 0 : at, isPlaying: !isPlaying && last > 0 });
      const targets = { first: 0, back: at - 1, next: at + 1, last, mistake: this.game.mistake?.at };
      this.update({ at: Math.max(0, Math.min(targets[action] ?? at, last)), isPlaying: false });
    }

    drawGrid() {
      const [rows, cols] = this.game.shape, board = this.part("board"), grid = this.part("grid");
      const [before, after] = [RING + 0.85, RING + 0.3], width = cols - 1 + before + after, height = rows - 1 + before + after;
      board.setAttribute("viewBox", [-before, -before, width, height].map((each) => each * CELL).join(" "));
      board.setAttribute("aria-label", `The board: ${rows} rows of ${cols} cells`);
      // The board is no larger than is pleasant, and no taller than the screen, until the reader enlarges it.
      const faces = this.tiles.map(({ kind }) => this.getRootNode().querySelector(`#${this.game.faces}-${kind} text`));
      const smallest = faces.reduce((least, text) => Math.min(least, text?.getAttribute("font-size") ?? least), CELL / 2);
      this.legibleWidth = width * Math.min((LEGIBLE_PIXELS * CELL) / smallest, 90);
      const sizes = { widest: `${width * 52}px`, legible: `${this.legibleWidth}px`, ratio: width / height };
      for (const [name, value] of Object.entries(sizes)) this.style.setProperty(`--${name}`, value);
      const size = Math.min(120, Math.max(64, 6.5 * width)), out = -(RING + 0.45) * CELL;
      for (let row = 0; row < rows; row++) draw(grid, "text", { x: out, y: row * CELL, "font-size": size, "data-row": row }).textContent = row;
      for (let col = 0; col < cols; col++) draw(grid, "text", { x: col * CELL, y: out, "font-size": size, "data-col": col, lengthAdjust: "spacingAndGlyphs" }).textContent = col;
      for (let cell = 0; cell < rows * cols; cell++) {
        const [x, y] = this.centre([Math.floor(cell / cols), cell % cols]);
        draw(grid, "rect", { x: x - 76, y: y - 76, width: 152, height: 152, rx: 16 });
      }
    }

    centre([row, col]) {
      const [rows, cols] = this.game.shape, within = (at, count) => Math.max(-RING, Math.min(at, count - 1 + RING));
      return [within(col, cols) * CELL, within(row, rows) * CELL];
    }

    // Draws the board after `at` steps, with the next step on it.
    drawStep() {
      const { game } = this, { at, isRevealed, isEnlarged } = this.state, { cells, down } = this.frames[at], cols = game.shape[1];
      const step = game.steps[at] ?? {}, better = game.mistake?.at === at ? game.mistake.better.map(inTwos) : null;
      const ends = step.path || step.refused ? endsOf(inTwos(step.path ?? step.refused)) : [];
      const marked = new Set([...ends, ...(better ?? []).flatMap(endsOf)].map(([row, col]) => row * cols + col));
      const cellOf = new Map(cells.map((tile, cell) => [tile, cell]));
      this.tiles.forEach((tile, number) => {
        const cell = cellOf.get(number);
        if (cell !== undefined) {
          tile.element ??= draw(this.part("tiles"), "use", {});
          const isDown = down.has(cell) && !isRevealed;
          const face = tile.kind < 0 ? "llk-wall" : isDown ? "llk-back" : `${game.faces}-${tile.kind}`;
          tile.element.setAttribute("href", `#${face}`);
          tile.element.classList.toggle("llk-faded", better !== null && !marked.has(cell));
          tile.element.style.transform = `translate(${(cell % cols) * CELL}px, ${Math.floor(cell / cols) * CELL}px)`;
        }
        tile.element?.classList.toggle("llk-gone", cell === undefined);
      });
      this.drawMarks(step, better);
      this.showPair(ends, cells);
      if (isEnlarged && ends.length) this.scrollToPair(ends);
      write(this.part("caption"), [game.steps[at - 1]?.afterwards, this.captionOf(at, better)].filter(Boolean).join(" "));
      write(this.part("better"), better ? `✓ Would have kept the win: ${better.map(named).join("; ")}.` : "");
      this.slider.setAttribute("aria-valuetext", this.part("caption").textContent);
    }

    // Brings both tiles into the window, or the first if they lie too far apart.
    scrollToPair(ends) {
      const view = this.part("window"), { x, width } = this.part("board").viewBox.baseVal, scale = view.scrollWidth / width;
      const [one, other] = ends.map((cell) => (this.centre(cell)[0] - x) * scale);
      const fits = Math.abs(one - other) + CELL * scale <= view.clientWidth;
      view.scrollLeft = (fits ? (one + other) / 2 : one) - view.clientWidth / 2;
    }

    // Shows the move's two tiles large, and lights the numbers of their rows and columns.
    showPair(ends, cells) {
      const tiles = ends.map(([row, col]) => this.tiles[cells[row * this.game.shape[1] + col]]);
      this.part("pair").toggleAttribute("hidden", !tiles.some(Boolean));
      this.part("pair").querySelectorAll("use").forEach((copy, place) => {
        if (tiles[place]) copy.setAttribute("href", tiles[place].element.getAttribute("href"));
        else copy.removeAttribute("href");
      });
      for (const number of this.part("grid").querySelectorAll("text")) {
        const isNamed = ends.some(([row, col]) => number.dataset.row == row || number.dataset.col == col);
        number.classList.toggle("llk-named", isNamed);
        // Two large digits are squeezed, or the numbers of neighbouring columns would run together.
        if (isNamed && number.dataset.col > 9) number.setAttribute("textLength", 0.8 * CELL);
        else number.removeAttribute("textLength");
      }
    }

    // A tile may be in the played pair and in a better one. So the thin marks lie over the thick
    // ones, and the signs over both, each in a corner of its own.
    drawMarks(step, better) {
      const marks = this.part("marks"), played = inTwos(step.path ?? step.refused);
      marks.replaceChildren();
      if (played.length) this.mark(played, step.refused ? "refused" : better ? "played" : "link");
      for (const path of better ?? []) this.mark(path, "kept");
      const signs = draw(marks, "g", { class: "llk-signs" });
      if (step.refused || better) this.sign(signs, played, "cross", CROSS, 56);
      for (const path of better ?? []) this.sign(signs, path, "tick", TICK, -56);
    }

    captionOf(at, isMistake) {
      const { steps, labels, outcome, shape } = this.game, step = steps[at];
      if (!step) return `${outcome}.`;
      if (step.between) return step.note;
      const count = (some) => some.filter((each) => !each.between).length;
      const cells = inTwos(step.path ?? step.refused), words = [`Move ${count(steps.slice(0, at + 1))} of ${count(steps)}`];
      if (cells.length) words.push(`: ${named(cells)}`);
      const label = step.path && labels[this.tiles[this.frames[at].cells[cells[0][0] * shape[1] + cells[0][1]]].kind];
      if (label) words.push(`, ${label}`);
      return `${isMistake ? "✕ " : ""}${words.join("")}. ${isMistake ? this.game.mistake.words : step.note ?? ""}`.trim();
    }

    // A played pair has squares and a full line; one that kept the win has rings and a dotted line.
    mark(path, sort) {
      const group = draw(this.part("marks"), "g", { class: `llk-${sort}` }), points = path.map((cell) => this.centre(cell));
      const half = sort === "kept" ? 80 : 104;
      const toEdge = ([x, y], [nextX, nextY]) => [x + Math.sign(nextX - x) * half, y + Math.sign(nextY - y) * half];
      const line = [toEdge(points[0], points[1]), ...points.slice(1, -1), toEdge(...points.slice(-2).reverse())];
      if (sort !== "refused") draw(group, "polyline", { points: line.join(" ") });
      for (const [x, y] of endsOf(points)) {
        if (sort === "kept") draw(group, "circle", { cx: x, cy: y, r: half });
        else draw(group, "rect", { x: x - half, y: y - half, width: 2 * half, height: 2 * half, rx: 24 });
      }
    }

    sign(parent, path, name, outline, across) {
      for (const [x, y] of endsOf(path).map((cell) => this.centre(cell))) {
        const badge = draw(parent, "g", { class: `llk-${name}`, transform: `translate(${x + across} ${y - 76})` });
        draw(badge, "circle", { r: 42 });
        draw(badge, "path", { d: outline });
      }
    }
  };
})());
