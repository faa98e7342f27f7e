/** The graph as text, in step with the drawing both ways. */

import { fill, html, rootOf, set } from "../dom/build";
import { runsCell } from "../dom/controls";
import { uniqueId } from "../kernel/connection";
import type { Canvas } from "./canvas";
import { button } from "./parts";
import type { Format, Scene } from "./protocol";

const FORMATS = {
  statement: "Statement",
  dagitty: "DAGitty",
  dot: "DOT",
  mermaid: "Mermaid",
  python: "Python",
};
const PAUSE_MS = 350;
const isPaste = (event: Event) => (event as InputEvent).inputType === "insertFromPaste";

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
  private scene?: Scene;
  /** The text as the kernel last wrote it. The kernel applies only what differs from it. */
  private written = { shown: "", spell: uniqueId() };
  /** A run of typing is one step to undo, and so is a paste. */
  private step = uniqueId();
  private mistaken = false;
  private timer = 0;
  /** Counts keystrokes and requests, so that a slow answer cannot replace newer text. */
  private turn = 0;
  private unanswered = 0;

  constructor(private readonly canvas: Canvas) {
    for (const [format, label] of Object.entries(FORMATS)) {
      this.formats.append(button({ value: format }, () => this.show(format as Format), label));
    }
    this.area.addEventListener("beforeinput", (event) => isPaste(event) && this.endStep());
    this.area.oninput = (event) => {
      this.turn++;
      clearTimeout(this.timer);
      this.timer = window.setTimeout(() => this.apply(), PAUSE_MS);
      if (isPaste(event)) this.endStep();
    };
    // Shift+Enter may run the cell, and so end this editor.
    this.area.onkeydown = (event) => void (runsCell(event) && this.endStep());
    this.area.onblur = () => {
      this.endStep();
      this.scene = undefined; // the text may lack what was drawn while it was being typed
    };
  }

  /** Follow the drawing, unless the text is what changed it, or holds a mistake to be mended. */
  update() {
    const scene = this.canvas.store.model.get("_scene");
    if (this.element.hidden || scene === this.scene) return;
    const following = !this.timer && !this.unanswered && !this.mistaken;
    if (following || rootOf(this.area).activeElement === this.area) this.scene = scene;
    if (following) this.show(this.format);
  }

  /** The graph in a format, which is also shown unless that would wipe what was typed. */
  async offer(format: Format): Promise<string> {
    if (!this.mistaken) return this.show(format);
    return (await this.canvas.store.request({ type: "export", format })).value ?? "";
  }

  /** Write the graph in a format, and return that text. */
  private async show(format: Format): Promise<string> {
    const turn = ++this.turn;
    this.format = format;
    for (const option of this.formats.querySelectorAll("button")) {
      set(option, { "aria-pressed": option.value === format });
    }
    const { value } = await this.canvas.store.request({ type: "export", format });
    if (turn !== this.turn || value === undefined) return value ?? this.area.value;
    const code = format === "python";
    this.area.value = value;
    this.area.readOnly = code;
    [this.written, this.step] = [{ shown: value, spell: uniqueId() }, uniqueId()];
    this.complain();
    fill(
      this.advice,
      code
        ? "Run this in a cell to get the same editor."
        : "Type here, or paste DAGitty, DOT, Mermaid or R.",
    );
    return value;
  }

  focus() {
    this.area.focus({ preventScroll: true });
  }

  private endStep() {
    if (this.timer) this.apply();
    this.step = uniqueId();
  }

  private async apply() {
    clearTimeout(this.timer);
    this.timer = 0;
    this.unanswered++;
    const request = {
      type: "text",
      text: this.area.value,
      ...this.written,
      step: this.step,
    } as const;
    const { refusal } = await this.canvas.store.request(request);
    this.unanswered--;
    this.complain(refusal?.text);
    this.update();
  }

  private complain(text?: string) {
    const discard = () => {
      this.focus();
      this.show(this.format);
    };
    this.mistaken = Boolean(text);
    fill(this.problem, text, text && button({}, discard, "Discard this text"));
    set(this.area, { "aria-invalid": Boolean(text) });
  }
}
