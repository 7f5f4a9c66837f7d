package compat_test

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// userDocs are the files whose code a user is invited to copy, from the root of the repository.
var userDocs = []string{
	"README.md", "docs/*.md", "sdk/js/README.md", "doc.go",
	"examples/*/*.go", "examples/starter/README.md", "examples/starter/web/*.ts",
}

func isUserDoc(path string) bool {
	if strings.HasSuffix(path, "_test.go") {
		return strings.HasPrefix(path, "examples/starter/")
	}
	return path != "docs/architecture.md"
}

// readUserDocs returns the text of each file, by its path.
func readUserDocs(t *testing.T) map[string]string {
	const root = "../../"
	files := map[string]string{}
	for _, pattern := range userDocs {
		paths, err := filepath.Glob(root + pattern)
		must(t, err)
		if len(paths) == 0 {
			t.Fatalf("no file matches %s", pattern)
		}
		for _, path := range paths {
			name := strings.TrimPrefix(filepath.ToSlash(path), root)
			if isUserDoc(name) {
				files[name] = string(read(t, path))
			}
		}
	}
	return files
}

var (
	markdownCode   = regexp.MustCompile("(?s)```.*?```|`[^`\n]+`")
	typeScriptCode = regexp.MustCompile("(?s)```ts\n.*?```")
	// commentCode is the links, the quoted code and the indented code of a Go comment.
	commentCode = regexp.MustCompile("\\[[\\w.]+\\]|`[^`\n]+`|//\t.*")
	// goUses is the selectors and the keys of struct literals, which are how a Go program names Throng's API.
	goUses      = regexp.MustCompile(`\w*(\.\w+)+|\w+: `)
	lineComment = regexp.MustCompile(`(?m)\s// .*|^// .*`)

	// word is a flag, a route or a name.
	word       = regexp.MustCompile(`--[\w-]+|/api/\w+|\B(/\w+)+|\w+`)
	goName     = regexp.MustCompile(`\b[a-z]+\.[A-Z]\w*`)
	bareGoName = regexp.MustCompile(`[^.\w]([A-Z]\w*)`)
)

func extract(pattern *regexp.Regexp, text string) string {
	return " " + strings.Join(pattern.FindAllString(text, -1), " ")
}

// codeOf returns the part of a file that shows names, as opposed to its prose.
func codeOf(path, text string) string {
	switch {
	case path == "doc.go":
		comment, _, _ := strings.Cut(text, "\npackage ")
		return extract(commentCode, comment)
	case strings.HasSuffix(path, ".md"):
		return lineComment.ReplaceAllString(extract(markdownCode, text), "")
	case strings.HasSuffix(path, ".go"):
		return extract(goUses, lineComment.ReplaceAllString(text, ""))
	}
	return lineComment.ReplaceAllString(text, "")
}

type set map[string]bool

func (s set) add(words ...string) {
	for _, w := range words {
		s[w] = true
	}
}

func (s set) hasAll(words []string) bool {
	return !slices.ContainsFunc(words, func(w string) bool { return !s[w] })
}

// shown is the names that the user docs show.
type shown struct {
	// pages has the words of each Markdown page, and words has those of them all.
	pages []set
	words set
	// goNames are declarations, such as "throng.Spawn", and typeScript is the words of all TypeScript.
	goNames, typeScript set
	// members are folded, since the docs give one name for a setting and its field, and for both clients.
	members set
}

func fold(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "")) }

func shownIn(files map[string]string) shown {
	s := shown{words: set{}, goNames: set{}, typeScript: set{}, members: set{}}
	for path, text := range files {
		code := codeOf(path, text)
		words := word.FindAllString(code, -1)
		for _, w := range words {
			s.members.add(fold(w))
		}
		s.goNames.add(goName.FindAllString(code, -1)...)
		s.typeScript.add(word.FindAllString(extract(typeScriptCode, text), -1)...)
		if strings.HasSuffix(path, ".ts") || strings.HasPrefix(path, "sdk/js/") {
			s.typeScript.add(words...)
		}
		if strings.HasSuffix(path, ".md") || path == "doc.go" {
			s.addPage(code, words)
		}
	}
	return s
}

// addPage takes a bare Go name to be of package throng, or of any other package that the page names.
func (s *shown) addPage(code string, words []string) {
	page := set{}
	page.add(words...)
	s.pages = append(s.pages, page)
	s.words.add(words...)
	for _, name := range bareGoName.FindAllStringSubmatch(code, -1) {
		for _, pkg := range publicPackages {
			if pkg == "throng" || page[pkg] {
				s.goNames.add(pkg + "." + name[1])
			}
		}
	}
}

