// Prints the results, or the error, as JSON. The argument is wasmUrl.
import { check } from './check.js';

check('public/', { wasmUrl: process.argv[2] })
  .catch(String)
  .then((results) => console.log(JSON.stringify(results)));
