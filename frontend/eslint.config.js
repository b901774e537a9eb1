import js from "@eslint/js";
import reactHooks from "eslint-plugin-react-hooks";
import { defineConfig } from "eslint/config";
import { readdirSync } from "node:fs";
import typescript from "typescript-eslint";

// From the bottom up. A folder may import only those before it, so there can be no cycle.
const SHARED = ["styles", "lib", "api", "ui", "drawing", "stream", "charts"];
const FEATURES = [
  "settings",
  "tuning",
  "playback",
  "metrics",
  "inspection",
  "checkpoints",
  "import-export",
  "runs",
  "experiments",
  "compare",
  "search",
  "lessons",
];
const LAYERS = [...SHARED.map((name) => `shared/${name}`), ...FEATURES.map((name) => `features/${name}`)];
const PAGES = readdirSync(new URL("src/pages", import.meta.url)).map((name) => `pages/${name}`);

/** Lets `files` import from the `allowed` folders of src/, and from no other. */
function restrict(files, allowed) {
  const patterns = [
    { regex: "(^|/)\\.\\./", message: "Import from another folder as @/…" },
    {
      regex: `^@/(?!(${allowed.join("|")})/)`,
      message: "Imports go one way: see the order in eslint.config.js.",
    },
  ];
  return { files: [`src/${files}.{ts,tsx}`], rules: { "no-restricted-imports": ["error", { patterns }] } };
}

export default defineConfig(
  { ignores: ["src/shared/api/schema.d.ts"] },
  {
    files: ["src/**/*.{ts,tsx}"],
    extends: [
      js.configs.recommended,
      typescript.configs.recommendedTypeChecked,
      reactHooks.configs.flat.recommended,
    ],
    languageOptions: { parserOptions: { projectService: true } },
    rules: { "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true }] },
  },
  // A new folder can import nothing until it has a place in the order.
  restrict("**/*", []),
  LAYERS.map((folder, index) => restrict(`${folder}/**/*`, LAYERS.slice(0, index + 1))),
  PAGES.map((page) => restrict(`${page}/**/*`, [...LAYERS, page])),
  restrict("{main,app/**/*}", [...LAYERS, ...PAGES, "app"]),
);
