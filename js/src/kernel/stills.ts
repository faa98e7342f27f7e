/** The picture that the kernel puts above each widget, for readers who have no kernel. */

import type { AnyModel } from "@anywidget/types";
import { html } from "../dom/build";

type Data = Record<string, string>;
/** The data of new pictures, by their widgets' ids. */
export type Outputs = Record<string, Data>;

interface OutputList {
  length: number;
  get(index: number): { data: Data };
  set(index: number, output: object): void;
}

const className = (id: string) => `cqnb-still-${id}`;

export function hasStill(model: AnyModel): boolean {
  return document.getElementsByClassName(className(model.get("_id"))).length > 0;
}

export function hideStill(model: AnyModel, until: AbortSignal) {
  const still = `.${className(model.get("_id"))}`;
  const rule = `${still}, .jp-OutputArea-child:has(${still}) { display: none !important }`;
  const style = document.head.appendChild(html("style", {}, rule));
  until.addEventListener("abort", () => style.remove());
}

/** After a reload, JupyterLab ignores the kernel's updates of outputs. So make them from here. */
export function storeStills(model: AnyModel, pictures: Outputs) {
  const manager = model.widget_manager as {
    context?: { model?: { cells?: Iterable<{ outputs?: OutputList }> } };
  };
  for (const { outputs } of manager?.context?.model?.cells ?? []) {
    for (let index = 0; outputs && index < outputs.length; index++) {
      const shown = `${outputs.get(index).data["text/html"]}`;
      for (const [id, data] of Object.entries(pictures)) {
        if (!shown.includes(className(id)) || shown === data["text/html"]) continue;
        outputs.set(index, { output_type: "display_data", data, metadata: {} });
      }
    }
  }
}
