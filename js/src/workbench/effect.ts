// The effect of the exposure on the outcome: which values to compare, and closer looks at it.
import { type Child, h } from "../dom/build";
import { menu } from "../dom/controls";
import { div, figure, hint, numberField, section } from "./parts";
import type { Bench, EffectView, Level, Look } from "./types";

/** The two values of the exposure, and the outcome's label that counts, where there is a choice. */
export function contrast(view: EffectView, bench: Bench): Child {
  const { exposure, outcome, values, levels, outcomes, counted } = view;
  const picker = (side: number) => {
    const label = `${side ? "To" : "From"} ${exposure}`;
    const pick = (value: Level) => {
      const [own, other] = [values?.[side], values?.[1 - side]];
      const pair = [value, value === other ? own : other]; // picking the other value swaps them
      bench.act("compare", { node: exposure, values: side ? pair.reverse() : pair });
    };
    const value = values?.[side] as Level;
    return levels.length
      ? menu(label, levels.map(String), levels.indexOf(value), (index) => pick(levels[index]))
      : numberField(label, value as number, { step: "any" }, pick);
  };
  const count = (index: number) =>
    bench.act("count_outcome", { node: outcome, level: outcomes[index] });
  const label = `Value of ${outcome} that counts`;
  return div(
    "stack",
    values &&
      div(
        "row",
        `Change ${exposure} from`,
        picker(0),
        "to",
        picker(1),
        h(
          "label",
          { class: "wb-row" },
          h("input", {
            type: "checkbox",
            checked: view.curve,
            onchange: () => bench.act("look_closer", { view: "curve", value: !view.curve }),
          }),
          "Show the curve",
        ),
      ),
    counted !== null &&
      div(
        "row",
        `Count the cases whose ${outcome} is`,
        menu(label, outcomes.map(String), outcomes.indexOf(counted), count),
      ),
  );
}

export function closerLooks(view: EffectView, bench: Bench): Child[] {
  const { covariates, split, looks } = view;
  const choose = (index: number) =>
    bench.act("look_closer", { view: "split", value: covariates[index - 1] ?? null });
  return [
    covariates.length > 0 &&
      div(
        "stack wb-closer",
        div(
          "row",
          h("h4", {}, "Split the effect by"),
          menu("Split by", ["nothing", ...covariates], covariates.indexOf(split ?? "") + 1, choose),
        ),
        look(looks.effect_by, bench),
      ),
    view.gammas.length > 0 && div("closer", hiddenCause(view, bench)),
  ];
}

export function look(shown: Look | undefined, bench: Bench): Child {
  if (!shown) return null;
  if (shown.error) return div("notice wb-result", shown.error);
  return shown.figure ? figure(shown.figure, bench) : hint("Working this out…");
}

/** The kernel sends a sentence for every stop, so the slider never stands beside another's. */
function hiddenCause({ gamma, gammas, looks }: EffectView, bench: Bench): Child {
  const { draft } = bench;
  const stop = Math.max(0, gammas.indexOf(draft.gamma ?? gamma));
  const oninput = (event: Event) => {
    draft.gamma = gammas[(event.target as HTMLInputElement).valueAsNumber];
    bench.redraw();
  };
  const onchange = async () => {
    const value = draft.gamma;
    await bench.act("look_closer", { view: "gamma", value });
    if (draft.gamma === value) draft.gamma = undefined;
  };
  const range = { type: "range", min: 0, max: gammas.length - 1, value: `${stop}` };
  const labels = { "aria-label": "Strength of a hidden cause", "aria-valuetext": gammas[stop] };
  const shown = looks.sensitivity;
  return section(
    "How strong would a hidden cause have to be?",
    div(
      "row wb-slider",
      h("input", { ...range, ...labels, oninput, onchange }),
      `Γ = ${gammas[stop]}`,
    ),
    !shown && hint("Γ is the factor by which it changes the odds of exposure. Slide to try one."),
    shown?.stops && div("stack wb-result", h("p", {}, shown.stops[stop]), hint(shown.summary)),
    look(shown, bench),
  );
}
