package schema

import (
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/throng/throng/internal/spelling"
)

const pairPattern = `([^\x00-\x20:"\x7f]+):"((?:[^"\\]|\\.)*)"`

var (
	// pair is one key:"value", as reflect.StructTag reads it.
	pair = regexp.MustCompile(pairPattern)
	// leadingPairs is the part of a tag that reflect.StructTag reads. It ignores all that follows.
	leadingPairs = regexp.MustCompile(`^(?: *` + pairPattern + `)*`)
	// looseKey is a key, however it is joined to its value.
	looseKey = regexp.MustCompile(`([\w.-]+)\s*[:=]`)
	// firstWord is where a value begins, however it is quoted.
	firstWord = regexp.MustCompile(`\w+`)

	audienceWords = []string{"all", "owner", "local"}
	tagWords      = append([]string{"net", "rated", "stream", "keyframes", "whole"}, audienceWords...)
	// otherKeys are one edit from "net", but are likelier to belong to another package.
	otherKeys = []string{"get", "set", "let", "new", "not", "next", "nest", "vet"}
)

// tagSlip says why Go would not read a tag as its author meant it, or nothing if the tag is sound. The tags
// of other packages are sound, even when they are malformed.
func tagSlip(tag reflect.StructTag) string {
	read := leadingPairs.FindString(string(tag))
	_, hasNet := tag.Lookup("net")
	netKeys := 0
	for _, match := range pair.FindAllStringSubmatch(read, -1) {
		key := match[1]
		value := match[2]
		switch {
		case key == "net":
			netKeys++
		case spellsNet(key), !hasNet && resemblesNet(key, value):
			return "has the key \"" + key + "\", which Throng does not read"
		}
	}
	switch {
	case netKeys > 1:
		return "has more than one net key, and only the first would count"
	case netKeys == 1 && !hasNet, meantForThrong(string(tag[len(read):])):
		return "is malformed, so Go ignores what it says to Throng"
	}
	return ""
}

// spellsNet reports whether a key is "net", apart from its case and any punctuation round it.
func spellsNet(key string) bool {
	return strings.EqualFold(strings.TrimFunc(key, isPunctuation), "net")
}

// resemblesNet reports whether a key is close to "net" and its value is close to an audience. Neither is enough alone.
func resemblesNet(key, value string) bool {
	key = strings.ToLower(strings.TrimFunc(key, isPunctuation))
	if slices.Contains(otherKeys, key) {
		return false
	}
	if spelling.Edits(key, "net") > 1 && key != "network" && key != "throng" {
		return false
	}
	who, _, _ := strings.Cut(strings.ToLower(value), ",")
	return slices.ContainsFunc(audienceWords, func(audience string) bool { return spelling.Edits(who, audience) <= 1 })
}

// meantForThrong reports whether the part of a tag that Go ignores holds a net key, or a value without its key.
func meantForThrong(ignored string) bool {
	for _, at := range looseKey.FindAllStringSubmatchIndex(ignored, -1) {
		key := ignored[at[2]:at[3]]
		value := firstWord.FindString(ignored[at[1]:])
		if spellsNet(key) || resemblesNet(key, value) {
			return true
		}
	}
	words := strings.FieldsFunc(strings.ToLower(pair.ReplaceAllString(ignored, " ")), isPunctuation)
	foreign := slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(tagWords, word) })
	return len(words) > 0 && !foreign
}

func isPunctuation(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }

// tagCure says what to write in place of a slip, on an entity's own field or on one of a struct that is sent whole.
func tagCure(entity bool) string {
	if entity {
		return "write exactly one of `net:\"all\"`, `net:\"owner\"` and `net:\"local\"`, with a space between it and any other key:\"value\""
	}
	return "this struct is sent whole, so remove that part of the tag, or write exactly `net:\"local\"` to leave the field out"
}
