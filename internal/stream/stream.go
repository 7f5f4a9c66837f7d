// Package stream is the language between workers and gateways, which share nothing else.
// Each direction is an ordered stream of bytes: records, each an Op and then its fields.
//
// A record's Append writes its Op too. Its Read starts after the Op, and leaves it sharing the stream's memory.
package stream

import (
	"encoding/binary"
	"math"

	"github.com/throng/throng/geom"
	"github.com/throng/throng/internal/wire"
)

// Op says which record follows.
type Op byte

// CellSize is the side of a cell, in metres.
const CellSize = 64

// Cell names a square of a space.
type Cell struct{ X, Z int32 }

// Wide stands for a whole space. Watching it brings the kinds that are seen from beyond the world's range.
var Wide = Cell{math.MinInt32, math.MinInt32}

// CellAt returns the cell that holds a point.
func CellAt(p geom.Vec3) Cell {
	return Cell{int32(math.Floor(p.X / CellSize)), int32(math.Floor(p.Z / CellSize))}
}

// Holds reports whether c is the cell at a point.
func (c Cell) Holds(p geom.Vec3) bool {
	x := float64(c.X) * CellSize
	z := float64(c.Z) * CellSize
	return p.X >= x && p.X < x+CellSize && p.Z >= z && p.Z < z+CellSize
}

// DistanceSquared returns the square of the distance, on the plane, from p to the nearest point of c.
func (c Cell) DistanceSquared(p geom.Vec3) float64 {
	x := p.X - float64(c.X)*CellSize
	z := p.Z - float64(c.Z)*CellSize
	dx := outside(x)
	dz := outside(z)
	return dx*dx + dz*dz
}

// outside returns how far an offset lies outside a cell. The built-in max is slow for floats, because of NaN.
func outside(offset float64) float64 {
	if d := math.Abs(offset-CellSize/2) - CellSize/2; d > 0 {
		return d
	}
	return 0
}

// AppendCells appends the cells that come within radius of p, row by row.
func AppendCells(cells []Cell, p geom.Vec3, radius float64) []Cell {
	reach := geom.Vec3{X: radius, Z: radius}
	low := nearestCell(p.Sub(reach))
	high := nearestCell(p.Add(reach))
	for z := low.Z; z <= high.Z; z++ {
		for x := low.X; x <= high.X; x++ {
			if c := (Cell{x, z}); c.DistanceSquared(p) <= radius*radius {
				cells = append(cells, c)
			}
		}
	}
	return cells
}

// nearestCell is CellAt for a point that may be anywhere. It stops short of the last number, so that a loop can pass it.
func nearestCell(p geom.Vec3) Cell {
	const edge = (math.MaxInt32 - 1) * CellSize
	return CellAt(geom.Vec3{X: max(-edge, min(p.X, edge)), Z: max(-edge, min(p.Z, edge))})
}

var le = binary.LittleEndian

func begin[T wire.EntityID | wire.ClientID](b []byte, op Op, id T) []byte {
	return le.AppendUint64(append(b, byte(op)), uint64(id))
}

func appendPoints(b []byte, points []geom.Vec3) []byte {
	b = binary.AppendUvarint(b, uint64(len(points)))
	for _, p := range points {
		b = wire.AppendFloats(b, p.X, p.Y, p.Z)
	}
	return b
}

func readPoints(r *wire.Reader, points []geom.Vec3) []geom.Vec3 {
	points = points[:0]
	for range r.Items() {
		points = append(points, geom.Vec3{X: r.Float(), Y: r.Float(), Z: r.Float()})
	}
	return points
}
