// Plays an event's frames, from its onset to its offset, out of one sheet of pictures.

const LOOP_PAUSE_MS = 250;

class Player {
  constructor(canvases, onFrame) {
    Object.assign(this, { canvases, onFrame, speed: 0.25, paused: false, marks: true });
    canvases.forEach((canvas) => (canvas.width = canvas.height = 2 * run.sheet.size));
  }

  open(loop, folder, bounds) {
    clearTimeout(this.timer);
    Object.assign(this, { loop, bounds, index: 0 });
    const source = loop ? `${folder}/${loop.sheet}` : null;
    if (source && source === this.source && this.image.complete) return this.restart();
    this.source = source;
    this.clear(loop ? "" : "No pictures of this event");
    if (!loop) return;
    const image = (this.image = new Image());
    image.onload = () => image === this.image && this.loop && this.restart();
    image.onerror = () => image === this.image && this.clear("The report folder is missing");
    image.src = source;
  }

  get range() {
    const { frames } = this.loop;
    const first = frames.findIndex((frame) => frame >= this.bounds.onset);
    const last = frames.findLastIndex((frame) => frame <= this.bounds.offset);
    return first < 0 || last < first ? [0, frames.length - 1] : [first, last];
  }

  restart() {
    this.show(this.range[0]);
  }

  // Stops at a frame, which may lie a little outside the event.
  hold(index) {
    this.paused = true;
    if (this.loop) this.show(Math.max(0, Math.min(this.loop.frames.length - 1, index)));
  }

  show(index = this.index) {
    clearTimeout(this.timer);
    if (!this.loop || !this.image.naturalWidth) return;
    this.index = index;
    this.canvases.forEach((canvas, view) => this.draw(canvas, index + view * this.loop.frames.length, view === 0));
    this.onFrame(index);
    if (this.paused) return;
    const [first, last] = this.range;
    const goesOn = index >= first && index < last;
    const wait = goesOn ? (1000 * (this.loop.times[index + 1] - this.loop.times[index])) / this.speed : LOOP_PAUSE_MS;
    this.timer = setTimeout(() => this.show(goesOn ? index + 1 : first), wait);
  }

  draw(canvas, tile, marked) {
    const { size, columns } = run.sheet;
    const pen = canvas.getContext("2d");
    pen.setTransform(2, 0, 0, 2, 0, 0);
    pen.drawImage(this.image, (tile % columns) * size, Math.floor(tile / columns) * size, size, size, 0, 0, size, size);
    if (!marked || !this.marks) return;
    [pen.strokeStyle, pen.lineWidth] = ["#ff922b", 1];
    pen.beginPath();
    pen.arc(...this.loop.place, 0.13 * size, 0, 7);
    pen.stroke();
    pen.lineWidth = 0.7;
    for (const [x, y, dx, dy] of this.loop.arrows) {
      const [tipX, tipY] = [x + 7 * dx, y + 7 * dy];
      const barb = (side) => [tipX - 2.2 * dx + side * dy, tipY - 2.2 * dy - side * dx];
      line(pen, "#ffe066", [[x, y], [tipX, tipY], barb(1.4), [tipX, tipY], barb(-1.4)]);
    }
  }

  clear(message) {
    for (const canvas of this.canvases) {
      const pen = canvas.getContext("2d");
      pen.reset();
      Object.assign(pen, { fillStyle: "#dee2e6", font: "22px system-ui", textAlign: "center" });
      pen.fillText(message, canvas.width / 2, canvas.height / 2);
    }
  }
}
