package geom_test

import (
	"fmt"
	"math"

	"github.com/throng/throng/geom"
)

func Example() {
	east := geom.FromYaw(math.Pi / 2).Rotate(geom.Vec3{Z: 2})
	fmt.Printf("%.1f m along X, at a yaw of %.2f\n", east.X, east.Yaw())
	fmt.Printf("%.1f %v\n", geom.Vec3{X: 3, Z: 4}.Limit(1), geom.Vec3{Y: math.Inf(1)}.Finite())
	// Output:
	// 2.0 m along X, at a yaw of 1.57
	// {0.6 0.0 0.8} false
}
