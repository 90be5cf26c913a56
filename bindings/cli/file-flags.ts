// The flags that say how a file is written.

import { type Command, InvalidArgumentError } from "./libraries.js";
import { choice, count } from "./values.js";

export const FILES =
  "CSV or TSV, Parquet, Arrow, .xlsx, JSON or NDJSON, gzipped or not, or - for standard input";

function character(value: string): string {
  const meant = ["tab", "\\t"].includes(value) ? "\t" : value === "space" ? " " : value;
  if (/^[^\w"\n\r]$/.test(meant)) return meant;
  throw new InvalidArgumentError("It must be one mark, such as ';', or tab or space.");
}

export function addFileFlags(command: Command): Command {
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
