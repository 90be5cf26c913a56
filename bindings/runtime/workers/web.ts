import { source } from "../generated/worker.js";
import type { Platform } from "./pool.js";

const BOOT = `${source}
gramfit.serve({
  post: (message, transfer) => postMessage(message, transfer),
  listen: (receive) => addEventListener("message", ({ data }) => receive(data)),
});
addEventListener("messageerror", () => { throw new Error("a message could not be read"); });
addEventListener("unhandledrejection", ({ reason }) => { throw reason; });`;

const NOT_LOADED = "it could not be loaded. A Content Security Policy must allow worker-src blob:";

let url: string | undefined;

/** Web Workers. */
export const web: Platform = {
  threads: () => globalThis.navigator?.hardwareConcurrency || 2,

  spawn(died) {
    url ??= URL.createObjectURL(new Blob([BOOT], { type: "text/javascript" }));
    const worker = new Worker(url);
    worker.onerror = (event) => {
      event.preventDefault();
      died(event.message || NOT_LOADED);
    };
    worker.onmessageerror = () => died("its message could not be read");
    return {
      post: (message, transfer) => worker.postMessage(message, transfer),
      listen: (receive) => worker.addEventListener("message", ({ data }) => receive(data)),
      hold: () => {},
      terminate: () => worker.terminate(),
    };
  },
};
