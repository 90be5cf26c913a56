export { gram, type Gram } from "./gram.js";
export { cholesky, type Cholesky } from "./cholesky.js";
export { qr, type QR } from "./qr.js";
export { NumericalError } from "../../core/errors.js";
