// A nonlinear formula, whose right side is plain arithmetic on columns and parameters.

import { list, show } from "../../core/errors.js";
import { type Expression, input, inputsOf } from "../../core/expression/expression.js";
import { print } from "../../core/expression/print.js";
import { type Formula, namesIn, parseFormula } from "../formula/formula.js";
import type { Compiler } from "../formula/frame.js";
import { type Lowering, PARAMETER } from "../formula/lower.js";
import { suggest } from "../formula/suggest.js";
import { fault, isCall, isName, type Node, quoteName } from "../formula/syntax.js";
import { numeric } from "../formula/typed.js";
import { type FrameColumn, numberColumn } from "../formula/variables.js";
import { isLinear } from "./linearity.js";
import { symbolic } from "./symbolic.js";

const TRUTHS = ["TRUE", "FALSE", "true", "false"];
const CONSTANTS = ["pi", ...TRUTHS];

const membersOf = (side: Node): readonly Node[] => (isCall(side, "cbind") ? side.args : [side]);

const nodesNamed = (node: Node, name: string): Node[] =>
  isName(node) && node.text === name ? [node] : node.args.flatMap((own) => nodesNamed(own, name));

/** Parsing costs more than a small fit, and most programs fit one formula again and again. */
let latest: { readonly text: string; readonly names: readonly string[] } | undefined;

/** The names that have a start, and then any others on the right side that are not columns. */
export function parametersOf(
  text: string,
  started: readonly string[],
  isColumn: (name: string) => boolean,
): string[] {
  if (latest?.text !== text) latest = { text, names: namesIn(parseFormula(text)[1]) };
  const { names } = latest;
  const truth = started.find((name) => TRUTHS.includes(name));
  if (truth) throw new RangeError(`${truth} is a constant, so it cannot name a parameter`);
  const unused = started.find((name) => !names.includes(name));
  if (unused !== undefined) {
    const others = names.filter((name) => !started.includes(name) && !isColumn(name));
    throw new RangeError(
      `start has ${show(unused)}, but the model does not.${suggest(unused, others)}`,
    );
  }
  const free = names.filter((name) => !isColumn(name) && !CONSTANTS.includes(name));
  return [...new Set([...started, ...free])];
}

/** Shorter names are alike by chance. */
const TELLING_LENGTH = 5;

/** Refuses a parameter without a start that is nearly the name of a column, unless the formula has that too. */
export function checkSpelling(
  text: string,
  unstarted: readonly string[],
  columns: () => readonly string[],
): void {
  for (const name of unstarted.filter(({ length }) => length >= TELLING_LENGTH)) {
    const sides = parseFormula(text);
    const used = sides.flatMap(namesIn);
    const advice = suggest(
      name,
      columns().filter((own) => !used.includes(own)),
      name.length < 8 ? 1 : 2,
    );
    if (!advice) continue;
    throw fault(
      nodesNamed(sides[1], name)[0],
      `there is no column ${show(name)}.${advice} If it is a parameter, give { start: { ${name}: … } }.`,
    );
  }
}

/** Refuses parameters that have no start, unless the model is linear in them all. */
export function checkStartable(
  text: string,
  expressions: readonly Expression[],
  unstarted: ReadonlyMap<number, string>,
  columns: () => readonly string[],
): void {
  const indices = [...unstarted.keys()];
  if (isLinear(expressions, indices)) return;
  const alone = indices.filter((k) => !isLinear(expressions, [k]));
  const culprit = indices.find((_, k) => !isLinear(expressions, indices.slice(0, k + 1)));
  const names = (alone.length > 0 ? alone : [culprit as number]).map((k) => unstarted.get(k) ?? "");
  const [subject, pronoun] =
    names.length > 1 ? ["are not columns", "them"] : ["is not a column", "it"];
  const company = alone.length > 0 ? "" : " together with the other parameters that have no start";
  const advice = names
    .map((name) =>
      suggest(
        name,
        columns().filter(({ length }) => length > 1 || name.length > 1),
      ),
    )
    .find(Boolean);
  throw fault(
    nodesNamed(parseFormula(text)[1], names[0])[0],
    `${list(names)} ${subject} of the data, and the model is not linear in ${pronoun}${company}. ` +
      `To fit ${pronoun}, give { start: { ${names.map((name) => `${name}: …`).join(", ")} } }.${advice ?? ""}`,
  );
}

/** Each column of x is a column of the data, or a test on its strings. */
function columnFor({ leaves }: Lowering, k: number): FrameColumn {
  const { columns, test, text } = leaves[k];
  const column = test ? undefined : columns[0];
  return { ...numeric(input(k)), column, key: text, name: column ?? text };
}

export const compileCurve: Compiler = ({ text, parameters = [] }, _, lowering): Formula => {
  const [left, right] = parseFormula(text);
  const [outputs, models] = [left, right].map(membersOf);
  if (outputs.length !== models.length || outputs.length === 0)
    throw fault(right, "each response needs a model, as in cbind(u, v) ~ cbind(a*t, b*t)");
  const [misplaced] = parameters.flatMap((name) => nodesNamed(left, name));
  if (misplaced) throw fault(misplaced, "the response cannot depend on a parameter");

  const expressions = models.map((node) => lowering.number(node));
  for (const { of, expression } of lowering.lessons.values()) {
    if (inputsOf(expression).some((k) => k >= PARAMETER))
      throw fault(of, "a statistic of the data cannot depend on a parameter");
  }
  const read = [...new Set(expressions.flatMap(inputsOf))].filter((k) => lowering.leaves[k]);
  const predictors = read.map((k) => columnFor(lowering, k));
  // What is yet to be learned has no name, and then the text is never used.
  const nameOf = (k: number): string =>
    quoteName(parameters[k - PARAMETER] ?? predictors[read.indexOf(k)]?.name ?? "");
  const plain = !isCall(left, "cbind");
  return {
    predictors,
    absorbed: 0,
    responses: outputs.map((node) => ({
      ...numberColumn(node, lowering),
      ...(node.label && { name: node.label }),
    })),
    plain,
    offset: null,
    basis: symbolic({
      name: "curve",
      parameters,
      inputs: predictors.map(({ name }) => name),
      expressions: expressions.map((own) => print(own, nameOf)),
      outputs: plain ? undefined : outputs.length,
    }),
    labels: parameters,
  };
};
