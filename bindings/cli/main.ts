#!/usr/bin/env node
import { addClusterCommands } from "./cluster/commands.js";
import { explain } from "./explain.js";
import { addFitCommand } from "./fit-flags.js";
import { version } from "./generated/version.js";
import { Command, CommanderError } from "./libraries.js";
import { addPredictCommand } from "./predict.js";

const program = new Command("gramfit")
  .description("Fits a model to files of any size.")
  .version(version)
  .enablePositionalOptions()
  .exitOverride()
  // Otherwise its arguments would set the width of the first column for every flag.
  .configureHelp({ subcommandTerm: (command) => command.name() })
  .showHelpAfterError("See gramfit --help.");

addPredictCommand(program);
addClusterCommands(program);
addFitCommand(program);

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
