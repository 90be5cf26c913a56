// The commands that fit data in parts, on any number of machines.

import { FILES } from "../file-flags.js";
import { type Command, InvalidArgumentError } from "../libraries.js";
import { mergeCommand, planCommand } from "./driver.js";
import { combineCommand, type Place, reduceCommand } from "./part.js";
import { addPlanArguments } from "./plan.js";

const EXAMPLE = `
Example:
  set -e
  gramfit plan run north.csv "log(price) ~ log(carat) * cut"
  while [ -e run/job ]; do
    gramfit reduce run/job north.csv --part 1/2 > 1.state
    gramfit reduce run/job south.csv --part 2/2 > 2.state
    gramfit merge run 1.state 2.state > model.json
  done`;

function place(text: string): Place {
  const [, part, of] = (/^(\d+)\/(\d+)$/.exec(text) ?? []).map(Number);
  if (part >= 1 && part <= of) return { part, of };
  throw new InvalidArgumentError("It must be such as 3/8, counted from 1.");
}

export function addClusterCommands(program: Command): void {
  const add = (name: string, description: string): Command =>
    program.command(name).description(description).addHelpText("after", EXAMPLE);
  addPlanArguments(
    add("plan", "begin a fit to data in parts, and print the columns that it reads"),
  ).action(planCommand);
  add("reduce", "do a job of such a fit on one part, and print its state")
    .argument("<job>", "the file of that name in the fit's folder, or a copy")
    .argument("<files...>", FILES)
    .requiredOption("--part <k/n>", "which part this is, in the order of the rows", place)
    .action(reduceCommand);
  add("combine", "print the states of consecutive parts as one, to merge by a tree")
    .argument("<job>", "the job that they answer")
    .argument("<states...>", "from reduce or combine")
    .action(combineCommand);
  add("merge", "take the states of all the parts, and write the next job or print the model")
    .argument("<folder>", "from plan")
    .argument("[states...]", "from reduce or combine; with none, it repeats its last step")
    .action(mergeCommand);
}
