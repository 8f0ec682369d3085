// The timeline and the movement trace.

const COLOURS = { score: "#1f4e79", event: "#d9480f", accepted: "#2b8a3e", rejected: "#adb5bd", unscored: "#495057" };
const REASONS = { blink: "#15aabf", speech: "#be4bdb", "head motion": "#fab005", "slow expression": "#82c91e" };
const BLOCKS = 16;

function clock(seconds, digits = 1) {
  const whole = Number(seconds.toFixed(digits));
  const rest = (whole % 60).toFixed(digits).padStart(digits ? digits + 3 : 2, "0");
  return `${Math.floor(whole / 60)}:${rest}`;
}

// A cleared canvas that is as sharp as the screen, drawn on in CSS pixels.
function surface(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight];
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui";
  return { pen, width, height };
}

function box(pen, colour, x, y, width, height, alpha = 1) {
  [pen.fillStyle, pen.globalAlpha] = [colour, alpha];
  pen.fillRect(x, y, width, height);
  pen.globalAlpha = 1;
}

function line(pen, colour, points, dashes = []) {
  pen.strokeStyle = colour;
  pen.setLineDash(dashes);
  pen.beginPath();
  points.forEach(([x, y]) => pen.lineTo(x, y));
  pen.stroke();
  pen.setLineDash([]);
}

// The highest value of one row of the curves in each of up to `columns` columns. Row 0 is the score.
function peaks(data, row, first, last, columns) {
  const count = Math.max(1, Math.min(Math.round(columns), last - first));
  const values = new Uint8Array(count);
  for (let bin = first; bin < last; bin++) {
    const column = Math.floor(((bin - first) * count) / (last - first));
    values[column] = Math.max(values[column], data.curves[row * data.bins + bin]);
  }
  return values;
}

function drawBlocks(pen, data, width, top, height) {
  const rows = Array.from({ length: BLOCKS }, (_, block) => peaks(data, block + 1, 0, data.bins, width));
  const image = new ImageData(rows[0].length, BLOCKS);
  rows.forEach((row, block) => row.forEach((value, x) => image.data.set([31, 78, 121, value], 4 * (block * row.length + x))));
  const small = Object.assign(document.createElement("canvas"), { width: image.width, height: BLOCKS });
  small.getContext("2d").putImageData(image, 0, 0);
  pen.imageSmoothingEnabled = false;
  pen.drawImage(small, 0, top, width, height);
}

function drawTimeline(canvas, { video, data, shown, chosen, least }, [start, end], withBlocks) {
  const { pen, width, height } = surface(canvas);
  const [axis, blocks, reasons] = [14, withBlocks ? 3 * BLOCKS : 0, 4 * Object.keys(REASONS).length + 2];
  const base = height - axis - blocks - reasons;
  const x = (time) => ((time - start) / (end - start)) * width;
  const y = (score) => base - Math.min(1, score / data.top) * (base - 5);
  const span = (colour, from, to, top, tall, alpha) => box(pen, colour, x(from), top, Math.max(1, x(to) - x(from)), tall, alpha);

  data.spans.unscored.forEach(([from, to]) => span(COLOURS.unscored, from, to, 0, height - axis, 0.3));
  Object.entries(REASONS).forEach(([name, colour], row) =>
    data.spans[name].forEach(([from, to]) => span(colour, from, to, base + 2 + 4 * row, 3)),
  );
  if (withBlocks) drawBlocks(pen, data, width, base + reasons, blocks);

  const binAt = (time) => Math.max(0, Math.min(data.bins, Math.round((time / video.seconds) * data.bins)));
  const scores = peaks(data, 0, binAt(start), binAt(end), width);
  line(pen, COLOURS.score, Array.from(scores, (value, i) => [((i + 0.5) * width) / scores.length, y((value / 255) * data.top)]));
  line(pen, COLOURS.event, [[0, y(video.threshold)], [width, y(video.threshold)]], [5, 4]);
  if (least < video.threshold) line(pen, COLOURS.rejected, [[0, y(least)], [width, y(least)]], [2, 3]);
  for (const item of shown.filter(({ found }) => found)) {
    const colour = COLOURS[item.decision?.verdict] || COLOURS.event;
    if (item === chosen || x(start + 0.3) > 2) span(colour, item.found.onset_s, item.found.offset_s, 0, base, item === chosen ? 0.45 : 0.15);
    pen.fillStyle = colour;
    pen.beginPath();
    pen.arc(x(item.found.apex_s), y(item.found.score), item === chosen ? 5 : 2.5, 0, 7);
    pen.fill();
  }

  const step = [0.5, 1, 2, 5, 10, 30, 60, 120, 300, 600, 1800].find((s) => x(start + s) > 60) || 3600;
  for (let time = Math.ceil(start / step) * step; time < end; time += step) {
    box(pen, "#868e96", x(time), height - axis, 1, 4);
    pen.fillText(clock(time, step < 1 ? 1 : 0), x(time) + 3, height - 2);
  }
}

function drawTrace(canvas, loop, { onset, offset }, playing) {
  const { pen, width, height } = surface(canvas);
  const [low, high] = [Math.min(0, ...loop.trace), Math.max(1e-3, ...loop.trace)];
  const step = width / loop.frames.length;
  const points = loop.trace.map((value, i) => [(i + 0.5) * step, height - 5 - ((value - low) / (high - low)) * (height - 10)]);
  const [first, last] = [loop.frames.findIndex((f) => f >= onset), loop.frames.findLastIndex((f) => f <= offset)];
  box(pen, COLOURS.event, first * step, 0, (last + 1 - first) * step, height, 0.12);
  box(pen, COLOURS.event, playing * step, 0, step, height, 0.35);
  line(pen, COLOURS.score, points);
  points.forEach(([x, y]) => box(pen, COLOURS.score, x - 1.5, y - 1.5, 3, 3));
}
