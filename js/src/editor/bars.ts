/** The toolbar above the graph, and the bar that floats below it with what applies now. */

import { type Child, html, set } from "../dom/build";
import type { Canvas } from "./canvas";
import { type Command, type Commands, keyCap } from "./commands";
import { button, icon, region } from "./parts";
import { NOTHING } from "./protocol";

const MAX_CHIPS = 12;

function control(canvas: Canvas, command: Command, worded: boolean) {
  const { label, about, keys } = command;
  const attributes = {
    "data-key": label,
    "aria-label": label,
    "aria-pressed": command.pressed?.(canvas.selected),
    title: `${about} (${keyCap(keys[0])})`,
  };
  const picture = command.icon && icon(command.icon);
  const run = () => command.run(canvas.selected);
  return button(attributes, run, picture, worded && html("span", {}, label));
}

const divider = () => html("span", { class: "cqe-divider" });

function menu(label: string, items: [string, () => void][]) {
  const show = (open: boolean) => {
    list.hidden = !open;
    set(opener, { "aria-expanded": open });
    if (open) entries[0]?.focus({ preventScroll: true });
  };
  const entries = items.map(([text, action]) => {
    const choose = () => {
      opener.focus({ preventScroll: true });
      show(false);
      action();
    };
    return button({ role: "menuitem", tabindex: -1 }, choose, text);
  });
  const list = html("div", { role: "menu", "aria-label": label, hidden: "" }, ...entries);
  const attributes = { "aria-haspopup": "menu", "aria-expanded": false };
  const opener = button(attributes, () => show(Boolean(list.hidden)), label, icon("down"));
  const element = html("div", { class: "cqe-menu" }, opener, list);
  element.onmousedown = (event) => event.preventDefault(); // Safari would blur, and so close it
  element.addEventListener("focusout", (event) => {
    if (!element.contains(event.relatedTarget as Node)) show(false);
  });
  element.onkeydown = (event) => {
    const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!by) return;
    event.preventDefault();
    const here = entries.indexOf(event.target as HTMLButtonElement);
    if (list.hidden) show(true);
    else entries.at((here + by) % entries.length)?.focus();
  };
  return element;
}

export function toolbar(canvas: Canvas, commands: Commands, exports: [string, () => void][]) {
  const { store } = canvas;
  const [undo, redo] = [commands.undo, commands.redo].map((it) => control(canvas, it, false));
  const enlarge = control(canvas, commands.enlarge, false);
  const status = html("span", { class: "cqe-status", role: "status" });
  const explainRisk = () => canvas.tell({ ...NOTHING, text: store.model.get("_status").risk });
  const redrawStatus = region(status, canvas.element);
  const load = (name: string) => canvas.edit({ type: "example", name }).then(() => canvas.fit());
  const examples = store.model.get("_examples");
  const element = html(
    "div",
    { class: "cqe-toolbar", role: "group", "aria-label": "Editor" },
    control(canvas, commands.add, true),
    control(canvas, commands.layout, true),
    divider(),
    undo,
    redo,
    divider(),
    ...[commands.zoomOut, commands.zoomIn, commands.fit].map((it) => control(canvas, it, false)),
    enlarge,
    status,
    menu(
      "Examples",
      examples.map((name) => [name, () => load(name)]),
    ),
    menu("Export", exports),
    control(canvas, commands.help, false),
  );
  const update = () => {
    const state = store.model.get("_status");
    set(undo, { "aria-disabled": !state.undo });
    set(redo, { "aria-disabled": !state.redo });
    set(enlarge, { "aria-pressed": canvas.enlarged });
    const [text, risk] = store.waiting && state.file ? ["Saving…", ""] : [state.kept, state.risk];
    redrawStatus([text, risk], () => [
      risk ? button({ title: risk }, explainRisk, text) : html("span", { title: text }, text),
    ]);
  };
  return { element, update };
}

