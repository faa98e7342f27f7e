/** The front end of `cqnb.DagEditor`. It draws and reports edits; Python does the reasoning. */

import type { AnyModel } from "@anywidget/types";
import { liveWidget } from "../kernel/widget";
import type { Traits } from "./protocol";
import { Store } from "./store";
import { mount } from "./view";
import "./frame.css";
import "./drawing.css";
import "./panel.css";

export default liveWidget((connection, model) => {
  const store = new Store(model as AnyModel<Traits>, connection);
  return ({ el, signal }) => mount(store, el, signal);
});
