// The workbench: the editor beside a panel that shows what the kernel sends and reports actions.
import type { RenderProps } from "@anywidget/types";
import { loadVega } from "../chart/vega";
import { type Child, fill, h, html } from "../dom/build";
import { menu, panelKeys } from "../dom/controls";
import { type Connection, GONE } from "../kernel/connection";
import { liveWidget } from "../kernel/widget";
import { Charts } from "./charts";
import { dataTab } from "./data";
import { modelTab } from "./model";
import { button, div } from "./parts";
import { queriesTab } from "./queries";
import { checksTab, pymcTab } from "./sampling";
import type { Bench, Frame, Status, Tab } from "./types";
import "./frame.css";
import "./tabs.css";

const TABS: Record<Tab, [title: string, draw: (view: never, bench: Bench) => Child[]]> = {
  queries: ["Results", queriesTab],
  model: ["Types", modelTab],
  data: ["Data", dataTab],
  checks: ["Checks", checksTab],
  pymc: ["PyMC", pymcTab],
};
const METHODS = { auto: "Automatic", types: "Types", regression: "Regression" };
const WAITING = { kind: "working", text: "Waiting for the kernel…" };

const message = (kind: string, text: string) =>
  text && h("div", { class: `wb-${kind}`, role: "alert" }, text);

const titleOf = (tab: Tab, { method }: Frame) =>
  tab === "model" && method?.used === "regression" ? "Terms" : TABS[tab][0];

function methodLine({ method }: Frame, bench: Bench): Child {
  if (!method) return null;
  const names = Object.keys(METHODS);
  const choose = (index: number) => bench.act("set_method", { method: names[index] });
  return div(
    "method",
    h("span", { class: "wb-result" }, method.text),
    h(
      "label",
      {},
      "Method ",
      menu("Method", Object.values(METHODS), names.indexOf(method.chosen), choose),
    ),
  );
}

function tabList(chosen: Tab, frame: Frame, choose: (tab: Tab) => void): Child {
  const names = Object.keys(TABS) as Tab[];
  const onkeydown = (event: KeyboardEvent) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!step) return;
    const next = (names.indexOf(chosen) + step + names.length) % names.length;
    ((event.currentTarget as Element).children[next] as HTMLElement).focus();
    choose(names[next]);
  };
  const tabs = names.map((name) => {
    const state = { "aria-selected": name === chosen, tabindex: name === chosen ? 0 : -1 };
    return h(
      "button",
      { role: "tab", ...state, onclick: () => choose(name) },
      titleOf(name, frame),
    );
  });
  return h("div", { role: "tablist", "aria-label": "Workbench", onkeydown }, ...tabs);
}

function statusLine({ kind, text, share }: Status): Child {
  return h(
    "footer",
    { class: `wb-status wb-${kind}`, role: "status" },
    h("i", { class: "wb-progress", style: `width:${100 * (share ?? 0)}%` }),
    kind === "failed" ? "Not fitted" : text,
  );
}

async function render(connection: Connection, props: RenderProps): Promise<void> {
  const { model, el, host, signal } = props;
  const charts = new Charts(() => loadVega(host, model.get("library")));
  const editorPlace = html("div");
  const keys = panelKeys(request);
  const tabBody = () => el.querySelector('.wb-panel [role="tabpanel"]');
  let unanswered = 0;
  let wantedTab: Tab | undefined; // chosen here, but not yet seen by the kernel
  let cardsShown = Infinity;
  let refusal = "";
  let script: { text: string; copied: boolean } | undefined;
  let method: Child;
  let tabContent: Child; // kept between redraws, so that a new status leaves the fields alone

  async function request(action: string, details?: object) {
    const answered = connection.request<string, string>({ action, ...details });
    [refusal, unanswered] = ["", unanswered + 1];
    draw();
    const reply = await answered;
    unanswered--;
    refusal = reply.gone ? GONE : (reply.refusal ?? "");
    if (refusal) describeTab();
    else draw();
    return reply;
  }

  const bench: Bench = {
    act: request,
    chart: (spec) => charts.chart(spec),
    redraw: describeTab,
    draft: { cases: "200", truth: "prior", pattern: new Map(), search: "", ticked: new Set() },
  };

  async function chooseTab(tab: Tab): Promise<void> {
    [script, wantedTab] = [undefined, tab];
    tabBody()?.scrollTo(0, 0);
    await request("show_tab", { tab });
    if (wantedTab === tab) wantedTab = undefined;
  }

  async function copyScript(): Promise<void> {
    const { value: text } = await request("script");
    if (!text) return;
    const copying = navigator.clipboard?.writeText(text).then(() => true);
    script = { text, copied: await copying?.catch(() => false) };
    draw();
  }

  function describeTab(): void {
    const view: Frame = model.get("_panel");
    const [, describe] = TABS[view.tab ?? "queries"];
    tabContent = view.tab && div(`tab wb-${view.tab}-tab`, ...describe(view as never, bench));
    method = methodLine(view, bench);
    draw();
    const cards = el.querySelectorAll(".wb-queries-tab .wb-card");
    if (cards.length > cardsShown) showLast(cards);
    cardsShown = cards.length || Infinity;
  }

  /** Scroll the panel, and not the page, to the card that has just been added. */
  function showLast(cards: NodeListOf<Element>): void {
    const [body, top] = [tabBody(), cards[cards.length - 1].getBoundingClientRect().top];
    body?.scrollBy(0, top - body.getBoundingClientRect().top);
  }

  function content(tab: Tab): Child[] {
    if (script) {
      const note = script.copied ? "Copied to the clipboard." : "Select the script and copy it.";
      const back = button("Close", () => chooseTab(tab));
      return [div("row wb-spread", note, back), h("pre", { tabindex: 0 }, script.text)];
    }
    return [model.get("_panel").tab === tab && tabContent];
  }

  function draw(): void {
    const status: Status = { ...model.get("_status"), ...(unanswered > 0 && WAITING) };
    const tab = wantedTab ?? status.tab ?? "queries";
    const frame: Frame = model.get("_panel");
    const state = { "aria-label": titleOf(tab, frame), "aria-busy": status.kind === "working" };
    const panel = h(
      "div",
      { class: "wb-panel", ...keys },
      h("nav", {}, tabList(tab, frame, chooseTab), button("Copy as Python", copyScript, "wb-copy")),
      frame.provenance && div("provenance", frame.provenance),
      message("notice", status.notice),
      message("error", refusal || (status.kind === "failed" ? status.text : "")),
      h("div", { role: "tabpanel", ...state }, ...content(tab)),
      method,
      statusLine(status),
    );
    const editor = h("div", {}, editorPlace);
    const className = "cqnb-workbench tex2jax_ignore mathjax_ignore";
    fill(el, h("div", { class: className }, div("frame", editor, div("side", panel))));
    charts.sweep(el);
  }

  model.on("change:_status", draw);
  model.on("change:_panel", describeTab);
  signal.addEventListener("abort", () => charts.sweep());
  describeTab();
  // anywidget waits ten seconds for it, which a frozen page can use up.
  const embedded = () => host.getWidget(model.get("editor"));
  await (await embedded().catch(embedded)).render({ el: editorPlace, signal });
}

export default liveWidget((connection) => (props) => render(connection, props));
