// Calls one function of the official SDK: official.mjs SDK_DIR NAME JSON_ARGUMENTS
import { pathToFileURL } from "node:url";

const [dir, name, args] = process.argv.slice(2);
const sdk = await import(pathToFileURL(`${dir}/sdk.mjs`));
console.log(JSON.stringify((await sdk[name](...JSON.parse(args))) ?? null));
