package token_test

import (
	"strings"
	"testing"
	"time"

	"github.com/throng/throng/internal/token"
)

func FuzzCheck(f *testing.F) {
	config := token.Config{Key: strings.Repeat("k", token.MinKey), Audience: "game"}
	checker, err := token.NewChecker(f.Context(), config)
	good, _ := token.Sign(config, "ada", time.Unix(1<<33, 0), true, map[string]any{"name": "Ada", "levels": []int{1, 2}})
	proof, _ := checker.Check(f.Context(), good)
	if err != nil || proof.Account != "ada" {
		f.Fatal(proof, err)
	}
	for _, seed := range []string{good, good + "=", "..", "e30.e30.", "bnVsbA.bnVsbA.", "eyJhbGciOiJub25lIn0.e30.", "eyJhbGciOjd9.e30.AA"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		// Base64 skips the ends of lines.
		if _, err := checker.Check(t.Context(), text); err == nil && strings.NewReplacer("\r", "", "\n", "").Replace(text) != good {
			t.Fatalf("%q is taken", text)
		}
	})
}
