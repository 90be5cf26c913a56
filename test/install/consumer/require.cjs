const assert = require("node:assert/strict");
const { fit, NumericalError } = require("gramfit");
const { cholesky } = require("gramfit/linalg");

assert.deepEqual([...fit([1, 2, 3], [2, 3, 7]).coefficients], [-1, 2.5]);
assert.throws(() => cholesky([[-1]]), NumericalError);
