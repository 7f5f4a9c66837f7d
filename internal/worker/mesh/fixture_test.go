package mesh

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/throng/throng/internal/directory"
	"github.com/throng/throng/internal/wire"
	"github.com/throng/throng/internal/worker/clock"
	"github.com/throng/throng/internal/worker/peer"
)

// self is the worker under test. In these tests odd nodes are workers, and even nodes are gateways.
const self = 3

// view returns a view of some nodes, oldest first, whose membership is its version.
func view(version uint64, nodes ...wire.Node) *directory.View {
	v := &directory.View{Version: version, Membership: version, Newest: slices.Max(nodes)}
	for _, n := range nodes {
		isGateway := n%2 == 0
		v.Members = append(v.Members, directory.Member{Node: n, Gateway: isGateway})
		if isGateway {
			v.Gateways = append(v.Gateways, n)
		} else {
			v.Workers = append(v.Workers, n)
		}
	}
	return v
}

// newMesh returns a mesh on tick 10 with a first view.
func newMesh(t *testing.T, nodes ...wire.Node) *Mesh {
	m := New(self, &clock.Clock{Tick: 10}, false)
	take(t, m, view(1, nodes...))
	return m
}

// take gives a mesh a view, and checks the mesh.
func take(t *testing.T, m *Mesh, v *directory.View) {
	t.Helper()
	m.SetView(v)
	m.TakeView(func(*Link) {}, func(*Link) {})
	if err := m.Check(); err != nil {
		t.Fatal(err)
	}
}

// sent names the records that are on their way to another worker.
func sent(m *Mesh, to wire.Node) string {
	var names []string
	var p peer.Reader
	r := wire.NewReader(m.Output(to))
	for r.Len() > 0 {
		_, name, _ := strings.Cut(fmt.Sprintf("%T", p.Read(&r)), ".")
		names = append(names, name)
	}
	return strings.Join(names, " ")
}

// received reads all that has come from a node.
func received(t *testing.T, l *Link) (data string) {
	t.Helper()
	err := ReadAll([]*Link{l}, func(_ *Link, r *wire.Reader) bool {
		data = string(r.Rest())
		return true
	})
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func expectNodes(t *testing.T, what string, links []*Link, want ...wire.Node) {
	t.Helper()
	expect(t, what, fmt.Sprint(Nodes(links)), fmt.Sprint(want))
}
