// Package mishaps has only tests. Each makes two things meet at an unlucky moment, such as a crash and the closing of a space,
// and tries every tick at which they could. They use the public API alone.
package mishaps
