import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import globals from 'globals';
import typescript from 'typescript-eslint';

export default defineConfig(
  globalIgnores(['build', 'dist', '.venv', 'bench/models']),
  js.configs.recommended,
  // Many scripts run in Node and hand functions to a page.
  { languageOptions: { globals: { ...globals.node, ...globals.browser } } },
  { files: ['tests/browser/**'], languageOptions: { globals: { sigrun: 'readonly' } } },
  {
    files: ['web/**/*.ts'],
    extends: [typescript.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
  },
);
