// <llk-replay data-game="..."> shows a game as `page.data_of` describes it.
customElements.get("llk-replay") || customElements.define("llk-replay", (() => {
  const CELL = 200, RING = 0.8, PLAY_MILLISECONDS = 700;
  const KEYS = { Home: "first", ArrowLeft: "back", ArrowRight: "next", End: "last", p: "play", m: "mistake", t: "reveal" };
  const CROSS = "M-18-18 18 18M18-18-18 18", TICK = "M-22 2-7 18 22-16";

  function draw(parent, name, attributes) {
    const element = document.createElementNS(parent.namespaceURI, name);
    for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
    return parent.appendChild(element);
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

  return class extends HTMLElement {
    connectedCallback() {
      if (this.game) return;
      const game = (this.game = JSON.parse(this.dataset.game));
      Object.assign(this, framesOf(game));
      this.replaceChildren(this.getRootNode().querySelector("template.llk-player").content.cloneNode(true));
      this.tabIndex = 0;
      this.setAttribute("role", "group");
      this.setAttribute("aria-label", game.title);
      this.part("title").textContent = game.title;
      this.part("outcome").textContent = game.outcome;
      this.querySelector(".llk-verdict span").textContent = game.verdict;
      this.querySelector("[data-do=mistake]").hidden = !game.mistake;
      this.part("controls").hidden = this.part("caption").hidden = !game.steps.length;
      this.part("reveal").hidden = !game.turned;
      this.slider = this.querySelector("[type=range]");
      this.slider.max = game.steps.length;
      this.reveal = this.querySelector("[type=checkbox]");
      this.drawGrid();
      this.listen();
      this.go(game.mistake?.at ?? 0);
    }

    disconnectedCallback() {
      this.pause();
    }

    part(name) {
      return this.querySelector(`.llk-${name}`);
    }

    listen() {
      this.slider.addEventListener("input", () => this.go(Number(this.slider.value)));
      this.reveal.addEventListener("change", () => this.show());
      for (const button of this.querySelectorAll("[data-do]")) {
        button.addEventListener("click", () => this.act(button.dataset.do));
      }
      (this.hasAttribute("alone") ? document : this).addEventListener("keydown", (event) => {
        const action = KEYS[event.key.length > 1 ? event.key : event.key.toLowerCase()];
        if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
        event.preventDefault();
        event.stopPropagation(); // or a notebook would take the key too
        this.act(action);
      });
    }

    act(action) {
      const last = this.game.steps.length;
      if (action === "reveal") return this.reveal.click();
      if (action === "play") return this.timer ? this.pause() : this.play();
      const targets = { first: 0, back: this.at - 1, next: this.at + 1, last, mistake: this.game.mistake?.at };
      this.go(Math.max(0, Math.min(targets[action] ?? this.at, last)));
    }

    go(at) {
      this.pause();
      this.show(at);
    }

    play() {
      const last = this.game.steps.length;
      if (this.at === last) this.show(0);
      this.querySelector("[data-do=play]").setAttribute("aria-pressed", "true");
      this.timer = setInterval(() => (this.at < last ? this.show(this.at + 1) : this.pause()), PLAY_MILLISECONDS);
    }

    pause() {
      this.timer = clearInterval(this.timer);
      this.querySelector("[data-do=play]").setAttribute("aria-pressed", "false");
    }

    drawGrid() {
      const [rows, cols] = this.game.shape, board = this.part("board"), grid = this.part("grid");
      const [before, after] = [RING + 0.85, RING + 0.3], width = cols - 1 + before + after, height = rows - 1 + before + after;
      board.setAttribute("viewBox", [-before, -before, width, height].map((each) => each * CELL).join(" "));
      board.setAttribute("aria-label", `The board: ${rows} rows of ${cols} cells`);
      // No larger than is pleasant, and no taller than the screen.
      board.style.maxWidth = `min(${width * 52}px, max(${(62 * width) / height}vh, 320px))`;
      const size = Math.min(120, Math.max(64, 6.5 * width)), out = -(RING + 0.45) * CELL;
      for (let row = 0; row < rows; row++) draw(grid, "text", { x: out, y: row * CELL, "font-size": size }).textContent = row;
      for (let col = 0; col < cols; col++) draw(grid, "text", { x: col * CELL, y: out, "font-size": size }).textContent = col;
      for (let cell = 0; cell < rows * cols; cell++) {
        const [x, y] = this.centre([Math.floor(cell / cols), cell % cols]);
        draw(grid, "rect", { x: x - 76, y: y - 76, width: 152, height: 152, rx: 16 });
      }
    }

    centre([row, col]) {
      const [rows, cols] = this.game.shape, within = (at, count) => Math.max(-RING, Math.min(at, count - 1 + RING));
      return [within(col, cols) * CELL, within(row, rows) * CELL];
    }

    // The board after `at` steps, with the next step drawn on it.
    show(at = this.at) {
      const { game } = this, { cells, down } = this.frames[at], cols = game.shape[1];
      this.at = this.slider.value = this.dataset.at = at;
      const cellOf = new Map(cells.map((tile, cell) => [tile, cell]));
      this.tiles.forEach((tile, number) => {
        const cell = cellOf.get(number);
        if (cell !== undefined) {
          tile.element ??= draw(this.part("tiles"), "use", {});
          const isDown = down.has(cell) && !this.reveal.checked;
          const face = tile.kind < 0 ? "llk-wall" : isDown ? "llk-back" : `${game.faces}-${tile.kind}`;
          tile.element.setAttribute("href", `#${face}`);
          tile.element.style.transform = `translate(${(cell % cols) * CELL}px, ${Math.floor(cell / cols) * CELL}px)`;
        }
        tile.element?.classList.toggle("llk-gone", cell === undefined);
      });
      const step = game.steps[at] ?? {}, better = game.mistake?.at === at ? game.mistake.better.map(inTwos) : null;
      this.part("marks").replaceChildren();
      for (const path of better ?? []) this.mark(path, "kept", TICK);
      if (step.path) this.mark(inTwos(step.path), better ? "played" : "link", better && CROSS);
      if (step.refused) this.mark(inTwos(step.refused), "refused", CROSS);
      this.part("caption").textContent = this.captionOf(at, better);
      this.part("better").textContent = better ? `✓ Kept the win: ${better.map(named).join("; ")}.` : "";
      this.slider.setAttribute("aria-valuetext", this.part("caption").textContent);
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
      return `${isMistake ? "✕ " : ""}${words.join("")}. ${isMistake ? "This pair lost the game." : step.note ?? ""}`.trim();
    }

    // A played pair has squares and crosses; one that kept the win has rings, ticks and a dotted line.
    mark(path, sort, sign) {
      const group = draw(this.part("marks"), "g", { class: `llk-${sort}` }), points = path.map((cell) => this.centre(cell));
      const toEdge = ([x, y], [nextX, nextY]) => [x + Math.sign(nextX - x) * 94, y + Math.sign(nextY - y) * 94];
      const line = [toEdge(points[0], points[1]), ...points.slice(1, -1), toEdge(...points.slice(-2).reverse())];
      if (sort !== "refused") draw(group, "polyline", { points: line.join(" ") });
      for (const [x, y] of endsOf(points)) {
        const end = draw(group, "g", { transform: `translate(${x} ${y})` });
        if (sort === "kept") draw(end, "circle", { r: 92 });
        else draw(end, "rect", { x: -92, y: -92, width: 184, height: 184, rx: 20 });
        if (!sign) continue;
        const badge = draw(end, "g", { transform: `translate(${sort === "kept" ? -70 : 70} -70)` });
        draw(badge, "circle", { class: "llk-badge", r: 44 });
        draw(badge, "path", { class: "llk-sign", d: sign });
      }
    }
  };
})());
