/** The state that all views share: the kernel's last word, plus the edits it has yet to answer. */

import type { AnyModel } from "@anywidget/types";
import { type Connection, GONE } from "../kernel/connection";
import {
  type Edge,
  edgeKey,
  NOTHING,
  type Notice,
  type Part,
  type Reply,
  type Request,
  type Scene,
  type Traits,
} from "./protocol";

interface State extends Scene {
  selected: Part;
}

const DISCONNECTED = { ...NOTHING, text: GONE };

export class Store {
  state!: State;
  readonly events = new EventTarget();
  private readonly pending = new Set<Request>();

  constructor(
    readonly model: AnyModel<Traits>,
    private readonly connection: Connection,
  ) {
    model.on("change", () => this.refresh());
    model.on("msg:custom", ({ notice }) => notice && this.tell({ ...NOTHING, text: notice }));
    this.refresh();
  }

  /** Whether the kernel still owes an answer to an edit. */
  get waiting(): boolean {
    const reads = ["select", "export", "refresh"];
    return [...this.pending].some((request) => !reads.includes(request.type));
  }

  get(name: string) {
    return this.state.nodes.find((node) => node.name === name);
  }

  /** Show an edit at once and send it. If the kernel refuses, it disappears again. */
  async request(request: Request): Promise<Reply> {
    const answered = this.connection.request<string, Notice>(request);
    this.pending.add(request);
    this.refresh("local");
    const reply = await answered;
    this.pending.delete(request);
    this.refresh();
    if (!reply.gone) return reply;
    this.tell(DISCONNECTED);
    return { refusal: DISCONNECTED };
  }

  refresh(origin: "local" | "kernel" = "kernel") {
    const confirmed = { ...this.model.get("_scene"), selected: this.model.get("_selected") };
    const state = [...this.pending].reduce(foresee, confirmed);
    const names = new Set(state.nodes.map((node) => node.name));
    const edges = state.edges.filter(([from, , to]) => names.has(from) && names.has(to));
    const keys = new Set(edges.map(edgeKey));
    const selected = {
      nodes: state.selected.nodes.filter((name) => names.has(name)),
      edges: state.selected.edges.filter((edge) => keys.has(edgeKey(edge))),
    };
    this.state = { ...state, edges, selected };
    this.events.dispatchEvent(new CustomEvent("change", { detail: origin }));
  }

  private tell(notice: Notice) {
    this.events.dispatchEvent(new CustomEvent("notice", { detail: notice }));
  }
}

/** How an edit will look. The kernel's state may hold it already, so repeating one is harmless. */
function foresee(state: State, request: Request): State {
  const { nodes, edges, selected } = state;
  const without = (gone: (Edge | undefined)[]) => {
    const keys = new Set(gone.map((edge) => edge && edgeKey(edge)));
    return edges.filter((edge) => !keys.has(edgeKey(edge)));
  };
  switch (request.type) {
    case "select":
      return { ...state, selected: { nodes: request.nodes, edges: request.edges } };
    case "add": {
      const { name, at, edge } = request;
      if (nodes.some((node) => node.name === name)) return state;
      const added = [...nodes, { name, at, roles: [] }];
      return { ...state, nodes: added, edges: edge ? [...edges, edge] : edges };
    }
    case "move": {
      const places = new Map(request.places);
      const moved = nodes.map((node) => ({ ...node, at: places.get(node.name) ?? node.at }));
      return { ...state, nodes: moved };
    }
    case "link":
      return { ...state, edges: [...without([request.edge, request.replacing]), request.edge] };
    case "delete": {
      const kept = nodes.filter((node) => !request.nodes.includes(node.name));
      return { ...state, nodes: kept, edges: without(request.edges) };
    }
    case "rename": {
      if (nodes.some((node) => node.name === request.name)) return state;
      const now = (name: string) => (name === request.old ? request.name : name);
      return {
        ...state,
        nodes: nodes.map((node) => ({ ...node, name: now(node.name) })),
        edges: edges.map(([from, kind, to]) => [now(from), kind, now(to)]),
        selected: { ...selected, nodes: selected.nodes.map(now) },
      };
    }
    default:
      return state;
  }
}
