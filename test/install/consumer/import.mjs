import assert from "node:assert/strict";
import { fit, NumericalError } from "gramfit";
import { openFiles } from "gramfit/files";
import { fit as leanFit } from "gramfit/lean";
import { cholesky } from "gramfit/linalg";
import { fitParallel } from "gramfit/parallel";

assert.deepEqual([...fit([1, 2, 3], [2, 3, 7]).coefficients], [-1, 2.5]);
assert.deepEqual([...leanFit([1, 2, 3], [2, 3, 7]).coefficients], [-1, 2.5]);
assert.throws(() => cholesky([[-1]]), NumericalError);
assert.deepEqual([...(await fitParallel([1, 2, 3], [2, 3, 7])).coefficients], [-1, 2.5]);
assert.deepEqual((await openFiles(Buffer.from('{"x":1,"y":2}'))).names, ["x", "y"]);
