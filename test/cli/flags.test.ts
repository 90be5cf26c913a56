import { Command } from "commander";
import { expect, test } from "vitest";
import { addModelFlags, modelOptions } from "../../bindings/cli/model-flags.js";
import { splitArguments } from "../../bindings/cli/terms.js";
import { binomial, elasticNet, huber, quantile, roughness } from "../../bindings/index.js";

function optionsOf(...args) {
  const command = new Command().exitOverride().configureOutput({ writeErr() {} });
  return modelOptions(addModelFlags(command).parse(args, { from: "user" }).opts());
}

test.each([
  [[], {}],
  [["--start", "k=1, a=-2e3", "--start", "c=.5"], { start: { k: 1, a: -2000, c: 0.5 } }],
  [["--nonlinear"], { start: {} }],
  [
    ["--lower", "0", "--upper", "g=4=1,f(x, 2)=3"],
    { bounds: { lower: 0, upper: { "g=4": 1, "f(x, 2)": 3 } } },
  ],
  [["--constraint", "a + 2*b <= 1"], { constraints: [{ terms: { a: 1, b: 2 }, upper: 1 }] }],
  [
    ["--constraint", "`g=b` - 1 = 3 * log(x)"],
    { constraints: [{ terms: { "g=b": 1, "log(x)": -3 }, equals: 1 }] },
  ],
  [["--constraint", "-2 >= -a"], { constraints: [{ terms: { a: 1 }, lower: 2 }] }],
  [["--se", "hc3"], { standardErrors: "hc3" }],
  [["--cluster", "a,b"], { standardErrors: { cluster: ["a", "b"] } }],
  [["--lags", "0"], { standardErrors: { lags: 0 } }],
])("%j gives the options %j", (args, expected) => {
  expect(optionsOf(...args)).toEqual(expected);
});

test.each([
  ["--loss huber:2", "loss", huber(2)],
  ["--loss quantile:0.9", "loss", quantile(0.9)],
  ["--family binomial --link probit", "family", binomial({ link: "probit" })],
  ["--lasso cv --mix 0.5 --folds 5", "penalty", elasticNet("cv", { mix: 0.5, folds: 5 })],
  ["--roughness 1,2", "penalty", roughness([1, 2])],
])("%s gives the library's %s", (line, option, { description }) => {
  expect(optionsOf(...line.split(" "))[option].description).toEqual(description);
});

test.each([
  ["--loss quantile", "quantile:0.9"],
  ["--start k", "numbers by name"],
  ["--start k=1,a", "numbers by name"],
  ["--lower 0 --lower a=1", "one number for all"],
  ["--constraint a+b", "must compare"],
  ["--constraint a<b", "must compare"],
  ["--constraint a*b=1", "must compare"],
  ["--link probit", "--link needs --family"],
  ["--family poisson --link logit", "has no link logit"],
  ["--mix 0.5", "--mix needs --lasso"],
  ["--lasso 1 --folds 5", "--folds needs --lasso cv"],
  ["--lasso 1 --roughness 1", "cannot be used with"],
  ["--se hc1 --cluster a", "cannot be used with"],
])("%s is refused", (line, message) => {
  expect(() => optionsOf(...line.split(" "))).toThrow(message);
});

test("a formula is told from paths that have a tilde", () => {
  const paths = ["~/a.csv", "b.csv~", "-"];
  expect(splitArguments(["y~x", ...paths])).toEqual({ paths, formula: "y~x" });
});
