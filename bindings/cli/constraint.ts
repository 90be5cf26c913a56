// A linear constraint as it is typed, such as `a + 2*b <= 1` or `a = b`.

import type { Constraint } from "../index.js";
import { InvalidArgumentError } from "./libraries.js";

const NUMBER = String.raw`(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?`;
const NAME = "`([^`]+)`|([^-+*<>=`\\s][^-+*<>=`]*)";
/** A relation or a sign, and then a number, a term, or a number times a term. */
const SUMMAND = new RegExp(
  String.raw`\s*([<>=]?=)?\s*([-+])?\s*(?:(${NUMBER})\s*(?=[-+<>=]|$)|(?:(${NUMBER})\s*\*\s*)?(?:${NAME})\s*)`,
  "giy",
);

/** The option may be repeated. */
export function constraint(text: string, earlier: Constraint[] = []): Constraint[] {
  const summands = [...text.matchAll(SUMMAND)];
  const relations = summands.flatMap(([, relation]) => relation ?? []);
  const isSum = summands.every(([, relation, sign], k) => (k > 0 ? relation || sign : !relation));
  const terms = new Map<string, number>();
  let [side, limit] = [1, 0];
  for (const [, relation, sign, constant, factor = "1", quoted, bare] of summands) {
    if (relation) side = -1;
    const multiple = (sign === "-" ? -side : side) * Number(constant ?? factor);
    const name = quoted ?? bare?.trim();
    if (name === undefined) limit -= multiple;
    else terms.set(name, (terms.get(name) ?? 0) + multiple);
  }
  const isWhole = summands.map(([whole]) => whole).join("") === text;
  if (!isWhole || !isSum || relations.length !== 1 || terms.size === 0)
    throw new InvalidArgumentError(
      "It must compare two sums of terms by =, <= or >=, as in 'a + 2*b <= 1'. A term with any of - + * < > = in its name goes in backticks.",
    );
  const kind = relations[0] === "<=" ? "upper" : relations[0] === ">=" ? "lower" : "equals";
  return [...earlier, { terms: Object.fromEntries(terms), [kind]: limit }];
}
