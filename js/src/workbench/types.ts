// What the kernel sends. cqnb/widgets/workbench/tabs/ builds one view for each tab.

import type { Spec } from "../chart/vega";
import type { Child } from "../dom/build";

export type Tab = "queries" | "model" | "data" | "checks" | "pymc";

export interface Status {
  kind: "working" | "done" | "prior" | "failed";
  text: string;
  share?: number;
  tab: Tab;
  notice: string;
}

export interface Verdict {
  kind: "good" | "warning" | "plain";
  title: string;
  text: string;
}

export interface Table {
  columns: string[];
  rows: string[][];
}

export interface Figure {
  title: string;
  caption: string;
  chart: Spec;
}

export interface Card {
  label: string;
  text: string;
  error?: { reason: string; offset: number | null };
  answer?: { mean: string; spread: string; interval: string; source: string } | null;
  /** The curves in the chart, each with its mean. */
  legend?: { source: string; label: string; mean: string }[];
  chart?: Spec | null;
  verdict?: Verdict;
}

export interface QueriesView {
  cards: Card[];
  named: { entry: object; label: string }[];
  example: string;
}

export interface NodalType {
  label: string;
  words: string;
  allowed: boolean;
  alpha: number | null;
  prior: number;
  posterior: number | null;
}

export interface ModelView {
  nodes: string[];
  node: string | null;
  about?: string;
  arrows: { parent: string; sign: string }[];
  types: NodalType[];
  footnote?: string;
  assumptions: string[];
  headline: Card | null;
}

export interface CasesView {
  source: string;
  resettable: boolean;
  nodes: string[];
  rows: { values: (0 | 1 | null)[]; count: number }[];
  footnote?: string;
  headline: Card | null;
}

export interface ChecksView {
  verdicts: Verdict[];
  table?: Table;
  figures: Figure[];
}

export interface PymcView {
  ready: boolean;
  message: string;
  cards: Card[];
  structure: string | null;
  drawing: boolean;
}

/** What a tab may do. */
export interface Bench {
  act(action: string, details?: object): void;
  chart(spec: Spec): Child;
  /** Redraw after a change to `draft`, which holds choices not yet sent. */
  redraw(): void;
  draft: { cases: number; truth: string; pattern: Map<string, 0 | 1 | null> };
}
