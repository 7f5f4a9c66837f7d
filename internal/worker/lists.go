package worker

import "slices"

// emptied returns a list's memory, holding nothing. The memory of a very long list is let go.
func emptied[T any](list []T) []T {
	const mostKept = 4096
	if cap(list) > mostKept {
		return nil
	}
	return slices.Delete(list, 0, len(list))
}

// without takes an element out of a list that has it once at most, in place, and keeps the order of the rest.
func without[T comparable](list []T, element T) []T {
	if i := slices.Index(list, element); i >= 0 {
		return slices.Delete(list, i, i+1)
	}
	return list
}

// swapOut removes the i-th entity of a list by moving the last into its place, and returns the one that it has moved.
func swapOut(list *[]*Entity, i int32) *Entity {
	s := *list
	last := s[len(s)-1]
	s[i] = last
	s[len(s)-1] = nil
	*list = s[:len(s)-1]
	return last
}
