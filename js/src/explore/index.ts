// A question, its controls and the live result.
import type { RenderProps } from "@anywidget/types";
import { render as renderResults } from "../chart";
import { type Child, fill, h, html } from "../dom/build";
import { choice, keepKeys, menu } from "../dom/controls";
import "./explore.css";

type Control = { name: string; label: string } & (
  | { kind: "slider"; low: number; high: number; step: number; digits: number }
  | { kind: "choice"; options: string[] }
  | { kind: "switch" }
);

const MOST_BUTTONS = 5;

function input(control: Control, position: number, choose: (position: number) => void): Child {
  const { label } = control;
  if (control.kind === "slider") {
    const [min, max, step, value] = [control.low, control.high, control.step, position].map(String);
    const oninput = (event: Event) => choose((event.target as HTMLInputElement).valueAsNumber);
    return h(
      "div",
      { class: "cqnb-explore-slider" },
      h("input", { type: "range", min, max, step, value, "aria-label": label, oninput }),
      h("output", { "aria-hidden": "true" }, position.toFixed(control.digits)),
    );
  }
  if (control.kind === "switch") {
    const onchange = () => choose(1 - position);
    return h("input", {
      type: "checkbox",
      checked: position === 1,
      "aria-label": label,
      onchange,
    });
  }
  if (control.options.length > MOST_BUTTONS) {
    return menu(label, control.options, position, choose);
  }
  const options = control.options.map((text, index): [string, number] => [text, index]);
  return choice(label, options, position, choose);
}

function render(props: RenderProps): void {
  const { model, el } = props;
  const result = html("div");
  const row = (control: Control) => [
    h("span", {}, control.label),
    input(control, model.get("positions")[control.name], (position) => {
      model.set("positions", { ...model.get("positions"), [control.name]: position });
      model.save_changes();
    }),
  ];
  const [question, answer] = [model.get("question"), model.get("answer")];
  const draw = () =>
    fill(
      el,
      h(
        "div",
        { class: "cqnb-explore tex2jax_ignore mathjax_ignore", onkeydown: keepKeys },
        question && h("div", { class: "cqnb-explore-kicker" }, "Predict, then try"),
        question && h("div", { class: "cqnb-explore-question" }, question),
        h("div", { class: "cqnb-explore-controls" }, ...model.get("controls").flatMap(row)),
        h("div", {}, result),
        answer && h("details", {}, h("summary", {}, "Show the answer"), answer),
      ),
    );
  model.on("change:positions", draw);
  draw();
  renderResults({ ...props, el: result });
}

export default { render };
