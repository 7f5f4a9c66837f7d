package settings

import "github.com/throng/throng/internal/tuning/keys"

// Key is one setting, as it stands in some [Settings].
type Key struct {
	Name string `json:"name"`
	// Unit and Limits are in words, as in "m" and "0 to 1000".
	Unit   string `json:"unit"`
	Limits string `json:"limits"`
	// Text is the value as a file would have it, and Value the same for JSON: a number, with a time in seconds,
	// or for a list its Text.
	Text  string `json:"text"`
	Value any    `json:"value"`
	// Live says that it can be changed on a running server.
	Live bool `json:"live"`
}

// Keys returns every setting. A priority with no tiers of its own shows those that it gets from the world's.
func (s *Settings) Keys() []Key {
	var all []Key
	for _, k := range keys.Of(s) {
		all = append(all, Key{Name: k.Name, Unit: k.Unit, Limits: k.Limits(), Text: k.Text(), Value: k.JSON(), Live: k.Live()})
	}
	return all
}

// Map returns each key's Value by its name.
func (s *Settings) Map() map[string]any {
	all := map[string]any{}
	for _, k := range keys.Of(s) {
		all[k.Name] = k.JSON()
	}
	return all
}

// Change is one value for one key, as somebody wrote them.
type Change struct {
	Key, Value string
	// Source says where the change was written, for messages: a file and its line, or a flag.
	Source string
}
