import { fitEveryWay } from "./checks.js";

globalThis.onPage = fitEveryWay;

const inWorker = () =>
  new Promise((resolve, reject) => {
    const worker = new Worker(new URL("./worker.js", import.meta.url), { type: "module" });
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => reject(new Error(message));
  });

async function report(address) {
  const results = [await fitEveryWay(), await inWorker().catch(String)];
  await fetch(address, { method: "POST", mode: "no-cors", body: JSON.stringify(results) });
}

if (location.hash) report(location.hash.slice(1));
