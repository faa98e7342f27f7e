// Keeps the panel's charts as wide as their places, and frees those that have left the page.

import { ChartSurface, type Embed, type Spec } from "../chart/vega";
import { type Child, h } from "../dom/build";

const AXIS_WIDTH = 100; // what a stack of charts leaves for its labels

interface Placed {
  surface: ChartSurface;
  spec: Spec;
  width: number;
}

export class Charts {
  #placed = new Map<Element, Placed>();
  #sizes = new ResizeObserver((entries) => {
    for (const { target, contentRect } of entries) {
      const placed = this.#placed.get(target);
      if (!placed || placed.width === Math.floor(contentRect.width)) continue;
      placed.width = Math.floor(contentRect.width);
      show(placed);
    }
  });

  constructor(private readonly vega: () => Promise<Embed>) {}

  chart(spec: Spec): Child {
    return h("div", { class: "wb-chart wb-result", draw: (place) => this.#draw(place, spec) });
  }

  /** Free the charts that are no longer inside `root`, or all of them. */
  sweep(root?: Element): void {
    for (const [place, { surface }] of this.#placed) {
      if (root?.contains(place)) continue;
      surface.dispose();
      this.#sizes.unobserve(place);
      this.#placed.delete(place);
    }
  }

  #draw(place: HTMLElement, spec: Spec): void {
    const placed = this.#placed.get(place);
    if (!placed) {
      const surface = new ChartSurface(this.vega);
      place.append(surface.element);
      this.#placed.set(place, { surface, spec, width: 0 });
      this.#sizes.observe(place);
    } else if (placed.spec !== spec) {
      placed.spec = spec;
      show(placed);
    }
  }
}

function show({ surface, spec, width }: Placed): void {
  if (!width) return;
  const fitted = { width, autosize: { type: "fit-x", contains: "padding" } };
  const stacked = (spec.vconcat as Spec[] | undefined)?.map((part) => ({
    ...part,
    width: width - AXIS_WIDTH,
  }));
  surface.show({
    ...spec,
    ...(spec.width === "container" && fitted),
    ...(stacked && { vconcat: stacked }),
    background: "transparent",
  });
}
