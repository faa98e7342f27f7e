/** Which part of the graph a view shows. */

import type { Box } from "./geometry";
import type { Point } from "./protocol";

const MARGIN = { x: 30, top: 34, bottom: 70 }; // the bar floats at the bottom
const LEGIBLE = 0.8;

function bounds(boxes: Box[]) {
  const span = (values: number[]) =>
    values.length ? [Math.min(...values), Math.max(...values)] : [0, 0];
  const [left, right] = span(boxes.flatMap((box) => [box.x - box.w, box.x + box.w]));
  const [top, bottom] = span(boxes.flatMap((box) => [box.y - box.h, box.y + box.h]));
  return { left, right, top, bottom };
}

export class Camera {
  x = 0;
  y = 0;
  scale = 1;
  /** Whether the person has chosen the view, so that resizing must leave it alone. */
  steered = false;

  constructor(
    private readonly stage: HTMLElement,
    private readonly changed: () => void,
  ) {}

  toGraph({ clientX, clientY }: { clientX: number; clientY: number }): Point {
    const { left, top } = this.stage.getBoundingClientRect();
    return [(clientX - left - this.x) / this.scale, (clientY - top - this.y) / this.scale];
  }

  toStage([x, y]: Point): Point {
    return [x * this.scale + this.x, y * this.scale + this.y];
  }

  get center(): Point {
    const { clientWidth, clientHeight } = this.stage;
    return [(clientWidth / 2 - this.x) / this.scale, (clientHeight / 2 - 20 - this.y) / this.scale];
  }

  /** Whether nodes are now too small to aim at, and smaller than their handles. */
  get distant(): boolean {
    return this.scale < 0.3;
  }

  shows(box: Box): boolean {
    const [x, y] = this.toStage([box.x, box.y]);
    return x > 0 && y > 0 && x < this.stage.clientWidth && y < this.stage.clientHeight - 40;
  }

  pan(dx: number, dy: number) {
    this.x += dx;
    this.y += dy;
    this.steered = true;
    this.changed();
  }

  /** Zoom, keeping one point of the graph where it is. */
  zoom(factor: number, [x, y]: Point = this.center) {
    const before = this.scale;
    this.scale = Math.min(4, Math.max(Math.min(0.05, before), before * factor));
    this.pan(x * (before - this.scale), y * (before - this.scale));
  }

  reveal(box: Box) {
    const [x, y] = this.center;
    if (!this.shows(box)) this.pan((x - box.x) * this.scale, (y - box.y) * this.scale);
  }

  /** The height of stage at which these boxes can be read, as far as its width allows. */
  heightFor(boxes: Box[]): number {
    const { left, right, top, bottom } = bounds(boxes);
    const scale = Math.min(LEGIBLE, (this.stage.clientWidth - 2 * MARGIN.x) / (right - left));
    return Math.ceil(scale * (bottom - top)) + MARGIN.top + MARGIN.bottom;
  }

  fit(boxes: Box[], largest: number) {
    const width = this.stage.clientWidth - 2 * MARGIN.x;
    const height = this.stage.clientHeight - MARGIN.top - MARGIN.bottom;
    if (width <= 0 || height <= 0) return;
    const { left, right, top, bottom } = bounds(boxes);
    this.scale = Math.min(
      boxes.length > 1 ? largest : 1,
      width / (right - left),
      height / (bottom - top),
    );
    this.x = MARGIN.x + (width - (left + right) * this.scale) / 2;
    this.y = MARGIN.top + (height - (top + bottom) * this.scale) / 2;
    this.steered = false;
    this.changed();
  }
}
