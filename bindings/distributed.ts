export { type DistributedOptions, fitDistributed, type Runner } from "./api/distributed/driver.js";
export { type Job, mergeParts, type PartState, reducePart } from "./api/distributed/part.js";
