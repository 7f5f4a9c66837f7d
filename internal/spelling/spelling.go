// Package spelling measures how far apart two names are, so that an error can say which name was meant.
// It knows no names of its own.
package spelling

// Edits returns how many slips turn a into b. A slip adds, drops or changes one byte, or swaps two neighbours.
func Edits(a, b string) int {
	// edits[i][j] is the answer for a[:i] and b[:j].
	edits := make([][]int, len(a)+1)
	for i := range edits {
		edits[i] = make([]int, len(b)+1)
		edits[i][0] = i
	}
	for j := range edits[0] {
		edits[0][j] = j
	}
	for i := 1; i <= len(a); i++ {
		for j := 1; j <= len(b); j++ {
			changed := edits[i-1][j-1]
			if a[i-1] != b[j-1] {
				changed++
			}
			edits[i][j] = min(changed, edits[i-1][j]+1, edits[i][j-1]+1)
			swapped := i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]
			if swapped {
				edits[i][j] = min(edits[i][j], edits[i-2][j-2]+1)
			}
		}
	}
	return edits[len(a)][len(b)]
}
