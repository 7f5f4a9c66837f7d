package quadtree

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/throng/throng/geom"
)

// mirror is a tree beside the list that it stands for.
type mirror struct {
	*Tree[int]
	list   []Entry[int]
	random *rand.Rand
	lastID uint64
}

func newMirror() *mirror {
	return &mirror{Tree: New[int](0, 0, 64), random: rand.New(rand.NewPCG(1, 2))}
}

// point is often on one spot, on a split, or outside the square.
func (m *mirror) point() geom.Vec3 {
	switch m.random.IntN(4) {
	case 0:
		return geom.Vec3{X: 7, Z: 7}
	case 1:
		return geom.Vec3{X: float64(m.random.IntN(17) * 4), Z: float64(m.random.IntN(17) * 4)}
	}
	return geom.Vec3{X: m.random.Float64()*80 - 8, Y: m.random.Float64() * 3, Z: m.random.Float64()*80 - 8}
}

func (m *mirror) add(at geom.Vec3) {
	m.lastID++
	e := Entry[int]{Position: at, ID: m.lastID, Value: int(m.lastID)}
	m.list = append(m.list, e)
	m.Append(e)
}

// change adds an entry with some chance, and otherwise removes one. It then moves one.
func (m *mirror) change(growth float64) {
	if len(m.list) < 2 || m.random.Float64() < growth {
		m.add(m.point())
	} else {
		i := m.random.IntN(len(m.list))
		m.list[i] = m.list[len(m.list)-1]
		m.list = m.list[:len(m.list)-1]
		m.SwapOut(i)
	}
	i := m.random.IntN(len(m.list))
	m.list[i].Position = m.point()
	m.Move(i, m.list[i].Position)
}

func (m *mirror) checkSearch(t *testing.T) {
	centre := m.point()
	radius := float64(m.random.IntN(6) * 4)
	most := []int{1, 2, 7, 40, All}[m.random.IntN(5)]
	except := m.list[0].ID
	var want []Found[int]
	for _, e := range m.list[1:] {
		way := e.Position.Sub(centre)
		if way.Dot(way) <= radius*radius {
			want = append(want, Found[int]{Value: e.Value, ID: e.ID, DistanceSquared: way.Dot(way)})
		}
	}
	slices.SortFunc(want, nearestFirst)
	want = want[:min(most, len(want))]

	var s Search[int]
	s.Begin(centre, radius, most, except)
	m.Search(&s)
	if got := s.End(nil); !slices.Equal(got, want) {
		t.Fatalf("the nearest %d within %v of %v are %v, want %v", most, radius, centre, got, want)
	}
}

func (m *mirror) checkLane(t *testing.T) {
	from := m.point()
	to := m.point()
	margin := float64(m.random.IntN(4))
	lane := NewLane(from, to, margin)
	got := m.AppendAlong(nil, &lane)
	flat := func(p geom.Vec3) geom.Vec3 { return geom.Vec3{X: p.X, Z: p.Z} }
	ray := geom.Ray(flat(from), flat(to).Sub(flat(from)), flat(to).Distance(flat(from)))
	if !ray.Valid() {
		ray = geom.Ball(flat(from), 0)
	}
	for _, e := range m.list {
		distance := ray.Distance(flat(e.Position))
		found := slices.Contains(got, e)
		if distance <= margin && !found || distance > 2*margin+0.01 && found {
			t.Fatalf("%v is %v from a lane with a margin of %v, and found is %v", e, distance, margin, found)
		}
	}
}

func TestATreeAnswersAsItsListWouldWhileItGrowsAndShrinks(t *testing.T) {
	m := newMirror()
	for _, growth := range []float64{0.8, 0.5, 0.1, 0.7} {
		for range 100 {
			for range 10 {
				m.change(growth)
			}
			if err := m.Check(); err != nil {
				t.Fatal(err)
			}
			for i, e := range m.list {
				if m.At(i) != e {
					t.Fatalf("entry %d is %v, want %v", i, m.At(i), e)
				}
			}
			m.checkSearch(t)
			m.checkLane(t)
		}
	}
}

func TestACrowdThatPacesAllocatesNothing(t *testing.T) {
	m := newMirror()
	for range 1000 {
		m.add(m.point())
	}
	pace := func() {
		for _, by := range []float64{5, 0} {
			for i, e := range m.list {
				m.Move(i, e.Position.Add(geom.Vec3{X: by}))
			}
		}
	}
	for range 50 {
		pace()
	}
	if allocations := testing.AllocsPerRun(20, pace); allocations > 0 {
		t.Errorf("it allocates %v times", allocations)
	}
}
