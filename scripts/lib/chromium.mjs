import { findProgram, stop } from './shell.mjs';

/** @returns {string} The browser that tests and benchmarks drive. */
export function chromiumPath() {
  return (
    process.env.CHROMIUM ??
    ['chromium', 'chromium-browser', 'google-chrome'].map(findProgram).find(Boolean) ??
    stop('This needs Chromium. Install it (on Debian: apt-get install chromium), or set CHROMIUM to its path.')
  );
}
