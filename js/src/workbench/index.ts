// The workbench: the editor beside a panel that shows what the kernel sends and reports actions.
import type { RenderProps } from "@anywidget/types";
import { loadVega } from "../chart/vega";
import { type Child, fill, h, html } from "../dom/build";
import { panelKeys } from "../dom/controls";
import { type Connection, GONE } from "../kernel/connection";
import { liveWidget } from "../kernel/widget";
import { Charts } from "./charts";
import { dataTab } from "./data";
import { modelTab } from "./model";
import { button, div } from "./parts";
import { queriesTab } from "./queries";
import { checksTab, pymcTab } from "./sampling";
import type { Bench, Status, Tab } from "./types";
import "./frame.css";
import "./tabs.css";

const TABS: Record<Tab, [title: string, draw: (view: never, bench: Bench) => Child[]]> = {
  queries: ["Results", queriesTab],
  model: ["Types", modelTab],
  data: ["Data", dataTab],
  checks: ["Checks", checksTab],
  pymc: ["PyMC", pymcTab],
};
const WAITING = { kind: "working", text: "Waiting for the kernel…" };

const message = (kind: string, text: string) =>
  text && h("div", { class: `wb-${kind}`, role: "alert" }, text);

function tabList(chosen: Tab, choose: (tab: Tab) => void): Child {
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
    return h("button", { role: "tab", ...state, onclick: () => choose(name) }, TABS[name][0]);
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
  let unanswered = 0;
  let wantedTab: Tab | undefined; // chosen here, but not yet seen by the kernel
  let cardsShown = Infinity;
  let refusal = "";
  let script: { text: string; copied: boolean } | undefined;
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
    draft: { cases: 200, truth: "prior", pattern: new Map() },
  };

  async function chooseTab(tab: Tab): Promise<void> {
    [script, wantedTab] = [undefined, tab];
    scrollTo("top");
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
    const view: { tab?: Tab } = model.get("_panel");
    const [, describe] = TABS[view.tab ?? "queries"];
    tabContent = view.tab && div(`tab wb-${view.tab}-tab`, ...describe(view as never, bench));
    draw();
    const cards = el.querySelectorAll(".wb-queries-tab .wb-card");
    if (cards.length > cardsShown) scrollTo("bottom"); // where the new one is
    cardsShown = cards.length || Infinity;
  }

  function scrollTo(end: "top" | "bottom"): void {
    const body = el.querySelector('.wb-panel [role="tabpanel"]');
    body?.scrollTo(0, end === "top" ? 0 : body.scrollHeight);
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
    const state = { "aria-label": TABS[tab][0], "aria-busy": status.kind === "working" };
    const panel = h(
      "div",
      { class: "wb-panel", ...keys },
      h("nav", {}, tabList(tab, chooseTab), button("Copy as Python", copyScript, "wb-copy")),
      message("notice", status.notice),
      message("error", refusal || (status.kind === "failed" ? status.text : "")),
      h("div", { role: "tabpanel", ...state }, ...content(tab)),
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
  await (await host.getWidget(model.get("editor"))).render({ el: editorPlace, signal });
}

export default liveWidget((connection) => (props) => render(connection, props));