/** What went wrong with the file, and the other versions that the kernel offers. */
export function bannerBar(canvas: Canvas) {
  const element = html("div", { role: "alert" });
  const redraw = region(element, canvas.element);
  const row = (...children: Child[]) => html("div", { class: "cqe-banner" }, ...children);
  const answer = (key: string, taken: boolean, label: string) =>
    button({ "data-taken": taken }, () => canvas.edit({ type: "offer", key, taken }), label);
  const update = () => {
    const { banner, offers } = canvas.store.model.get("_status");
    redraw([banner, offers], () => [
      banner && row(banner),
      ...offers.map(({ key, text, accept, decline }) =>
        row(html("span", {}, text), answer(key, true, accept), answer(key, false, decline)),
      ),
    ]);
  };
  return { element, update };
}

export function contextBar(canvas: Canvas, commands: Commands) {
  const { store } = canvas;
  const element = html("div", { class: "cqe-context" });
  const redraw = region(element, canvas.element);
  const { exposure, outcome, adjusted, latent, intervened, rename, remove } = commands;
  const { reverse, toConfound, toArrow, positive, negative } = commands;
  const worded = [exposure, outcome, adjusted, latent, commands.selected, intervened];
  worded.push(reverse, toConfound, toArrow, positive, negative);
  const hint = (...children: Child[]) => html("div", { class: "cqe-hint" }, ...children);
  const key = (kind: string) =>
    html("span", { class: "cqe-key", "data-state": kind }, `${kind} path`);

  const update = () => {
    const { selected, link, caption } = canvas;
    const [words, icons] = [worded, [rename, remove]].map((group: Command[]) =>
      group.filter((command) => command.when?.(selected)),
    );
    const shown = words.map((command) => [command.label, command.pressed?.(selected)]);
    const warning = selected.nodes.map((name) => store.get(name)?.warning).find(Boolean);
    const { causal, biasing } = store.model.get("_analysis");
    const legend = [causal.length > 0, biasing.length > 0];
    const untouched = !store.model.get("_status").undo;
    const teach = store.state.nodes.length > 0 && (untouched || !legend.includes(true));
    redraw([caption, link, shown, icons.length, warning, legend, teach], () => {
      if (caption) return [html("div", { class: "cqe-why" }, caption)];
      if (link)
        return [
          hint(`Choose where the ${link.kind === "->" ? "arrow" : "confound"} ends. Esc cancels.`),
        ];
      if (icons.length) {
        const actions = html(
          "div",
          { class: "cqe-actions", role: "group", "aria-label": "Selection" },
          ...words.map((command) => control(canvas, command, true)),
          words.length > 0 && divider(),
          ...icons.map((command) => control(canvas, command, false)),
        );
        return [warning && html("div", { class: "cqe-caution" }, warning), actions];
      }
      return [
        legend.includes(true) && hint(legend[0] && key("causal"), legend[1] && key("biasing")),
        teach && hint("Double-click to add a node. Point at a node and drag its → to connect."),
      ];
    });
  };
  return { element, update };
}

/** Suggested names, such as a table's columns, that one click turns into nodes. */
export function suggestionBar(canvas: Canvas) {
  const attributes = { class: "cqe-suggestions", role: "group", "aria-label": "Suggested nodes" };
  const element = html("div", attributes);
  const redraw = region(element, canvas.element);
  const chip = (name: string) => {
    const add = () => canvas.naming.create(name.trim().normalize("NFC"), canvas.freeSpot(name));
    const labels = { "data-key": name, "aria-label": `Add ${name}`, title: name };
    return button(labels, add, icon("plus"), html("span", {}, name));
  };
  const update = () => {
    const names = canvas.naming.unused;
    const rest = names.length - MAX_CHIPS;
    redraw(names, () => [
      names.length > 0 && html("span", {}, "In your data"),
      ...names.slice(0, MAX_CHIPS).map(chip),
      rest > 0 && html("span", {}, `and ${rest} more, offered as you type a name`),
    ]);
  };
  return { element, update };
}
