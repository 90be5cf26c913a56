// What the arguments of `gramfit plan` mean. Each later command reads them again.

import { type Chosen, select, type Selection } from "../../files/selection.js";
import { addFileFlags } from "../file-flags.js";
import type { FileFlags } from "../input.js";
import { Command, Option } from "../libraries.js";
import { addModelFlags, type ModelFlags, modelOptions } from "../model-flags.js";
import { names } from "../values.js";
import type { Plan } from "./documents.js";

export interface PlanFlags extends ModelFlags, FileFlags {
  readonly factor?: string[];
  readonly typed?: boolean;
}

export function addPlanArguments(command: Command): Command {
  const fileFlags = addFileFlags(new Command()).options.map((own) => own.attributeName());
  command
    .argument("<folder>", "a new one, for the fit's progress")
    .argument("<file>", "any part, for the names of its columns")
    .argument("<formula>", "in R's syntax")
    .option("--factor <columns>", "categories, though some part may hold only numbers", names)
    .addOption(
      new Option(
        "--typed",
        "the parts are Arrow streams, whose text is a level just as it stands",
      ).conflicts(["factor", ...fileFlags]),
    );
  return addFileFlags(addModelFlags(command));
}

export function selectionOf(formula: string, flags: PlanFlags): Selection {
  return select({ ...modelOptions(flags), formula, factors: flags.factor });
}

export function interpret({ formula, args, header }: Plan): { flags: PlanFlags; chosen: Chosen } {
  const flags = addPlanArguments(new Command()).parse(args, { from: "user" }).opts();
  return { flags, chosen: selectionOf(formula, flags).among(header) };
}
