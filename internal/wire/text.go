package wire

import "unicode/utf8"

// CutText returns the longest start of text that takes at most limit bytes and does not end inside a UTF-8 sequence.
func CutText(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	end := max(limit, 0)
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end]
}
