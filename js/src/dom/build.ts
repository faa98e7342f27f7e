// The one way to build elements. Describe them with `h` and `fill` a parent to match, or make
// one at once with `html` or `svg`. Strings only ever enter the page as text.

type Value = string | number | boolean | undefined;

export type Attributes = Record<string, Value | ((argument: never) => unknown)> & {
  /** Fills the element instead of its children; called on every `fill`. */
  draw?: (element: HTMLElement) => void;
};

interface Description {
  tag: keyof HTMLElementTagNameMap;
  attributes: Attributes;
  children: Child[];
}

export type Child = Description | Node | string | false | null | undefined;

/** Handlers and a control's state, which are set as properties. */
const PROPERTY = /^(on[a-z]+|value|checked|selectedIndex|disabled|required)$/;

const described = new WeakMap<Node, Description>();

export function h(
  tag: keyof HTMLElementTagNameMap,
  attributes: Attributes = {},
  ...children: Child[]
): Description {
  return { tag, attributes, children };
}

export function html<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
) {
  return set(fill(document.createElement(tag), ...children), attributes);
}

export function svg<Tag extends keyof SVGElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return set(fill(element, ...children), attributes);
}

/** The document of an element or, as in marimo, its shadow root. */
export const rootOf = (element: Element) => element.getRootNode() as Document | ShadowRoot;

/** Set attributes, touching only those that differ. `undefined` removes one. */
export function set<E extends Element>(element: E, attributes: Attributes): E {
  for (const [name, value] of Object.entries(attributes)) {
    if (PROPERTY.test(name)) {
      if (Reflect.get(element, name) !== value) Reflect.set(element, name, value);
    } else if (value === undefined) element.removeAttribute(name);
    else if (element.getAttribute(name) !== `${value}`) element.setAttribute(name, `${value}`);
  }
  return element;
}

/** Give a parent these children. Elements that stay keep their focus and what is being typed. */
export function fill<E extends Element>(parent: E, ...children: Child[]): E {
  for (const [index, child] of children.entries()) {
    const old: ChildNode | undefined = parent.childNodes[index];
    const node = nodeFor(child, old);
    if (!old) parent.append(node);
    else if (node !== old) old.replaceWith(node);
  }
  while (parent.childNodes.length > children.length) parent.lastChild?.remove();
  return parent;
}

function nodeFor(child: Child, old?: Node): Node {
  if (child instanceof Node) return child;
  if (child && typeof child === "object") return elementFor(child, old);
  // An absent child leaves an empty text, so that its neighbours keep their places.
  const data = child || "";
  return old instanceof Text && old.data === data ? old : new Text(data);
}

const shape = ({ tag, attributes }: Description) => [tag, ...Object.keys(attributes)].join();

function elementFor(next: Description, old?: Node): Node {
  const last = old && described.get(old);
  if (old && last === next) return old;
  const element = last && shape(last) === shape(next) ? (old as HTMLElement) : html(next.tag);
  const { draw, ...attributes } = next.attributes;
  const typing = element.matches("input:focus") && last?.attributes.value === attributes.value;
  if (typing) delete attributes.value;
  if (!draw) fill(element, ...next.children);
  set(element, attributes);
  described.set(element, next);
  draw?.(element);
  return element;
}
