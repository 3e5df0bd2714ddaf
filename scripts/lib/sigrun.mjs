// The built package, for bench/: a folder with its own package.json cannot import the one around it by name.
export * from 'sigrun';
