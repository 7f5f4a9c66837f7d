package gateway_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// importRule is the sentence in which a part's doc.go lists the other parts that it imports.
var importRule = regexp.MustCompile(`It imports no other part of the gateway\.|Of the gateway's other parts, it imports only ([a-z, ]+)\.`)

// parseParts returns the files of each package below this one, apart from its tests.
func parseParts(t *testing.T) map[string][]*ast.File {
	paths, err := filepath.Glob("*/*.go")
	must(t, err)
	parts := map[string][]*ast.File{}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments|parser.SkipObjectResolution)
		must(t, err)
		part := filepath.Dir(path)
		parts[part] = append(parts[part], file)
	}
	if len(parts) == 0 {
		t.Fatal("no parts were found")
	}
	return parts
}

func TestEachPartImportsWhatItsDocSays(t *testing.T) {
	for part, files := range parseParts(t) {
		var doc string
		var imported []string
		for _, file := range files {
			doc += strings.ReplaceAll(file.Doc.Text(), "\n", " ")
			for _, spec := range file.Imports {
				if _, other, found := strings.Cut(spec.Path.Value, "/internal/gateway/"); found {
					imported = append(imported, strings.TrimSuffix(other, `"`))
				}
			}
		}
		rule := importRule.FindStringSubmatch(doc)
		if rule == nil {
			t.Errorf("%s/doc.go needs a sentence that matches: %s", part, importRule)
			continue
		}
		allowed := strings.Fields(strings.NewReplacer(",", "", " and ", " ").Replace(rule[1]))
		slices.Sort(allowed)
		slices.Sort(imported)
		imported = slices.Compact(imported)
		if !slices.Equal(imported, allowed) {
			t.Errorf("%s imports %v, and its doc.go allows %v", part, imported, allowed)
		}
	}
}

// The tests of the package feed check that a lane does not write to the frame.
func TestOtherPartsSeeTheReplicaOnlyAsAFrame(t *testing.T) {
	for part, files := range parseParts(t) {
		for _, file := range files {
			for node := range ast.Preorder(file) {
				selector, ok := node.(*ast.SelectorExpr)
				if !ok {
					continue
				}
				from, ok := selector.X.(*ast.Ident)
				if ok && from.Name == "replica" && (selector.Sel.Name == "Replica" || selector.Sel.Name == "New") {
					t.Errorf("%s uses replica.%s, and should read a replica.Frame", part, selector.Sel.Name)
				}
			}
		}
	}
}
