/** The small pieces that the editor is built from. */

import { type Attributes, type Child, fill, html, svg } from "../dom/build";

export function button(attributes: Attributes, action: () => void, ...children: Child[]) {
  return html("button", { type: "button", ...attributes, onclick: action }, ...children);
}

export function classes(flags: Record<string, unknown>): string {
  return Object.keys(flags)
    .filter((name) => flags[name])
    .join(" ");
}

/**
 * A function that rebuilds an element's content when its input differs from last time.
 * Focus stays on the control with the same `data-key`, or else goes to `refuge`:
 * were it dropped, the next key would reach the notebook.
 */
export function region(element: HTMLElement, refuge: HTMLElement) {
  let shown: string | undefined;
  return (input: unknown, build: () => Child[]) => {
    const signature = JSON.stringify(input);
    if (signature === shown) return;
    shown = signature;
    const focused = element.querySelector<HTMLElement>(":focus");
    if (focused) refuge.focus({ preventScroll: true });
    fill(element, ...build());
    const controls = focused ? [...element.querySelectorAll<HTMLElement>("[data-key]")] : [];
    controls.find((at) => at.dataset.key === focused?.dataset.key)?.focus({ preventScroll: true });
  };
}

export const ICONS = {
  plus: "M8 3v10M3 8h10",
  minus: "M3 8h10",
  undo: "M5.5 3L2.5 6l3 3M2.5 6H10a3.5 3.5 0 010 7H7",
  redo: "M10.5 3l3 3-3 3M13.5 6H6a3.5 3.5 0 000 7h3",
  layout: "M1.5 6.5h3v3h-3zM11.5 2h3v3h-3zM11.5 11h3v3h-3zM4.5 7.5l7-4M4.5 8.5l7 4",
  zoomOut: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.3 10.3L14 14M5 7h4",
  zoomIn: "M7 2.5a4.5 4.5 0 100 9 4.5 4.5 0 000-9zM10.3 10.3L14 14M5 7h4M7 5v4",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  enlarge: "M9.5 2.5h4v4M13.5 2.5L9 7M6.5 13.5h-4v-4M2.5 13.5L7 9",
  help: "M5.5 5.5a2.5 2.5 0 114 2C8.5 8.2 8 8.7 8 10M8 13v.1",
  pencil: "M2.5 13.5l.7-3.2L11 2.5 13.5 5l-7.8 7.8zM9.5 4L12 6.5",
  bin: "M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9",
  arrow: "M3.5 8h9M9 4.5L12.5 8 9 11.5",
  confound: "M2.5 8h11M10.5 5l3 3-3 3M5.5 5l-3 3 3 3",
  reverse: "M3 5h10M10.5 2.5L13 5l-2.5 2.5M13 11H3M5.5 8.5L3 11l2.5 2.5",
  down: "M4.5 6.5L8 10l3.5-3.5",
  close: "M4 4l8 8M12 4l-8 8",
  good: "M3.5 8.5l3 3 6-7",
  warn: "M8 3.5V9M8 12.4v.1",
  bad: "M4.5 4.5l7 7M11.5 4.5l-7 7",
  neutral: "M8 7v5.5M8 3.6v.1",
};
export type Icon = keyof typeof ICONS;

export function icon(name: Icon) {
  const attributes = { class: "cqe-icon", viewBox: "0 0 16 16", "aria-hidden": true };
  return svg("svg", attributes, svg("path", { d: ICONS[name] }));
}
