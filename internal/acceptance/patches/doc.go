// Package patches has only tests. They take a world from one build of a game to another, and back, through the public API alone.
package patches
