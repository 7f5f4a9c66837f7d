package compat_test

import (
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/throng/throng"

var publicPackages = []string{"throng", "ability", "client", "geom", "relevance", "server", "settings", "throngtest"}

func TestTheLastReleasesDocumentedAPIIsStillOffered(t *testing.T) {
	offered := slices.Concat(goAPI(t), typeScriptAPI(t), commandLine(t), routes(t))
	slices.Sort(offered)
	offered = slices.Compact(offered)
	lastRelease(t, "api.txt", func(t *testing.T, path string) {
		documented := shownIn(readUserDocs(t)).keep(offered)
		must(t, os.WriteFile(path, []byte(strings.Join(documented, "\n")+"\n"), 0o666))
	}, func(t *testing.T, path string) {
		for line := range strings.Lines(string(read(t, path))) {
			line = strings.TrimSpace(line)
			if !slices.Contains(offered, line) {
				t.Errorf("this is gone or has changed: %s\nIf users gain by that, put the upgrade step in CHANGELOG.md and delete the line from %s.", line, path)
			}
		}
	})
}

func output(t *testing.T, program string, args ...string) string {
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stderr = t.Output()
	said, err := cmd.Output()
	must(t, err)
	return string(said)
}

// goAPI has a line for each thing that a game can name.
func goAPI(t *testing.T) (lines []string) {
	for _, name := range publicPackages {
		importPath := module + "/" + name
		if name == "throng" {
			importPath = module
		}
		p, err := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) {
			return os.Open(strings.TrimSpace(output(t, "go", "list", "-export", "-f", "{{.Export}}", path)))
		}).Import(importPath)
		must(t, err)
		for _, name := range p.Scope().Names() {
			if o := p.Scope().Lookup(name); o.Exported() {
				lines = append(lines, declare("go "+p.Name()+"."+name, o)...)
			}
		}
	}
	return lines
}

// Parameters may be renamed, so their names are left out.
var parameterName = regexp.MustCompile(`(\(|, )[a-z_]\w* `)

func spell(t types.Type) string {
	return parameterName.ReplaceAllString(types.TypeString(t, (*types.Package).Name), "$1")
}

func declare(name string, o types.Object) (lines []string) {
	if c, is := o.(*types.Const); is {
		return []string{fmt.Sprintf("%s const %s = %s", name, spell(c.Type()), c.Val())}
	}
	named, is := types.Unalias(o.Type()).(*types.Named)
	if _, isType := o.(*types.TypeName); !isType || !is || named.Obj() != o {
		return []string{name + " " + spell(types.Unalias(o.Type()))}
	}
	switch under := named.Underlying().(type) {
	case *types.Struct:
		lines = append(lines, name+" struct "+spell(named))
		for f := range under.Fields() {
			if f.Exported() {
				lines = append(lines, name+"."+f.Name()+" "+spell(f.Type()))
			}
		}
	case *types.Interface:
		// One that a game can implement may not even gain a method.
		lines = append(lines, name+" interface")
		if !slices.ContainsFunc(slices.Collect(under.Methods()), func(m *types.Func) bool { return !m.Exported() }) {
			lines = append(lines, name+" "+spell(under))
		}
	default:
		lines = append(lines, name+" "+spell(under))
	}
	for m := range named.Methods() {
		if m.Exported() {
			lines = append(lines, fmt.Sprintf("%s.%s (%s) %s", name, m.Name(), spell(m.Signature().Recv().Type()), spell(m.Type())))
		}
	}
	return lines
}

// typeScriptAPI has the names that the client exports, and their members. client.ts holds it to some of their types.
func typeScriptAPI(t *testing.T) (lines []string) {
	const source = "../../sdk/js/src/"
	var owner string
	for line := range strings.Lines(string(read(t, source+"types.ts"))) {
		if m := regexp.MustCompile(`^export (?:interface|type) (\w+)`).FindStringSubmatch(line); m != nil {
			owner = m[1]
			lines = append(lines, "ts "+m[1])
		} else if m := regexp.MustCompile(`^  (?:readonly )?(\w+)\??[:(<]`).FindStringSubmatch(line); m != nil {
			lines = append(lines, "ts "+owner+"."+m[1])
		}
	}
	for _, list := range regexp.MustCompile(`\{(.*)\}`).FindAllStringSubmatch(string(read(t, source+"index.ts")), -1) {
		for name := range strings.SplitSeq(list[1], ",") {
			lines = append(lines, "ts "+strings.TrimPrefix(strings.TrimSpace(name), "type "))
		}
	}
	return lines
}
