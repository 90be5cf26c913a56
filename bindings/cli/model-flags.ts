// The flags that describe a model, and the library's options for them.

import type { FileFitOptions } from "../files/node.js";
import {
  absolute,
  binomial,
  bisquare,
  type Constraint,
  elasticNet,
  exponential,
  type Family,
  gamma,
  gaussian,
  huber,
  lasso,
  logistic,
  type Loss,
  michaelisMenten,
  minimax,
  type Model,
  type Penalty,
  poisson,
  power,
  quantile,
  roughness,
  sinusoid,
} from "../index.js";
import { constraint } from "./constraint.js";
import { type Command, InvalidArgumentError, Option } from "./libraries.js";
import { assignments, choice, count, lambdaOr, names, numberIn } from "./values.js";

type Limits = number | Record<string, number>;

export interface ModelFlags {
  readonly weights?: string;
  readonly loss?: Loss;
  readonly family?: keyof typeof FAMILIES;
  readonly link?: string;
  readonly start?: Record<string, number>;
  readonly nonlinear?: boolean;
  readonly curve?: keyof typeof CURVES;
  readonly baseline?: boolean;
  readonly maxIterations?: number;
  readonly lower?: Limits;
  readonly upper?: Limits;
  readonly constraint?: Constraint[];
  readonly ridge?: number | "gcv";
  readonly lasso?: number | "cv";
  readonly mix?: number;
  readonly folds?: number;
  readonly rule?: "min" | "1se";
  readonly standardize?: boolean;
  readonly roughness?: number | number[] | "gcv";
  readonly se?: string;
  readonly cluster?: string[];
  readonly lags?: number;
}

const LOSSES: Record<string, (value?: number) => Loss> = {
  huber,
  bisquare,
  quantile: (tau) => quantile(tau as number),
  absolute,
  minimax,
};

/** Each with its links, of which the first is the default. */
const FAMILIES = {
  binomial: [binomial, "logit", "probit", "cloglog"],
  poisson: [poisson, "log"],
  gamma: [gamma, "log", "inverse"],
} as const;

const CURVES = {
  exponential,
  power,
  logistic,
  "log-logistic": (): Model => logistic({ log: true }),
  "michaelis-menten": michaelisMenten,
  gaussian,
  sinusoid,
};

function loss(text: string): Loss {
  if (!/^(huber(:.+)?|quantile:.+|bisquare|absolute|minimax)$/.test(text))
    throw new InvalidArgumentError(
      "It must be huber, huber:K, bisquare, quantile:τ such as quantile:0.9, absolute or minimax.",
    );
  const [name, value] = text.split(/:(.*)/);
  return value === undefined ? LOSSES[name]() : LOSSES[name](numberIn(value));
}

function limits(value: string, earlier?: Limits): Limits {
  const isNumber = Number.isFinite(numberIn(value));
  if (earlier !== undefined && (isNumber || typeof earlier === "number"))
    throw new InvalidArgumentError("Give one number for all the terms, or only limits by name.");
  return isNumber ? Number(value) : assignments(value, earlier as Record<string, number>);
}

function lambdas(value: string, earlier: ModelFlags["roughness"] = []): ModelFlags["roughness"] {
  const all = [earlier, value.split(",").map(lambdaOr("gcv"))].flat();
  if (all.length === 1) return all[0];
  if (all.every((own) => typeof own === "number")) return all;
  throw new InvalidArgumentError("It must be gcv, or numbers alone.");
}

function mix(value: string): number {
  if (numberIn(value) >= 0 && numberIn(value) <= 1) return Number(value);
  throw new InvalidArgumentError("It must be a number from 0 to 1.");
}

const option = <T>(flags: string, help: string, parse: (value: string, earlier: T) => T): Option =>
  new Option(flags, help).argParser(parse);

const CURVE_FLAGS = ["start", "nonlinear", "curve"];

