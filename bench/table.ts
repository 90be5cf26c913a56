// The benchmark's entries that also run in a page.

import type { Case } from "./contest.js";
import { CONSTRAINED } from "./constrained.js";
import { CURVES } from "./curves.js";
import { LASSO } from "./lasso.js";
import { LINEAR } from "./linear.js";
import { REWEIGHTED } from "./reweighted.js";
import { SMOOTHING } from "./smoothing.js";
import { VERTEX } from "./vertex.js";

export const CASES: Case[] = [
  ...LINEAR,
  ...CURVES,
  ...REWEIGHTED,
  ...VERTEX,
  ...CONSTRAINED,
  ...LASSO,
  ...SMOOTHING,
];
