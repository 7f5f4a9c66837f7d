// Package compat has only tests. They hold each build to what was released: every folder of testdata is one release's
// API listing, store, recorded exchange and client. Nothing in such a folder is ever changed. See docs/compatibility.md.
package compat