/** Adds all that does not depend on where the rows are. */
export function addModelFlags(command: Command): Command {
  return command
    .optionsGroup("What is minimised:")
    .option("--weights <column>", "a precision weight for each row")
    .option("--loss <name>", "huber[:K], bisquare, quantile:τ, absolute or minimax", loss)
    .addOption(
      choice("--family <name>", "of a generalised linear model", Object.keys(FAMILIES)).conflicts([
        "loss",
        ...CURVE_FLAGS,
      ]),
    )
    .option("--link <name>", "binomial: logit, probit or cloglog; gamma: log or inverse")
    .optionsGroup("Nonlinear models:")
    .option("--start <k=1,…>", "first guesses; the formula is then plain arithmetic", assignments)
    .option("--nonlinear", "the same, for a formula that needs no guess")
    .addOption(choice("--curve <name>", "a ready-made one", Object.keys(CURVES)))
    .option("--no-baseline", "leave the constant out of an exponential or a gaussian")
    .option("--max-iterations <n>", "for each search (default: 1000)", count)
    .optionsGroup("Limits on the coefficients:")
    .option("--lower <0|a=0,…>", "for all terms but the intercept, or by name", limits)
    .option("--upper <1|a=1,…>", "likewise", limits)
    .addOption(
      option("--constraint <sum>", "such as 'a + 2*b <= 1'; may be repeated", constraint).conflicts(
        CURVE_FLAGS,
      ),
    )
    .optionsGroup("Penalties:")
    .addOption(
      option("--ridge <λ|gcv>", "on the squares of the coefficients", lambdaOr("gcv")).conflicts([
        "lasso",
        "roughness",
        ...CURVE_FLAGS,
      ]),
    )
    .addOption(
      option("--lasso <λ|cv>", "on their sizes, which makes some zero", lambdaOr("cv")).conflicts([
        "roughness",
        ...CURVE_FLAGS,
      ]),
    )
    .option("--mix <share>", "an elastic net, with this share of --lasso", mix)
    .option("--folds <n>", "for --lasso cv (default: 10)", count)
    .addOption(choice("--rule <rule>", "for --lasso cv", ["min", "1se"]))
    .option("--no-standardize", "apply --lasso to the terms as they are")
    .addOption(
      option(
        "--roughness <λ|gcv>",
        "on the bending of splines; λ,λ gives each its own",
        lambdas,
      ).conflicts(CURVE_FLAGS),
    )
    .optionsGroup("Standard errors:")
    .addOption(
      choice("--se <kind>", "known is for weights that are inverse variances", [
        "classical",
        "known",
        "hc0",
        "hc1",
        "hc2",
        "hc3",
      ]).conflicts(["cluster", "lags"]),
    )
    .addOption(
      option("--cluster <columns>", "clustered by one column or two", names).conflicts("lags"),
    )
    .option("--lags <n>", "Newey and West's, over so many rows", count);
}

/** Refuses flags that would do nothing without another. */
export function requireFor(needed: string, isGiven: boolean, flags: Record<string, unknown>): void {
  const idle = Object.keys(flags).find(
    (name) => flags[name] !== undefined && flags[name] !== false,
  );
  if (idle && !isGiven) throw new Error(`--${idle} needs ${needed}`);
}

function familyOf({ family, link }: ModelFlags): Family | undefined {
  requireFor("--family", family !== undefined, { link });
  if (!family) return undefined;
  const [make, ...links] = FAMILIES[family];
  if (link === undefined || link === links[0]) return make();
  if ((links as string[]).includes(link)) return (make as (options: object) => Family)({ link });
  throw new Error(`--family ${family} has no link ${link}. It has ${links.join(", ")}.`);
}

function curveOf({ curve, baseline = true }: ModelFlags): Model | undefined {
  const hasBaseline = curve === "exponential" || curve === "gaussian";
  requireFor("--curve exponential or --curve gaussian", hasBaseline, { "no-baseline": !baseline });
  return hasBaseline ? CURVES[curve]({ baseline }) : curve && CURVES[curve]();
}

function penaltyOf(flags: ModelFlags): Penalty | undefined {
  const { lasso: lambda, mix, folds, rule, standardize = true } = flags;
  requireFor("--lasso", lambda !== undefined, { mix, "no-standardize": !standardize });
  requireFor("--lasso cv", lambda === "cv", { folds, rule });
  if (lambda === undefined)
    return flags.roughness === undefined ? undefined : roughness(flags.roughness);
  const options = { folds, rule, standardize };
  return mix === undefined ? lasso(lambda, options) : elasticNet(lambda, { ...options, mix });
}

/** The options of `fitFiles`, or of `fitStream` beside a formula. It has only those that some flag asks for. */
export function modelOptions(flags: ModelFlags): FileFitOptions {
  const { weights, loss, ridge, lower, upper, cluster, lags, maxIterations } = flags;
  const start = flags.start ?? (flags.nonlinear ? {} : undefined);
  const model = curveOf(flags);
  requireFor("--start, --nonlinear or --curve", (start ?? model) !== undefined, {
    "max-iterations": maxIterations,
  });
  const options: FileFitOptions = {
    weights,
    loss,
    family: familyOf(flags),
    start,
    model,
    maxIterations,
    bounds: (lower ?? upper) === undefined ? undefined : { lower, upper },
    constraints: flags.constraint,
    ridge,
    penalty: penaltyOf(flags),
    standardErrors: cluster ? { cluster } : lags === undefined ? flags.se : { lags },
  };
  return Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
}
