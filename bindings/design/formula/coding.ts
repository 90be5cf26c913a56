// From a formula's terms to a basis: which variables are measured from a constant in each term.
//
// A term's *margin* for one of its variables is the term without it. For a factor, R's rule chooses between
// contrasts and a full set of indicators, and that decides the coefficients. For a number it is only a matter
// of the working basis, which can be centred if the margin is there to take up the difference.

import type { ScalarBasis } from "../bases/basis.js";
import { on } from "../bases/combinators.js";
import { interactions } from "../bases/interactions.js";
import { powers, reordered, rising } from "../bases/powers.js";
import { INTERCEPT } from "../bases/terms.js";
import type { Range } from "../preconditioning/blocks.js";
import type { FrameColumn, Member, Variable } from "./variables.js";

/** A term's variables in order, each with whether it is relative to a constant. */
type Coded = Map<number, boolean>;

class Model {
  readonly terms: Coded[];
  private readonly positions: Map<string, number>;

  constructor(terms: readonly (readonly number[])[]) {
    this.terms = terms.map((term) => new Map(term.map((v) => [v, true])));
    this.positions = new Map(terms.map((term, t) => [String(term), t]));
  }

  /** The position of a term with one of its variables replaced by any others, or −1. */
  find(term: Coded, v: number, ...others: number[]): number {
    const variables = [...others, ...term.keys()].filter((own) => own !== v);
    return this.positions.get(String(variables.sort((a, b) => a - b))) ?? -1;
  }

  /** Whether the term at a position exists, and codes all but one variable of another as that does. */
  agrees(position: number, term: Coded, v: number): boolean {
    return (
      position >= 0 && [...term].every(([u, own]) => u === v || this.terms[position].get(u) === own)
    );
  }

  /** The position of a term with just this coding, or −1. */
  private positionOf(term: Coded): number {
    const position = this.find(term, -1);
    return this.agrees(position, term, -1) ? position : -1;
  }

  /** Whether a term's margin is a sum of earlier columns, by way of a factor's levels. `Blocks` finds that sum. */
  sumsToMargin(term: Coded, v: number, factors: readonly number[]): boolean {
    const margin = new Map([...term].filter(([u]) => u !== v));
    const at = (u: number, coding?: boolean): number =>
      this.positionOf(
        new Map(
          coding === undefined
            ? [...margin].filter(([own]) => own !== u)
            : [...margin, [u, coding]],
        ),
      );
    return factors.some((u) =>
      margin.has(u)
        ? !margin.get(u) && at(u, true) >= 0 && at(u) >= 0
        : at(u, false) >= 0 && at(u, false) < this.find(term, -1),
    );
  }

  /** The position of the term that has u, centred, in place of v and is otherwise the same, or −1. */
  sibling(term: Coded, v: number, u: number): number {
    const at = this.find(term, v, u);
    return this.agrees(at, term, v) && this.terms[at].get(u) ? at : -1;
  }

  /** The terms of a variable. */
  uses(v: number): Coded[] {
    return this.terms.filter((term) => term.has(v));
  }
}

/** A factor has contrasts if its margin is part of an earlier term. Without an intercept, the first one makes up for it. */
function codeFactors(model: Model, variables: readonly Variable[]): void {
  const { terms } = model;
  let wanting = terms[0]?.size !== 0;
  terms.forEach((term, t) => {
    for (const v of term.keys()) {
      if (variables[v].role !== "factor") continue;
      const margin = [...term.keys()].filter((u) => u !== v);
      const spanned =
        margin.length === 0 ||
        model.find(term, v) >= 0 ||
        terms.some((earlier, s) => s < t && margin.every((u) => earlier.has(u)));
      term.set(v, spanned && !wanting);
      wanting = false;
    }
  });
}

/** A number stays centred where it can. It gives that up in a margin too, if a factor or a curve needs the two alike. */
function centreNumbers(model: Model, variables: readonly Variable[]): void {
  const factors = [...variables.keys()].filter((v) => variables[v].role === "factor");
  for (let changed = true; changed;) {
    changed = false;
    const uncentre = (term: Coded, v: number): void => {
      changed ||= term.get(v) === true;
      term.set(v, false);
    };
    for (const term of model.terms) {
      for (const [v, relative] of term) {
        const margin = model.find(term, v);
        if (!relative || model.agrees(margin, term, v)) continue;
        if (variables[v].role === "number") {
          if (!model.sumsToMargin(term, v, factors)) uncentre(term, v);
        } else {
          for (const [u, own] of model.terms[margin] ?? []) {
            if (variables[u].role === "number" && own !== term.get(u))
              for (const each of [term, model.terms[margin]]) uncentre(each, u);
          }
        }
      }
    }
  }
}

