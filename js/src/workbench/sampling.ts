// The checks of a fit, and a second opinion from PyMC.
import { type Child, h } from "../dom/build";
import { div, figure, hint, section, table, verdict } from "./parts";
import { cards } from "./queries";
import type { Bench, ChecksView, PymcView } from "./types";

export function checksTab(view: ChecksView, bench: Bench): Child[] {
  return view.checks.map((check) =>
    div(
      "stack wb-check",
      div(
        "stack wb-result",
        verdict(check.verdict),
        check.table && table(check.table.columns, check.table.rows, "numbers"),
      ),
      ...(check.figures ?? []).map((each) => figure(each, bench)),
    ),
  );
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
