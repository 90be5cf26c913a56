import { contest } from "../contest.js";
import { loadLapack } from "../peers.js";

export async function measure({ shape, lapackSource, peak }) {
  return {
    ...(await contest(shape, { lapack: loadLapack(lapackSource), peak })),
    runtime: /Chrome\/\d+/.exec(navigator.userAgent)[0],
  };
}
