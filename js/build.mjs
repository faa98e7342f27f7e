// Bundles each src/<name>/index.ts into cqnb/widgets/static/<name>.js and <name>.css.
// `npm run build -- editor` builds only the named ones.
import { build } from "esbuild";

const asked = process.argv.slice(2);
const names = asked.length ? asked : ["chart", "editor", "explore", "workbench"];

await build({
  entryPoints: names.map((name) => ({ in: `src/${name}/index.ts`, out: name })),
  outdir: "../cqnb/widgets/static",
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  logLevel: "info",
});
