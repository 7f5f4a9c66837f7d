// Package lab has no code. The packages below it measure a world, play it or break it: the benchmarks, the bots and the
// fault simulator. They may use any part of Throng, and nothing that a game links may use them.
package lab
