const assert = require("node:assert/strict");
const { fit, NumericalError } = require("gramfit");
const { openFiles } = require("gramfit/files");
const { fit: leanFit } = require("gramfit/lean");
const { cholesky } = require("gramfit/linalg");
const { fitParallel } = require("gramfit/parallel");

assert.deepEqual([...fit([1, 2, 3], [2, 3, 7]).coefficients], [-1, 2.5]);
assert.deepEqual([...leanFit([1, 2, 3], [2, 3, 7]).coefficients], [-1, 2.5]);
assert.throws(() => cholesky([[-1]]), NumericalError);
fitParallel([1, 2, 3], [2, 3, 7]).then(({ coefficients }) =>
  assert.deepEqual([...coefficients], [-1, 2.5]),
);
openFiles(Buffer.from('{"x":1,"y":2}')).then(({ names }) => assert.deepEqual(names, ["x", "y"]));
