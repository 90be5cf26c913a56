import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("../..", import.meta.url));

export function run(cwd, command, ...args) {
  execFileSync(command, args, { cwd, stdio: ["ignore", "inherit", "inherit"] });
}

/** A new folder that lasts as long as this process. */
export function scratchFolder() {
  const folder = mkdtempSync(join(tmpdir(), "gramfit-"));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Builds and packs the package, and returns the tarball's path. */
export function pack() {
  const folder = scratchFolder();
  run(root, "npm", "pack", "--loglevel=error", "--pack-destination", folder);
  return join(folder, readdirSync(folder)[0]);
}

/** Installs the package into an empty project, and returns that project's folder. */
export function install(source) {
  const project = join(scratchFolder(), "project");
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), '{ "private": true }\n');
  run(project, "npm", "install", "--loglevel=error", source);
  return project;
}
