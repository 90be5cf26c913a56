#!/usr/bin/env node
import { version } from "./generated/version.js";
import { TableError } from "../files/node.js";
import { fitCommand } from "./fit.js";
import { Command, CommanderError, InvalidArgumentError, Option } from "./libraries.js";
import { predictFiles } from "./predict.js";

const EXAMPLES = `
Examples:
  gramfit diamonds.csv --y price --x carat,depth,table
  gramfit diamonds.csv --y price --x carat --degree 3 --factor cut --save model.json
  gramfit predict model.json stock.csv --keep id --intervals > prices.csv
  gramfit storms.csv --y wind,pressure --x lat,long --json
  gramfit 2024.parquet 2025.csv.gz --y load --x time --ridge gcv
  paste x.txt y.txt | gramfit - --header none --y 2 --x 1

Rows with an empty or NA cell in a column that is used are left out. Dates count as epoch milliseconds.`;

/** Names with commas between them. A name that has a comma goes in double quotes. The option may be repeated. */
function names(value: string, earlier: string[] = []): string[] {
  const found = [...value.matchAll(/"([^"]*)"|[^,\s][^,]*/g)].map(([whole, quoted]) =>
    (quoted ?? whole).trim(),
  );
  if (found.length === 0) throw new InvalidArgumentError("It names no column.");
  return [...earlier, ...found];
}

function count(value: string): number {
  if (/^\d+$/.test(value)) return Number(value);
  throw new InvalidArgumentError("It must be a whole number.");
}

function level(value: string): number {
  if (Number(value) > 0 && Number(value) < 1) return Number(value);
  throw new InvalidArgumentError("It must lie between 0 and 1, such as 0.9.");
}

const choice = (flags: string, description: string, choices: string[]): Option =>
  new Option(flags, description).choices(choices);

const FILES =
  "CSV or TSV, Parquet, Arrow, .xlsx, JSON or NDJSON, gzipped or not, or - for standard input";

function ridge(value: string): number | "gcv" {
  if (value.toLowerCase() === "gcv") return "gcv";
  if (value.trim() !== "" && Number(value) >= 0 && Number(value) < Infinity) return Number(value);
  throw new InvalidArgumentError("It must be a number of at least 0, or gcv.");
}

function character(value: string): string {
  const meant = ["tab", "\\t"].includes(value) ? "\t" : value === "space" ? " " : value;
  if (/^[^\w"\n\r]$/.test(meant)) return meant;
  throw new InvalidArgumentError("It must be one mark, such as ';', or tab or space.");
}

function withDialect(command: Command): Command {
  return command
    .optionsGroup("How the file is written:")
    .option("--delimiter <mark>", "between fields (default: found from the first rows)", character)
    .option("--skip <lines>", "lines above the header (default: found from the first rows)", count)
    .option("--encoding <label>", "such as windows-1252 (default: utf-8)")
    .option("--sheet <name>", "of a workbook (default: the one with the columns named)")
    .addOption(
      choice("--header <none>", "the file has none, so the columns are 1, 2 and so on", ["none"]),
    )
    .addOption(
      choice("--quotes <action>", "whether they mean nothing, or may hold whole rows", [
        "none",
        "trust",
      ]),
    )
    .addOption(choice("--decimal <mark>", "the decimal mark", [".", ","]))
    .option("--thousands <mark>", "the mark between groups of three digits", character)
    .addOption(choice("--dates <order>", "the order in a date like 03/04/2025", ["dmy", "mdy"]))
    .option(
      "--na <text>",
      "another way of writing a missing value; may be repeated",
      (text, earlier: string[] = []) => [...earlier, text],
    )
    .addOption(
      choice("--na-level <action>", "for NA in a factor, which may be Namibia", [
        "keep",
        "missing",
      ]),
    )
    .addOption(choice("--totals <action>", "for rows of totals", ["skip", "keep"]))
    .addOption(choice("--last-row <action>", "for one that looks cut off", ["skip", "keep"]))
    .addOption(
      choice(
        "--similar-levels <action>",
        "for levels that differ only in case or spelling of a number",
        ["merge", "keep"],
      ),
    );
}

const program = new Command("gramfit")
  .description("Fits a linear model to files of any size, by least squares.")
  .version(version)
  .enablePositionalOptions()
  .exitOverride()
  .showHelpAfterError("See gramfit --help.")
  .addHelpText("after", EXAMPLES);

withDialect(
  program
    .command("predict")
    .description("apply a saved model, and print a CSV row of predictions for each row")
    .argument("<model>", "a file that --save wrote")
    .argument("<files...>", FILES)
    .option("--keep <columns>", "columns to copy in front of the predictions", names)
    .option("--intervals", "add confidence and prediction bounds")
    .addOption(
      new Option("--level <share>", "of those bounds (default: 0.95)")
        .argParser(level)
        .implies({ intervals: true }),
    )
    .addOption(
      new Option(
        "--derivative <columns>",
        "print the slope along a predictor; x,x for the second derivative",
      )
        .argParser(names)
        .conflicts(["intervals", "level"]),
    ),
).action(predictFiles);

withDialect(
  program
    .argument("<files...>", FILES)
    .optionsGroup("The model:")
    .option("--y <columns>", "what to explain; several outputs as a,b", names)
    .option("--x <columns>", "predictors that are numbers or dates", names)
    .option(
      "--factor <columns>",
      "predictors that are categories; the first level in sorted order is the reference",
      names,
    )
    .option("--degree <n>", "all products of the --x columns up to this degree (default: 1)", count)
    .option("--weights <column>", "a precision weight for each row")
    .option("--ridge <λ|gcv>", "a penalty on the coefficients, or gcv to choose one", ridge)
    .option(
      "--memory <MiB>",
      "how much of the used columns to hold, to spare a second reading (default: 64)",
      count,
    )
    .optionsGroup("The result:")
    .option("--json", "print one JSON object in place of the table")
    .option("--save <file>", "also write the model, for gramfit predict"),
).action(fitCommand);

function explain(error: unknown): string {
  const { message } = error as Error;
  const flag = ([name, value]: [string, string]): string =>
    `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)} ${/^[\w.,/-]+$/.test(value) ? value : JSON.stringify(value)}`;
  const remedies = error instanceof TableError ? error.remedies : [];
  return [
    message,
    ...remedies.map(
      ({ options, when }) => `  Use ${Object.entries(options).map(flag).join(" ")} if ${when}.`,
    ),
  ].join("\n");
}

// A reader such as `head` may leave before the output ends.
process.stdout.on("error", (error: NodeJS.ErrnoException) => {
  if (error.code !== "EPIPE") console.error(`gramfit: ${error.message}`);
  process.exit(error.code === "EPIPE" ? 0 : 1);
});

program.parseAsync().catch((error: unknown) => {
  if (!(error instanceof CommanderError)) console.error(`gramfit: ${explain(error)}`);
  process.exitCode = error instanceof CommanderError ? error.exitCode : 1;
  // A writer at the other end of a pipe must not keep a failed run waiting.
  process.stdin.destroy();
});
