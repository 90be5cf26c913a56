// Native NumPy on one thread, if PYTHON (or else python3) has it on OpenBLAS.

import { execFileSync, spawnSync } from "node:child_process";
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { root, scratchFolder } from "../test/support/package.js";

const python = process.env.PYTHON ?? "python3";
const env = { ...process.env, OPENBLAS_NUM_THREADS: "1", OMP_NUM_THREADS: "1" };

const PROBE = `import ctypes, numpy
library = ctypes.CDLL(numpy.linalg._umath_linalg.__file__)
names = ["openblas_get_config", "scipy_openblas_get_config64_"]
print(numpy.__version__, "openblas" * any(hasattr(library, name) for name in names))`;

/** Its version and BLAS, or null unless that is OpenBLAS. */
export function describeNumpy() {
  const found = spawnSync(python, ["-c", PROBE], { encoding: "utf8" }).stdout?.trim();
  return found?.includes("openblas") ? `NumPy ${found.split(" ")[0]} on OpenBLAS` : null;
}

/** A contender that times itself, on arrays that are already in its own memory. */
export function numpy(solver) {
  const file = join(scratchFolder(), "problem.bin");
  return (F, y) => {
    writeFileSync(file, F.data);
    appendFileSync(file, y);
    const args = [join(root, "bench/native.py"), file, F.rows, F.cols, solver];
    return () => JSON.parse(execFileSync(python, args, { env }));
  };
}
