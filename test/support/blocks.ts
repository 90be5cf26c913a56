import { range } from "./numbers.js";

export const identity = (q) => range(q).map((a) => range(q).map((b) => Number(a === b)));

/** The q × m·q design of a scalar basis with these values, for coefficients in row-major order. */
export const repeated = (values, q) =>
  range(q).map((o) => values.flatMap((value) => range(q).map((k) => (k === o ? value : 0))));
