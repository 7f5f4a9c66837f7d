// Package web holds the TypeScript source of the town's page and of the inspector, and their tests in a real
// browser. `npm run build` here writes the files that are embedded and committed.
package web
