// Installs the package as a user would, from a tarball and from git, and uses it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const MAX_BYTES = 5e6;

const root = fileURLToPath(new URL("../..", import.meta.url));
const scratch = mkdtempSync(join(tmpdir(), "gramfit-"));
const run = (cwd, command, ...args) =>
  execFileSync(command, args, { cwd, stdio: ["ignore", "inherit", "inherit"] });
const tool = (name) => join(root, "node_modules/.bin", name);

function bytesIn(folder) {
  const files = readdirSync(folder, { recursive: true }).map((file) =>
    statSync(join(folder, file)),
  );
  return files.reduce((sum, file) => sum + (file.isFile() ? file.size : 0), 0);
}

function checkInstall(name, source) {
  const project = join(scratch, name);
  mkdirSync(project);
  writeFileSync(join(project, "package.json"), '{ "private": true }\n');
  run(project, "npm", "install", "--loglevel=error", source);

  const bytes = bytesIn(join(project, "node_modules"));
  assert.ok(bytes < MAX_BYTES, `the install takes ${bytes} bytes`);

  cpSync(join(root, "test/install/consumer"), project, { recursive: true });
  cpSync(join(project, "types.mts"), join(project, "types.cts"));
  for (const file of ["import.mjs", "require.cjs"]) run(project, process.execPath, file);
  run(
    project,
    tool("tsc"),
    "--noEmit",
    "--strict",
    "--module",
    "node16",
    "--lib",
    "es2022",
    "types.mts",
    "types.cts",
  );
  console.log(
    `From ${name}: import, require and types work; ${(bytes / 1e6).toFixed(2)} MB installed.`,
  );
}

try {
  run(root, "npm", "pack", "--loglevel=error", "--pack-destination", scratch);
  const tarball = join(scratch, readdirSync(scratch)[0]);
  run(root, tool("publint"), "--strict", tarball);
  run(root, tool("attw"), tarball);
  checkInstall("tarball", tarball);
  // This one sees only what is committed.
  checkInstall("git", `git+${pathToFileURL(root).href.replace(/\/$/, "")}`);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
