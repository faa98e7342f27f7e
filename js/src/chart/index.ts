import { liveWidget } from "../kernel/widget";
import { renderResults } from "./results";

export default liveWidget(() => renderResults);
