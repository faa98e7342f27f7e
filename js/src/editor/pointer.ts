/** Mouse, pen and touch. A gesture is drawn here as it happens, and sent once when it ends. */

import { rootOf, set } from "../dom/build";
import type { Canvas } from "./canvas";
import { edgeKey, type Kind, type Part, type Point } from "./protocol";

interface Gesture {
  move?(event: PointerEvent): void;
  /** The pointer came up after moving. */
  drop?(event: PointerEvent): void;
  /** The pointer came up where it went down. */
  tap?(event: PointerEvent): void;
  /** Always runs last, also when the gesture is cancelled. */
  end?(): void;
}

const LONG_PRESS_MS = 500;
const DOUBLE_TAP_MS = 400;
const SNAP_PIXELS = 6;

const apart = (a: PointerEvent, b: PointerEvent) =>
  Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);

export class Pointer {
  private readonly down = new Map<number, PointerEvent>();
  private current?: { gesture: Gesture; start: PointerEvent; moved: boolean };
  private lastTap?: PointerEvent;
  /** What the last press landed on. Capture hides that from the events that follow. */
  private pressed?: Part;

  constructor(private readonly canvas: Canvas) {
    const stage = canvas.element;
    stage.onpointerdown = (event) => this.press(event);
    stage.onpointermove = (event) => this.move(event);
    stage.onpointerup = (event) => this.release(event);
    stage.onpointercancel = (event) => {
      this.down.delete(event.pointerId);
      this.cancel();
    };
    stage.onpointerleave = () => this.hover(undefined);
    stage.ondblclick = (event) => {
      if (this.lastTap?.pointerType !== "touch" && !inField(event)) this.double(event);
    };
    // A long press selects, and a tap must not end in a mouse event that takes the focus away.
    stage.oncontextmenu = (event) => {
      if (this.current?.start.pointerType !== "touch") return;
      event.preventDefault();
      event.stopPropagation();
    };
    stage.addEventListener("touchend", (event) => inField(event) || event.preventDefault());
    stage.addEventListener("wheel", (event) => this.wheel(event), { passive: false });
  }

  cancel() {
    const gesture = this.current?.gesture;
    this.current = undefined;
    gesture?.end?.();
  }

  private press(event: PointerEvent) {
    if (event.button > 1 || inField(event)) return;
    event.preventDefault(); // or the notebook selects cells and text
    this.canvas.focus();
    this.canvas.element.setPointerCapture(event.pointerId);
    if (event.isPrimary) this.down.clear();
    this.down.set(event.pointerId, event);
    this.cancel();
    const { camera, drawing } = this.canvas;
    const near = camera.distant && this.canvas.nodeNear(camera.toGraph(event));
    this.pressed = near ? { nodes: [near], edges: [] } : drawing.partAt(event.target);
    if (this.down.size === 1) {
      this.current = { gesture: this.gesture(event), start: event, moved: false };
    }
  }

  private move(event: PointerEvent) {
    const { canvas, current } = this;
    const before = this.down.get(event.pointerId);
    if (before) this.down.set(event.pointerId, event);
    if (before && this.down.size === 2) this.pinch(before, event);
    else if (current) {
      current.moved ||= apart(event, current.start) > (event.pointerType === "touch" ? 8 : 3);
      if (current.moved) current.gesture.move?.(event);
    } else if (canvas.link) canvas.stretchLink(this.linkEnd(event));
    else if (!handleAt(event)) this.hover(canvas.drawing.partAt(event.target)?.nodes[0]);
  }

  private release(event: PointerEvent) {
    this.down.delete(event.pointerId);
    if (!this.current) return;
    const { gesture, moved } = this.current;
    (moved ? gesture.drop : gesture.tap)?.(event);
    this.cancel();
    const last = this.lastTap;
    this.lastTap = moved ? undefined : event;
    const again =
      last && event.timeStamp - last.timeStamp < DOUBLE_TAP_MS && apart(event, last) < 24;
    if (again && !moved && event.pointerType === "touch") this.double(event);
  }

  private double(event: MouseEvent) {
    const { naming, camera } = this.canvas;
    const at = camera.toGraph(event);
    if (this.pressed?.nodes.length) naming.rename(this.pressed.nodes[0]);
    else if (!this.pressed && !this.canvas.nodeNear(at)) naming.add(at);
  }

  private hover(name?: string) {
    if (name === this.canvas.hovered) return;
    this.canvas.hovered = name;
    this.canvas.placeHandles();
  }

