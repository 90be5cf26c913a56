// The powers of the predictors in a term, read from its name.

import type { Fit } from "../index.js";

/** The names in a model. */
export type Named = Pick<Fit, "predictors" | "outputs" | "terms">;

type Powers = Map<string, number>;

/**
 * A term is a product of members, with `*` between them. Only a predictor or a whole power of it counts, also
 * after a shift. In any other function, such as a spline or `I(t / 86400000)`, it has lost its unit.
 */
export function powersIn({ predictors, outputs, terms }: Named): (term: string) => Powers {
  const numeric = new Set(predictors.flatMap(({ name, levels }) => (levels ? [] : name)));
  const factors = predictors.flatMap(({ name, levels }) =>
    levels ? [{ start: `${name}=`, levels: new Set(levels.map(String)) }] : [],
  );
  const isLevel = (member: string): boolean =>
    factors.some(
      ({ start, levels }) => member.startsWith(start) && levels.has(member.slice(start.length)),
    );
  const plain = (member: string): [string, number] | null => {
    if (numeric.has(member)) return [member, 1];
    const [base, power] = asPower(member);
    return numeric.has(base) ? [base, power] : null;
  };

  // Where each output has its own terms, their names start with the output's.
  const prefixOf = (term: string): string | undefined =>
    outputs.map((name) => `${name}:`).find((prefix) => term.startsWith(prefix));
  const prefixed = terms.every((term) => prefixOf(term) && !numeric.has(term));

  return (term) => {
    const powers: Powers = new Map();
    const pieces = (prefixed ? term.slice(prefixOf(term)?.length) : term).split("*");
    while (pieces.length > 0) {
      // A name or a level may have a * of its own, so the longest that is known comes first.
      const joined = pieces.map((_, k) => pieces.slice(0, pieces.length - k).join("*"));
      const known = joined.findIndex((own) => plain(own) ?? isLevel(own));
      const taken = known < 0 ? untilBalanced(pieces) : pieces.length - known;
      const member = pieces.splice(0, taken).join("*");
      const own = plain(member);
      for (const [name, power] of own ? [own] : inExpression(member))
        if (power > 0) powers.set(name, (powers.get(name) ?? 0) + power);
    }
    return powers;
  };
}

/** How many pieces it takes to close every bracket. */
function untilBalanced(pieces: readonly string[]): number {
  let depth = 0;
  const last = pieces.findIndex(
    (piece) => (depth += piece.split("(").length - piece.split(")").length) <= 0,
  );
  return last < 0 ? pieces.length : last + 1;
}

const NAME = String.raw`[\p{L}._$][\p{L}\p{M}\p{N}._$]*|${"`(?:\\\\.|[^`\\\\])*`"}`;
const NUMBER = String.raw`[\d.]+(?:e[-+]?\d+)?`;
/** Such as `t`, `as.numeric(t)` and `t - min(t)`. */
const SHIFTED = String.raw`(?:as\.numeric\((${NAME})\)|(${NAME}))(?: [-+] (?:${NUMBER}|(?:min|max|mean)\((?:${NAME})\)))?`;

function asPower(text: string): [base: string, power: number] {
  const [, base = text, power = "1"] = /^(.*)\^(\d+)$/s.exec(text) ?? [];
  return [base, Number(power)];
}

/** Of `I(a * b^2)`, `(a - 1)^2` and the like, in which each factor is a power of a predictor or of a shifted one. */
function inExpression(member: string): [string, number][] {
  const [head, outer] = asPower(member);
  const body = /^I?\((.*)\)$/s.exec(head)?.[1] ?? (head.startsWith("as.numeric(") ? head : "");
  const factors = body.split(" * ");
  const powers = factors.map((factor): [string, number] | null => {
    const [base, power] = asPower(factor);
    const inner = /^\((.*)\)$/s.exec(base)?.[1];
    const [whole, cast, name = cast] = new RegExp(`^${SHIFTED}$`, "isu").exec(inner ?? base) ?? [];
    // Without brackets, a shift is the outermost operation.
    const isBare = whole === name || whole === `as.numeric(${name})`;
    if (!whole || !(inner || isBare || base === body)) return null;
    return [
      name.startsWith("`") ? name.slice(1, -1).replace(/\\(.)/gs, "$1") : name,
      power * outer,
    ];
  });
  return powers.every((own) => own !== null) ? powers : [];
}
