import { checkOptions } from "../core/checks.js";
import { show } from "../core/errors.js";
import { checkSpelling } from "../design/curves/formula.js";
import { expand } from "../design/formula/expand.js";
import { namesIn, parseFormula, readAbsorbed } from "../design/formula/formula.js";
import { isName, isOperator, type Node } from "../design/formula/syntax.js";
import { factorArguments } from "../design/formula/variables.js";

/** A column that a formula names. */
export interface FormulaColumn {
  readonly name: string;
  /**
   * A `"factor"` occurs only in `factor()` and its like, so any value is a level. A `"removed"` one is in no
   * term, as in `y ~ . - id`: it must exist, but is never read.
   */
  readonly role: "value" | "factor" | "absorbed" | "removed";
}

export interface FormulaColumnOptions {
  /** The columns that the data have. `.` stands for them, and they hide constants such as `pi`. */
  readonly columns?: readonly string[];
  /** With `start`, the formula is nonlinear. Names on its right that are here, or not among `columns`, are parameters. */
  readonly start?: Readonly<Record<string, number>>;
}

const CONSTANTS = ["TRUE", "FALSE", "true", "false", "T", "F", "pi"];

/** From the weakest claim on a column to the strongest. */
const ROLES = ["removed", "factor", "absorbed", "value"] as const;

/** The columns that a formula needs, so that a source can be asked for those alone. */
export function formulaColumns(formula: string, options?: FormulaColumnOptions): FormulaColumn[] {
  checkOptions("formulaColumns()'s options", options, ["columns", "start"]);
  if (typeof formula !== "string")
    throw new TypeError(`formula must be a string, got ${show(formula)}`);
  const { columns = [], start } = options ?? {};
  const [left, right] = parseFormula(formula);
  const roles = new Map<string, FormulaColumn["role"]>();
  const claim = (names: readonly string[], role: FormulaColumn["role"]): void => {
    for (const name of names) {
      if (CONSTANTS.includes(name) && !columns.includes(name)) continue;
      if (ROLES.indexOf(role) >= ROLES.indexOf(roles.get(name) ?? role)) roles.set(name, role);
    }
  };
  const claimFactor = (node: Node, role: FormulaColumn["role"]): void =>
    claim(namesIn(node), isName(node) ? role : "value");

  claim(namesIn(left), "value");
  if (start) {
    const isColumn = (name: string): boolean =>
      columns.includes(name) && !Object.hasOwn(start, name);
    const names = namesIn(right);
    claim(names.filter(isColumn), "value");
    const unstarted = names.filter(
      (name) => !columns.includes(name) && !Object.hasOwn(start, name),
    );
    checkSpelling(formula, unstarted, () => columns);
  } else {
    const [body, after] = isOperator(right, "|") ? right.args : [right];
    for (const node of after ? readAbsorbed(after) : []) claimFactor(node, "absorbed");
    const others = columns.filter((name) => !roles.has(name));
    // Before the columns are known, something must stand for them, or `x * .` would be refused.
    const { variables, terms, offsets } = expand(body, () => (columns.length > 0 ? others : [""]));
    const used = new Set(terms.flat());
    variables.forEach((node, v) => {
      const { x } = factorArguments(node);
      if (used.has(v)) claimFactor(x, x === node ? "value" : "factor");
      else claim(namesIn(node), "removed");
    });
    claim(offsets.flatMap(namesIn), "value");
  }
  return [...roles].flatMap(([name, role]) => (name === "" ? [] : { name, role }));
}
