package postgres

import (
	"crypto/sha256"
	"fmt"
	"testing"
)

// A database that has had a migration never runs it again, so a change would reach only new ones.
func TestReleasedMigrationsNeverChange(t *testing.T) {
	for i, want := range []string{"2ec4eb4dd4106171"} {
		if got := fmt.Sprintf("%.8x", sha256.Sum256([]byte(migrations[i]))); got != want {
			t.Errorf("migration %d has the hash %s, and was released with %s; add another in place of changing it", i+1, got, want)
		}
	}
}
