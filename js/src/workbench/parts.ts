// The small pieces that several tabs use.
import { type Child, h } from "../dom/build";
import type { Card, Verdict } from "./types";

export const div = (name: string, ...children: Child[]) =>
  h("div", { class: `wb-${name}` }, ...children);

export const hint = (text?: string) => text && h("p", { class: "wb-hint" }, text);

export const section = (title: string, ...children: Child[]) =>
  h("section", {}, h("h4", {}, title), ...children);

export const button = (text: string, onclick: () => void, className = "wb-button") =>
  h("button", { class: className, onclick }, text);

export const remove = (label: string, onclick: () => void) =>
  h("button", { class: "wb-remove", "aria-label": label, title: label, onclick }, "×");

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
  const before = card?.legend?.find(({ source }) => source === "before");
  return (
    card?.answer &&
    div(
      "dock wb-headline",
      h("span", {}, card.label || card.text),
      div(
        `answer wb-result wb-${card.answer.source}`,
        h("output", {}, card.answer.mean),
        h("span", {}, card.answer.spread),
        before && h("span", {}, `(was ${before.mean})`),
      ),
    )
  );
}

/** A field that reports a number once the browser finds it valid. */
export function numberField(
  label: string,
  value: number | null,
  limits: { min: string; step: string },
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
