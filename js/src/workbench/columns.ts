// Every column of the table: search them, change a kind, and put several to use at once.
import { type Child, h } from "../dom/build";
import { menu } from "../dom/controls";
import { button, div, hint, remove, table } from "./parts";
import type { Bench, CasesView, ColumnRow } from "./types";

const KINDS = ["binary", "category", "ordered", "number"];
const DESIGN_PARTS: Record<string, string> = { weights: "weights", clusters: "cluster" };

export function columnList({ columns, roles }: CasesView, bench: Bench): Child {
  const { draft } = bench;
  // Several names may be sought at once, with commas between them.
  const sought = draft.search.toLowerCase().split(",");
  const terms = sought.map((term) => term.trim()).filter(Boolean);
  const found = columns.filter(
    ({ name }) => !terms.length || terms.some((term) => name.toLowerCase().includes(term)),
  );
  const oninput = (event: Event) => {
    draft.search = (event.target as HTMLInputElement).value;
    bench.redraw();
  };
  const search = { type: "search", "aria-label": "Search the columns", value: draft.search };
  const usable = found.filter(({ empty }) => !empty).map(({ name }) => name);
  const rows = found.map((column) => row(column, bench));
  return div(
    "stack",
    hint(
      roles
        ? `Tick the columns that may cause both ${roles[0]} and ${roles[1]}, then make them confounders.`
        : "Tick a column and make it the exposure. Then choose the outcome.",
    ),
    h("input", { ...search, placeholder: `Search ${columns.length} columns`, oninput }),
    table(
      [tick("Column", "Tick all that are shown", usable, bench), "Kind", "Blanks", ""],
      rows,
      "columns",
    ),
    !found.length && hint("No column has that in its name."),
  );
}

/** What can be done with the columns that are ticked. */
export function columnActions({ columns, roles }: CasesView, bench: Bench): Child {
  const { ticked } = bench.draft;
  const names = columns.map(({ name }) => name).filter((name) => ticked.has(name));
  if (!names.length) return null;
  const use = (text: string, action: string, details: object) =>
    button(text, () => {
      ticked.clear();
      bench.act(action, details);
      bench.redraw();
    });
  const draw = (text: string, role: string) => use(text, "draw_columns", { columns: names, role });
  const design = (text: string, part: string) =>
    use(text, "set_design", { part, column: names[0] });
  const one = names.length === 1;
  return div(
    "dock wb-row",
    h("span", { title: names.join(", ") }, `Use ${one ? names[0] : `${names.length} columns`} as`),
    one && draw("Exposure", "exposure"),
    one && draw("Outcome", "outcome"),
    roles && draw(one ? "Confounder" : "Confounders", "confounder"),
    draw(one ? "Node" : "Nodes", "node"),
    one && design("Weights", "weights"),
    one && design("Clusters", "cluster"),
  );
}

function tick(text: Child, label: string, names: string[], bench: Bench): Child {
  const { ticked } = bench.draft;
  const checked = names.length > 0 && names.every((name) => ticked.has(name));
  const onchange = () => {
    for (const name of names) ticked[checked ? "delete" : "add"](name);
    bench.redraw();
  };
  const box = { type: "checkbox", "aria-label": label, checked, disabled: !names.length, onchange };
  return h("label", {}, h("input", box), text);
}

function row(column: ColumnRow, bench: Bench): Child[] {
  const { name, kind, use, problem, strays, blanked, empty } = column;
  const blank = (text: string, blank: boolean) =>
    button(text, () => bench.act("blank_strays", { column: name, blank }), "wb-link");
  const kinds = kind ? KINDS : ["unclear", ...KINDS];
  const setKind = (index: number) => bench.act("set_kind", { column: name, kind: kinds[index] });
  const part = DESIGN_PARTS[use];
  const title = h("span", {}, name, h("small", {}, column.about ?? ""));
  return [
    h(
      "div",
      {},
      tick(title, `Tick ${name}`, empty ? [] : [name], bench),
      problem && div("problem", `${problem} `, strays && blank(`Treat ${strays} as blank`, true)),
      blanked && div("hint", `${blanked} is treated as blank. `, blank("Keep it", false)),
    ),
    !empty && menu(`Kind of ${name}`, kinds, Math.max(0, kinds.indexOf(kind ?? "")), setKind),
    column.blanks ? column.blanks.toLocaleString("en") : "",
    use &&
      div(
        "tag",
        use,
        part &&
          remove(`Stop using ${name} as ${use}`, () =>
            bench.act("set_design", { part, column: null }),
          ),
      ),
  ];
}
