// Package bitset has a set of small numbers, one bit for each. The gateway's hot loops read its words directly, so as
// to deal with 64 entities at a time.
//
// It imports no other part of the gateway.
package bitset
