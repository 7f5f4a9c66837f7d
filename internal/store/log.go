package store

import (
	"encoding/binary"
	"hash/crc32"
	"math"
	"slices"

	"github.com/throng/throng/internal/wire"
)

// Record is one generation of an entity, or of something else that a worker owes the world, such as a call.
// Of those with one id, the highest generation counts, then the latest tick, and then the last written.
type Record struct {
	ID         wire.EntityID
	Generation wire.Generation
	Tick       wire.Tick
	// Holder is the worker that has the entity or was sent it, and Writer the one that says so.
	Holder, Writer wire.Node
	// Data is empty in a tombstone, which says that the entity has despawned or been put away.
	Data []byte
}

// Append writes the record.
func (r *Record) Append(b []byte) []byte {
	b = binary.AppendVarint(binary.AppendUvarint(wire.AppendID(b, r.ID), uint64(r.Generation)), int64(r.Tick))
	return wire.AppendBlob(binary.AppendUvarint(binary.AppendUvarint(b, uint64(r.Holder)), uint64(r.Writer)), r.Data)
}

func (r *Record) replaces(other *Record) bool {
	if r.Generation != other.Generation {
		return r.Generation > other.Generation
	}
	return r.Tick >= other.Tick
}

// ReadRecord reads what Append wrote.
func ReadRecord(r *wire.Reader) Record {
	return Record{r.EntityID(), r.Generation(), r.Tick(), r.Node(), r.Node(), r.Blob()}
}

// blobBytes is about the most records in one row, and so the most that one damaged row can cost.
const blobBytes = 1 << 20

// appendLog writes records as a few large rows, which is many times faster than a row for each.
func (t *txn) appendLog(records []byte) {
	for len(records) > 0 {
		size := len(records)
		if size > blobBytes {
			r := wire.NewReader(records)
			for len(records)-r.Len() < blobBytes {
				ReadRecord(&r)
			}
			size -= r.Len()
		}
		blob := binary.LittleEndian.AppendUint32(make([]byte, 0, 4+size), crc32.ChecksumIEEE(records[:size]))
		t.world.Blob = t.world.Blob + 1
		t.world.LogBytes = t.world.LogBytes + size
		t.Put(logBucket, number(t.world.Blob), append(blob, records[:size]...))
		records = records[size:]
	}
}

func (t *txn) appendRecords(records []Record) {
	var b []byte
	for i := range records {
		b = records[i].Append(b)
	}
	t.appendLog(b)
}

// readBlob appends the records of one row, or gives none if it is damaged.
func readBlob(records []Record, row []byte) (_ []Record, sound bool) {
	r := wire.NewReader(row)
	if sum := r.Uint32(); sum != crc32.ChecksumIEEE(r.Peek()) {
		return nil, false
	}
	for r.Len() > 0 {
		records = append(records, ReadRecord(&r))
	}
	if r.Err() != nil {
		return nil, false
	}
	return records, true
}

// readLog returns the record that counts for each id, and the log's rows. It sets aside any that are damaged.
func (t *txn) readLog() (records []Record, rows []Row) {
	var log newest
	rows = t.Scan(logBucket)
	for _, row := range rows {
		if !log.add(row.Value) {
			t.Put(damagedBucket, row.Key, row.Value)
			t.Delete(logBucket, row.Key)
		}
	}
	return log.records, rows
}

// newest has the record that counts for each id, among the rows of the log that it has been given in order.
type newest struct {
	records []Record
	index   map[wire.EntityID]int
	blob    []Record
}

func (n *newest) add(row []byte) (sound bool) {
	if n.index == nil {
		n.index = map[wire.EntityID]int{}
	}
	n.blob, sound = readBlob(n.blob[:0], row)
	for _, record := range n.blob {
		if i, seen := n.index[record.ID]; !seen {
			n.index[record.ID] = len(n.records)
			n.records = append(n.records, record)
		} else if record.replaces(&n.records[i]) {
			n.records[i] = record
		}
	}
	return sound
}

