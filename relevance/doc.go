// Package relevance has the policy and the rules that say which entities a client holds, and how often it hears of each.
//
// Everything here is a pure function of its arguments: there is no clock, no I/O and no
// package-level state. The gateway calls these functions, so a tool or a test that calls them gets the
// gateway's answers.
package relevance
