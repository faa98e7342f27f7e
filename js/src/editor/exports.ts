/** The Export menu. The kernel writes every format. */

import { html } from "../dom/build";
import type { Canvas } from "./canvas";
import { type Format, NOTHING } from "./protocol";

export function exportItems(
  canvas: Canvas,
  showText: (format: Format) => Promise<string>,
): [string, () => void][] {
  const download = async (format: Format, file: string) => {
    const { value = "", refusal } = await canvas.store.request({ type: "export", format });
    if (refusal) return canvas.tell(refusal, true);
    const content = format === "png" ? Uint8Array.from(atob(value), (c) => c.charCodeAt(0)) : value;
    const href = URL.createObjectURL(new Blob([content]));
    html("a", { href, download: file }).click();
    URL.revokeObjectURL(href);
  };
  // The text is shown too, as browsers keep the clipboard from pages served without HTTPS.
  const copy = async (format: Format) => {
    const text = await showText(format);
    try {
      await navigator.clipboard.writeText(text);
      canvas.tell({ ...NOTHING, text: "Copied to the clipboard." });
    } catch {
      canvas.tell({
        ...NOTHING,
        text: "The browser kept the clipboard shut. Copy from the Text tab.",
      });
    }
  };
  return [
    ["Copy as Python", () => copy("python")],
    ["Copy DAGitty text", () => copy("dagitty")],
    ["Copy Mermaid", () => copy("mermaid")],
    ["Download SVG", () => download("svg", "graph.svg")],
    ["Download PNG", () => download("png", "graph.png")],
    ["Download TikZ", () => download("tikz", "graph.tex")],
    ["Download DAGitty text", () => download("dagitty", "graph.dag")],
  ];
}
