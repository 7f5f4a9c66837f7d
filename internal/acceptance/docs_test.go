package acceptance_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// repository is the root of the module, from this folder.
const repository = "../.."

func readAll(t *testing.T, suffix string) map[string]string {
	files := map[string]string{}
	must(t, filepath.WalkDir(".", func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && path != "." && (strings.HasPrefix(d.Name(), ".") || d.Name() == "node_modules") {
			return fs.SkipDir
		}
		if err == nil && strings.HasSuffix(path, suffix) {
			var data []byte
			data, err = os.ReadFile(path)
			files[path] = strings.ReplaceAll(string(data), "\r\n", "\n")
		}
		return err
	}))
	return files
}

// A snippet that is a quotation from the source is compiled, and cannot go stale.
func TestDocsQuoteRealCodeAndLinkToRealFiles(t *testing.T) {
	t.Chdir(repository)
	var source strings.Builder
	for _, text := range readAll(t, ".go") {
		source.WriteString(text)
	}
	snippets := 0
	for page, text := range readAll(t, ".md") {
		for _, snippet := range regexp.MustCompile("(?s)```go\n(.*?)```").FindAllStringSubmatch(text, -1) {
			// The tutorial's whole files are built by the test of `throng new`.
			whole := filepath.Base(page) == "tutorial.md" && strings.HasPrefix(snippet[1], "package main")
			snippets++
			if !whole && !strings.Contains(source.String(), snippet[1]) {
				t.Errorf("%s has code that no Go file has:\n%s", page, snippet[1])
			}
		}
		prose := regexp.MustCompile("(?s)```.*?```|`[^`\n]*`").ReplaceAllString(text, "code")
		for _, link := range regexp.MustCompile(`\]\(([^)#: ]+)[)#]`).FindAllStringSubmatch(prose, -1) {
			if _, err := os.Stat(filepath.Join(filepath.Dir(page), link[1])); err != nil {
				t.Errorf("%s: %v", page, err)
			}
		}
	}
	if snippets == 0 {
		t.Error("no snippet was found")
	}
}
