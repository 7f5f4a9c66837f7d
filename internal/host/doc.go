// Package host runs a world, or one process's part of it, in real time. It owns the loops that tick the workers and the
// gateway, and the process's place in a cluster. It also wires together the parts below, and is the only one that knows them all.
//
//	front      all that faces clients
//	admin      all that faces operators
//	persist    the store, and the work on it that is off the ticks' path
//	node       one run of a worker or a gateway under one number
//	faultlog   the rate-limited log
//	service    the goroutines beside the loops, and what to close at the end
//	httpd      what the two HTTP addresses share
//
// The host may not decide anything about entities or clients, which is for the cores. Nor does it decide when to tick
// or how to leave: it gives the facts to package loop, and does what that says. No part holds the [Host].
package host
