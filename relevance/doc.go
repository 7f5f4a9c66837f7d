// Package relevance decides which entities a client holds, and how often it hears of each.
//
// Everything here is a pure function of its arguments: there is no clock, no I/O and no
// package-level state. The gateway makes its decisions by calling these functions, so a tool or a
// test that calls them gets the gateway's answers.
package relevance
