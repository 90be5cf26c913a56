// Multiplies a sum of products out into atoms, collects like terms, and arranges them as one expression.

import { append } from "../../core/arrays.js";
import { type DoubleDouble, plus, times } from "../../core/double-double.js";
import { count } from "../../core/errors.js";
import { apply, equals, type Expression, number } from "../../core/expression/expression.js";
import { print } from "../../core/expression/print.js";
import { tabulate } from "../../core/numbers.js";
import {
  type Atom,
  type Column,
  type Family,
  type Form,
  type Piece,
  product,
  shortest,
} from "./family.js";
import type { Term } from "./forms.js";

const MAX_SUMMANDS = 20_000;

/** Horner's scheme is nested no deeper than this at a stretch, since R allows only 50 open brackets. */
const MAX_NESTING = 16;

type Factor = Atom | Column;

interface Summand {
  readonly coefficient: DoubleDouble;
  readonly factors: readonly Factor[];
}

export function checkSummands(summands: number): void {
  if (summands > MAX_SUMMANDS) {
    throw new RangeError(
      `equation() is limited to ${count(MAX_SUMMANDS, "term")} when written out, and this model has more. ` +
        "To carry it elsewhere, use toJSON().",
    );
  }
}

const columnOf = ({ factors }: Summand, family: Family): Column | undefined =>
  factors.find((factor): factor is Column => "family" in factor && factor.family === family);

const without = ({ coefficient, factors }: Summand, factor?: Factor): Summand => ({
  coefficient,
  factors: factors.filter((own) => own !== factor),
});

/** A number that is only a few roundoffs from a short one is taken for it, even without any slack. */
function tidy(value: number, slack: number): number {
  const short = Number(value.toPrecision(10));
  const near = Math.abs(short - value) <= 2 * Number.EPSILON * Math.abs(value);
  return shortest(near ? short : value, slack);
}

/** sum + multiple·factors, without zeros, ones or a sign after a plus. */
function plusMultiple(
  sum: Expression,
  multiple: number,
  factors: readonly Expression[],
): Expression {
  const term = (value: number): Expression => product(number(value), ...factors);
  if (multiple === 0) return sum;
  if (!equals(sum, 0))
    return apply(multiple < 0 ? "subtract" : "add", sum, term(Math.abs(multiple)));
  return multiple === -1
    ? product(apply("negate", factors[0] ?? number(1)), ...factors.slice(1))
    : term(multiple);
}

/** c₀ + f₀·(c₁ + f₁·(c₂ + …)), where each f is a list of factors. */
function horner(c: readonly Expression[], f: readonly (readonly Expression[])[]): Expression {
  if (c.length > MAX_NESTING) {
    const stretches = <T>(list: readonly T[]): T[][] =>
      tabulate(Math.ceil(c.length / MAX_NESTING), (k) =>
        list.slice(k * MAX_NESTING, (k + 1) * MAX_NESTING),
      );
    const factors = stretches(f);
    return horner(
      stretches(c).map((own, k) => horner(own, factors[k])),
      factors.map((own) => own.flat()),
    );
  }
  return c.reduceRight((inner, outer, j) => {
    if (inner.op === "number") return plusMultiple(outer, inner.value, f[j]);
    const rest = product(...f[j], inner);
    return equals(outer, 0) ? rest : apply("add", outer, rest);
  });
}

/** The piece that x falls in, by bisection. */
function select(x: Expression, pieces: Form, write: (piece: Piece) => Expression): Expression {
  const half = pieces.length >> 1;
  if (half === 0) return write(pieces[0]);
  const below = apply("less", x, number(pieces[half].from as number));
  return apply(
    "ifelse",
    below,
    select(x, pieces.slice(0, half), write),
    select(x, pieces.slice(half), write),
  );
}

class Writer {
  private readonly ids = new Map<Family | Atom | string, number>();
  private written = 0;

  /** @param unit Multiplies every coefficient. */
  constructor(
    private readonly forms: ReadonlyMap<Family, Form>,
    private readonly unit: number,
  ) {}

  /** @param slack How far the sum may be moved for the sake of shorter numbers. */
  write(given: readonly Summand[], slack: number): Expression {
    const summands = this.expand(given, (family) => {
      const form = this.forms.get(family) as Form;
      return form.length > 1 || form[0].chain ? undefined : form[0];
    });
    const parts: Expression[] = [];
    let rest = summands;
    const nested = new Set(
      summands.flatMap(({ factors }) =>
        factors.flatMap((own) => ("family" in own ? own.family : [])),
      ),
    );
    const share = slack / (nested.size + 1);
    for (const family of nested) {
      const [inside, outside] = this.partition(rest, family);
      if (inside.length > 0) parts.push(this.piecewise(inside, family, share));
      rest = outside;
    }
    return parts
      .filter((part) => !equals(part, 0))
      .reduce(
        (sum, part) => (equals(sum, 0) ? part : apply("add", sum, part)),
        this.flat(rest, share),
      );
  }

