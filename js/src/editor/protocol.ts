/** What the front end and `cqnb/widgets/editor` say to each other. */

import type { Answer } from "../kernel/connection";

export type Point = [x: number, y: number];
export type Kind = "->" | "<->";
export type Edge = [from: string, kind: Kind, to: string];
export type Role = "exposure" | "outcome" | "adjusted" | "latent" | "intervened" | "selected";
export type Sign = "+" | "-";
export type Format =
  "statement" | "dagitty" | "dot" | "mermaid" | "tikz" | "python" | "svg" | "png";

export interface GraphNode {
  name: string;
  at: Point;
  roles: Role[];
  warning?: string;
}

export interface Scene {
  nodes: GraphNode[];
  edges: Edge[];
  signs: [from: string, to: string, sign: Sign][];
}

/** Some of the graph: a selection, a path, a loop. */
export interface Part {
  nodes: string[];
  edges: Edge[];
}

/** One line of the analysis. Pointing at it lights up its part and rings its `pivots`. */
export interface Finding extends Part {
  text: string;
  why: string;
  tag: string;
  pivots: string[];
  adjust?: string[];
  note?: string;
  formula?: boolean;
}

export interface Section {
  title: string;
  about: string;
  findings: Finding[];
  more: boolean;
}

export interface Analysis {
  verdict: { tone: "good" | "warn" | "bad" | "neutral"; title: string; detail: string };
  causal: Edge[];
  biasing: Edge[];
  sections: Section[];
}

export type Request =
  | { type: "add"; name: string; at: Point; edge?: Edge }
  | { type: "rename"; old: string; name: string }
  | { type: "move"; places: [string, Point][]; step?: string }
  | { type: "link"; edge: Edge; replacing?: Edge }
  | ({ type: "delete" } & Part)
  | ({ type: "select" } & Part)
  | { type: "toggle"; role: Role; nodes: string[] }
  | { type: "assign"; role: Role; nodes: string[] }
  | { type: "sign"; edges: Edge[]; sign: Sign }
  | { type: "text"; text: string; shown: string; spell: string; step: string }
  | { type: "paste"; text: string }
  | { type: "offer"; key: string; taken: boolean }
  | { type: "example"; name: string }
  | { type: "export"; format: Format }
  | { type: "layout" | "undo" | "redo" | "refresh" };

export interface Notice extends Part {
  text: string;
}

export type Reply = Answer<string, Notice>;

export interface Status {
  undo: boolean;
  redo: boolean;
  /** Whether edits go to a file. */
  file: boolean;
  /** Where the edits are, and any risk that they run there. */
  kept: string;
  risk: string;
  banner: string;
  /** Other versions of the drawing that are one click away. */
  offers: { key: string; text: string; accept: string; decline: string }[];
}

export interface Traits {
  _scene: Scene;
  _selected: Part;
  _analysis: Analysis;
  _status: Status;
  _examples: string[];
  height: number;
  compact: boolean;
  signs_enabled: boolean;
  suggestions: string[];
}

export const NOTHING: Part = { nodes: [], edges: [] };

/** An edge's identity. A confound has no direction. */
export function edgeKey([from, kind, to]: Edge): string {
  return JSON.stringify(kind === "<->" && to < from ? [to, kind, from] : [from, kind, to]);
}
