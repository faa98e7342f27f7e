/** The panel that shows what the kernel has deduced from the graph. */

import { html } from "../dom/build";
import type { Canvas } from "./canvas";
import { button, icon, region } from "./parts";
import type { Finding, Role, Section } from "./protocol";

const OPEN_AT_FIRST = 2;

export function analysisPanel(canvas: Canvas) {
  const { store } = canvas;
  const question = html("div", { class: "cqe-question" });
  const verdict = html("div", { role: "status" });
  const sections = html("div", { class: "cqe-sections" });
  const [redrawQuestion, redrawVerdict, redrawSections] = [question, verdict, sections].map(
    (element) => region(element, canvas.element),
  );
  const opened = new Map<string, boolean>();
  const holders = (role: Role) =>
    store.state.nodes.filter((node) => node.roles.includes(role)).map((node) => node.name);

  const picker = (role: Role, label: string, names: string[]) => {
    const chosen = holders(role);
    const select = html(
      "select",
      { "aria-label": label, "data-key": role },
      html("option", { value: "" }, chosen.length > 1 ? chosen.join(", ") : "choose"),
      ...names.map((value) => html("option", { value }, value)),
    );
    select.value = chosen.length === 1 ? chosen[0] : "";
    onChoice(select, (name) => canvas.edit({ type: "assign", role, nodes: name ? [name] : [] }));
    return select;
  };

  const row = (finding: Finding, section: string) => {
    const { text, why, tag, adjust, note, formula } = finding;
    const attributes = {
      class: "cqe-finding",
      "data-key": section + text,
      "data-tag": tag,
      "aria-description": why || undefined,
    };
    const content = [
      formula ? html("span", { class: "cqe-formula" }, ...typeset(text)) : html("span", {}, text),
      tag && html("span", { class: "cqe-tag" }, tag),
      note && html("span", { class: "cqe-note" }, note),
    ];
    const apply = (nodes: string[]) => canvas.edit({ type: "assign", role: "adjusted", nodes });
    const element: HTMLElement = adjust
      ? button(attributes, () => apply(adjust), ...content)
      : html("div", { ...attributes, tabindex: 0 }, ...content);
    element.onpointerenter = element.onfocus = () => canvas.explain(finding);
    element.onpointerleave = element.onblur = () => canvas.explain();
    return html("li", {}, element);
  };

  const section = ({ title, about, findings, more }: Section, index: number) => {
    const count = html(
      "span",
      { class: "cqe-count" },
      `${findings.length || "none"}${more ? "+" : ""}`,
    );
    const summary = html("summary", { "data-key": title }, icon("down"), title, count);
    const details = html(
      "details",
      { "data-section": title },
      summary,
      html("p", {}, about),
      html("ul", {}, ...findings.map((finding) => row(finding, title))),
      more && html("p", {}, "There may be more; the list stops here."),
    );
    const roomy = !store.model.get("compact");
    details.open = opened.get(title) ?? (roomy && index < OPEN_AT_FIRST && findings.length > 0);
    summary.onclick = () => void opened.set(title, !details.open);
    return details;
  };

  const update = () => {
    const analysis = store.model.get("_analysis");
    const measured = store.state.nodes.filter(
      (node) => !node.roles.includes("latent") && !node.roles.includes("selected"),
    );
    const names = measured.map((node) => node.name);
    redrawQuestion([names, holders("exposure"), holders("outcome")], () =>
      names.length < 2
        ? []
        : [
            html("span", {}, "Effect of"),
            picker("exposure", "Exposure", names),
            html("span", {}, "on"),
            picker("outcome", "Outcome", names),
          ],
    );
    const { tone, title, detail } = analysis.verdict;
    redrawVerdict(analysis.verdict, () => [
      html(
        "div",
        { class: "cqe-verdict", "data-tone": tone },
        icon(tone),
        html("strong", {}, title),
        html("span", {}, detail),
      ),
    ]);
    redrawSections(analysis.sections, () => {
      canvas.explain(); // the lit row is about to go
      return analysis.sections.map(section);
    });
  };
  return { element: html("div", { class: "cqe-analysis" }, question, verdict, sections), update };
}

/** Keys change a closed menu at each option passed. So they choose only on Enter or on leaving. */
function onChoice(select: HTMLSelectElement, choose: (value: string) => void) {
  let [chosen, browsing] = [select.value, false];
  const commit = () => {
    select.toggleAttribute("data-undecided", false);
    if (select.value === chosen) return;
    chosen = select.value;
    choose(chosen);
  };
  select.onkeydown = ({ key, altKey }) => {
    browsing = !altKey && !["Enter", "Escape", " "].includes(key);
    if (key === "Escape") select.value = chosen;
    if (key === "Escape" || key === "Enter") commit();
  };
  select.onpointerdown = () => {
    browsing = false;
  };
  select.onchange = () => (browsing ? select.toggleAttribute("data-undecided", true) : commit());
  select.onblur = commit;
}

/** A formula with the variables of each sum lowered, which wraps only between terms. */
function typeset(formula: string) {
  const unbroken = formula.replace(/, /g, ",\u00a0").replace(/ \| /g, "\u00a0|\u2060\u00a0");
  const pieces = unbroken.split(/(?<=Σ)_\{(.*?)\}/);
  return pieces.map((piece, index) => (index % 2 ? html("sub", {}, piece) : piece));
}