// Compact rewrites the log without what no longer counts, if it has grown by more than slack bytes and
// to three times its last compacted size.
func (s *Store) Compact(slack int) error {
	return s.update(func(t *txn) error {
		if t.world.LogBytes <= 3*t.world.Compacted+slack {
			return nil
		}
		// A slow worker may yet write an older generation, which a tombstone must be there to beat.
		horizon := wire.Tick(math.MaxInt64)
		for _, row := range t.Scan(workersBucket) {
			var w worker
			t.decode(workersBucket, row.Value, &w)
			horizon = min(horizon, w.Tick)
		}
		records, rows := t.readLog()
		for _, row := range rows {
			t.Delete(logBucket, row.Key)
		}
		t.world.LogBytes = 0
		t.appendRecords(slices.DeleteFunc(records, func(r Record) bool { return len(r.Data) == 0 && r.Tick < horizon }))
		t.world.Compacted = t.world.LogBytes
		t.expireBequests()
		for _, space := range t.spaces() {
			if !space.Open && space.Stamp.Tick < horizon-ClosedSpaceTicks {
				t.Delete(spacesBucket, space.Name)
			}
		}
		return nil
	})
}

// Written returns the newest tick that each worker has in the log, whether or not its records still count.
func (s *Store) Written() (ticks map[wire.Node]wire.Tick, err error) {
	ticks = map[wire.Node]wire.Tick{}
	return ticks, s.update(func(t *txn) error {
		for _, row := range t.Scan(logBucket) {
			blob, _ := readBlob(nil, row.Value)
			for _, record := range blob {
				ticks[record.Writer] = max(ticks[record.Writer], record.Tick)
			}
		}
		return nil
	})
}

// Members is a view's workers. Every other up to Newest is gone.
type Members struct {
	Membership uint64
	Workers    []wire.Node
	Newest     wire.Node
}

func (m *Members) gone(n wire.Node) bool { return n <= m.Newest && !slices.Contains(m.Workers, n) }

// Recovered is what the workers that are gone have left behind. The worker that asked now holds it.
type Recovered struct {
	Started bool
	// Cold says that no worker has lived through this: the world is starting. Upgrades are then the steps that have run.
	Cold     bool
	Upgrades []string
	Spaces   []Space
	Records  []Record
	// Damaged numbers the rows of the log that could not be read. They are kept.
	Damaged []uint64
}

// recover fences the workers that are gone. Once every survivor has written what it has, any entity whose
// newest record is still of a gone worker's making or keeping can be nowhere else.
func (t *txn) recover(r *Request) *Recovered {
	members := r.Recover
	for _, row := range t.Scan(workersBucket) {
		if members.gone(wire.Node(parseNumber(row.Key))) {
			t.Delete(workersBucket, row.Key)
			t.Delete(repliesBucket, row.Key)
		}
	}
	cold := true
	for _, n := range members.Workers {
		var w worker
		if !t.get(workersBucket, number(uint64(n)), &w) || w.Membership < members.Membership {
			return nil
		}
		cold = cold && !w.Seated
	}
	// The survivors have written all that they had of the gone workers' segments.
	for _, row := range t.Scan(segmentsBucket) {
		if members.gone(wire.Node(parseNumber(row.Key))) {
			t.Delete(segmentsBucket, row.Key)
		}
	}
	// This is above any generation that the gone workers reached and never wrote.
	generation := wire.Generation(t.newEpoch()) << 32
	recovered := &Recovered{Started: t.world.Started, Cold: cold, Upgrades: t.upgrades(), Spaces: t.spaces()}
	records, _ := t.readLog()
	for _, old := range records {
		if len(old.Data) > 0 && (members.gone(old.Holder) || members.gone(old.Writer)) {
			recovered.Records = append(recovered.Records, Record{old.ID, generation, r.Tick, r.Worker, r.Worker, old.Data})
		}
	}
	t.appendRecords(recovered.Records)
	for _, row := range t.Scan(damagedBucket) {
		recovered.Damaged = append(recovered.Damaged, parseNumber(row.Key))
	}
	return recovered
}
