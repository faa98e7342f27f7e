/** The help overlay. */

import { html } from "../dom/build";
import { type Command, type Commands, keyCap } from "./commands";
import { button, icon } from "./parts";

type Row = [how: string, what: string];

const POINTER: Row[] = [
  ["Double-click", "Add a node, or rename one"],
  ["Drag →", "Draw an arrow from a node"],
  ["Drag ↔", "Draw a confound (hidden cause)"],
  ["Click", "Select a node or an arrow"],
  ["Shift+click", "Select more (or press and hold)"],
  ["Shift+drag", "Select an area"],
  ["Drag", "Move nodes, or the whole view"],
  ["Ctrl+scroll", "Zoom (or pinch)"],
];
const MOVING: Row[] = [
  ["← ↑ ↓ →", "Go to a node (Shift adds it)"],
  ["J / K", "Step through nodes, arrows"],
  ["Alt+arrows", "Move the selection"],
  ["Esc", "Cancel, or select nothing"],
];
const PASTE: Row = ["Ctrl+V", "Paste a graph as text"];

export function helpOverlay(all: Commands, signs: boolean, close: () => void) {
  const keys = (...commands: Command[]) => commands.map(({ keys, about }): Row => [keys[0], about]);
  const group = (title: string, rows: Row[]) => {
    const cells = rows.flatMap(([how, what]) => [
      html("dt", {}, html("kbd", {}, keyCap(how))),
      html("dd", {}, what),
    ]);
    return html("section", {}, html("strong", {}, title), html("dl", {}, ...cells));
  };
  const marks = signs ? [all.positive, all.negative] : [];
  return html(
    "div",
    { class: "cqe-help", role: "dialog", "aria-label": "Help", tabindex: -1 },
    button({ "aria-label": "Close help" }, close, icon("close")),
    html(
      "div",
      {},
      group("Mouse and touch", POINTER),
      group(
        "Roles",
        keys(all.exposure, all.outcome, all.adjusted, all.latent, all.selected, all.intervened),
      ),
      group("Editing", [
        ...keys(all.add, all.arrow, all.confound, all.rename, all.remove, all.undo, all.redo),
        PASTE,
      ]),
      group("A selected arrow", keys(all.reverse, all.toConfound, ...marks)),
      group("Getting about", [...MOVING, ...keys(all.all)]),
      group("View", keys(all.layout, all.fit, all.enlarge, all.zoomIn, all.zoomOut, all.text)),
    ),
  );
}
