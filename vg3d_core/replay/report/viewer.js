"use strict";

const EDGES = [0, 1, 2, 3, 4, 5, 6, 7].flatMap((a) => [1, 2, 4].filter((bit) => !(a & bit)).map((bit) => [a, a | bit]));
const BACKGROUND = 0xff140f0b; // as ImageData holds it: alpha, blue, green, red
const NEAR_M = 0.02;

const dot = (a, b) => a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
const minus = (a, b) => a.map((value, i) => value - b[i]);
const bytesOf = (text) => Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
const quantile = (values, share) => Float32Array.from(values).sort()[Math.floor(share * (values.length - 1))];

/** A preview's points in the level frame, where z is up. */
class Cloud {
  constructor(preview) {
    const steps = new Uint16Array(bytesOf(preview.xyz).buffer);
    const rgb = preview.rgb && bytesOf(preview.rgb);
    this.level = (point) => preview.axes.map((axis) => dot(axis, minus(point, preview.low)));
    this.viewpoint = preview.viewpoint && this.level(preview.viewpoint);
    this.count = steps.length / 3;
    this.xyz = preview.axes.map((axis) =>
      Float32Array.from({ length: this.count }, (_, i) => preview.step * dot(axis, steps.subarray(3 * i, 3 * i + 3))));
    [this.low, this.high] = [0.01, 0.99].map((share) => this.xyz.map((values) => quantile(values, share)));
    this.colors = Uint32Array.from(this.xyz[2], (z, i) => {
      const grey = 90 + 150 * Math.min(1, Math.max(0, (z - this.low[2]) / (this.high[2] - this.low[2] || 1)));
      const [red, green, blue] = rgb ? rgb.subarray(3 * i, 3 * i + 3) : [grey, grey, grey];
      const lift = (value) => 28 + 0.89 * value; // or black things would vanish in the background
      return 0xff000000 | (lift(blue) << 16) | (lift(green) << 8) | lift(red);
    });
    this.spacings = this.measureSpacings();
  }

  /** For each point, about how far its neighbours are, from how many share its cell of a grid. */
  measureSpacings() {
    const cell = (5 * Math.hypot(...minus(this.high, this.low))) / Math.sqrt(this.count) || 0.01;
    const keys = Array.from(this.xyz[0], (_, i) => this.xyz.map((values) => Math.floor(values[i] / cell)).join());
    const counts = new Map();
    for (const key of keys) counts.set(key, (counts.get(key) || 0) + 1);
    return Float32Array.from(keys, (key) => cell / Math.sqrt(Math.max(counts.get(key), 12)));
  }
}

/** Draws a cloud and boxes on a 2D canvas, so that the page needs no WebGL. */
class Viewer {
  constructor(canvas) {
    Object.assign(this, { canvas, cloud: null, boxes: [], cut: 1, pending: false });
    canvas.addEventListener("pointerdown", (event) => canvas.setPointerCapture(event.pointerId));
    canvas.addEventListener("pointermove", (event) => event.buttons && this.drag(event));
    canvas.addEventListener("contextmenu", (event) => event.preventDefault());
    canvas.addEventListener("wheel", (event) => {
      event.preventDefault();
      this.distance *= Math.exp(Math.sign(event.deltaY) * 0.12);
      this.redraw();
    }, { passive: false });
    new ResizeObserver(() => this.redraw()).observe(canvas);
  }

  show(cloud, boxes) {
    this.cloud = cloud;
    this.boxes = !cloud ? [] : boxes.map((box) => ({
      ...box, corners: Array.from({ length: 8 }, (_, i) => cloud.level(box.corners.slice(3 * i, 3 * i + 3))),
    }));
    if (cloud) {
      const top = Math.max(...this.mainCorners().map((corner) => corner[2])) + 0.3;
      const share = (Math.max(top, cloud.low[2] + 1.9) - cloud.low[2]) / (cloud.high[2] - cloud.low[2]);
      this.cut = cloud.viewpoint ? 1 : Math.min(1, share);
      this.frame(this.boxes.length > 0);
    }
    this.redraw();
  }

  mainCorners() {
    const main = this.boxes.filter((box) => box.role === "truth" || box.role === "answer");
    return (main.length ? main : this.boxes).flatMap((box) => box.corners);
  }

  /** Look from where the sensor stood or, in a room, from above its middle. */
  frame(isClose) {
    const { cloud } = this;
    if (!cloud) return;
    const corners = isClose && this.boxes.length ? this.mainCorners() : [cloud.low, cloud.high];
    const [low, high] = [Math.min, Math.max].map((pick) => [0, 1, 2].map((i) => pick(...corners.map((c) => c[i]))));
    const whole = Math.hypot(...minus(cloud.high, cloud.low));
    const size = Math.hypot(...minus(high, low));
    this.target = low.map((value, i) => (value + high[i]) / 2);
    this.distance = Math.max(1.3 * size, Math.min(0.7 * whole, 5 * size), 0.3);
    const from = minus(cloud.viewpoint || cloud.low.map((value, i) => (value + cloud.high[i]) / 2), this.target);
    const reach = Math.hypot(from[0], from[1]);
    this.yaw = reach > 1e-6 ? Math.atan2(from[1], from[0]) : -2;
    this.pitch = cloud.viewpoint ? Math.atan2(from[2], reach) + 0.1 : 0.9;
    this.redraw();
  }

