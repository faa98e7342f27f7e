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

/** Keep keys from the notebook, where "d d" deletes a cell, except save and run-cell. */
export function keepKeys(event: KeyboardEvent): void {
  const command = event.ctrlKey || event.metaKey;
  const save = command && event.key === "s";
  const run = event.key === "Enter" && (command || event.shiftKey || event.altKey);
  if (!save && !run) event.stopPropagation();
}
