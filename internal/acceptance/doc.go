// Package acceptance has only tests. Each plays a scenario through the public API, as a game would, on the fake clock of
// package throngtest. A few hold the docs and the imports to their rules.
package acceptance