  drag({ movementX, movementY, buttons, shiftKey }) {
    if (!this.cloud) return;
    if (buttons === 1 && !shiftKey) {
      this.yaw -= movementX * 0.008;
      this.pitch = Math.max(-1.55, Math.min(1.55, this.pitch + movementY * 0.008));
    } else {
      const { right, up, focal } = this.camera();
      this.target = this.target.map((value, i) => value + ((movementY * up[i] - movementX * right[i]) * this.distance) / focal);
    }
    this.redraw();
  }

  camera() {
    const [c, s, cp, sp] = [Math.cos(this.yaw), Math.sin(this.yaw), Math.cos(this.pitch), Math.sin(this.pitch)];
    const forward = [-cp * c, -cp * s, -sp];
    const eye = this.target.map((value, i) => value - this.distance * forward[i]);
    const focal = 1.2 * Math.min(this.canvas.width, this.canvas.height);
    return { eye, forward, right: [-s, c, 0], up: [-sp * c, -sp * s, cp], focal };
  }

  redraw() {
    if (this.pending) return;
    this.pending = true;
    requestAnimationFrame(() => {
      this.pending = false;
      this.draw();
    });
  }

  draw() {
    const { canvas } = this;
    [canvas.width, canvas.height] = [canvas.clientWidth || 1, canvas.clientHeight || 1];
    const context = canvas.getContext("2d");
    const image = context.createImageData(canvas.width, canvas.height);
    const pixels = new Uint32Array(image.data.buffer).fill(BACKGROUND);
    if (this.cloud) this.drawPoints(pixels);
    context.putImageData(image, 0, 0);
    context.font = "600 13px system-ui, sans-serif";
    context.textAlign = "center";
    for (const box of this.boxes) this.drawBox(context, box);
    if (!this.cloud) {
      context.fillStyle = "#96a2b2";
      context.fillText("There was no scene for this query.", canvas.width / 2, canvas.height / 2);
    }
  }

  drawPoints(pixels) {
    const { cloud, canvas: { width, height } } = this;
    const { eye, forward, right, up, focal } = this.camera();
    const depths = new Float32Array(pixels.length).fill(Infinity);
    const ceiling = this.cut >= 1 ? Infinity : cloud.low[2] + this.cut * (cloud.high[2] - cloud.low[2]);
    const point = [0, 0, 0];
    for (let i = 0; i < cloud.count; i++) {
      for (let axis = 0; axis < 3; axis++) point[axis] = cloud.xyz[axis][i] - eye[axis];
      const depth = dot(point, forward);
      if (depth < NEAR_M || cloud.xyz[2][i] > ceiling) continue;
      const scale = focal / depth;
      const [x, y] = [width / 2 + scale * dot(point, right), height / 2 - scale * dot(point, up)];
      const radius = Math.max(1, Math.min(11, 1.1 * scale * cloud.spacings[i]));
      for (let row = Math.max(0, Math.ceil(y - radius)); row < Math.min(height, y + radius); row++) {
        const half = Math.sqrt(radius * radius - (row - y) ** 2);
        for (let column = Math.max(0, Math.ceil(x - half)); column < Math.min(width, x + half); column++) {
          const at = row * width + column;
          if (depth < depths[at]) {
            depths[at] = depth;
            pixels[at] = cloud.colors[i];
          }
        }
      }
    }
  }

  drawBox(context, { role, label, corners }) {
    const { eye, forward, right, up, focal } = this.camera();
    const seen = corners.map((corner) => {
      const point = minus(corner, eye);
      const depth = dot(point, forward);
      const x = this.canvas.width / 2 + (focal * dot(point, right)) / depth;
      return depth > NEAR_M && [x, this.canvas.height / 2 - (focal * dot(point, up)) / depth];
    });
    const color = getComputedStyle(this.canvas).getPropertyValue(`--${role}`);
    const weight = { truth: 4, answer: 2.5 }[role] || 1.2;
    context.beginPath();
    for (const [a, b] of EDGES.filter(([a, b]) => seen[a] && seen[b])) {
      context.moveTo(...seen[a]);
      context.lineTo(...seen[b]);
    }
    for (const [style, width] of [["#0008", weight + 2], [color, weight]]) {
      Object.assign(context, { strokeStyle: style, lineWidth: width, lineCap: "round" });
      context.stroke();
    }
    if (!seen.every(Boolean)) return;
    // The true box is named below it, so that the two names stay apart when the answer is right.
    const x = seen.reduce((sum, corner) => sum + corner[0], 0) / 8;
    const rows = seen.map((corner) => corner[1]);
    const y = role === "truth" ? Math.max(...rows) + 18 : Math.min(...rows) - 8;
    Object.assign(context, { strokeStyle: "#000", lineWidth: 4, lineJoin: "round", fillStyle: color });
    context.strokeText(label, x, y);
    context.fillText(label, x, y);
  }
}
