// The small pieces that several tabs use.
import { type Child, h } from "../dom/build";
import { choice, menu } from "../dom/controls";
import type { Bench, Card, Figure, Verdict } from "./types";

const MOST_BUTTONS = 6;

export const div = (name: string, ...children: Child[]) =>
  h("div", { class: `wb-${name}` }, ...children);

export const hint = (text?: string) => text && h("p", { class: "wb-hint" }, text);

export const section = (title: string, ...children: Child[]) =>
  h("section", {}, h("h4", {}, title), ...children);

export const button = (text: string, onclick: () => void, className = "wb-button") =>
  h("button", { class: className, onclick }, text);

/** The second click of a double click does nothing, as the next item may have moved under it. */
export function remove(label: string, removeIt: () => void): Child {
  const onclick = (event: MouseEvent) => event.detail < 2 && removeIt();
  return h("button", { class: "wb-remove", "aria-label": label, title: label, onclick }, "×");
}

export const figure = ({ title, caption, chart }: Figure, bench: Bench) =>
  h(
    "section",
    {},
    title && h("h4", { class: "wb-result" }, title),
    hint(caption),
    bench.chart(chart),
  );

/** Selects a node in the drawing: by a button or, among many, from a menu. */
export function nodePicker(nodes: string[], node: string, bench: Bench): Child {
  const choose = (name: string) => bench.act("choose_node", { name });
  const options = nodes.map((name): [string, string] => [name, name]);
  return div(
    "row",
    "Node",
    nodes.length > MOST_BUTTONS
      ? menu("Node", nodes, nodes.indexOf(node), (index) => choose(nodes[index]))
      : choice("Node", options, node, choose),
  );
}

export function verdict({ kind, title, text }: Verdict): Child {
  const mark = { good: "✓", warning: "!", plain: "i" }[kind];
  return div(
    `verdict wb-${kind}`,
    h("span", { class: "wb-mark", "aria-hidden": "true" }, mark),
    h("p", {}, h("strong", {}, title), ` ${text}`),
  );
}

export function table(columns: Child[], rows: Child[][], name: string): Child {
  const row = (tag: "th" | "td", cells: Child[]) =>
    h("tr", {}, ...cells.map((cell) => h(tag, {}, cell)));
  return div(
    `table wb-${name}`,
    h(
      "table",
      {},
      h("thead", {}, row("th", columns)),
      h("tbody", {}, ...rows.map((cells) => row("td", cells))),
    ),
  );
}

/** A query's answer on one line. */
export function headline(card: Card | null): Child {
  if (!card?.answer) return null;
  const { answer, bounds } = card;
  const before = card.legend?.find(({ source }) => source === "before");
  const numbers = [
    h("output", {}, answer.mean),
    h("span", {}, answer.spread),
    before && h("span", {}, `(was ${before.mean})`),
  ];
  return div(
    "dock wb-headline",
    h(
      "span",
      {},
      card.label || card.text,
      bounds && div("hint wb-result", `Not identified: bounds ${bounds.range}`),
      card.rejected && div("problem wb-result", "The data object to this model. See Results."),
    ),
    div(`answer wb-result wb-${answer.source}`, ...numbers),
  );
}

/** A field that reports a number once the browser finds it valid. */
export function numberField(
  label: string,
  value: number | null,
  limits: { min?: string; max?: string; step: string },
  change: (value: number) => void,
): Child {
  const onchange = (event: Event) => {
    const field = event.target as HTMLInputElement;
    if (field.reportValidity()) change(field.valueAsNumber);
  };
  const onfocus = (event: Event) => (event.target as HTMLInputElement).select();
  const shown = { value: `${value ?? ""}`, placeholder: value === null ? "varies" : "" };
  const field = { type: "number", required: true, "aria-label": label, onchange, onfocus };
  return h("input", { ...field, ...limits, ...shown });
}
