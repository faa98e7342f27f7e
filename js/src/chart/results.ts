// Shows a list of results: charts, pictures, tables and text.
import type { RenderProps } from "@anywidget/types";
import { html } from "../dom/build";
import { ChartSurface, type Embed, loadVega, type Spec } from "./vega";
import "./results.css";

export type Result =
  | { kind: "chart"; spec: Spec }
  | { kind: "image"; url: string; text: string }
  | { kind: "html"; html: string }
  | { kind: "text" | "error"; text: string };

/** Draw the widget's `results` in `el`, and again whenever they change. */
export function renderResults({ model, el, host, signal }: RenderProps): void {
  const results = new Results(() => loadVega(host, model.get("library")));
  const show = () => results.show(model.get("results"));
  el.append(results.element);
  model.on("change:results", show);
  signal.addEventListener("abort", () => results.dispose());
  show();
}

class Results {
  readonly element = html("div", { class: "cqnb-results" });
  #charts: ChartSurface[] = [];

  constructor(private readonly vega: () => Promise<Embed>) {}

  async show(results: Result[]): Promise<void> {
    const drawing: Promise<unknown>[] = [];
    const elements = results.map((result) => {
      if (result.kind !== "chart") return still(result);
      this.#charts[drawing.length] ??= new ChartSurface(this.vega);
      const chart = this.#charts[drawing.length];
      chart.element.className = "cqnb-results-chart";
      drawing.push(chart.show(result.spec));
      return chart.element;
    });
    this.element.replaceChildren(...elements);
    await Promise.all(drawing).catch((error) => {
      this.element.replaceChildren(still({ kind: "error", text: `Could not draw: ${error}` }));
    });
  }

  dispose(): void {
    for (const chart of this.#charts) chart.dispose();
  }
}

function still(result: Exclude<Result, { kind: "chart" }>): HTMLElement {
  const kind = `cqnb-results-${result.kind}`;
  if (result.kind === "image") {
    return html("div", { class: kind }, html("img", { src: result.url, alt: result.text }));
  }
  if (result.kind === "html") {
    const element = html("div", { class: `${kind} jp-RenderedHTMLCommon` });
    element.innerHTML = result.html; // the object's own display, as a cell would show it
    return element;
  }
  const role = result.kind === "error" ? "alert" : "status";
  return html("div", { class: kind, role }, result.text);
}