  /** Plain scrolling belongs to the page. A trackpad's pinch arrives as Ctrl and wheel. */
  private wheel(event: WheelEvent) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    const { camera } = this.canvas;
    camera.zoom(Math.exp(-Math.max(-25, Math.min(25, event.deltaY)) / 120), camera.toGraph(event));
  }

  private pinch(before: PointerEvent, now: PointerEvent) {
    const other = [...this.down.values()].find((event) => event !== now) as PointerEvent;
    const { camera } = this.canvas;
    const clientX = (before.clientX + other.clientX) / 2;
    const clientY = (before.clientY + other.clientY) / 2;
    const factor = (apart(now, other) || 1) / (apart(before, other) || 1);
    camera.zoom(factor, camera.toGraph({ clientX, clientY }));
    camera.pan((now.clientX - before.clientX) / 2, (now.clientY - before.clientY) / 2);
  }

  private gesture(start: PointerEvent): Gesture {
    const { canvas, pressed } = this;
    const kind = handleAt(start);
    if (kind && canvas.handled) {
      canvas.startLink(canvas.handled, kind);
      return this.linking(true);
    }
    if (canvas.link) return this.linking(false);
    const adding = (event: PointerEvent) =>
      start.shiftKey ||
      start.ctrlKey ||
      start.metaKey ||
      (start.pointerType === "touch" && event.timeStamp - start.timeStamp > LONG_PRESS_MS);
    const tap = (event: PointerEvent) => {
      if (adding(event))
        canvas.select(pressed ? toggled(canvas.selected, pressed) : canvas.selected);
      else canvas.select(pressed ?? {});
    };
    if (pressed?.nodes.length && !start.button) {
      return { ...this.dragging(start, pressed.nodes[0]), tap };
    }
    let sweep: Gesture | undefined;
    return {
      move: (event) => {
        sweep ??= adding(event) ? this.boxing(start) : this.panning(start);
        sweep.move?.(event);
      },
      drop: (event) => sweep?.drop?.(event),
      end: () => sweep?.end?.(),
      tap,
    };
  }

  /** A tap on a handle leaves the edge open, for a second tap to finish. */
  private linking(fromHandle: boolean): Gesture {
    const { canvas } = this;
    const finish = (event: PointerEvent) => {
      const inside = canvas.element.contains(
        rootOf(canvas.element).elementFromPoint(event.clientX, event.clientY),
      );
      canvas.finishLink(inside ? this.linkEnd(event) : undefined);
    };
    let stayOpen = false;
    return {
      move: (event) => canvas.stretchLink(this.linkEnd(event)),
      drop: finish,
      tap: (event) => {
        stayOpen = fromHandle;
        if (!fromHandle) finish(event);
      },
      end: () => stayOpen || canvas.finishLink(),
    };
  }

  private linkEnd(event: PointerEvent): string | Point {
    const at = this.canvas.camera.toGraph(event);
    return this.canvas.nodeNear(at) ?? at;
  }

  private dragging(start: PointerEvent, grabbed: string): Gesture {
    const { canvas } = this;
    const { drawing, camera, store, selected } = canvas;
    const names = new Set(selected.nodes.includes(grabbed) ? selected.nodes : [grabbed]);
    const moving = store.state.nodes.filter((node) => names.has(node.name));
    const still = store.state.nodes.filter((node) => !names.has(node.name));
    const [origin, home] = [camera.toGraph(start), store.get(grabbed)?.at ?? [0, 0]];
    // The grabbed node lines up with any other that it is nearly level with.
    const shift = (to: Point, axis: number) => {
      const free = Math.round(to[axis] - origin[axis]);
      const lines = still.map((node) => node.at[axis] - home[axis]);
      const snap = Math.min(SNAP_PIXELS, SNAP_PIXELS / camera.scale);
      return lines.find((line) => Math.abs(line - free) < snap) ?? free;
    };
    return {
      move: (event) => {
        const to = camera.toGraph(event);
        const [dx, dy] = [shift(to, 0), shift(to, 1)];
        for (const { name, at } of moving) drawing.held.set(name, [at[0] + dx, at[1] + dy]);
        drawing.drag();
        canvas.placeHandles();
      },
      drop: () => canvas.edit({ type: "move", places: [...drawing.held] }),
      end: () => {
        drawing.held.clear();
        canvas.draw(false);
      },
    };
  }

  private panning(start: PointerEvent): Gesture {
    let last = start;
    return {
      move: (event) => {
        this.canvas.camera.pan(event.clientX - last.clientX, event.clientY - last.clientY);
        last = event;
      },
    };
  }

  private boxing(start: PointerEvent): Gesture {
    const { canvas } = this;
    const corner = canvas.camera.toGraph(start);
    const area = (event: PointerEvent) => {
      const [x, y] = canvas.camera.toGraph(event);
      const [width, height] = [Math.abs(x - corner[0]), Math.abs(y - corner[1])];
      return { x: Math.min(x, corner[0]), y: Math.min(y, corner[1]), width, height };
    };
    return {
      move: (event) => set(canvas.marquee, area(event)),
      drop: (event) => {
        const { x, y, width, height } = area(event);
        const inside = canvas.store.state.nodes.filter(
          ({ at }) => at[0] >= x && at[0] <= x + width && at[1] >= y && at[1] <= y + height,
        );
        const nodes = new Set([...canvas.selected.nodes, ...inside.map((node) => node.name)]);
        canvas.select({ nodes: [...nodes] });
      },
      end: () => set(canvas.marquee, { width: 0, height: 0 }),
    };
  }
}

function handleAt(event: Event): Kind | undefined {
  return (event.target as Element).closest<SVGElement>("[data-handle]")?.dataset.handle as Kind;
}

function inField(event: Event): boolean {
  return event.target instanceof HTMLInputElement;
}

function toggled(selected: Part, part: Part): Part {
  const flip = <T>(all: T[], [item]: T[], key: (item: T) => string) => {
    if (item === undefined) return all;
    const others = all.filter((other) => key(other) !== key(item));
    return others.length < all.length ? others : [...all, item];
  };
  return {
    nodes: flip(selected.nodes, part.nodes, String),
    edges: flip(selected.edges, part.edges, edgeKey),
  };
}
