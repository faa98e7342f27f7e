// Draws Vega-Lite specifications with the copy of vega-embed that the kernel sends once.
import type { Host } from "@anywidget/types";
import { html } from "../dom/build";

export interface Spec {
  datasets?: Record<string, object[]>;
  [key: string]: unknown;
}

interface View {
  data(name: string, rows: object[]): View;
  resize(): View;
  runAsync(): Promise<View>;
}

interface Embedded {
  view: View;
  finalize(): void;
}

export type Embed = (element: HTMLElement, spec: Spec, options: object) => Promise<Embedded>;

// Each widget runs its own copy of this module, so the page holds the loaded library.
const page = globalThis as { cqnbVegaEmbed?: Promise<Embed> };

export function loadVega(host: Host, library: string): Promise<Embed> {
  page.cqnbVegaEmbed ??= importVega(host, library).catch((error) => {
    page.cqnbVegaEmbed = undefined;
    throw error;
  });
  return page.cqnbVegaEmbed;
}

async function importVega(host: Host, library: string): Promise<Embed> {
  const source = (await host.getModel(library)).get("source");
  const url = URL.createObjectURL(new Blob([source], { type: "text/javascript" }));
  const { vegaEmbed } = await import(url);
  URL.revokeObjectURL(url);
  return vegaEmbed;
}

// Vega parses dates and lays out facets only when it first reads the data.
const NEEDS_FRESH_VIEW = /"(temporal|timeUnit|facet|row|column)"/;

/** One place for a chart. It never goes blank between two charts, and skips outdated ones. */
export class ChartSurface {
  readonly element = html("div");
  #shown?: { design: string; embedded: Embedded };
  #newest?: Spec;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly vega: () => Promise<Embed>) {}

  show(spec: Spec): Promise<unknown> {
    this.#newest = spec;
    return this.#enqueue(() => this.#newest === spec && this.#draw(spec));
  }

  dispose(): void {
    this.#newest = undefined;
    this.#enqueue(() => this.#shown?.embedded.finalize());
  }

  #enqueue(step: () => unknown): Promise<unknown> {
    this.#queue = this.#queue.then(step, step);
    return this.#queue;
  }

  async #draw(spec: Spec): Promise<void> {
    const { design, datasets } = separate(spec);
    if (this.#shown?.design === design && !NEEDS_FRESH_VIEW.test(design)) {
      const { view } = this.#shown.embedded;
      for (const [name, rows] of Object.entries(datasets)) view.data(name, rows);
      await view.resize().runAsync();
      return;
    }
    const embed = await this.vega();
    const target = html("div");
    const options = { actions: false, renderer: "svg", mode: "vega-lite", logLevel: 1 };
    const embedded = await embed(target, { ...JSON.parse(design), datasets }, options);
    this.#shown?.embedded.finalize();
    this.#shown = { design, embedded };
    this.element.replaceChildren(target);
  }
}

/** Split off the data. Altair names tables by their content, so number them instead. */
function separate({ datasets: tables = {}, ...rest }: Spec) {
  const names = new Map<string, string>();
  const design = JSON.stringify(rest, (key, value) => {
    if (key !== "name" || !Object.hasOwn(tables, value)) return value;
    if (!names.has(value)) names.set(value, `table${names.size}`);
    return names.get(value);
  });
  const datasets = Object.fromEntries(
    [...names].map(([old, name]) => [name, structuredClone(tables[old])]),
  );
  return { design, datasets };
}
