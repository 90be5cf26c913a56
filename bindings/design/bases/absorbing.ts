import { noColumn } from "../../data/forms.js";
import { compose } from "../preconditioning/composite.js";
import { Joined } from "../preconditioning/joined.js";
import { Basis } from "./basis.js";
import { type Input, scalarTerms } from "./terms.js";

/**
 * A scalar basis beside absorbed factors, which it is not offered. They hold the constant, so it goes
 * without its own, as a later member of `concat` does. Their levels are the last inputs, and no term reads them.
 */
export function absorbing(basis: Basis, factors: readonly string[]): Basis {
  return new Basis(basis.kind, basis.description, (predictors, context) => {
    const names = predictors.map(({ name }) => name);
    const absorbed = factors.map((name): Input => {
      const column = names.lastIndexOf(name);
      if (column < 0) throw noColumn("x", name, names);
      return { column, levels: predictors[column].seen ?? [], open: true, absorbed: true };
    });
    const others = predictors.filter((_, k) => absorbed.every(({ column }) => column !== k));
    const { terms, groups } = basis.bind(others, { ...context, constant: "added" });
    const [parts] = groups;
    const [{ inputs, constant, sizes }] = parts;
    const kept = terms.filter((_, k) => k !== constant);
    return scalarTerms(kept, {
      size: kept.length,
      inputs: [...inputs, ...absorbed],
      constant: -1,
      // A formula's constant is in its first term.
      sizes: sizes?.map((size, t) => size - Number(t === 0 && constant >= 0)),
      ...compose(parts, (members) => new Joined(parts, members, [constant])),
    });
  });
}
