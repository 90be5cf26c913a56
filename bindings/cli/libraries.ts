// The command's libraries. They need Node, so the build bundles this file apart from the rest.

export { SingleBar } from "cli-progress";
export { Command, CommanderError, InvalidArgumentError, Option } from "commander";
export { default as writeFileAtomic } from "write-file-atomic";
