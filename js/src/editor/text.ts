/** The graph as text, in step with the drawing both ways. */

import { fill, html, set } from "../dom/build";
import { uniqueId } from "../kernel/connection";
import type { Canvas } from "./canvas";
import { button } from "./parts";
import type { Format, Scene } from "./protocol";

const FORMATS = { statement: "Statement", dagitty: "DAGitty", dot: "DOT", python: "Python" };
const PAUSE_MS = 350;

export class TextPanel {
  private readonly area = html("textarea", {
    "aria-label": "Graph as text",
    placeholder: "X -> M -> Y\nX <-> Y",
    spellcheck: false,
    autocapitalize: "off",
    wrap: "off",
  });
  private readonly problem = html("div", { class: "cqe-problem", role: "alert" });
  private readonly formats = html("div", {
    class: "cqe-formats",
    role: "group",
    "aria-label": "Format",
  });
  private readonly advice = html("p");
  readonly element = html(
    "div",
    { class: "cqe-text" },
    this.formats,
    this.area,
    this.problem,
    this.advice,
  );
  private format: Format = "statement";
  private shown?: Scene;
  /** One spell of typing is one step to undo. */
  private step = uniqueId();
  private timer = 0;
  /** Counts keystrokes and requests, so that a slow answer cannot replace newer text. */
  private turn = 0;
  private unanswered = 0;

  constructor(private readonly canvas: Canvas) {
    for (const [format, label] of Object.entries(FORMATS)) {
      this.formats.append(button({ value: format }, () => this.show(format as Format), label));
    }
    this.area.oninput = () => {
      this.turn++;
      clearTimeout(this.timer);
      this.timer = window.setTimeout(() => this.apply(), PAUSE_MS);
    };
    this.area.onblur = () => this.timer && this.apply();
  }

  /** Follow the drawing, unless the text is what changed it. */
  update() {
    const scene = this.canvas.store.model.get("_scene");
    if (this.element.hidden || scene === this.shown) return;
    this.shown = scene;
    if (!this.timer && !this.unanswered) this.show(this.format);
  }

  /** Write the graph in a format, and return that text. */
  async show(format: Format): Promise<string> {
    const turn = ++this.turn;
    this.format = format;
    for (const option of this.formats.querySelectorAll("button")) {
      set(option, { "aria-pressed": option.value === format });
    }
    const { value = this.area.value } = await this.canvas.store.request({ type: "export", format });
    if (turn !== this.turn) return value;
    const code = format === "python";
    this.area.value = value;
    this.area.readOnly = code;
    this.step = uniqueId();
    this.complain();
    fill(
      this.advice,
      code
        ? "Run this in a cell to get the same editor."
        : "Type here, or paste DAGitty or DOT text.",
    );
    return value;
  }

  focus() {
    this.area.focus({ preventScroll: true });
  }

  private async apply() {
    clearTimeout(this.timer);
    this.timer = 0;
    this.unanswered++;
    const request = { type: "text", text: this.area.value, step: this.step } as const;
    const { refusal } = await this.canvas.store.request(request);
    this.unanswered--;
    this.complain(refusal?.text);
  }

  private complain(text?: string) {
    fill(this.problem, text);
    set(this.area, { "aria-invalid": Boolean(text) });
  }
}
