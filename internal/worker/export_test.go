package worker

import "testing"

// Stage is two workers between two ticks. Home has a client's avatar, and Other has a ghost of it.
type Stage struct {
	Home, Other *Worker
	Avatar      *Entity
}

// NewStage is set by the tests outside the package.
var NewStage func(*testing.T) Stage
