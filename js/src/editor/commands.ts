/** Everything that a button or a key can do. The bars, the keyboard and the help read this table. */

import type { Canvas } from "./canvas";
import type { Icon } from "./parts";
import { type Edge, edgeKey, type Kind, type Part, type Role, type Sign } from "./protocol";

export interface Command {
  label: string;
  about: string;
  /** As `keyName` spells them. The first is the one shown. */
  keys: string[];
  icon?: Icon;
  /** Whether it applies to this part of the graph; it always does by default. */
  when?(part: Part): boolean;
  pressed?(part: Part): boolean;
  run(part: Part): void;
}

export type Commands = ReturnType<typeof commands>;

export function commands(canvas: Canvas, open: { help(): void; text(): void; large(): void }) {
  const { store, camera, naming } = canvas;
  const oneNode = ({ nodes, edges }: Part) => nodes.length === 1 && !edges.length;
  const oneEdge = (kind: Kind) => (part: Part) =>
    !part.nodes.length && part.edges.length === 1 && part.edges[0][1] === kind;
  const replace = (replacing: Edge, edge: Edge) => {
    canvas.edit({ type: "link", edge, replacing });
    canvas.select({ edges: [edge, replacing] }); // whichever survives stays selected
  };

  const role = (role: Role, label: string, key: string, about: string): Command => ({
    label,
    about,
    keys: [key],
    when: ({ nodes }) => nodes.length > 0,
    pressed: ({ nodes }) => nodes.every((name) => store.get(name)?.roles.includes(role)),
    run: ({ nodes }) => canvas.edit({ type: "toggle", role, nodes }),
  });

  const sign = (sign: Sign, label: string, key: string, about: string): Command => ({
    label,
    about,
    keys: [key],
    icon: sign === "+" ? "plus" : "minus",
    when: ({ nodes, edges }) =>
      store.model.get("signs_enabled") &&
      !nodes.length &&
      edges.length > 0 &&
      edges.every((edge) => edge[1] === "->"),
    pressed: ({ edges }) => {
      const marked = store.state.signs.filter((mark) => mark[2] === sign);
      const keys = new Set(marked.map(([from, to]) => edgeKey([from, "->", to])));
      return edges.every((edge) => keys.has(edgeKey(edge)));
    },
    run: ({ edges }) => canvas.edit({ type: "sign", edges, sign }),
  });

  const link = (kind: Kind, label: string, key: string, about: string): Command => ({
    label,
    about,
    keys: [key],
    when: oneNode,
    run: ({ nodes }) => {
      canvas.select({ nodes });
      canvas.startLink(nodes[0], kind);
    },
  });

  const simple = (label: string, keys: string[], run: () => void, icon?: Icon): Command => ({
    label,
    about: label,
    keys,
    icon,
    run,
  });

  return {
    add: simple("Add node", ["N"], () => naming.add(canvas.freeSpot()), "plus"),
    arrow: link("->", "Draw arrow", "C", "Start an arrow; Enter ends it"),
    confound: link("<->", "Draw confound", "B", "Start a confound"),
    rename: {
      label: "Rename",
      about: "Rename the node",
      keys: ["R", "Enter", "F2"],
      icon: "pencil",
      when: oneNode,
      run: ({ nodes }) => naming.rename(nodes[0]),
    },
    remove: {
      label: "Delete",
      about: "Delete the selection",
      keys: ["Delete", "Backspace", "D"],
      icon: "bin",
      when: ({ nodes, edges }) => nodes.length + edges.length > 0,
      run: (part) => canvas.edit({ type: "delete", ...part }),
    },
    exposure: role("exposure", "Exposure", "E", "Exposure: the cause in question"),
    outcome: role("outcome", "Outcome", "O", "Outcome: what it may affect"),
    adjusted: role("adjusted", "Adjusted", "A", "Adjusted: held fixed"),
    latent: role("latent", "Latent", "U", "Latent: never measured"),
    selected: role("selected", "Selected", "S", "Selected: decides who is in the data"),
    intervened: role("intervened", "do()", "X", "do(): set from outside"),
    reverse: {
      label: "Reverse",
      about: "Reverse the arrow",
      keys: ["R"],
      icon: "reverse",
      when: oneEdge("->"),
      run: ({ edges: [edge] }) => replace(edge, [edge[2], "->", edge[0]]),
    },
    toConfound: {
      label: "Make confound",
      about: "Turn the arrow into a confound",
      keys: ["B"],
      icon: "confound",
      when: oneEdge("->"),
      run: ({ edges: [edge] }) => replace(edge, [edge[0], "<->", edge[2]]),
    },
    toArrow: {
      label: "Make arrow",
      about: "Turn the confound into an arrow",
      keys: ["B"],
      icon: "arrow",
      when: oneEdge("<->"),
      run: ({ edges: [edge] }) => {
        // The kernel lists causes before effects, so an arrow in that order makes no cycle.
        const [from, to] = store.state.nodes.filter(
          ({ name }) => name === edge[0] || name === edge[2],
        );
        replace(edge, [from.name, "->", to.name]);
      },
    },
    positive: sign("+", "Never negative", "P", "The effect is never negative"),
    negative: sign("-", "Never positive", "M", "The effect is never positive"),
    undo: simple("Undo", ["Ctrl+Z"], () => canvas.edit({ type: "undo" }), "undo"),
    redo: simple("Redo", ["Ctrl+Shift+Z", "Ctrl+Y"], () => canvas.edit({ type: "redo" }), "redo"),
    all: simple("Select all", ["Ctrl+A"], () =>
      canvas.select({ nodes: store.state.nodes.map((node) => node.name) }),
    ),
    layout: {
      ...simple(
        "Arrange",
        ["L"],
        () => canvas.edit({ type: "layout" }).then(() => canvas.fit()),
        "layout",
      ),
      about: "Arrange automatically",
    },
    zoomOut: simple("Zoom out", ["-"], () => camera.zoom(0.8), "zoomOut"),
    zoomIn: simple("Zoom in", ["+", "="], () => camera.zoom(1.25), "zoomIn"),
    fit: simple("Fit to view", ["F", "0"], () => canvas.fit(), "fit"),
    enlarge: simple("Enlarge", ["G"], open.large, "enlarge"),
    text: simple("Edit as text", ["T"], open.text),
    help: simple("Help", ["?"], open.help, "help"),
  } satisfies Record<string, Command>;
}

/** A key as this platform's keyboards print it. */
export function keyCap(key: string): string {
  return /Mac|iP/.test(navigator.userAgent) ? key.replace("Ctrl", "⌘").replace("Alt", "⌥") : key;
}
