// The data: its columns, counts that can be edited, and simulation.
import { type Child, h } from "../dom/build";
import { menu } from "../dom/controls";
import { columnActions, columnList } from "./columns";
import { button, div, headline, hint, nodePicker, numberField, section, table } from "./parts";
import type { Bench, CasesView, TrueShares } from "./types";

const TRUTHS = { prior: "a world drawn from the prior", parameters: "true shares that I set" };

export function dataTab(view: CasesView, bench: Bench): Child[] {
  return [
    div(
      "row wb-spread",
      h("span", {}, view.source),
      view.resettable && button("Discard these counts", () => bench.act("reset_data")),
    ),
    view.columns.length > 0 && columnList(view, bench),
    view.nodes.length > 0 && counts(view, bench),
    hint(view.footnote),
    view.truth && simulation(view.truth, bench),
    columnActions(view, bench) ?? headline(view.headline),
  ];
}

function counts({ nodes, levels, rows }: CasesView, bench: Bench): Child {
  const most = Math.max(1, ...rows.map(({ count }) => count));
  const field = (label: string, values: (number | null)[], count: number) =>
    numberField(label, count, { min: "0", step: "1" }, (value) =>
      bench.act("set_count", { nodes, values, count: value }),
    );
  const body = rows.map(({ values, count }) => {
    const words = values.map((place, i) => (place === null ? "?" : levels[i][place]));
    const seen = nodes.flatMap((node, i) => (values[i] === null ? [] : `${node}=${words[i]}`));
    return [
      ...words.map((word, i) => h("span", { class: `wb-value-${values[i]}` }, word)),
      field(`Cases with ${seen.join(", ")}`, values, count),
      div("share wb-posterior", h("i", { style: `width:${(100 * count) / most}%` })),
    ];
  });
  const { pattern } = bench.draft;
  const values = nodes.map((node) => pattern.get(node) ?? null);
  const pickers = nodes.map((node, i) =>
    menu(`${node} in a new row`, [...levels[i], "?"], values[i] ?? levels[i].length, (index) => {
      pattern.set(node, index < levels[i].length ? index : null);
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

function simulation(shares: TrueShares, bench: Bench): Child {
  const { draft } = bench;
  const truths = Object.keys(TRUTHS);
  // Whatever is typed goes to the kernel, which says what is wrong with it.
  const oninput = (event: Event) => {
    draft.cases = (event.target as HTMLInputElement).value;
  };
  const simulate = () =>
    bench.act("simulate", { cases: draft.cases ? Number(draft.cases) : null, truth: draft.truth });
  return section(
    "Simulate instead",
    div(
      "row",
      h("input", {
        type: "number",
        "aria-label": "Cases to simulate",
        value: draft.cases,
        oninput,
      }),
      "cases from",
      menu("Simulate from", Object.values(TRUTHS), truths.indexOf(draft.truth), (index) => {
        draft.truth = truths[index];
        bench.redraw();
      }),
      button("Simulate", simulate),
    ),
    draft.truth === "parameters" && trueShares(shares, bench),
  );
}

function trueShares({ nodes, node, types }: TrueShares, bench: Bench): Child {
  const rows = types.map(({ label, words, share }) => [
    words,
    numberField(
      `True share of type ${label}`,
      share,
      { min: "0", max: "1", step: "any" },
      (value) => bench.act("set_true_share", { node, label, share: value }),
    ),
  ]);
  return div(
    "stack",
    nodePicker(nodes, node, bench),
    types.length > 0 && table(["Type", "True share"], rows, "numbers"),
    hint(
      types.length
        ? "The types that you leave alone share what is left."
        : `${node} has too many types to set one by one. Signs reduce them.`,
    ),
  );
}
