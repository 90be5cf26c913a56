// Criteria from their descriptions, which is how they are stored and sent to workers.

import type { JsonReader } from "../../core/json.js";
import { absolute, minimax, quantile } from "../vertex/criteria.js";
import type { Criterion } from "./criterion.js";
import { binomial } from "./families/binomial.js";
import { gamma } from "./families/gamma.js";
import { poisson } from "./families/poisson.js";
import { bisquare } from "./losses/bisquare.js";
import { huber } from "./losses/huber.js";

/** Each maker checks its argument as it would a caller's. */
const MAKERS: Record<string, (description: never) => Criterion> = {
  huber: ({ k }) => huber(k),
  bisquare: () => bisquare(),
  quantile: ({ tau }) => quantile(tau),
  absolute: () => absolute(),
  minimax: () => minimax(),
  binomial: ({ link }) => binomial({ link }),
  poisson: () => poisson(),
  gamma: ({ link }) => gamma({ link }),
};

export function restoreCriterion(saved: JsonReader): Criterion {
  return MAKERS[saved.get("name").choice(Object.keys(MAKERS))](saved.value as never);
}
