// One node's types, with their restrictions and priors, or else its fitted terms.
import { type Child, h } from "../dom/build";
import { choice } from "../dom/controls";
import {
  button,
  div,
  figure,
  headline,
  hint,
  nodePicker,
  numberField,
  remove,
  section,
  table,
} from "./parts";
import type { Bench, ModelView, NodalType } from "./types";

const SIGNS: [string, string][] = [
  ["Any", ""],
  ["Never negative", "+"],
  ["Never positive", "-"],
];
const PRESETS = { Default: "default", Flat: "uniform", Jeffreys: "jeffreys" };

export function modelTab(view: ModelView, bench: Bench): Child[] {
  const { node } = view;
  if (node === null) return [hint("Add a node to the graph to see how it is modelled.")];
  const arrows = view.arrows.map(({ parent, sign }) =>
    div(
      "row wb-spread",
      h("span", {}, `Effect of ${parent} on ${node}`),
      choice(`Effect of ${parent} on ${node}`, SIGNS, sign, (chosen) =>
        bench.act("mark_arrow", { parent, child: node, sign: chosen }),
      ),
    ),
  );
  const presets = Object.entries(PRESETS).map(([text, distribution]) =>
    button(text, () => bench.act("set_distribution", { node, distribution })),
  );
  const assumptions = view.assumptions.map((text, index) =>
    div(
      "row wb-spread",
      h("span", {}, text),
      remove(`Remove: ${text}`, () => bench.act("remove_assumption", { index, was: text })),
    ),
  );
  return [
    nodePicker(view.nodes, node, bench),
    hint(view.about),
    view.figure && figure(view.figure, bench),
    div("stack", ...arrows),
    view.types.length > 0 && types(node, view.types, bench),
    hint(view.footnote),
    view.types.length > 0 && div("row", "Reset the prior to", ...presets),
    assumptions.length > 0 && section("Restrictions and priors in this model", ...assumptions),
    headline(view.headline),
  ];
}

function types(node: string, list: NodalType[], bench: Bench): Child {
  const rows = list.map(({ label, words, allowed, alpha, prior, posterior }) => [
    h(
      "label",
      { class: allowed ? "" : "wb-ruled-out", title: "Untick to rule this type out" },
      h("input", {
        type: "checkbox",
        checked: allowed,
        "aria-label": `Allow type ${label}`,
        onchange: () => bench.act("allow_type", { node, label, allowed: !allowed }),
      }),
      h("code", {}, label),
      h("span", {}, words),
    ),
    allowed &&
      numberField(`Prior weight of type ${label}`, alpha, { min: "0", step: "any" }, (value) =>
        bench.act("set_prior", { node, label, alpha: value }),
      ),
    allowed && share("prior", prior),
    allowed && posterior !== null && share("posterior wb-result", posterior),
  ]);
  return table(["Type", "Prior weight", "Prior share", "Posterior"], rows, "types");
}

function share(name: string, value: number): Child {
  const percent = 100 * value;
  const text = `${percent.toFixed(percent < 9.95 ? 1 : 0)}%`;
  return div(`share wb-${name}`, text, h("i", { style: `width:${percent}%` }));
}