/**
 * The variables x, I(x^2) … for as long as each of their centred terms is also there with a lower power.
 * They are then one polynomial, whose powers are never formed and so never rounded.
 */
function findPowers(model: Model, variables: readonly Variable[], x: number): number[] {
  const family = [x];
  const [base, exponent] = variables[x].power ?? [];
  while (exponent === 1) {
    const lower = family[family.length - 1];
    const v = variables.findIndex(
      ({ power }) => power?.[1] === family.length + 1 && power[0].key === base?.key,
    );
    const centred = model.terms.filter((term) => term.get(v));
    const hasLower = (term: Coded): boolean =>
      !family.some((u) => term.has(u)) && model.sibling(term, v, lower) >= 0;
    if (centred.length === 0 || !centred.every(hasLower)) break;
    family.push(v);
  }
  return family;
}

/** The polynomial of such a family, with working columns that are nested in the order of its terms. */
function polynomialOf(model: Model, family: readonly number[]): ScalarBasis {
  const precedes = (u: number, v: number): boolean =>
    model.terms.every((term, t) => {
      const at = term.get(v) ? model.sibling(term, v, u) : NaN;
      return !(at < 0 || at >= t);
    });
  const before = family.map((v) => family.flatMap((u, j) => (precedes(u, v) ? j + 1 : [])));
  const inTurn = before.every((own, k) => k === 0 || own.includes(k));
  return inTurn ? rising(family.length) : reordered([[], ...before]);
}

/** A product of copies costs as much as they are many. */
const MAX_COPIES = 25;

/** Whether a variable is a higher power beside another of the same column, against which its rounding would tell. */
function isAmongPowers(variables: readonly Variable[], v: number): boolean {
  const [base, exponent = 1] = variables[v].power ?? [];
  return (
    exponent > 1 &&
    exponent <= MAX_COPIES &&
    variables.some(({ power }, u) => u !== v && power?.[0].key === base?.key)
  );
}

/** The base of some powers, under the name that it has if it is also a variable by itself. */
function asWritten(variables: readonly Variable[], base: FrameColumn): FrameColumn {
  const first = variables.find(({ power }) => power?.[1] === 1 && power[0].key === base.key);
  return first?.power?.[0] ?? base;
}

/**
 * @param terms The intercept is the one without variables.
 * @param place Gives a column its position in the model frame.
 */
export function codeTerms(
  variables: readonly Variable[],
  terms: readonly (readonly number[])[],
  place: (column: FrameColumn) => number,
): ScalarBasis {
  const model = new Model(terms);
  codeFactors(model, variables);
  centreNumbers(model, variables);
  const families = new Map<number, number[]>();
  if (variables.some(({ power }) => power?.[1] === 2)) {
    for (const x of variables.keys()) {
      const family = findPowers(model, variables, x);
      for (const v of family.length > 1 ? family : []) families.set(v, family);
    }
  }

  const [bases, relatives, names]: [ScalarBasis[], boolean[], (string[] | null)[]] = [[], [], []];
  const origins: number[] = [];
  const members = new Map<string, number>();
  const rangeOf = ([v, relative]: [number, boolean]): Range => {
    const family = relative ? families.get(v) : undefined;
    const key = String([family?.[0] ?? v, relative]);
    if (!members.has(key)) {
      const isWhole = (): boolean =>
        terms[0].length === 0 &&
        model.find(new Map(), -1, v) >= 0 &&
        model.uses(v).every((own) => own.get(v));
      const [base, exponent] = (variables[family?.[0] ?? v].power ?? []) as [FrameColumn, number];
      const exact = family
        ? polynomialOf(model, family)
        : isAmongPowers(variables, v) && powers(relative ? [0, exponent] : [exponent]);
      const [basis, columns]: Member = exact
        ? [exact, [asWritten(variables, base)]]
        : variables[v].member(relative, isWhole);
      members.set(key, bases.push(on(columns.map(place), basis)) - 1);
      relatives.push(relative);
      origins.push(v);
      const labels = (family ?? [v]).map((own) => variables[own].label);
      names.push(exact ? (relative ? [INTERCEPT, ...labels] : labels) : null);
    }
    const m = members.get(key) as number;
    return family ? [m, family.indexOf(v) + 1] : [m];
  };
  const ranges = model.terms.map((term) => Array.from(term, rangeOf));
  return interactions(bases, { relative: relatives, variables: origins, terms: ranges, names });
}