// keep returns the lines of a listing that the docs show. It goes by spelling, so in doubt it keeps a line.
func (s shown) keep(lines []string) []string {
	// A program reaches the members of a type that is named, or that is in the signature of a line that is kept.
	reached := set{}
	for {
		before := len(reached)
		var kept []string
		for _, line := range lines {
			if s.shows(line, reached) {
				kept = append(kept, line)
				reached.add(goName.FindAllString(line, -1)...)
			}
		}
		if len(reached) == before {
			return kept
		}
	}
}

func (s shown) shows(line string, reached set) bool {
	sort, rest, _ := strings.Cut(line, " ")
	name, _, _ := strings.Cut(rest, " ")
	parts := strings.Split(name, ".")
	switch {
	case sort == "go" && len(parts) == 2:
		return s.goNames[name]
	case sort == "go":
		// The docs give the Go client's hooks by the names of the TypeScript client's events.
		event, isHook := strings.CutPrefix(parts[2], "On")
		asEvent := isHook && s.typeScript[fold(event)] && (parts[0] == "client" || parts[0] == "ability")
		return reached[parts[0]+"."+parts[1]] && (s.members[fold(parts[2])] || asEvent)
	case sort == "ts" && len(parts) == 1:
		return s.typeScript[name]
	case sort == "ts":
		return s.members[fold(parts[1])]
	case sort == "metric":
		return s.words[name]
	case sort == "throng":
		return s.words.hasAll(strings.Fields(rest))
	}
	// The keys of an answer are common words, so they count only on a page with their route or command.
	source := word.FindString(name)
	keys := word.FindAllString(strings.TrimPrefix(rest, name), -1)
	return slices.ContainsFunc(s.pages, func(page set) bool { return page[source] && page.hasAll(keys) })
}

func TestOnlyWhatTheDocsShowIsPinned(t *testing.T) {
	docs := shownIn(map[string]string{
		"docs/game.md":       "Prose says Hidden. `Near` gives views, and `game.Settings()` has `tick_rate`. `Update` is a method.",
		"docs/run.md":        "`serve --data DIR` has `/api/world`, with `entities`, and `throng_clients`. `client.Dial` takes `Options` and `Hooks`.",
		"docs/more.md":       "`cells`\n```ts\nconnect().avatar\non('lost')\n```",
		"doc.go":             "// Prose says Secret, and links to [Game].\npackage throng\n\nvar x = throng.Secret",
		"examples/a/main.go": "// throng.Hidden is in a comment.\nfunc Unused() { throng.Spawn(v.Position()) }",
	})
	want := map[string]bool{
		"go throng.Near func() throng.View":                 true,
		"go throng.Spawn func()":                            true,
		"go throng.Game struct throng.Game":                 true,
		"go throng.Game.Settings func() *settings.Settings": true,
		"go settings.Settings.TickRate int":                 true,
		"go throng.View.Position (throng.View) func()":      true,
		"go client.Options struct client.Options":           true,
		"go throng.View.Yaw (throng.View) func()":           false,
		"go throng.Hidden func()":                           false,
		"go throng.Secret func()":                           false,
		"go throng.Unused func()":                           false,
		"go relevance.Update struct relevance.Update":       false,
		"go relevance.Update.Position geom.Vec3":            false,
		"go client.Hooks struct client.Hooks":               true,
		"go client.Hooks.OnLost func()":                     true,
		"go client.Hooks.OnMove func()":                     false,
		"ts connect":                                        true,
		"ts Client.avatar":                                  true,
		"ts Client.drop":                                    false,
		"ts Options":                                        false,
		"throng serve --data":                               true,
		"throng serve --listen":                             false,
		"throng backup --data":                              false,
		"metric throng_clients gauge":                       true,
		"metric throng_cells gauge":                         false,
		"route /api/world":                                  true,
		"route /api/world .entities":                        true,
		"route /api/world .cells":                           false,
		"route /api/stats .entities":                        false,
	}
	kept := docs.keep(slices.Sorted(maps.Keys(want)))
	for line, pinned := range want {
		if slices.Contains(kept, line) != pinned {
			t.Errorf("%s: want pinned to be %v", line, pinned)
		}
	}
}
