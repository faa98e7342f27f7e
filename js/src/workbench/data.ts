// The cases: counts that can be edited, columns not yet drawn, and simulation.
import { type Child, h } from "../dom/build";
import { menu } from "../dom/controls";
import { button, div, headline, hint, numberField, section, table } from "./parts";
import type { Bench, CasesView } from "./types";

const VALUES = [0, 1, null] as const;
const TRUTHS = { prior: "a world drawn from the prior", parameters: "the model's parameters" };

export function dataTab(view: CasesView, bench: Bench): Child[] {
  return [
    div(
      "row wb-spread",
      h("span", {}, view.source),
      view.resettable && button("Discard these counts", () => bench.act("reset_data")),
    ),
    view.nodes.length > 0 && counts(view, bench),
    hint(view.footnote),
    view.nodes.length > 0 && simulation(bench),
    headline(view.headline),
  ];
}

function counts({ nodes, rows }: CasesView, bench: Bench): Child {
  const most = Math.max(1, ...rows.map(({ count }) => count));
  const field = (label: string, values: (0 | 1 | null)[], count: number) =>
    numberField(label, count, { min: "0", step: "1" }, (value) =>
      bench.act("set_count", { nodes, values, count: value }),
    );
  const body = rows.map(({ values, count }) => {
    const seen = nodes.flatMap((node, i) => (values[i] === null ? [] : `${node}=${values[i]}`));
    return [
      ...values.map((value) => h("span", { class: `wb-value-${value}` }, `${value ?? "?"}`)),
      field(`Cases with ${seen.join(", ")}`, values, count),
      div("share wb-posterior", h("i", { style: `width:${(100 * count) / most}%` })),
    ];
  });
  const { pattern } = bench.draft;
  const values = nodes.map((node) => pattern.get(node) ?? null);
  const pickers = nodes.map((node, i) =>
    menu(`${node} in a new row`, ["0", "1", "?"], VALUES.indexOf(values[i]), (index) => {
      pattern.set(node, VALUES[index]);
      bench.redraw();
    }),
  );
  const add = h(
    "button",
    {
      class: "wb-button",
      disabled: values.every((value) => value === null),
      onclick: () => bench.act("set_count", { nodes, values }),
    },
    "Add a case",
  );
  return table([...nodes, "Cases", ""], [...body, [...pickers, add, ""]], "counts");
}

function simulation(bench: Bench): Child {
  const { draft } = bench;
  const truths = Object.keys(TRUTHS);
  return section(
    "Simulate instead",
    div(
      "row",
      numberField("Cases to simulate", draft.cases, { min: "1", step: "1" }, (cases) => {
        draft.cases = cases;
      }),
      "cases from",
      menu("Simulate from", Object.values(TRUTHS), truths.indexOf(draft.truth), (index) => {
        draft.truth = truths[index];
      }),
      button("Simulate", () => bench.act("simulate", { cases: draft.cases, truth: draft.truth })),
    ),
  );
}
