// Package compat has only tests. They hold each build to the promises in docs/compatibility.md. Each folder of testdata
// records one release. Its store binds every later build, and is never changed. Its listing of the documented API, its
// recorded exchange and its client bind only while it is the last release, which testdata/last.txt names.
package compat
