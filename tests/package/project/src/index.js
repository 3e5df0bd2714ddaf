import { checkPage } from './page.js';

checkPage().then((results) => {
  document.body.append(Object.assign(document.createElement('output'), { textContent: results }));
  // Nothing drives Firefox, so its test waits for this.
  if (location.hash === '#report') fetch('/report', { method: 'POST', body: results });
});
