package schema

import (
	"encoding/binary"
	"errors"
	"sync"
	"time"
	_ "time/tzdata" // so that a zone which one machine has stored can be read on any other

	"github.com/throng/throng/internal/wire"
)

// A time is its seconds and its nanoseconds. If a zone follows, the nanoseconds have a whole second added.
const (
	// zeroTime is the Unix time of the year 1, from which times count so that a zero time is zero bytes.
	zeroTime = -62135596800
	hasZone  = int(time.Second)
)

var errZone = errors.New("a time has a zone")

// zone is a time's location, as it travels.
type zone struct {
	name string
	// fixed says that the zone has no summer time, and offset is its seconds east of UTC at the time that is written.
	fixed  bool
	offset int
}

func appendTime(b []byte, t time.Time, zoned bool) []byte {
	b = binary.AppendVarint(b, t.Unix()-zeroTime)
	if !zoned || t.Location() == time.UTC {
		return binary.AppendUvarint(b, uint64(t.Nanosecond()))
	}
	start, end := t.ZoneBounds()
	z := zone{name: t.Location().String(), fixed: start.IsZero() && end.IsZero()}
	_, z.offset = t.Zone()
	locations.remember(z, t.Location())

	b = binary.AppendUvarint(b, uint64(t.Nanosecond()+hasZone))
	b = wire.AppendBlob(b, z.name)
	b = wire.AppendBool(b, z.fixed)
	return binary.AppendVarint(b, int64(z.offset))
}

func parseTime(r *wire.Reader) (t time.Time, z zone, zoned bool) {
	seconds := r.Varint() + zeroTime
	nanoseconds := r.Below(2 * hasZone)
	if nanoseconds >= hasZone {
		zoned = true
		z.name = r.Text()
		z.fixed = r.Bool()
		z.offset = int(r.Varint())
	}
	return time.Unix(seconds, int64(nanoseconds%hasZone)).UTC(), z, zoned
}

func scanTime(r *wire.Reader, strict bool) {
	if _, _, zoned := parseTime(r); zoned && strict {
		r.Fail(errZone)
	}
}

func readTime(r *wire.Reader) time.Time {
	t, z, zoned := parseTime(r)
	if !zoned {
		return t
	}
	return t.In(locations.find(z, t))
}

// locations saves parsing a zone's rules for each time that is read. It also gives a time that stays in one process the
// location that it was written with, which == compares.
var locations = locationCache{byZone: map[zone]*time.Location{}}

type locationCache struct {
	mu     sync.Mutex
	byZone map[zone]*time.Location
}

func (c *locationCache) remember(z zone, location *time.Location) {
	const most = 4096
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byZone[z] == nil && len(c.byZone) < most {
		c.byZone[z] = location
	}
}

func (c *locationCache) find(z zone, t time.Time) *time.Location {
	c.mu.Lock()
	location := c.byZone[z]
	c.mu.Unlock()
	if location == nil {
		location = z.load(t)
		c.remember(z, location)
	}
	return location
}

// load keeps at least the offset of a zone that is not known here, or that was another machine's own.
func (z zone) load(t time.Time) *time.Location {
	_, localOffset := t.Local().Zone()
	if z.name == time.Local.String() && localOffset == z.offset {
		return time.Local
	}
	if !z.fixed && z.name != time.Local.String() {
		if location, err := time.LoadLocation(z.name); err == nil {
			return location
		}
	}
	return time.FixedZone(z.name, z.offset)
}
