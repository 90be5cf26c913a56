// Installs the package as a user would, from a tarball and from git, and uses it.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { install, pack, root, run } from "../support/package.js";

const MAX_BYTES = 5e6;

const tool = (name) => join(root, "node_modules/.bin", name);

function bytesIn(folder) {
  const files = readdirSync(folder, { recursive: true }).map((file) =>
    statSync(join(folder, file)),
  );
  return files.reduce((sum, file) => sum + (file.isFile() ? file.size : 0), 0);
}

function checkInstall(name, source) {
  const project = install(source);
  const bytes = bytesIn(join(project, "node_modules"));
  assert.ok(bytes < MAX_BYTES, `the install takes ${bytes} bytes`);

  cpSync(join(root, "test/install/consumer"), project, { recursive: true });
  cpSync(join(project, "types.mts"), join(project, "types.cts"));
  for (const file of ["import.mjs", "require.cjs"]) run(project, process.execPath, file);
  const printed = execFileSync(
    join(project, "node_modules/.bin/gramfit"),
    "- --y y --x x --json".split(" "),
    { input: "x,y\n1,2\n2,3\n3,7\n" },
  );
  assert.equal(JSON.parse(printed).coefficients[1].toFixed(9), "2.500000000");
  const flags = "--noEmit --declaration --strict --module node16 --lib es2022".split(" ");
  run(project, tool("tsc"), ...flags, "types.mts", "types.cts");
  console.log(
    `From ${name}: import, require, types and the command work; ${(bytes / 1e6).toFixed(2)} MB installed.`,
  );
}

const tarball = pack();
run(root, tool("publint"), "--strict", tarball);
// The binaries are not modules, and have no types.
run(root, tool("attw"), tarball, "--exclude-entrypoints", "simd.wasm", "fma.wasm");
checkInstall("tarball", tarball);
// This one sees only what is committed.
checkInstall("git", `git+${pathToFileURL(root).href.replace(/\/$/, "")}`);