  /** Atoms that read the same are the same. */
  private keyOf({ factors }: Pick<Summand, "factors">): string {
    const idOf = (key: Family | Atom | string): number => {
      if (!this.ids.has(key)) {
        const isAtom = typeof key === "object" && "expression" in key;
        this.ids.set(key, isAtom ? idOf(print(key.expression, (k) => `#${k}`)) : this.ids.size);
      }
      return this.ids.get(key) as number;
    };
    return factors
      .map((own) => ("family" in own ? `${idOf(own.family)}:${own.index}` : idOf(own)))
      .join();
  }

  /** Replaces the columns of the families that are given a piece by their atoms there. */
  private expand(
    summands: readonly Summand[],
    pieceOf: (family: Family) => Piece | undefined,
  ): Summand[] {
    const collected = new Map<string, Summand>();
    const visit = (
      coefficient: DoubleDouble,
      factors: Factor[],
      [next, ...rest]: readonly Factor[],
    ): void => {
      const piece = next && "family" in next && pieceOf(next.family);
      if (piece) {
        for (const [atom, multiple] of piece.columns.get(next.index) ?? [])
          visit(times(coefficient, multiple), atom ? [...factors, atom] : factors, rest);
      } else if (next) {
        visit(coefficient, [...factors, next], rest);
      } else {
        const key = this.keyOf({ factors });
        const sum = plus(coefficient, collected.get(key)?.coefficient ?? [0, 0]);
        checkSummands(collected.set(key, { coefficient: sum, factors }).size);
      }
    };
    for (const { coefficient, factors } of summands) visit(coefficient, [], factors);
    return [...collected.values()];
  }

  /** The summands that have a column of a family, or differ from one that has only by that; and the others. */
  private partition(summands: readonly Summand[], family: Family): [Summand[], Summand[]] {
    const margin = (own: Summand): string => this.keyOf(without(own, columnOf(own, family)));
    const margins = new Set(summands.filter((own) => columnOf(own, family)).map(margin));
    const inside = new Set(summands.filter((own) => margins.has(margin(own))));
    return [[...inside], summands.filter((own) => !inside.has(own))];
  }

  private piecewise(summands: readonly Summand[], family: Family, slack: number): Expression {
    const byColumn = new Map<number, Summand[]>();
    for (const own of summands) append(byColumn, columnOf(own, family)?.index ?? -1, own);
    return select(family.x, this.forms.get(family) as Form, (piece) => {
      const live = [-1, ...piece.columns.keys()].flatMap((k) => byColumn.get(k) ?? []);
      const expanded = this.expand(live, (own) => (own === family ? piece : undefined));
      const { chain } = piece;
      if (!chain) return this.write(expanded, slack);

      const atoms = chain.map(([atom]) => atom);
      const byAtom = new Map<Factor | undefined, Summand[]>();
      for (const own of expanded) {
        const atom = own.factors.find((factor) => atoms.includes(factor as Atom));
        append(byAtom, atom, without(own, atom));
      }
      const coefficients = [undefined, ...atoms].map((atom) =>
        this.write(byAtom.get(atom) ?? [], slack / (atom?.size ?? 1) / (atoms.length + 1)),
      );
      return horner(
        coefficients,
        chain.map(([, factor]) => [factor]),
      );
    });
  }

  /** A sum of products of atoms, with the constant first. */
  private flat(summands: readonly Summand[], slack: number): Expression {
    checkSummands((this.written += summands.length));
    const isConstant = ({ factors }: Summand): number => Number(factors.length === 0);
    return [...summands]
      .sort((a, b) => isConstant(b) - isConstant(a))
      .reduce((sum, { coefficient: [coefficient], factors }) => {
        const atoms = factors as readonly Atom[];
        const size = atoms.reduce((all, { size }) => all * size, summands.length);
        const value = tidy(coefficient * this.unit, (slack * this.unit) / size);
        return plusMultiple(
          sum,
          value,
          atoms.map(({ expression }) => expression),
        );
      }, number(0));
  }
}

/** The sum of some terms times a unit, give or take `slack` such units. */
export function writeSum(
  terms: readonly Term[],
  forms: ReadonlyMap<Family, Form>,
  unit: number,
  slack: number,
): Expression {
  const summands = terms.map(({ coefficient, columns }): Summand => ({
    coefficient: [coefficient, 0],
    factors: columns,
  }));
  return new Writer(forms, unit).write(summands, slack);
}
