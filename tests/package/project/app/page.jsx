'use client';
// The server renders this too, so it also shows that importing the package there is harmless.
import { useEffect, useState } from 'react';
import { checkPage } from '../src/page.js';

export default function Page() {
  const [results, setResults] = useState();
  useEffect(() => void checkPage().then(setResults), []);
  return results && <output>{results}</output>;
}
