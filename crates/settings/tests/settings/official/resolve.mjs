// Prints the official SDK's answer for each case in a file.
import { readFileSync, rmSync, symlinkSync } from "node:fs";

const [sdkPath, casesPath, policyLink] = process.argv.slice(2);
const sdk = await import(sdkPath);
for (const { configDir, managedDir, options } of JSON.parse(readFileSync(casesPath, "utf8"))) {
  process.env.CLAUDE_CONFIG_DIR = configDir;
  rmSync(policyLink, { force: true });
  symlinkSync(managedDir, policyLink);
  const resolved = await sdk.resolveSettings(options);
  const { effective, provenance } = resolved;
  const sources = resolved.sources.filter(({ settings }) => Object.keys(settings).length > 0);
  const filtered = sdk.filterEscalatingDefaultMode(resolved);
  console.log(JSON.stringify({ effective, provenance, sources, filtered }));
}
