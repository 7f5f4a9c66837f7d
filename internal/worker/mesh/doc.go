// Package mesh is a worker's place among the other nodes: the directory's view, a link to each live node, which build each
// node runs, and how far the recovery from the last change of workers has come.
//
// Every part may read the mesh and send on its links. The package itself acts on no record but Open and Retired,
// and knows nothing of entities, calls or sessions.
package mesh
