package geom_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/throng/throng/geom"
)

func ExampleProbe_Test() {
	ray := geom.Ray(geom.Vec3{Y: 1}, geom.Vec3{Z: 1}, 50)
	contact, met := ray.Test(geom.Capsule(0.5, 2).OnGround(), geom.Vec3{Z: 10}, geom.Identity())
	fmt.Println(contact, met)
	// Output: {9.5 {0 1 9.5}} true
}

// The check is by brute force: the least distance from the probe of a fine grid of points in the shape's box.
func TestEveryProbeAgainstEveryShape(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	vector := func(size float64) geom.Vec3 {
		return geom.Vec3{X: r.Float64() - 0.5, Y: r.Float64() - 0.5, Z: r.Float64() - 0.5}.Scale(2 * size)
	}
	for i := range 12 {
		hits := 0
		for range 300 {
			shape := []geom.Shape{geom.Sphere(0.2 + r.Float64()), geom.Capsule(0.4, 3).OnGround(), geom.Box(geom.Vec3{X: 1 + 4*r.Float64(), Y: 2, Z: 0.5})}[i%3]
			from := vector(3)
			position := vector(1)
			rotation := geom.AxisAngle(vector(1), 6*r.Float64())
			way := position.Add(vector(2)).Sub(from)
			probe := []geom.Probe{geom.Ray(from, way, 4), geom.SweptSphere(from, way, 3, 0.5), geom.Ball(from, 2), geom.Cone(from, way, 3, 0.05+1.5*r.Float64())}[i/3]
			const n = 12
			nearest := math.Inf(1)
			grid := shape.Half.Length() / n
			steps := func(half float64) (all []float64) {
				for j := -n; j <= n && (half > 0 || j == -n); j++ {
					all = append(all, half*float64(j)/n)
				}
				return all
			}
			for _, x := range steps(shape.Half.X) {
				for _, y := range steps(shape.Half.Y) {
					for _, z := range steps(shape.Half.Z) {
						nearest = min(nearest, probe.Distance(position.Add(rotation.Rotate(shape.Centre.Add(geom.Vec3{X: x, Y: y, Z: z})))))
					}
				}
			}
			contact, met := probe.Test(shape, position, rotation)
			if met && nearest > shape.Radius+grid/2+1e-6 || !met && nearest <= shape.Radius {
				t.Fatalf("%+v and %+v: met is %v, and they are %v apart", probe, shape, met, nearest-shape.Radius)
			}
			if !met {
				continue
			}
			hits++
			shorter := geom.SweptSphere(from, way, contact.Distance-1e-4, float64(i/3)*0.5)
			if _, sooner := shorter.Test(shape, position, rotation); i < 9 && probe.Distance(contact.Point) > 1e-5 || i < 6 && contact.Distance > 0 && sooner {
				t.Fatalf("%+v and %+v: %+v is not where they first meet", probe, shape, contact)
			}
		}
		if hits < 10 || hits > 290 {
			t.Errorf("pair %d met %d times in 300", i, hits)
		}
	}
}

func TestACone(t *testing.T) {
	cone := geom.Cone(geom.Vec3{}, geom.Vec3{Z: 2}, 10, math.Pi/4)
	for point, want := range map[geom.Vec3]float64{{Z: 5}: 0, {Z: 12}: 2, {Z: -3}: 3, {X: 2}: math.Sqrt2, {X: 4, Z: 4}: 0, {Y: 30, Z: 30}: 30*math.Sqrt2 - 10} {
		if got := cone.Distance(point); math.Abs(got-want) > 1e-9 {
			t.Errorf("%v: got %v, want %v", point, got, want)
		}
	}
	// Only the rim comes through this wall, far from any of its edges.
	for x, want := range map[float64]bool{7: true, 7.1: false} {
		if _, met := cone.Test(geom.Box(geom.Vec3{X: 2, Y: 500, Z: 500}), geom.Vec3{X: x + 1}, geom.Identity()); met != want {
			t.Errorf("a wall at %v: met is %v", x, met)
		}
	}
}

func TestFacing(t *testing.T) {
	for _, way := range []geom.Vec3{{X: 1, Y: 2, Z: -3}, {Y: 1}, {Y: -1}, {Z: -1}} {
		if q := geom.Facing(way); q.Forward().Distance(way.Unit()) > 1e-12 || math.Abs(q.Rotate(geom.Vec3{X: 1}).Y) > 1e-12 {
			t.Errorf("%v: got %v", way, q)
		}
	}
}
