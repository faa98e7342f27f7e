// Controls that the panels share.
import { type Child, h } from "./build";

/** Buttons of which one is pressed. */
export function choice<T>(
  name: string,
  options: [text: string, value: T][],
  chosen: T,
  choose: (value: T) => void,
): Child {
  const buttons = options.map(([label, value]) =>
    h("button", { "aria-pressed": value === chosen, onclick: () => choose(value) }, label),
  );
  return h("div", { role: "group", "aria-label": name }, ...buttons);
}

/** A drop-down menu, which reports the index of the option chosen. */
export function menu(
  name: string,
  options: string[],
  selectedIndex: number,
  choose: (index: number) => void,
): Child {
  const onchange = (event: Event) => choose((event.target as HTMLSelectElement).selectedIndex);
  const items = options.map((option) => h("option", {}, option));
  return h("select", { "aria-label": name, selectedIndex, onchange }, ...items);
}

export function runsCell({ key, ctrlKey, metaKey, shiftKey, altKey }: KeyboardEvent): boolean {
  return key === "Enter" && (ctrlKey || metaKey || shiftKey || altKey);
}

/** Whether a key saves the notebook or runs the cell. All others are the widget's own. */
export function isForNotebook(event: KeyboardEvent): boolean {
  return ((event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "s") || runsCell(event);
}

/** Keep the other keys from the notebook, where "d d" deletes a cell. */
export function keepKeys(element: HTMLElement, signal: AbortSignal): void {
  const stop = (event: KeyboardEvent) => isForNotebook(event) || event.stopPropagation();
  element.addEventListener("keydown", stop, { signal });
  // Notebook 7 takes keys on their way down, unless their target has this attribute.
  const mark = (event: KeyboardEvent) => {
    const target = event.target as Element;
    if (!element.contains(target)) return;
    target.toggleAttribute("data-lm-suppress-shortcuts", !isForNotebook(event));
  };
  window.addEventListener("keydown", mark, { signal, capture: true });
}

/** Handlers with which Ctrl+Z takes back an edit, except in a field that is still being typed. */
export function panelKeys(travel: (way: "undo" | "redo") => void) {
  let typing: EventTarget | null = null;
  return {
    oninput: (event: Event) => {
      typing = event.target;
    },
    onchange: () => {
      typing = null;
    },
    onkeydown: (event: KeyboardEvent) => {
      if (event.key === "Enter") typing = null;
      const undoes = (event.ctrlKey || event.metaKey) && event.key.toLowerCase() === "z";
      if (!undoes || typing === event.target) return;
      event.preventDefault();
      travel(event.shiftKey ? "redo" : "undo");
    },
  };
}
