// The main command's arguments and its help.

import { UNITS } from "../present/units.js";
import { addFileFlags, FILES } from "./file-flags.js";
import { fitCommand } from "./fit.js";
import { type Command, Option } from "./libraries.js";
import { addModelFlags } from "./model-flags.js";
import { choice, count, names, positive } from "./values.js";
import { readWindow } from "./window.js";

const EXAMPLES = `
Examples:
  gramfit diamonds.csv "log(price) ~ log(carat) * cut" --plot fit.svg
  gramfit diamonds.csv "price ~ ." --lasso cv --save model.json
  gramfit predict model.json stock.csv --keep id > prices.csv
  gramfit trial.xlsx "died ~ age + dose" --family binomial
  gramfit times.parquet "latency ~ load" --loss quantile:0.99
  gramfit co2.csv "ppm ~ bs(date, df = 200)" --roughness gcv
  gramfit run.csv "y ~ a * exp(-k * t) + c" --start k=1 --lower c=0
  gramfit assay.csv "response ~ dose" --curve log-logistic --by drug
  gramfit panel.csv "wage ~ tenure | worker + year" --cluster worker
  gramfit prices.csv "stock ~ market" --window 90d --time date
  paste x.txt y.txt | gramfit - --header none --y 2 --x 1 --degree 3

A column of words is a factor. Rows with an empty or NA cell in a column that is
used are left out. Quote a formula with ' if it has backticks.`;

const ITERATIVE = ["loss", "family", "start", "nonlinear", "curve"];
const OF_ONE_FIT = ["json", "save", "plot", "equation", "anova", "absorb", "halfLife"];

export function addFitCommand(program: Command): void {
  program
    .usage('<files...> "y ~ x" [options]')
    .argument("<files...>", `${FILES}; and a formula in R's syntax`)
    .addHelpText("after", EXAMPLES)
    .optionsGroup("The terms, in place of a formula:")
    .option("--y <columns>", "what to explain; several outputs as a,b", names)
    .option("--x <columns>", "predictors that are numbers or dates", names)
    .option("--factor <columns>", "predictors that are categories", names)
    .option("--degree <n>", "all products of the --x columns up to this degree", count)
    .option("--knots <n>", "a spline in each --x column, cubic unless --degree says", count)
    .addOption(choice("--monotone <way>", "of those splines", ["increasing", "decreasing"]))
    .addOption(
      new Option("--absorb <columns>", "factors to fit but not list, as after | in a formula")
        .argParser(names)
        .conflicts(["start", "nonlinear", "curve"]),
    );
  addModelFlags(program)
    .optionsGroup("Many fits, printed as CSV:")
    .addOption(
      new Option("--by <columns>", "a fit for each group").argParser(names).conflicts(OF_ONE_FIT),
    )
    .addOption(
      new Option(
        "--window <size>",
        "a fit for each row, over the last so many, or all; with --time, a span such as 30d",
      )
        .argParser(readWindow)
        .conflicts([...OF_ONE_FIT, ...ITERATIVE]),
    )
    .option("--time <column>", "numbers or dates, in rising order")
    .option("--keep <columns>", "to copy in front of each window's fit", names)
    .optionsGroup("The result:")
    .option("--json", "print one JSON object in place of the table")
    .option("--equation", "add the model as one expression")
    .option("--anova", "add the analysis of variance")
    .addOption(
      choice("--per <unit>", "of slopes on dates; by default it suits their range", [
        ...Object.keys(UNITS),
        "millisecond",
      ]).conflicts("json"),
    )
    .option("--save <file>", "also write the model, for gramfit predict")
    .option("--plot <file>", "also draw the fit and its residuals, as SVG")
    .optionsGroup("Reading:")
    .addOption(
      new Option("--half-life <rows>", "forget: a row's weight halves after so many more")
        .argParser(positive)
        .conflicts([...ITERATIVE, "absorb", "cluster", "lags", "se"]),
    )
    .option("--memory <MiB>", "how much of the used columns to hold (default: 64)", count);
  addFileFlags(program).action(fitCommand);
}
