import { fitEveryWay } from "./checks.js";

fitEveryWay().then((results) => postMessage(results));
