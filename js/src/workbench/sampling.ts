// The two tabs about the sampler: its diagnostics, and a second opinion from PyMC.
import { type Child, h } from "../dom/build";
import { div, hint, section, table, verdict } from "./parts";
import { cards } from "./queries";
import type { Bench, ChecksView, PymcView } from "./types";

export function checksTab(view: ChecksView, bench: Bench): Child[] {
  const numbers = view.table && table(view.table.columns, view.table.rows, "numbers");
  return [
    div("stack wb-result", ...view.verdicts.map(verdict), numbers),
    ...view.figures.map(({ title, caption, chart }) =>
      section(title, hint(caption), bench.chart(chart)),
    ),
  ];
}

export function pymcTab(view: PymcView, bench: Bench): Child[] {
  const refit = { disabled: !view.ready, onclick: () => bench.act("refit_with_pymc") };
  const alt = "The PyMC model's variables";
  return [
    div(
      "refit",
      h("button", { class: "wb-button wb-primary", ...refit }, "Refit with PyMC"),
      hint(view.message),
    ),
    cards(view.cards, bench),
    view.drawing && hint("Loading PyMC to draw the model…"),
    view.structure &&
      section(
        "The model as PyMC sees it",
        div("structure wb-result", h("img", { src: view.structure, alt })),
      ),
  ];
}
