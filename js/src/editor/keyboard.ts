/** Keys. None reaches the notebook except those that save it or run the cell. */

import { isForNotebook } from "../dom/controls";
import { uniqueId } from "../kernel/connection";
import type { Canvas } from "./canvas";
import type { Command, Commands } from "./commands";
import { edgeKey, NOTHING, type Part, type Point } from "./protocol";

const DIRECTIONS: Record<string, Point> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
};
const NUDGE = 10;

/** On a keyboard without Latin letters, a letter key goes by its place. */
function keyName({ key, code, ctrlKey, metaKey, altKey, shiftKey }: KeyboardEvent): string {
  const letter = /^\p{L}$/u.test(key) && !/[a-z]/i.test(key) ? code.replace("Key", "") : key;
  const name = letter.length === 1 ? letter.toUpperCase() : letter;
  if (ctrlKey || metaKey) return `Ctrl+${shiftKey ? "Shift+" : ""}${name}`;
  return altKey ? `Alt+${name}` : name;
}

export class Keyboard {
  private nudges = uniqueId(); // a run of nudges is one step to undo

  constructor(
    private readonly canvas: Canvas,
    private readonly commands: Commands,
    private readonly dismiss: () => void,
  ) {}

  handle(event: KeyboardEvent) {
    const name = keyName(event);
    if (isForNotebook(event)) return;
    const target = event.target as HTMLElement;
    if (name === "Escape" && !event.isComposing) this.dismiss();
    if (target.matches("input, textarea, select") || target.closest("[role=dialog]")) return;
    const onStage = target === this.canvas.element;
    if (!onStage && (name === "Enter" || name === " ")) return;
    if ((onStage && this.navigate(event, name)) || this.command(name)) event.preventDefault();
  }

  /** A key acts on the selection or, as in DAGitty, on the node under the pointer. */
  private command(name: string): boolean {
    const { selected, hovered } = this.canvas;
    const nothing = !selected.nodes.length && !selected.edges.length;
    const part = nothing && hovered ? { ...NOTHING, nodes: [hovered] } : selected;
    const all: Command[] = Object.values(this.commands);
    const command = all.find(({ keys, when }) => keys.includes(name) && (when?.(part) ?? true));
    command?.run(part);
    return Boolean(command);
  }

  private navigate(event: KeyboardEvent, name: string): boolean {
    const { canvas } = this;
    const direction = DIRECTIONS[event.key];
    if (direction && event.altKey) this.nudge(direction);
    else if (direction) this.walk(direction, event.shiftKey);
    else if (name === "J" || name === "K") this.step(name === "J" ? 1 : -1);
    else if (canvas.link && ["Enter", "C", "B"].includes(name)) {
      canvas.finishLink(canvas.hovered ?? canvas.selected.nodes.at(-1));
    } else return name === " ";
    return true;
  }

  private nudge([dx, dy]: Point) {
    const { store, selected } = this.canvas;
    const places = store.state.nodes
      .filter((node) => selected.nodes.includes(node.name))
      .map(({ name, at }): [string, Point] => [name, [at[0] + NUDGE * dx, at[1] + NUDGE * dy]]);
    const step = JSON.stringify([this.nudges, selected.nodes]);
    if (places.length) this.canvas.edit({ type: "move", places, step });
    else this.canvas.camera.pan(-4 * NUDGE * dx, -4 * NUDGE * dy);
  }

  /** Go to the nearest node in a direction, favouring those straight ahead. */
  private walk([dx, dy]: Point, extend: boolean) {
    const { store, selected } = this.canvas;
    const from = store.get(selected.nodes.at(-1) ?? selected.edges[0]?.[0] ?? "")?.at;
    const ahead = store.state.nodes.flatMap(({ name, at }) => {
      if (!from) return { name, cost: at[0] * dx + at[1] * dy };
      const [x, y] = [at[0] - from[0], at[1] - from[1]];
      const [along, across] = [x * dx + y * dy, Math.abs(x * dy - y * dx)];
      return along > 0 ? { name, cost: along + 2 * across } : [];
    });
    const next = ahead.sort((a, b) => a.cost - b.cost)[0]?.name;
    if (!next) return;
    const kept = extend ? selected.nodes.filter((name) => name !== next) : [];
    this.visit({ nodes: [...kept, next], edges: [] });
  }

  /** Go through every node, each followed by the edges that leave it. */
  private step(by: number) {
    const { store, selected, link } = this.canvas;
    const edges = link ? [] : store.state.edges;
    const stops = store.state.nodes.flatMap(({ name }): Part[] => [
      { nodes: [name], edges: [] },
      ...edges.filter(([from]) => from === name).map((edge) => ({ nodes: [], edges: [edge] })),
    ]);
    const key = ({ nodes, edges }: Part) => JSON.stringify([nodes.at(-1), edges.map(edgeKey)]);
    const here = stops.findIndex((stop) => key(stop) === key(selected));
    const next = stops.at((here < 0 ? Math.min(by, 0) : here + by) % stops.length);
    if (next) this.visit(next);
  }

  private visit(part: Part) {
    const { canvas } = this;
    const name = part.nodes.at(-1) ?? part.edges[0][0];
    const box = canvas.drawing.box(name);
    this.nudges = uniqueId();
    canvas.hovered = undefined;
    canvas.select(part);
    canvas.stretchLink(name);
    if (box) canvas.camera.reveal(box);
  }
}
