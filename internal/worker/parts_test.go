package worker

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

// partTypes returns the parts that are types of this package, by name.
func partTypes() map[string]reflect.Type {
	parts := map[string]reflect.Type{}
	workerType := reflect.TypeFor[Worker]()
	for f := range workerType.Fields() {
		if !f.Anonymous && f.Type.Name() == f.Name && f.Type.PkgPath() == workerType.PkgPath() {
			parts[f.Name] = f.Type
		}
	}
	return parts
}

func TestEachPartIsGivenThePartsThatItUses(t *testing.T) {
	w := reflect.ValueOf(NewStage(t).Home).Elem()
	shared := map[reflect.Type]bool{}
	for f := range w.Type().Fields() {
		shared[f.Type] = true
		shared[reflect.PointerTo(f.Type)] = true
	}
	for name := range partTypes() {
		for f, v := range w.FieldByName(name).Fields() {
			if shared[f.Type] && v.Kind() == reflect.Pointer && v.IsNil() {
				t.Errorf("%s.%s is nil; set it in connectParts", name, f.Name)
			}
		}
	}
}

// With 304 bytes, the benchmark's walker and its committed copy fill Go's size class of 480. One more word would cost each entity 32.
func TestAnEntityHasNotGrown(t *testing.T) {
	if size := reflect.TypeFor[Entity]().Size(); size > 304 {
		t.Errorf("an Entity takes %d bytes; put new state in rare", size)
	}
}

// ownCode is the package's own code, with the types of all that it declares itself.
type ownCode struct {
	positions *token.FileSet
	files     []*ast.File
	info      *types.Info
}

func parseOwnCode(t *testing.T, extra string) ownCode {
	s := ownCode{positions: token.NewFileSet(), info: &types.Info{Selections: map[*ast.SelectorExpr]*types.Selection{}}}
	add := func(path string, text any) {
		file, err := parser.ParseFile(s.positions, path, text, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		s.files = append(s.files, file)
	}
	paths, _ := filepath.Glob("*.go")
	for _, path := range paths {
		if !strings.HasSuffix(path, "_test.go") {
			add(path, nil)
		}
	}
	add("extra.go", "package worker\n"+extra)
	// With no importer, the checker cannot resolve other packages' names, and does not need to.
	config := types.Config{Error: func(error) {}}
	_, _ = config.Check("worker", s.positions, s.files, s.info)
	return s
}

// trespasses lists each place where code touches a part's field from outside that part, or where a part reaches the whole worker.
func (s ownCode) trespasses() (found []string) {
	parts := partTypes()
	for _, file := range s.files {
		for _, declaration := range file.Decls {
			receiver := receiverOf(declaration)
			ast.Inspect(declaration, func(n ast.Node) bool {
				selector, _ := n.(*ast.SelectorExpr)
				selection := s.info.Selections[selector]
				if selection == nil || selection.Kind() != types.FieldVal {
					return true
				}
				owner := strings.TrimPrefix(strings.TrimPrefix(selection.Recv().String(), "*"), "worker.")
				touchesAnother := parts[owner] != nil && owner != receiver
				goesRoundItsList := owner == "Worker" && parts[receiver] != nil
				if touchesAnother || goesRoundItsList {
					found = append(found, s.positions.Position(n.Pos()).String()+": "+owner+"."+selector.Sel.Name)
				}
				return true
			})
		}
	}
	return found
}

// receiverOf returns the name of the type that a declaration is a method of, or nothing.
func receiverOf(declaration ast.Decl) string {
	function, _ := declaration.(*ast.FuncDecl)
	if function == nil || function.Recv == nil {
		return ""
	}
	return strings.TrimPrefix(types.ExprString(function.Recv.List[0].Type), "*")
}

func TestNoPartTouchesAnothersFields(t *testing.T) {
	for _, trespass := range parseOwnCode(t, "").trespasses() {
		t.Errorf("%s belongs to another part; call a method of a part that is listed in the struct instead", trespass)
	}
}

func TestATrespassIsFound(t *testing.T) {
	for _, trespass := range []string{
		"func (s *scheduler) meddle() { r := s.runner; r.active = false }",
		"func (e *Entity) meddle() { e.worker.timers.heap = nil }",
		"func (p *past) meddle(e *Entity) { e.worker.timers.removeAll(e) }",
	} {
		found := parseOwnCode(t, trespass).trespasses()
		if !strings.Contains(strings.Join(found, "\n"), "extra.go") {
			t.Errorf("it passes: %s", trespass)
		}
	}
}
