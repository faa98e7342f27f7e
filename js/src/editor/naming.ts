/** Typing a node's name in place. */

import { html } from "../dom/build";
import { uniqueId } from "../kernel/connection";
import type { Canvas } from "./canvas";
import type { Edge, Point } from "./protocol";

export class Naming {
  private open?: { field: HTMLElement; at: Point };

  constructor(private readonly canvas: Canvas) {}

  /** The suggested names that are not yet drawn. */
  get unused(): string[] {
    const { state, model } = this.canvas.store;
    const fold = (name: string) => name.normalize("NFKC").trim().toLowerCase();
    const drawn = new Set(state.nodes.map((node) => fold(node.name)));
    return model.get("suggestions").filter((name) => !drawn.has(fold(name)));
  }

  add(at: Point, link?: Canvas["link"]) {
    this.ask(at, "", (name) => this.create(name, at, link && [link.from, link.kind, name]));
  }

  create(name: string, [x, y]: Point, edge?: Edge) {
    const { canvas } = this;
    canvas.edit({ type: "add", name, at: [Math.round(x), Math.round(y)], edge });
    canvas.select({ nodes: [name] });
    const box = canvas.drawing.box(name);
    if (!box) return;
    const corner = (side: number) => ({ ...box, x: x + side * box.w, y: y + side * (box.h + 12) });
    if (!canvas.camera.shows(corner(-1)) || !canvas.camera.shows(corner(1))) canvas.fit();
  }

  rename(old: string) {
    const at = this.canvas.store.get(old)?.at;
    if (at) this.ask(at, old, (name) => this.canvas.edit({ type: "rename", old, name }));
  }

  place() {
    if (!this.open) return;
    const [x, y] = this.canvas.camera.toStage(this.open.at);
    const { clientWidth, clientHeight } = this.canvas.element;
    this.open.field.style.left = `${Math.max(80, Math.min(x, clientWidth - 80))}px`;
    this.open.field.style.top = `${Math.max(20, Math.min(y, clientHeight - 20))}px`;
  }

  private ask(at: Point, old: string, accept: (name: string) => void) {
    const { canvas } = this;
    const options = this.unused.map((value) => html("option", { value }));
    const list = html("datalist", { id: `cqe-${uniqueId()}` }, ...options);
    const input = html("input", {
      "aria-label": "Node name",
      placeholder: "Name",
      value: old,
      list: options.length ? list.id : undefined,
      dir: "auto",
      autocomplete: "off",
      autocapitalize: "off",
      spellcheck: false,
    });
    const field = html("div", { class: "cqe-naming" }, input, list);
    const close = () => {
      input.onblur = null;
      if (input.matches(":focus")) canvas.focus();
      field.remove();
      this.open = undefined;
    };
    const submit = (): boolean => {
      const name = input.value.trim().normalize("NFC");
      if (name !== old && canvas.store.get(name)) {
        const text = `There is already a node called “${name}”. Choose another name.`;
        canvas.tell({ text, nodes: [name], edges: [] }, true);
        return false;
      }
      close();
      if (name && input.value !== old && name !== old) accept(name);
      return true;
    };
    input.onblur = () => submit() || close();
    input.onkeydown = (event) => {
      if (event.isComposing) return;
      if (event.key === "Enter") submit();
      if (event.key === "Escape") close();
    };
    canvas.focus(); // ends any naming under way
    this.open = { field, at };
    this.place();
    canvas.element.append(field);
    input.focus({ preventScroll: true });
    input.select();
  }
}
