// Package admin is all of a process that faces operators: the admin address with its token, the probes, the metrics, the
// inspector, explanations, and changes to the settings in force. In a cluster it asks the other processes too, so any
// process can answer for the whole world.
//
// It sees the process only through the small interfaces in [Config]. It may not touch a worker's core, the store or a
// client's connection, and it imports neither host nor front. The settings are the only thing that it changes.
package admin
