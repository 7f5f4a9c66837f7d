// Package gatewaytest has what the tests of the gateway's parts share: a small game, views of a cluster, and the records
// for workers as lines of a transcript. Only tests may import it.
//
// It imports no other part of the gateway.
package gatewaytest
