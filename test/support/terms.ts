import { exact, multiply } from "./dyadic.js";
import { powers } from "./oracle.js";

/** The exact value of a term, from its name. */
export function termValue(name, row) {
  if (name === "(Intercept)") return exact(1);
  const factorValue = (own) => {
    const [column, level] = own.split("=");
    if (level !== undefined) return exact(Number(row[column] === level));
    const [, base, degree = 1] = /^(?:I\()?(\w)(?:\^(\d))?/.exec(own);
    return powers(row[base], Number(degree)).at(-1);
  };
  return name.split("*").map(factorValue).reduce(multiply);
}
