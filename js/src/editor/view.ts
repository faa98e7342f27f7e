/** One editor on the page: the canvas, with the bars and panels around it. */

import { fill, html, set } from "../dom/build";
import { analysisPanel } from "./analysis";
import { bannerBar, contextBar, suggestionBar, toolbar } from "./bars";
import { Canvas } from "./canvas";
import { commands } from "./commands";
import { exportItems } from "./exports";
import { helpOverlay } from "./help";
import { Keyboard } from "./keyboard";
import { button } from "./parts";
import { Pointer } from "./pointer";
import type { Store } from "./store";
import { TextPanel } from "./text";

const PATIENCE_MS = 1000;
const LATE = "Waiting for the kernel, which has not recorded your last edits yet.";

export function mount(store: Store, parent: HTMLElement, signal: AbortSignal) {
  const { model } = store;
  const canvas = new Canvas(store, () => context.update());
  const pointer = new Pointer(canvas);
  const [analysis, text] = [analysisPanel(canvas), new TextPanel(canvas)];
  const panel = tabs({ Analysis: analysis.element, Text: text.element }, () => text.update());
  const actions = commands(canvas, {
    help: () => (help.hasChildNodes() ? closeHelp() : openHelp()),
    text: () => {
      panel.open("Text");
      text.focus();
    },
    large: () => {
      canvas.enlarged = !canvas.enlarged;
      board.style.height = ""; // as its corner was dragged
      update(false);
      canvas.fit();
      root.scrollIntoView({ block: "nearest" });
    },
  });
  const exports = exportItems(canvas, (format) => {
    panel.open("Text");
    return text.offer(format);
  });
  const tools = toolbar(canvas, actions, exports);
  const [context, suggestions] = [contextBar(canvas, actions), suggestionBar(canvas)];
  const [help, banner] = [html("div"), bannerBar(canvas)];
  const otherStart = html("span");
  const welcome = html(
    "div",
    { class: "cqe-welcome" },
    html("strong", {}, "Double-click to add a node"),
    otherStart,
  );
  const lateness = html("div", { class: "cqe-late", role: "status" });
  const dock = html("div", { class: "cqe-dock" }, canvas.notice, context.element);
  const board = html("div", { class: "cqe-board" }, canvas.element, welcome, lateness, dock);
  const body = html("div", { class: "cqe-main" }, board, suggestions.element, panel.element, help);
  const root = html(
    "div",
    { class: "cqe", role: "group", "aria-label": "Causal graph editor", tabindex: -1 },
    tools.element,
    banner.element,
    body,
  );

  function openHelp() {
    const overlay = helpOverlay(actions, model.get("signs_enabled"), closeHelp);
    fill(help, overlay);
    overlay.focus({ preventScroll: true });
  }

  // The overlay must not cover what has the focus.
  for (const covered of [board, suggestions.element, panel.element])
    covered.addEventListener("focusin", () => fill(help));

  function closeHelp() {
    canvas.focus();
    fill(help);
  }

  const keyboard = new Keyboard(canvas, actions, () => {
    const idle = canvas.element.matches(":focus") && !canvas.link;
    pointer.cancel();
    canvas.finishLink();
    canvas.hush();
    closeHelp();
    if (idle) canvas.select({});
  });
  root.onkeydown = (event) => keyboard.handle(event);
  // On the document, as Firefox sends a paste there unless the focus is in a field.
  const paste = (event: ClipboardEvent) => {
    const text = event.clipboardData?.getData("text/plain");
    if (!text || !root.querySelector(":focus:not(input, textarea)")) return;
    event.preventDefault();
    event.stopPropagation();
    canvas.edit({ type: "paste", text });
  };
  document.addEventListener("paste", paste, { signal, capture: true });
  // Another editor or program may have changed the saved file meanwhile.
  root.addEventListener("focusin", (event) => {
    const arriving = !root.contains(event.relatedTarget as Node);
    if (arriving && model.get("_status").file) store.request({ type: "refresh" });
  });

  let patience = 0;
  function showLateness(late: boolean) {
    fill(lateness, late && LATE);
  }

  function update(byKernel: boolean) {
    set(root, { "data-compact": model.get("compact"), "aria-busy": store.waiting });
    root.toggleAttribute("data-large", canvas.enlarged);
    root.style.setProperty("--cqe-height", `${model.get("height")}px`);
    welcome.hidden = store.state.nodes.length > 0;
    otherStart.textContent = model.get("suggestions").length
      ? "or click a column of your data, below"
      : "or start from one of the examples";
    canvas.draw(byKernel);
    for (const part of [tools, banner, context, suggestions, analysis, text]) part.update();
    if (store.waiting) patience ||= window.setTimeout(showLateness, PATIENCE_MS, true);
    else {
      clearTimeout(patience);
      patience = 0;
      showLateness(false);
    }
  }

  const listen = (name: string, listener: (event: CustomEvent) => void) =>
    store.events.addEventListener(name, listener as EventListener, { signal });
  listen("change", (event) => update(event.detail === "kernel"));
  listen("notice", (event) => canvas.tell(event.detail));
  const resizing = new ResizeObserver(() => canvas.camera.steered || canvas.fit());
  resizing.observe(canvas.element);
  signal.addEventListener("abort", () => {
    resizing.disconnect();
    root.remove();
  });
  parent.append(root);
  update(true);
}

function tabs(pages: Record<string, HTMLElement>, opened: () => void) {
  const names = Object.keys(pages);
  const show = (chosen: string) => {
    for (const [index, name] of names.entries()) {
      set(buttons[index], { "aria-selected": name === chosen });
      set(pages[name], { role: "tabpanel", "aria-label": name }).hidden = name !== chosen;
    }
  };
  const open = (name: string) => {
    show(name);
    opened();
  };
  const buttons = names.map((name) => button({ role: "tab" }, () => open(name), name));
  const list = html("div", { role: "tablist" }, ...buttons);
  show(names[0]);
  return { element: html("div", { class: "cqe-panel" }, list, ...Object.values(pages)), open };
}
