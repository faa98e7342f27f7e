// A question, its controls and the live result.
import type { RenderProps } from "@anywidget/types";
import { renderResults } from "../chart/results";
import { type Child, fill, h, html } from "../dom/build";
import { choice, menu } from "../dom/controls";
import { type Connection, GONE } from "../kernel/connection";
import { liveWidget } from "../kernel/widget";
import "./explore.css";

type Control = { name: string; label: string } & (
  | { kind: "slider"; low: number; high: number; step: number; digits: number }
  | { kind: "choice"; options: string[] }
  | { kind: "switch" }
);

const MOST_BUTTONS = 5;
const WAITING = "Waiting for the kernel. This result is for the earlier setting.";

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

function render(connection: Connection, props: RenderProps): void {
  const { model, el } = props;
  const result = html("div");
  /** The positions chosen here that the result does not show yet. */
  let wanted: Record<string, number> | undefined;
  let gone = false;

  /** One request at a time, so that a slow function skips the positions passed on the way. */
  async function move(name: string, position: number) {
    const asking = wanted && !gone;
    wanted = { ...wanted, [name]: position };
    draw();
    while (wanted && !asking) {
      const positions: object = wanted;
      gone = Boolean((await connection.request({ positions })).gone);
      if (wanted === positions && !gone) wanted = undefined;
      draw();
      if (gone) return;
    }
  }

  const row = (control: Control) => [
    h("span", {}, control.label),
    input(control, { ...model.get("positions"), ...wanted }[control.name], (position) =>
      move(control.name, position),
    ),
  ];
  const [question, answer] = [model.get("question"), model.get("answer")];
  const draw = () =>
    fill(
      el,
      h(
        "div",
        { class: "cqnb-explore tex2jax_ignore mathjax_ignore" },
        question && h("div", { class: "cqnb-explore-kicker" }, "Predict, then try"),
        question && h("div", { class: "cqnb-explore-question" }, question),
        h("div", { class: "cqnb-explore-controls" }, ...model.get("controls").flatMap(row)),
        h(
          "div",
          { class: "cqnb-explore-result", "aria-busy": Boolean(wanted) },
          wanted && h("p", { role: "status" }, gone ? GONE : WAITING),
          result,
        ),
        answer && h("details", {}, h("summary", {}, "Show the answer"), answer),
      ),
    );
  model.on("change:positions", draw);
  draw();
  renderResults({ ...props, el: result });
}

export default liveWidget((connection) => (props) => render(connection, props));
