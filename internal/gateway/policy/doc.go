// Package policy keeps the settings that a gateway works by: the operator's, and the ones in force, which are the
// operator's as thinned under overload.
//
// It owns both copies, the level of thinning, and the figures that follow from them. It may not touch entities or
// clients. When a method reports a change, the gateway tells the parts that have worked something out from the old settings.
//
// Of the gateway's other parts, it imports only ranking.
package policy
